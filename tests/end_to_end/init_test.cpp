// What `twind init` prints must load with no warning, and accept the readings that it was made
// from.

#include <cmath>

#include <fmt/core.h>

#include "ingest/sparkplug/payload_writer.hpp"
#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::int64_t kInitStart = 1'772'359'206;  // 2026-03-01T10:00:06Z

std::string recorded_line(const std::string& topic, const std::string& payload, int second = 0) {
  return Json{{"tst", kInitStart + second}, {"topic", topic}, {"payload", payload}}.dump() + '\n';
}

/// Twenty messages, a second apart.
std::string recorded_series(const std::function<Json(int)>& payload) {
  std::string log;
  for (int i = 0; i < 20; ++i) log += recorded_line("plant/oven/data", payload(i).dump(), i);
  return log;
}

/// The messages under each twin file of docs/guides/devices.md, as a recording, by that file's
/// name.
std::map<std::string, std::string> recorded_recipes() {
  std::map<std::string, std::vector<ingest::Message>> messages;
  std::string name, block;
  for (const std::string& line :
       split(read_file(TWIND_SOURCE_DIR "/docs/guides/devices.md"), '\n')) {
    if (line.starts_with("```")) {
      block = line.substr(3);
    } else if (block == "toml" && line.starts_with("# ") && line.ends_with(".toml")) {
      name = line.substr(2, line.size() - 7);
    } else if (block.empty() && line.starts_with('#')) {
      name.clear();
    } else if (block == "text" && !name.empty()) {
      const std::size_t space = line.find(' ');
      if (space > 0) messages[name].push_back({.topic = line.substr(0, space)});
      messages[name].back().payload += line.substr(space + 1);
    }
  }
  std::map<std::string, std::string> logs;
  for (const auto& [recipe, its] : messages) {
    for (const ingest::Message& one : its) logs[recipe] += recorded_line(one.topic, one.payload);
  }
  return logs;
}

class InitCommand : public testing::Test {
 protected:
  /// Makes a twin file of the log, and runs it over that. Gives each twin as "id variable=value".
  Words twins_of(const std::string& log, const std::string& model = "level_and_trend",
                 const std::string& variable = "level") {
    const std::string path = folder_.write("log", log);
    made_ = run_twind({"init", path, "--model", model});
    EXPECT_EQ(made_.status, 0) << made_.err;
    const std::string twin = folder_.write("twin.toml", made_.out);
    const RunResult checked = run_twind({"check", twin});
    EXPECT_EQ(checked.status, 0) << made_.out;
    EXPECT_THAT(checked.out + checked.err, Not(testing::ContainsRegex("[Ww]arning"))) << made_.out;
    const RunResult ran = run_twind({"estimate", twin, path, "--report", folder_.file("r.json")});
    EXPECT_EQ(ran.status, 0) << ran.err << made_.out;
    EXPECT_THAT(ran.err, Not(HasSubstr("warning"))) << made_.out;
    report_ = Json::parse(folder_.read("r.json"));
    const Json& counts = report_["counts"];
    EXPECT_EQ(counts["malformed"], 0) << made_.out;
    EXPECT_EQ(counts["accepted"], counts["samples"].get<int>() - counts["missing"].get<int>());
    Words twins;
    for (const Json& state : report_["states"]) {
      twins.push_back(fmt::format("{} {:.3g}", state["id"].get<std::string>(),
                                  state["values"][variable].get<double>()));
    }
    return twins;
  }

  TempFolder folder_;
  RunResult made_;
  Json report_;
};

TEST_F(InitCommand, EveryRecipeOfTheManualGivesATwinThatRuns) {
  std::map<std::string, std::pair<Words, std::string>> known{
      {"tasmota", {{"boiler 41.5"}, "05.000Z"}},
      {"esphome", {{"kiln 41.5"}, "06.000Z"}},
      {"zigbee", {{"cellar 41.5"}, "06.000Z"}},
      {"shelly", {{"shellyplus1pm-a8032ab1 41.5"}, "04.500Z"}},
      {"telegraf", {{"m7 171", "m8 90"}, "05.000Z"}},
      {"influx", {{"m7 171"}, "05.120Z"}},
      {"senml", {{"urn:dev:ow:10e2073a: 40"}, "00.000Z"}},
      {"thingsboard", {{"twin1 171"}, "05.120Z"}},
      {"kepware", {{"M7 171"}, "05.120Z"}},
      {"opcua", {{"m7 171"}, "05.120353900Z"}},
      {"things_stack", {{"silo-3 41.5"}, "05.120Z"}},
      {"chirpstack", {{"0101010101010101 41.5"}, "05.120Z"}},
      {"pumps", {{"P01 80", "P02 50"}, "05.120Z"}}};
  for (const auto& [name, log] : recorded_recipes()) {
    SCOPED_TRACE(name);
    const Words twins = twins_of(log);
    EXPECT_THAT(made_.err, Not(HasSubstr("warning")));
    ASSERT_FALSE(twins.empty());
    if (const auto recipe = known.extract(name)) {
      EXPECT_EQ(twins, recipe.mapped().first);
      EXPECT_EQ(report_["states"][0]["time"], "2026-03-01T10:00:" + recipe.mapped().second);
    }
  }
  EXPECT_THAT(known, testing::IsEmpty());
}

TEST_F(InitCommand, FollowsWhatVariesAndItsCommentsAreReadyToUse) {
  twins_of(recorded_series([](int i) {
    return Json{{"a", i},
                {"b", 7},
                {"id", fmt::format("m{}", i)},
                {"rssi", -60 - i % 3},
                {"t", 20 + std::sqrt(i)}};
  }));
  EXPECT_THAT(made_.out, AllOf(HasSubstr("\nlevel = { field = \"t\" }"), HasSubstr("every 1 s"),
                               HasSubstr("id = \"oven\""), HasSubstr("time = false")));
  std::string edited;
  for (const std::string& line : split(made_.out, '\n')) {
    const bool wanted = line.starts_with("# [") || line.starts_with("# high") ||
                        line.starts_with(R"(# level = { field = "b")");
    if (!line.starts_with("level")) edited += line.substr(wanted ? 2 : 0) + '\n';
  }
  const RunResult ran = run_twind({"estimate", folder_.write("twin.toml", edited),
                                   folder_.file("log"), "--report", folder_.file("r.json")});
  ASSERT_EQ(ran.status, 0) << ran.err;
  const Json state = Json::parse(folder_.read("r.json"))["states"][0];
  EXPECT_NEAR(state["values"]["level"].get<double>(), 7, 1e-6);
  EXPECT_TRUE(state["alarms"].contains("high"));
}

TEST_F(InitCommand, TellsAStampsClockFromTheArrivals) {
  const auto time_for = [&](const std::string& key, const std::function<Json(int)>& stamp) {
    twins_of(recorded_series([&](int i) { return Json{{key, stamp(i)}, {"x", 5}}; }));
    return made_.out.substr(made_.out.find("\ntime = "));
  };
  EXPECT_THAT(time_for("millis", [](int i) { return 5000 + 1000 * i; }),
              HasSubstr(R"({ field = "millis", unit = "ms", clock = "device" })"));
  EXPECT_THAT(time_for("ts", [](int i) { return kInitStart + 400 + i; }),
              HasSubstr(R"({ field = "ts", clock = "device" })"));
  EXPECT_THAT(time_for("time", [](int i) { return fmt::format("03/01/2026 15:30:{:02}", 5 + i); }),
              HasSubstr(R"(zone = "+05:30", order = "mdy")"));
  EXPECT_THAT(time_for("time", [](int) { return kInitStart; }), HasSubstr("time = false"));
}

TEST_F(InitCommand, FindsTheIdsOfAFleet) {
  EXPECT_THAT(
      twins_of(recorded_line("a/m1/x", R"({"p":1})") + recorded_line("a/m2/x", R"({"p":2})")),
      ElementsAre("m1 1", "m2 2"));
  EXPECT_THAT(twins_of(recorded_line("home/hall/temp", "1") + recorded_line("home/hall/rh", "50") +
                       recorded_line("home/loft/temp", "2") + recorded_line("twind/a/state", "3")),
              ElementsAre("hall 1", "loft 2"));
  EXPECT_THAT(twins_of(recorded_line("a", R"({"deviceId":7,"p":1})")), ElementsAre("7 1"));
  EXPECT_THAT(twins_of("time,device,p\n0,a,1\n0,b,2\n1,a,1\n"), ElementsAre("a 1", "b 2"));
  EXPECT_THAT(twins_of("id,time,p\n1,0,4\n2,1,4\n3,2,4\n"), ElementsAre("log 4"));
  EXPECT_THAT(twins_of("entity_id,state,last_changed\nsensor.a,3,2026-03-01T10:00:00Z\n"
                       "sensor.b,9,2026-03-01T10:00:01Z\n"),
              ElementsAre("log 3"));
}

TEST_F(InitCommand, MatchesAModelByNameAndSaysWhatIsLeft) {
  EXPECT_THAT(twins_of("time,VOLTAGE_V,Speed (rpm),speed_max\n0,12,600,9\n", "dc_motor", "speed"),
              ElementsAre("log 62.8"));
  EXPECT_THAT(made_.out, HasSubstr("voltage = { field = \"VOLTAGE_V\" }"));
  EXPECT_THAT(made_.err, AllOf(HasSubstr("matched to 'current', 'torque'"),
                               HasSubstr("matched to 'speed_max'")));

  twins_of(
      recorded_line("a", R"({"speed":1,"in":{"voltage":2},"out":{"voltage":3},"current_kw":4})"),
      "dc_motor", "speed");
  EXPECT_THAT(made_.err, AllOf(HasSubstr("'voltage' is fixed at 0, as 2 fields fit it"),
                               HasSubstr("matched to 'current', 'torque'")));

  EXPECT_THAT(twins_of(recorded_line("a", R"({"setpoint":{"speed":9},"speed":1,"voltage":2})"),
                       "dc_motor", "speed"),
              ElementsAre(testing::EndsWith(" 1")));
  EXPECT_THAT(made_.err, HasSubstr("as the outermost"));

  EXPECT_THAT(twins_of(recorded_recipes().at("telegraf"), "dc_motor", "speed"),
              ElementsAre("m7 171", "m8 90"));
  EXPECT_THAT(made_.err, HasSubstr("a guess among 2 fields"));

  EXPECT_THAT(twins_of("time,temp_F\n0,212\n", "cooling", "T"), ElementsAre("log 100"));
  EXPECT_THAT(made_.err, HasSubstr("a guess"));
}

TEST_F(InitCommand, ReadsLineProtocolAndSenml) {
  EXPECT_THAT(twins_of(recorded_line("a",
                                     "motor,asset=m7 speed=171.2 1772359205000000000\n"
                                     "fan,asset=f1 speed=30 1772359205000000000")),
              ElementsAre("m7 171"));
  EXPECT_EQ(report_["states"][0]["time"], "2026-03-01T10:00:05.000Z");
  EXPECT_THAT(
      twins_of(
          recorded_line(
              "a", R"([{"bn":"d1:","bt":1772359204,"n":"T","u":"K","v":300},{"n":"rh","v":40}])"),
          "cooling", "T"),
      ElementsAre("d1: 26.9"));
  EXPECT_EQ(report_["states"][0]["time"], "2026-03-01T10:00:04.000Z");
}

TEST_F(InitCommand, KeepsApartSeriesThatDifferInAnyTag) {
  for (const auto& [first, second] : {std::pair("inlet", "outlet"), std::pair("1", "2")}) {
    std::string lines, json;
    for (int i = 0; i < 20; ++i) {
      const std::string probe = i % 2 == 0 ? first : second;
      const int reading = i % 2 == 0 ? 20 : 80;
      const Json metric{{"fields", {{"T", reading}}},
                        {"name", "pipe"},
                        {"tags", {{"probe", probe}}},
                        {"timestamp", kInitStart + i}};
      json += recorded_line("a", metric.dump(), i);
      lines +=
          recorded_line("a", fmt::format("pipe,probe={} note=\"n{}\",T={}", probe, i, reading), i);
    }
    for (const std::string& log : {lines, json}) {
      EXPECT_THAT(twins_of(log), ElementsAre(testing::EndsWith(" 20"))) << made_.out;
      EXPECT_EQ(report_["counts"]["accepted"], 10) << made_.out;
    }
  }
}

TEST_F(InitCommand, TextFromOutsideStaysText) {
  const std::string key = "a\"\\\n[sync]\r\x7f/~ #";
  const Json payload{{key, 3}, {key + "2", 4}, {"{id}", 5}, {"device", "\"x\" \\"}};
  EXPECT_THAT(twins_of(recorded_line("a\"b", payload.dump())), ElementsAre("\"x\" \\ 3"));
  EXPECT_THAT(made_.out, Not(HasSubstr("\n[sync]")));
}

TEST_F(InitCommand, SaysWhatItCannotSettle) {
  const RunResult unmatched = run_twind({"init", "-", "--model", "dc_motor"}, "time,x\n0,1\n");
  EXPECT_EQ(unmatched.status, 2);
  EXPECT_THAT(unmatched.out, HasSubstr("# NAME = { field = \"x\" }"));
  const RunResult dates =
      run_twind({"init", "-"}, "time,x\n01/03/2026 10:00,1\n01/03/2026 10:01,2\n");
  EXPECT_EQ(dates.status, 2);
  EXPECT_THAT(dates.out, AllOf(HasSubstr("To settle first"), HasSubstr("order")));
  EXPECT_THAT(twins_of("x,y\n1,1\n1,1\n"), ElementsAre("log 1"));
  EXPECT_THAT(made_.err, HasSubstr("1 s apart"));
  EXPECT_TRUE(refused(run_twind({"init", "-"}, recorded_line("a", "online")), {"no field"}));
  EXPECT_TRUE(refused(run_twind({"init"}), {"--topic"}));
}

TEST_F(InitCommand, StopsAtItsLimits) {
  Json wide;
  for (int i = 0; i < 1500; ++i) wide[fmt::format("f{}", i)] = i;
  std::string log = recorded_line("a", wide.dump());
  for (int i = 0; i < 10'000; ++i) log += recorded_line("a", R"({"f0":1})");
  const RunResult result = run_twind({"init", folder_.write("log", log)});
  EXPECT_THAT(result.out, AllOf(HasSubstr("first 10000 messages"), HasSubstr("And 899 more")));
  EXPECT_THAT(result.err, HasSubstr("first 1000 fields"));
}

using LiveInit = Live;

TEST_F(LiveInit, WritesAFileThatTheDaemonRuns) {
  client().publish("plant/p1/data", R"({"flow": 3})", true);
  const RunResult made =
      run_twind({"init", "--topic", "plant/+/data", "--for", "1s", "--broker", broker_.url()});
  ASSERT_EQ(made.status, 0) << made.err;
  start({folder_.write("pumps.toml", made.out)});
  client().publish("plant/p2/data", R"({"flow": 8})");
  const Json state =
      next("twind/p2/state", [](const Json& one) { return one["status"] != "waiting"; });
  EXPECT_NEAR(state["values"]["level"].get<double>(), 8, 1e-6);
  EXPECT_EQ(lines_with(log(), "warning"), 0);
  EXPECT_EQ(
      run_twind({"init", "--topic", "none", "--for", "100ms", "--broker", broker_.url()}).status,
      2);
}

TEST_F(LiveInit, HearsTheBirthsOfASparkplugTopic) {
  namespace sparkplug = ingest::sparkplug;
  const Time now = std::chrono::system_clock::now();
  sparkplug::PayloadWriter node(now, 0), device(now, 1);
  node.add("bdSeq", sparkplug::DataType::int64, std::int64_t{1});
  node.add("Supply", sparkplug::DataType::float64, 24.0);
  device.add("Mode", sparkplug::DataType::string, std::string("auto"));
  device.add("Motor/Speed", sparkplug::DataType::float64, 171.2);
  client().publish("spBv1.0/plant/NBIRTH/edge", node.bytes(), true);
  client().publish("spBv1.0/plant/DBIRTH/edge/m7", device.bytes(), true);
  const RunResult made = run_twind(
      {"init", "--topic", "spBv1.0/plant/DDATA/edge/+", "--for", "1s", "--broker", broker_.url()});
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_THAT(made.out,
              AllOf(HasSubstr(R"(topic = "spBv1.0/plant/DDATA/edge/{id}")"),
                    HasSubstr(R"(level = { field = "Motor/Speed" })"), Not(HasSubstr("Supply"))));

  const std::string log =
      run_twind({"record", "spBv1.0/#", "--for", "1s", "--broker", broker_.url()}).out;
  const RunResult ran = run_twind({"estimate", folder_.write("twin.toml", made.out), "-"}, log);
  EXPECT_THAT(ran.out, AllOf(HasSubstr("m7,"), HasSubstr(",171.2,"))) << ran.err;
}

}  // namespace
}  // namespace twind
