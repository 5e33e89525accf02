#include "service/files/twin_file.hpp"

#include <gmock/gmock.h>

#include "service/files/models/bundled_models.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/sections/twin_equations.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

const std::string kLagModel = "model = 'dc_motor'\n";
const std::string kTop = kLagModel + "id = 'm1'\ntopic = 'plant/m1'\n";
const std::string kFleet = kLagModel + "topic = 'plant/{id}'\n";
const std::string kSignals = "\n[inputs]\nvoltage = {}\n[sensors]\nspeed = { noise = 2 }\n";

/// A line of a file, and what the message about it must hold.
struct Fault {
  std::string text;
  std::string words;
};

class TwinFile : public testing::Test {
 protected:
  std::shared_ptr<const TwinSpec> load(const std::string& text, TwinUse use = TwinUse::broker) {
    return load_twin(folder_.write("motor.toml", text), use);
  }

  void expect_refused(const std::string& text, const std::string& place, const std::string& words) {
    const auto one_line = AllOf(HasSubstr(place + ": "), HasSubstr(words), Not(HasSubstr("\n")));
    EXPECT_THAT([&] { load(text); }, testing::ThrowsMessage<InputError>(one_line)) << text;
  }

  /// Puts each fault on the line after `before`.
  void expect_refused_after(const std::string& before, const std::vector<Fault>& faults,
                            const std::string& after = kSignals) {
    const std::string line = std::to_string(std::ranges::count(before, '\n') + 1);
    for (const Fault& fault : faults) {
      std::string text = before;
      expect_refused(text.append(fault.text).append(after), "motor.toml:" + line, fault.words);
    }
  }

  TempFolder folder_;
};

TEST_F(TwinFile, FillsInTheDefaults) {
  const auto spec = load(kTop + kSignals);
  EXPECT_EQ(spec->description, "Brushed DC motor");
  EXPECT_FALSE(spec->fleet);
  EXPECT_THAT(spec->assets, ElementsAre(testing::Field(&Asset::id, "m1")));
  EXPECT_THAT(spec->warnings, testing::IsEmpty());
  ASSERT_EQ(spec->sources.size(), 2U);
  EXPECT_EQ(spec->blueprint->channels.at(1).name, "speed");
  EXPECT_EQ(spec->sources[1].topic, "plant/m1");
  EXPECT_EQ(spec->sources[1].field, "speed");
  EXPECT_EQ(spec->sources[1].time.field, "timestamp");
  EXPECT_EQ(spec->silences.at(0).dropout, Dropout::hold);
  EXPECT_EQ(spec->silences.at(1).dropout, Dropout::predict);
  EXPECT_EQ(spec->sync.buffer, 100ms);
  EXPECT_EQ(spec->sync.deadline, 1s);
}

TEST_F(TwinFile, ReadsHowASignalIsFound) {
  const auto spec = load(kTop + R"(
[sensors.rpm]
measures = "speed"
noise = 2
topic = "gateway/+"
each = "/values"
field = "v"
where = { id = "M7.Speed", q = true, slot = 3 }
scale = 0.1
offset = -4
invalid = [85, -127]
timeout = "5min"
dropout = "stale"
[inputs]
voltage = { timeout = false, invalid = 0 })");
  const ingest::Source& source = spec->sources.at(1);
  EXPECT_EQ(source.topic, "gateway/+");
  EXPECT_EQ(source.each, "/values");
  EXPECT_EQ(source.field, "v");
  ASSERT_EQ(source.where.size(), 3U);
  EXPECT_EQ(std::get<std::string>(source.where[0].equals), "M7.Speed");
  EXPECT_TRUE(std::get<bool>(source.where[1].equals));
  EXPECT_EQ(std::get<double>(source.where[2].equals), 3);
  EXPECT_EQ(source.scale, 0.1);
  EXPECT_EQ(source.offset, -4);
  EXPECT_THAT(source.invalid, ElementsAre(85, -127));
  EXPECT_EQ(spec->silences[1].timeout, 5min);
  EXPECT_EQ(spec->silences[1].dropout, Dropout::stale);
  EXPECT_FALSE(spec->silences[0].times_out);
  EXPECT_THAT(spec->sources[0].invalid, ElementsAre(0));
}

TEST_F(TwinFile, ConvertsASignalToItsVariablesUnit) {
  const auto model = read_model(parse_toml(
      "[inputs]\nair = { unit = 'degC' }\nplain = 0\n[states]\nangle = { unit = 'turn' }",
      "m.toml"));
  TwinSpec spec;
  const auto read = [&](std::string_view text) {
    const TomlValue file = parse_toml(text, "motor.toml");
    SignalCollector signals(file, TwinUse::csv, spec);
    return read_filter_settings(file, model, signals).signals;
  };
  const auto signals = read(R"(inputs.air = { scale = 0.1, offset = 12, unit = "degF", noise = 9 }
sensors.angle = { unit = "deg", noise = 36, wrap = 360 })");
  EXPECT_NEAR(2000 * spec.sources.at(0).scale + spec.sources.at(0).offset, 100, 1e-9);
  EXPECT_NEAR(signals.at(0).noise, 5, 1e-12);
  EXPECT_NEAR(signals.at(1).noise, 0.1, 1e-12);
  EXPECT_NEAR(signals.at(1).wrap.value_or(0), 1, 1e-12);
  EXPECT_THAT([&] { read("inputs.plain.unit = 'V'"); },
              testing::ThrowsMessage<InputError>(HasSubstr("'plain' has no unit")));
  EXPECT_THAT([&] { read("inputs.air.unit = 'F'"); },
              testing::ThrowsMessage<InputError>(HasSubstr("Fahrenheit is degF")));
}

TEST_F(TwinFile, ReadsWhatTheFilterNeeds) {
  const TomlValue file = parse_toml(R"(
[parameters]
voltage = 12
b = { value = 5.5e-4, sd = 1e-4, drift = 1e-7 }
[states]
speed = { sd = 5, drift = 0 }
[inputs]
load = { noise = 0.01 }
[sensors]
speed = { noise = 2, scale = 10, gate = false, wrap = 360 }
truth = { measures = "torque", fuse = false, gate = 3 })",
                                    "motor.toml");
  TwinSpec spec;
  SignalCollector signals(file, TwinUse::csv, spec);
  const auto model = load_model("dc_motor");
  const estimation::FilterSettings settings = read_filter_settings(file, model, signals);

  using testing::_, testing::FieldsAre, std::nullopt;
  const auto at = [&](const char* name) { return model->find(name).value(); };
  EXPECT_THAT(settings.tunings, ElementsAre(FieldsAre(at("voltage"), 12, nullopt, nullopt, _),
                                            FieldsAre(at("b"), 5.5e-4, 1e-4, 1e-7, _),
                                            FieldsAre(at("speed"), nullopt, 5, 0, _)));
  EXPECT_THAT(settings.signals,
              ElementsAre(FieldsAre("load", SampleKind::input, at("load"), 0.01, _, _, nullopt, 1,
                                    _, _, _, false, false, false, 0, ""),
                          FieldsAre("speed", SampleKind::sensor, at("speed"), 2, true, nullopt, 360,
                                    1, _, _, _, false, false, false, 0, ""),
                          FieldsAre("truth", SampleKind::sensor, at("torque"), 0, false, 3, nullopt,
                                    1, _, _, _, false, false, false, 0, "")));
}

TEST_F(TwinFile, ASignalsTimeAmendsOrReplacesTheTwins) {
  const auto spec = load(kTop + R"(zone = "America/Denver"
time = { field = "ts", unit = "ms", clock = "device" }
[sensors]
a = { measures = "speed", noise = 1 }
b = { measures = "speed", noise = 1, time = "Time" }
c = { measures = "speed", noise = 1, time = { zone = "+01:00", order = "dmy" } }
d = { measures = "speed", noise = 1, time = false }
e = { measures = "speed", noise = 1, time = { period = "100ms" } })");
  const auto time = [&](std::size_t signal) { return spec->sources.at(signal).time; };
  EXPECT_EQ(time(0).field, "ts");
  EXPECT_EQ(time(0).format.unit, ingest::StampUnit::ms);
  EXPECT_TRUE(time(0).device_clock);
  EXPECT_EQ(time(1).field, "Time");
  EXPECT_FALSE(time(1).format.unit || time(1).device_clock);
  const auto utc = [&](std::size_t signal, const char* stamp) {
    return ingest::format_time(ingest::parse_stamp(stamp, time(signal).format).value().time);
  };
  EXPECT_EQ(utc(1, "2026-03-01T03:00:00"), "2026-03-01T10:00:00.000Z");
  EXPECT_EQ(time(2).field, "ts");
  EXPECT_EQ(utc(2, "1/3/2026 11:00:00"), "2026-03-01T10:00:00.000Z");
  EXPECT_EQ(time(3).kind, ingest::TimeSource::Kind::arrival);
  EXPECT_EQ(time(4).kind, ingest::TimeSource::Kind::period);
  EXPECT_EQ(time(4).period, 100ms);
}

TEST_F(TwinFile, ReadsSync) {
  const std::string head = kTop + kSignals + "[sync]\n";
  const Sync sync =
      load(head +
           "buffer = 0\nrollback = '2min'\nbacklog = '1d'\npublish = 0.25\nrealtime = 'firm'")
          ->sync;
  EXPECT_THAT(sync, testing::FieldsAre(0s, 2min, true, 24h, true, 250ms, false, RealTime::firm,
                                       250ms, 720h));
  const Sync each = load(head + "publish = 'each'\ndeadline = '20ms'")->sync;
  EXPECT_TRUE(each.publish_each);
  EXPECT_EQ(each.publish, 1s);
  EXPECT_EQ(each.deadline, 20ms);
}

TEST_F(TwinFile, ACsvNeedsNeitherTopicNorId) {
  EXPECT_EQ(load(kLagModel + kSignals, TwinUse::csv)->assets.at(0).id, "motor");
  expect_refused(kLagModel + "id = 'a'" + kSignals, "motor.toml:4", "has no topic");
  expect_refused(kLagModel + "topic = 'a'" + kSignals, "motor.toml:1", "`id` is missing");
}

TEST_F(TwinFile, TellsAFleetFromOneAsset) {
  EXPECT_TRUE(load(kFleet + kSignals)->fleet);
  EXPECT_TRUE(load(kLagModel + "topic = 'a'\n[inputs]\nvoltage.where.tag = '{id}.V'")->fleet);
  const auto by_field = load(kLagModel + "topic = 'a'\nid = { field = '/tags/asset' }" + kSignals);
  EXPECT_TRUE(by_field->fleet);
  EXPECT_EQ(by_field->id_field, "/tags/asset");
  EXPECT_THAT(by_field->assets, testing::IsEmpty());

  const auto one = load(kFleet + "id = 7" + kSignals);
  EXPECT_FALSE(one->fleet);
  EXPECT_EQ(one->sources.at(0).topic, "plant/7");
  expect_refused(kFleet + kSignals + "current = { noise = 1, topic = 'amps' }", "motor.toml:8",
                 "which asset");
}

TEST_F(TwinFile, FindsItsModelAndAssetsBesideItself) {
  folder_.write("site/models/m.toml", find_bundled_model("dc_motor")->text);
  folder_.write("site/motors.csv", "id;R;voltage\r\n007;2,5;\r\nm2;;24\r\n");
  const std::string top = "model = 'models/m.toml'\ntopic = '{id}'\nassets = 'motors.csv'";
  const auto spec = load_twin(folder_.write("site/t.toml", top + kSignals), TwinUse::broker);
  EXPECT_THAT(spec->assets,
              ElementsAre(testing::FieldsAre("007", ElementsAre(Pair("R", 2.5))),
                          testing::FieldsAre("m2", ElementsAre(Pair("voltage", 24)))));
}

TEST_F(TwinFile, ReadsItselfAndItsAssetsHoweverTheyWereSaved) {
  const std::string clean = kFleet + "assets = 'motors.csv'" + kSignals;
  for (const std::string end : {"\r", "\r\n", "\r\r\n"}) {
    std::string text = "\xEF\xBB\xBF# Hall 2" + end;
    for (const char c : clean) {
      text += c == '\n' ? end : std::string(1, c);
    }
    folder_.write("motors.csv", "Motors\nID,r,Place,#serial\n,-,,\nm1,2,Hall 2,4711\nm2,-,,4712\n");
    EXPECT_THAT(load(text)->assets, ElementsAre(testing::FieldsAre("m1", ElementsAre(Pair("R", 2))),
                                                testing::FieldsAre("m2", testing::IsEmpty())));
  }
}

TEST_F(TwinFile, RefusesABadListOfAssets) {
  const std::string text = kFleet + "assets = 'motors.csv'" + kSignals;
  expect_refused(text, "motor.toml:3", "motors.csv");
  const std::vector<std::array<std::string, 3>> cases{
      {"name,R\nm1,2\n", "1", "'id'"},
      {"id,laod\nm1,2\n", "2", "mean 'load'"},
      {"id,R,r\nm1,2,3\n", "1", "gives 'R' too"},
      {"id,R\nm1,#N/A\n", "2", "'#N/A' is no value"},
      {"id,R\nm1,inf\n", "2", "'inf' is no value"},
      {"id,R\nm1,2\nm1,3\n", "3", "line 2 too"},
      {"id,R\nm1,2\nm2,-1\n", "3", "`min`"},
      {"id,R\nm1,2\nm2,two\n", "3", "'two'"},
      {"id,R\na/b,2\n", "2", "cannot be an id"},
      {"id,R\n", "1", "no asset"}};
  for (const auto& [list, line, words] : cases) {
    folder_.write("motors.csv", list);
    expect_refused(text, "motors.csv:" + line, words);
  }
}

TEST_F(TwinFile, WarnsOfWhatHasNoEffect) {
  EXPECT_THAT(load(kTop + "[sensors]\nspeed = { noise = 2 }")->warnings,
              Contains(HasSubstr("motor.toml:1: the model's input 'voltage' stays at 0")));
  EXPECT_THAT(load(kTop + "[inputs]\nvoltage = { dropout = 'stale' }")->warnings,
              Contains(HasSubstr("motor.toml:5: 'inputs.voltage.dropout' has no effect")));
}

TEST_F(TwinFile, RefusesAFileOfAnotherKind) {
  expect_refused(std::string(find_bundled_model("dc_motor")->text), "motor.toml:1", "a model file");
  expect_refused("", "motor.toml:1", "`model` is missing");
  expect_refused("modle = 'dc_motor'", "motor.toml:1", "mean 'model'");
  expect_refused("model = 'dc_moter'", "motor.toml:1", "'dc_motor'");
  expect_refused(kTop, "motor.toml:1", "no signal");
}

TEST_F(TwinFile, RefusesBadTopLevelKeys) {
  expect_refused_after(kTop, {{"zone = 'Denver'", "no known zone"},
                              {"time = true", "cannot be true"},
                              {"time = 5", "'time' is 5"},
                              {"time = ''", "is empty"},
                              {"time = { unit = 'wk' }", "s, ms, us, ns, min"},
                              {"decimal = ';'", R"("." or ",")"},
                              {"time = { clock = 'devise' }", "mean 'device'"},
                              {"time = { order = 'ydm' }", "'dmy'"},
                              {"time = { period = 0 }", "longer than 0"},
                              {"time = { period = 1, field = 't' }", "remove one"},
                              {"assets = 'a.csv'", "one twin"},
                              {"[sensor]", "mean 'sensors'"}});
  expect_refused_after(kFleet, {{"id = 'a/b'", "an id is"},
                                {"id = 'm{id}'", "leave `id` out"},
                                {"id = { feild = 'a' }", "mean 'field'"}});
  expect_refused_after(kLagModel, {{"topic = 'a/#/b'", "after '#'"}});
}

TEST_F(TwinFile, RefusesBadTunings) {
  expect_refused_after(kTop + "[parameters]\n",
                       {{"R = -1", "'parameters.R' is -1, but the model's `min`"},
                        {"R = '2'", "no quotes"},
                        {"R = nan", "finite"},
                        {"b = { sd = -1e-4 }", "'parameters.b.sd' is -0.0001"},
                        {"b = { sd = 1e308 }", "'parameters.b.sd' is 1e+308"},
                        {"b = { sd = 1, drift = -1 }", "'parameters.b.drift' is -1"},
                        {"laod = 1", "mean 'load'"},
                        {"speed = 1", "under [states]"},
                        {"torque = 1", "an output"}});
  expect_refused_after(kTop + "[states]\n", {{"R = 1", "under [parameters]"},
                                             {"speed = { drfit = 1 }", "mean 'drift'"}});
  expect_refused(kTop + "[parameters]\nvoltage = { sd = 1 }" + kSignals, "motor.toml:7",
                 "fed here and learned on line 5");
  expect_refused(kTop + "[parameters]\nvoltage = { drift = 1 }" + kSignals, "motor.toml:7",
                 "learned");
}

TEST_F(TwinFile, RefusesBadSignals) {
  expect_refused_after(
      kTop + kSignals,
      {{"current = { noise = 0 }", "'sensors.current.noise' is 0"},
       {"current = { noise = -1 }", "'sensors.current.noise' is -1"},
       {"current = { noise = 1e308 }", "'sensors.current.noise' is 1e+308"},
       {"current = { noise = 1e-308 }", "'sensors.current.noise' is 1e-308"},
       {"current = { bias = 0.1 }", "{ sd = 0.02"},
       {"current = { bias = { over = '1h' } }", "sd"},
       {"current = { bias = { sd = 1, over = 0 } }", "'sensors.current.bias.over'"},
       {"current = { range = [4, 0] }", "such as [0, 4]"},
       {"current = { range = 4 }", "such as [0, 4]"},
       {"current = 0.1", "{ noise = 2.0 }"},
       {"current = { niose = 1 }", "mean 'noise'"},
       {"curent = { noise = 1 }", "mean 'current'"},
       {"x = { noise = 1, measures = 'R' }", "a parameter"},
       {"voltage = { noise = 1, measures = 'speed' }", "input on line 6"},
       {"current = { noise = 1, scale = 0 }", "scale' is 0"},
       {"current = { noise = 1, gate = 0 }", "gate' is 0"},
       {"current = { noise = 1, wrap = -360 }", "wrap' is -360"},
       {"current = { noise = 1, timeout = 0 }", "longer than 0"},
       {"current = { noise = 1, dropout = 'held' }", "mean 'hold'"},
       {"current = { noise = 1, invalid = ['x'] }", "a number"},
       {"current = { noise = 1, where = { a.b = 1 } }", "nested field"},
       {"current = { noise = 1, field = '' }", "is empty"}},
      "");
  expect_refused_after(kTop + "[inputs]\n",
                       {{"speed = {}", "under [sensors]"}, {"voltage = { gate = 3 }", "'gate'"}},
                       "");
}

TEST_F(TwinFile, RefusesBadSync) {
  expect_refused_after(kTop + "[sync]\n", {{"publish = 0", "at least 1 ms"},
                                           {"publish = 'always'", "\"each\""},
                                           {"buffer = -1", "write a duration"},
                                           {"rollback = '10 parsecs'", "write a duration"},
                                           {"backlog = 0", "longer than 0"},
                                           {"deadline = '0s'", "longer than 0"},
                                           {"realtime = 'herd'", "mean 'hard'"},
                                           {"bufer = 1", "mean 'buffer'"}});
}

}  // namespace
}  // namespace twind::service
