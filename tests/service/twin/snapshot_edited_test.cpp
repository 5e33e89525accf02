// A twin that is recalled after its files were edited, or its snapshot damaged.

#include "tests/service/twin/lives.hpp"

namespace twind::service {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(RecallEdited, WhatWasLearnedOutlastsEditsOfOtherThings) {
  Life first(motor_plant());
  const Snapshot snapshot = first.live(kTurns);
  EXPECT_THAT(snapshot.file(), testing::EndsWith("twin.toml"));
  const auto [b, sd] = first.shown("b");
  ASSERT_GT(std::abs(b - 5.5e-4), 10 * sd);
  for (const auto& [from, to] :
       {std::pair("[inputs]", "# A comment\n[inputs]"),
        {"plant/m", "works/m"},
        {"fast = { when = 'speed > 100 + load', for = '1s' }", ""},
        {"> 100", "> 90"},
        {"speed = { noise", "amps = { measures = 'current', noise = 1 }\nspeed = { noise"}}) {
    Life next(edited(motor_plant(), from, to));
    EXPECT_THAT(next.twin.recall(snapshot), IsEmpty()) << to;
    EXPECT_EQ(next.shown("b"), std::pair(b, sd)) << to;
  }
  Life next(edited(motor_plant(), "noise = 2.0", "noise = 2.5"));
  EXPECT_THAT(next.twin.recall(snapshot), IsEmpty());
  EXPECT_NEAR(next.shown("b").first, b, sd);
}

TEST(RecallEdited, AnEditedParameterStartsAsDeclared) {
  Snapshot snapshot = Life(motor_plant()).live(kTurns);
  snapshot.journal.clear();
  Life kept(motor_plant()), next(edited(motor_plant(), "5.5e-4, sd = 1e-4", "9e-4, sd = 1e-4"));
  kept.twin.recall(snapshot);
  EXPECT_THAT(next.twin.recall(snapshot),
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
  const Snapshot snapshot = Life(plant).live(kTurns), just_set = Life(plant).live(65);
  const auto lines = [&](const Snapshot& from, const Plant& to) {
    Life next(to);
    const std::string text = fmt::format("{}", fmt::join(next.twin.recall(from), "\n"));
    EXPECT_TRUE(std::isfinite(next.shown(to.twin == line_plant().twin ? "wip" : "felt").first))
        << text;
    return text;
  };
  EXPECT_THAT(lines(snapshot, edited(plant, "sd = 0.1", "sd = 0.2")),
              HasSubstr("its sd was edited"));
  EXPECT_THAT(lines(snapshot, edited(plant, "top = 6", "top = 7")), HasSubstr("= 6.5 is dropped"));
  EXPECT_THAT(lines(just_set, edited(plant, "top = 6", "top = 7")), HasSubstr("(1 in all)"));
  EXPECT_THAT(lines(snapshot, edited(plant, "value = 5,", "value = 50, min = 40,")),
              HasSubstr("new bounds"));
  EXPECT_THAT(lines(snapshot, edited(plant, "sensors.probe", "sensors.other")),
              HasSubstr("sensor probe"));
  EXPECT_THAT(lines(snapshot, edited(plant, "t - 1.5", "t - 15")), HasSubstr("further back"));
  EXPECT_THAT(
      lines(snapshot, edited(plant, "states.on = 1", "states.on = 1\nstates.z.rate = 'on(t - 1)'")),
      IsEmpty());
  EXPECT_THAT(lines(snapshot, line_plant()), HasSubstr("another kind"));
  EXPECT_THAT(Life(motor_plant()).twin.recall(snapshot), Contains(HasSubstr("no longer has it")));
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
  const Snapshot snapshot = first.live(200);
  Plant plant = edited(line_plant(), "{ done = 0.9, scrap = 0.1 }", "'done'");
  plant = edited(edited(plant, ", scrap = {}", ""), "uniform(0.1, 0.3)", "0.2");
  Life next(edited(plant, "machines.A",
                   "machines.N = { from = 'inbox', to = 'done', cycle = 1 }\nmachines.A"));
  EXPECT_THAT(next.twin.recall(snapshot), ElementsAre(HasSubstr("scrap"), HasSubstr("A.cycle")));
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
  for (const Plant& plant :
       {edited(thermostat_plant(), "air = {}", "air.interpolate = true"), line_plant()}) {
    Life life(plant, true);
    Snapshot snapshot = life.live(70);
    std::vector<Record*> leaves;
    list_leaves(snapshot.record, leaves);
    int afresh = 0;
    for (Record* leaf : leaves) {
      for (const Record::Value& bad : damage) {
        if (bad.index() != leaf->value.index()) continue;
        const Record::Value good = std::exchange(leaf->value, bad);
        life.twin = Twin(*life.spec, life.spec->assets[0], life.counts);
        const std::vector<std::string> lines = life.twin.recall(snapshot);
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
  const Snapshot good = Life(motor_plant()).live(70);
  Snapshot snapshot = good;
  std::vector<Record*> leaves;
  list_leaves(snapshot.record, leaves);
  std::get<Record::Numbers>((*std::ranges::find(leaves, "covariance", &Record::name))->value)[1] =
      1e9;
  EXPECT_THAT(Life(motor_plant()).twin.recall(snapshot), ElementsAre(HasSubstr("covariance")));
  EXPECT_THAT(Life(motor_plant()).twin.recall({}), ElementsAre(HasSubstr("afresh")));
  snapshot = good;
  snapshot.later = {{Life::time_of(70), SampleKind::sensor, 99, 1},
                    {kNever, SampleKind::sensor, 1, 1}};
  EXPECT_EQ(Life(motor_plant()).twin.recall(snapshot).size(), 2);
}

}  // namespace
}  // namespace twind::service
