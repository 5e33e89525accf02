// A twin that is remembered and recalled: with the same files, with edited ones, and from damage.

#include <cmath>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim_core/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A twin file, its model, and what each signal reads at a time in seconds.
struct Plant {
  std::string twin, model;
  std::function<double(const std::string&, double, Random&)> read;
  std::pair<std::string, double> setting;  ///< Made at 6 s.
};

Plant motor_plant() {
  return {
      kMotorTwin +
          "[sync]\nrollback = '2s'\n[alarms]\nfast = { when = 'speed > 100 + load', for = '1s' }\n",
      "",
      [](const std::string& name, double t, Random& random) {
        if (name == "voltage") return 12.0;
        if (t > 12 && t < 13) return 17.0;
        return 171 * (1 - std::exp(-3.5 * t)) - (t > 16 ? 30 : 0) + 2 * random.normal();
      },
      {"load", 0.002}};
}

Plant thermostat_plant() {
  return {
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '2s'\n"
      "parameters.loss = { sd = 0.1 }\nstates.T = { sd = 1, drift = 0.1 }\ninputs.air = {}\n"
      "sensors.probe = { measures = 'felt', noise = 0.5 }\nalarms.warm.when = 'T > top - 1'\n",
      "parameters = { loss = 0.3, top = 6 }\ninputs.air = 0\noutputs.felt = 'T(t - 1.5)'\n"
      "states.T = { value = 5, rate = '4*on - loss*(T(t - 0.4) - air)' }\nstates.on = 1\n"
      "events.hot = { when = 'T > top', set = { on = '0' } }\n"
      "events.cold = { when = 'T < 4', set = { on = '1' } }\n",
      [](const std::string& name, double t, Random& random) {
        return name == "air" ? std::sin(t) : 5 + 0.5 * random.normal();
      },
      {"top", 6.5}};
}

/// More states than a filter carries step by step.
Plant chain_plant() {
  Plant plant{
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '2s'\n"
      "inputs.x0 = { noise = 0.1 }\nsensors.x9 = { noise = 0.1 }\n",
      "parameters.k = 3\ninputs.x0 = 0\n",
      [](const std::string&, double, Random& random) { return 1 + 0.1 * random.normal(); },
      {"k", 4}};
  for (int i = 1; i < 10; ++i)
    plant.model += fmt::format("states.x{0}.rate = 'k*(x{1} - x{0})'\n", i, i - 1);
  return plant;
}

Plant line_plant() {
  return {
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '2s'\n"
      "sensors.made = { measures = 'B.count' }\nalarms.full.when = 'middle.length >= 2'\n",
      "kind = 'line'\nsources.orders = { every = 'exponential(0.2)', to = 'inbox' }\n"
      "queues = { inbox = { capacity = 4 }, middle = { capacity = 2 } }\n"
      "sinks = { done = {}, scrap = {} }\n"
      "machines.A = { from = 'inbox', to = 'middle', cycle = 'uniform(0.1, 0.3)' }\n"
      "machines.B = { from = 'middle', to = { done = 0.9, scrap = 0.1 }, cycle = 'lognormal(0.25, "
      "0.1)' }\n",
      [](const std::string& name, double t, Random&) {
        if (name == "made") return std::floor(3.5 * t);
        return name == "A" && std::fmod(t, 7) > 5 ? 1.0 : 0.0;
      },
      {"A.cycle", 0.15}};
}

Plant edited(Plant plant, const std::string& from, const std::string& to) {
  std::string& text = plant.twin.find(from) != std::string::npos ? plant.twin : plant.model;
  text.replace(text.find(from), from.size(), to);
  return plant;
}

constexpr int kTurns = 250;  // Of 0.1 s.

/// One twin on a link that is late, repeats itself and falls silent, a turn at a time.
struct Life {
  explicit Life(const Plant& from, bool on_uptime = false)
      : plant(from), uptime(on_uptime), spec(FakeHost::load(from.twin, from.model)) {}

  static Time time_of(int turn) { return FakeHost::kStart + turn * 100ms; }

  void deliver(int sent, Time arrival) {
    Random random(static_cast<std::uint64_t>(sent));
    const Stamp stamp{uptime ? Time(1000s + sent * 100ms) : time_of(sent), uptime};
    std::vector<Reading> readings;
    readings.reserve(spec->sources.size());
    for (std::uint32_t i = 0; i < spec->sources.size(); ++i) {
      readings.push_back(
          {{}, i, stamp, plant.read(spec->blueprint->channels[i].name, sent * 0.1, random)});
    }
    twin.receive(readings, {arrival}, entered);
  }

  /// Returns the report, as exact text.
  std::string turn(int turn) {
    const Time now = time_of(turn) + 50ms;
    if (const auto launch = spec->blueprint->launch(time_of(turn)); launch && !twin.launched()) {
      twin.launch(entered.emplace_back(*launch));
    }
    if (turn == 60) {
      const auto& [name, value] = plant.setting;
      twin.set({&entered.emplace_back(spec->blueprint->setting(name, value, now)), 1});
    }
    const auto heard = [](int sent) { return sent >= 0 && (sent < 80 || sent >= 105); };
    if (heard(turn) && turn % 9 != 4) deliver(turn, now - (turn > 40 ? 30ms : 10ms));
    if (heard(turn - 7) && (turn - 7) % 9 >= 4 && (turn - 7) % 9 <= 5) deliver(turn - 7, now);
    twin.present(now, now - 100ms, report);
    for (Notice& notice : std::exchange(twin.news(), {})) told.push_back(std::move(notice));
    std::string text =
        fmt::format("{:a} {:a}", fmt::join(report.values, " "), fmt::join(report.sd, " "));
    for (const SignalReport& s : report.signals)
      text += fmt::format(" {} {} {}", s.silent, s.faulty, s.refused);
    for (const AlarmReport& alarm : report.alarms)
      text += fmt::format(" {} {:a}", alarm.active, alarm.in);
    return text;
  }

  Memory live(int turns) {
    for (int i = 0; i < turns; ++i) turn(i);
    return twin.remember(time_of(turns));
  }

  /// Value and sd, at the start of this turn.
  std::pair<double, double> shown(const std::string& name, int turn = kTurns) {
    twin.present(time_of(turn), time_of(turn), report);
    const auto& all = spec->blueprint->quantities;
    const auto i =
        static_cast<std::size_t>(std::ranges::find(all, name, &Quantity::name) - all.begin());
    return {report.values.at(i), report.sd.at(i)};
  }

  Plant plant;
  bool uptime;
  std::shared_ptr<const TwinSpec> spec;
  Counts counts;
  Twin twin{*spec, spec->assets.at(0), counts};
  Report report;
  std::vector<Sample> entered;
  Notices told;
};

template <class Item>
std::vector<Item> between(const std::vector<Item>& items, std::size_t from, std::size_t to) {
  return {items.begin() + static_cast<std::ptrdiff_t>(from),
          items.begin() + static_cast<std::ptrdiff_t>(to)};
}

/// A store may give fields back in any order.
void reverse_fields(Record& record) {
  auto* fields = std::get_if<Record::Fields>(&record.value);
  if (fields == nullptr) return;
  std::ranges::reverse(*fields);
  std::ranges::for_each(*fields, reverse_fields);
}

void expect_no_seam(const Plant& plant, std::set<NoticeKind> kinds, bool uptime = false) {
  struct Moment {
    std::string report;
    Memory memory;
    std::size_t entered, told;
    Counts counts;
    std::uint64_t lessons;
  };
  Life whole(plant, uptime);
  std::vector<Moment> moments;
  moments.reserve(kTurns);
  for (int i = 0; i < kTurns; ++i) {
    moments.push_back({whole.turn(i), whole.twin.remember(Life::time_of(i) + 50ms),
                       whole.entered.size(), whole.told.size(), whole.counts,
                       whole.twin.clock_lessons()});
  }
  for (const Notice& notice : whole.told) kinds.erase(notice.kind);
  EXPECT_THAT(kinds, IsEmpty()) << "the run has to have these events";

  Random random(8);
  for (std::size_t cut = 0; cut < 230; cut += 1 + random.bits() % 30) {
    std::size_t end = cut + (random.chance(0.5) ? random.bits() % 20 : 0);
    if (moments[end].lessons != moments[cut].lessons) end = cut;
    SCOPED_TRACE(fmt::format("remembered at {}, stopped at {}", cut, end));
    Memory memory = moments[cut].memory;
    reverse_fields(memory.record);
    memory.later = between(whole.entered, moments[cut].entered, moments[end].entered);
    memory.announced = between(whole.told, moments[cut].told, moments[end].told);
    Life rest(plant, uptime);
    ASSERT_THAT(rest.twin.recall(memory), IsEmpty());
    for (std::size_t i = end + 1; i < kTurns; ++i) {
      ASSERT_EQ(rest.turn(static_cast<int>(i)), moments[i].report) << i;
    }
    EXPECT_EQ(rest.told, between(whole.told, moments[end].told, whole.told.size()));
    EXPECT_EQ(rest.entered, between(whole.entered, moments[end].entered, whole.entered.size()));
    EXPECT_EQ(rest.counts.duplicate, whole.counts.duplicate - moments[end].counts.duplicate);
    EXPECT_EQ(rest.counts.gated, whole.counts.gated - moments[end].counts.gated);
    EXPECT_EQ(rest.twin.last_heard(), whole.twin.last_heard());
  }
}

TEST(Recall, AMotorGoesOnToTheBit) {
  using enum NoticeKind;
  expect_no_seam(motor_plant(), {dropout, recovered, mismatch, sensor_fault, alarm});
}

TEST(Recall, SoDoesOneOnADeviceClock) {
  expect_no_seam(motor_plant(), {NoticeKind::dropout}, true);
}

TEST(Recall, SoDoesAModelWithEventsAndDelays) {
  expect_no_seam(thermostat_plant(), {NoticeKind::model, NoticeKind::alarm});
}

TEST(Recall, SoDoesALargeFilter) { expect_no_seam(chain_plant(), {NoticeKind::dropout}); }

TEST(Recall, SoDoesALine) { expect_no_seam(line_plant(), {NoticeKind::alarm}); }

TEST(Recall, AnAlarmOnTheFutureStaysRaised) {
  const Plant plant = edited(motor_plant(), "fast = {",
                             "soon = { when = 'speed > 500', within = '1min' }\nfast = {");
  Life first(plant), second(plant), third(plant);
  Memory before = first.live(10);
  Forecast likely;
  likely.crossings.emplace_back().probability = 0.9;
  before.announced = {first.twin.foresight().finish(0, Life::time_of(10), likely).value()};
  second.twin.recall(first.twin.remember(Life::time_of(10)));
  third.twin.recall(before);
  for (Life* life : {&second, &third}) {
    life->turn(10);
    EXPECT_TRUE(life->report.alarms.at(1).active);
    EXPECT_FALSE(life->twin.foresight().finish(0, Life::time_of(11), likely));
    EXPECT_THAT(life->told, IsEmpty());
  }
}

TEST(RecallEdited, WhatWasLearnedOutlastsEditsOfOtherThings) {
  Life first(motor_plant());
  const Memory memory = first.live(kTurns);
  EXPECT_THAT(memory.file(), testing::EndsWith("twin.toml"));
  const auto [b, sd] = first.shown("b");
  ASSERT_GT(std::abs(b - 5.5e-4), 10 * sd);
  for (const auto& [from, to] :
       {std::pair("[inputs]", "# A comment\n[inputs]"),
        {"plant/m", "works/m"},
        {"fast = { when = 'speed > 100 + load', for = '1s' }", ""},
        {"> 100", "> 90"},
        {"speed = { noise", "amps = { measures = 'current', noise = 1 }\nspeed = { noise"}}) {
    Life next(edited(motor_plant(), from, to));
    EXPECT_THAT(next.twin.recall(memory), IsEmpty()) << to;
    EXPECT_EQ(next.shown("b"), std::pair(b, sd)) << to;
  }
  Life next(edited(motor_plant(), "noise = 2.0", "noise = 2.5"));
  EXPECT_THAT(next.twin.recall(memory), IsEmpty());
  EXPECT_NEAR(next.shown("b").first, b, sd);
}

TEST(RecallEdited, AnEditedParameterStartsAsDeclared) {
  Memory memory = Life(motor_plant()).live(kTurns);
  memory.journal.clear();
  Life kept(motor_plant()), next(edited(motor_plant(), "5.5e-4, sd = 1e-4", "9e-4, sd = 1e-4"));
  kept.twin.recall(memory);
  EXPECT_THAT(next.twin.recall(memory),
              ElementsAre(testing::ContainsRegex("b.*its value was edited")));
  EXPECT_EQ(next.shown("b").first, 9e-4);
  EXPECT_NEAR(next.shown("b").second, 1e-4, 1e-8);
  Report before, after;
  kept.twin.timeline().start().report(before);
  next.twin.timeline().start().report(after);
  EXPECT_EQ(between(after.values, 0, 3), between(before.values, 0, 3));
  EXPECT_EQ(between(after.sd, 1, 3), between(before.sd, 1, 3));
}

TEST(RecallEdited, EachThingDroppedHasItsLine) {
  const Plant plant = thermostat_plant();
  const Memory memory = Life(plant).live(kTurns), just_set = Life(plant).live(65);
  const auto lines = [&](const Memory& from, const Plant& to) {
    Life next(to);
    const std::string text = fmt::format("{}", fmt::join(next.twin.recall(from), "\n"));
    EXPECT_TRUE(std::isfinite(next.shown(to.twin == line_plant().twin ? "wip" : "felt").first))
        << text;
    return text;
  };
  EXPECT_THAT(lines(memory, edited(plant, "sd = 0.1", "sd = 0.2")), HasSubstr("its sd was edited"));
  EXPECT_THAT(lines(memory, edited(plant, "top = 6", "top = 7")), HasSubstr("= 6.5 is dropped"));
  EXPECT_THAT(lines(just_set, edited(plant, "top = 6", "top = 7")), HasSubstr("(1 in all)"));
  EXPECT_THAT(lines(memory, edited(plant, "value = 5,", "value = 50, min = 40,")),
              HasSubstr("new bounds"));
  EXPECT_THAT(lines(memory, edited(plant, "sensors.probe", "sensors.other")),
              HasSubstr("sensor probe"));
  EXPECT_THAT(lines(memory, edited(plant, "t - 1.5", "t - 15")), HasSubstr("further back"));
  EXPECT_THAT(
      lines(memory, edited(plant, "states.on = 1", "states.on = 1\nstates.z.rate = 'on(t - 1)'")),
      IsEmpty());
  EXPECT_THAT(lines(memory, line_plant()), HasSubstr("another kind"));
  EXPECT_THAT(Life(motor_plant()).twin.recall(memory), Contains(HasSubstr("no longer has it")));
}

TEST(RecallEdited, ANewAlarmKnowsWhatWasSet) {
  const Plant plant = edited(thermostat_plant(), "alarms.warm.when = 'T > top - 1'", "");
  Life next(edited(thermostat_plant(), "T > top - 1", "top > 6.2 and t > 20"));
  EXPECT_THAT(next.twin.recall(Life(plant).live(kTurns)), IsEmpty());
  next.turn(kTurns);
  EXPECT_TRUE(next.report.alarms.at(0).active);
}

TEST(RecallEdited, ALineKeepsItsMachinesByName) {
  Life first(line_plant());
  const Memory memory = first.live(200);
  Plant plant = edited(line_plant(), "{ done = 0.9, scrap = 0.1 }", "'done'");
  plant = edited(edited(plant, ", scrap = {}", ""), "uniform(0.1, 0.3)", "0.2");
  Life next(edited(plant, "machines.A",
                   "machines.N = { from = 'inbox', to = 'done', cycle = 1 }\nmachines.A"));
  EXPECT_THAT(next.twin.recall(memory), ElementsAre(HasSubstr("scrap"), HasSubstr("A.cycle")));
  EXPECT_TRUE(next.twin.launched());
  for (const char* name : {"A.failed", "B.count"}) {
    EXPECT_EQ(next.shown(name, 200).first, first.shown(name, 200).first) << name;
    EXPECT_GT(next.shown(name, 200).first, 0) << name;
  }
  EXPECT_GT(next.shown("N.count").first, 3);
  EXPECT_EQ(next.shown("orders.count").first + next.shown("adjusted").first,
            next.shown("wip").first + next.shown("done.count").first);
}

void list_leaves(Record& record, std::vector<Record*>& leaves) {
  auto* fields = std::get_if<Record::Fields>(&record.value);
  if (fields == nullptr) return leaves.push_back(&record);
  for (Record& field : *fields) list_leaves(field, leaves);
}

TEST(RecallDamaged, AnyOneBadValueLeavesATwinThatRuns) {
  const std::vector<Record::Value> damage{
      kNoValue, std::int64_t{-1},   INT64_MAX,         INT64_MIN,
      "?",      Record::Numbers{1}, Record::Wholes{7}, Record::Words{}};
  for (const Plant& plant : {thermostat_plant(), line_plant()}) {
    Life life(plant, true);
    Memory memory = life.live(70);
    std::vector<Record*> leaves;
    list_leaves(memory.record, leaves);
    int afresh = 0;
    for (Record* leaf : leaves) {
      for (const Record::Value& bad : damage) {
        if (bad.index() != leaf->value.index()) continue;
        const Record::Value good = std::exchange(leaf->value, bad);
        life.twin = Twin(*life.spec, life.spec->assets[0], life.counts);
        const std::vector<std::string> lines = life.twin.recall(memory);
        afresh += lines.size() == 1 && lines[0].starts_with("all is dropped") ? 1 : 0;
        life.turn(70);
        ASSERT_TRUE(life.report.started) << leaf->name;
        ASSERT_TRUE(
            std::ranges::all_of(life.report.values, [](double v) { return std::isfinite(v); }) ||
            !lines.empty() || leaf->name == "first" || leaf->name == "part_seconds")
            << leaf->name;
        leaf->value = good;
      }
    }
    EXPECT_GT(afresh, 50);
  }
}

TEST(RecallDamaged, NonsenseIsDroppedWithALine) {
  const Memory good = Life(motor_plant()).live(70);
  Memory memory = good;
  std::vector<Record*> leaves;
  list_leaves(memory.record, leaves);
  std::get<Record::Numbers>((*std::ranges::find(leaves, "covariance", &Record::name))->value)[1] =
      1e9;
  EXPECT_THAT(Life(motor_plant()).twin.recall(memory), ElementsAre(HasSubstr("covariance")));
  EXPECT_THAT(Life(motor_plant()).twin.recall({}), ElementsAre(HasSubstr("afresh")));
  memory = good;
  memory.later = {{Life::time_of(70), SampleKind::sensor, 99, 1},
                  {kNever, SampleKind::sensor, 1, 1}};
  EXPECT_EQ(Life(motor_plant()).twin.recall(memory).size(), 2);
}

TEST(PastRows, TheyAreTheCorrectedReportsAndEndWhereTheTimelineBegins) {
  Life life(motor_plant()), keeps_all(edited(motor_plant(), "'2s'", "'1min'"));
  life.twin.keep_past(1s);
  life.live(kTurns);
  keeps_all.live(kTurns);
  const PastRows rows = life.twin.take_past();
  ASSERT_GT(rows.times.size(), 15);
  EXPECT_EQ(rows.names.at(0), "voltage");
  EXPECT_GE(rows.times.back() + 1s, life.twin.timeline().oldest());
  std::size_t row = 0;
  keeps_all.twin.timeline().trace(rows.times, [&](Time time, const State& state) {
    state.report(life.report);
    EXPECT_EQ(time, FakeHost::at(static_cast<double>(row)));
    EXPECT_EQ(rows.values[row++], life.report.values);
  });
  EXPECT_THAT(life.twin.take_past().times, IsEmpty());
}

TEST(PastRows, ALongSilenceIsThinned) {
  Life life(edited(motor_plant(), "fast = { when = 'speed > 100 + load', for = '1s' }", ""));
  life.twin.keep_past(1s);
  life.live(10);
  for (const int days : {30, 31, 32}) life.shown("speed", days * 864'000);
  const PastRows rows = life.twin.take_past();
  EXPECT_LE(rows.times.size(), 4096);
  EXPECT_LT(rows.times.at(0), FakeHost::at(3600));
  EXPECT_GT(rows.times.back(), FakeHost::at(30 * 86'400));
}

}  // namespace
}  // namespace twind
