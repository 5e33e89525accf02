// A twin that is recalled under the same files, and the past that it keeps.

#include <set>

#include "tests/service/twin/lives.hpp"

namespace twind::service {
namespace {

using testing::IsEmpty;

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
    Snapshot snapshot;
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
    // A store takes a new snapshot after an event, and after a clock is learned anew.
    while (moments[end].told != moments[cut].told || moments[end].lessons != moments[cut].lessons) {
      --end;
    }
    SCOPED_TRACE(fmt::format("remembered at {}, stopped at {}", cut, end));
    Snapshot snapshot = moments[cut].snapshot;
    reverse_fields(snapshot.record);
    snapshot.later = between(whole.entered, moments[cut].entered, moments[end].entered);
    Life rest(plant, uptime);
    ASSERT_THAT(rest.twin.recall(snapshot), IsEmpty());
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

TEST(Recall, SoDoesOneWithAnInterpolatedInput) {
  expect_no_seam(edited(thermostat_plant(), "air = {}", "air.interpolate = true"),
                 {NoticeKind::model});
}

TEST(Recall, SoDoesALargeFilter) { expect_no_seam(chain_plant(), {NoticeKind::dropout}); }

TEST(Recall, SoDoesALine) { expect_no_seam(line_plant(), {NoticeKind::alarm}); }

TEST(Recall, AnAlarmOnTheFutureStaysRaised) {
  const Plant plant = edited(motor_plant(), "fast = {",
                             "soon = { when = 'speed > 500', within = '1min' }\nfast = {");
  Life first(plant), second(plant);
  first.live(10);
  Forecast likely;
  likely.crossings.emplace_back().probability = 0.9;
  ASSERT_TRUE(first.twin.scheduler().finish(0, Life::time_of(10), likely));
  second.twin.recall(first.twin.remember(Life::time_of(10)));
  second.turn(10);
  EXPECT_TRUE(second.report.alarms.at(1).active);
  EXPECT_FALSE(second.twin.scheduler().finish(0, Life::time_of(11), likely));
  EXPECT_THAT(second.told, IsEmpty());
}

TEST(Recall, AVerdictOnTheFutureOutlastsOnlyAShortStopAndNoEdit) {
  const Plant plant = edited(motor_plant(), "fast = {",
                             "soon = { when = 'speed > 500', within = '1min' }\nfast = {");
  Life first(plant);
  first.live(10);
  const Time stop = Life::time_of(10);
  Forecast unlikely;
  unlikely.crossings.emplace_back().probability = 0;
  first.twin.scheduler().finish(0, stop, unlikely);
  const auto after = [&](const Plant& files, Duration pause) {
    Life next(files);
    next.twin.recall(first.twin.remember(stop));
    next.twin.present(stop + pause, stop + pause, next.report);
    return next.report.alarms.at(1);
  };
  EXPECT_TRUE(after(plant, 2s).judged);
  EXPECT_FALSE(after(plant, 1h).judged);
  EXPECT_EQ(after(plant, 1h).age, 3600);
  EXPECT_FALSE(after(edited(plant, "speed > 500", "speed > 5"), 2s).judged);
}

TEST(PastRows, TheyAreTheCorrectedReportsAndEndWhereTheTimelineBegins) {
  Life life(motor_plant()), keeps_all(edited(motor_plant(), "'2s'", "'1min'"));
  life.twin.record_past();
  life.live(kTurns);
  keeps_all.live(kTurns);
  const PastRows rows = life.twin.recorder()->take_rows();
  ASSERT_GT(rows.times.size(), 15);
  EXPECT_GE(rows.times.back() + 1s, life.twin.timeline().oldest());
  std::size_t row = 0;
  keeps_all.twin.timeline().trace(rows.times).run([&](Time time, const State& state) {
    state.report(life.report);
    EXPECT_EQ(time, FakeHost::at(static_cast<double>(row)));
    EXPECT_EQ(rows.values[row++], life.report.values);
    return true;
  });
  EXPECT_THAT(life.twin.recorder()->take_rows().times, IsEmpty());
}

TEST(PastRows, ALongSilenceHasARowAMinuteAndWaitsForThemToBeTaken) {
  Life life(edited(motor_plant(), "fast = { when = 'speed > 100 + load', for = '1s' }", ""));
  life.twin.record_past();
  life.live(10);
  std::vector<Time> times;
  for (int day = 30; day < 70; ++day) {
    life.shown("speed", day * 864'000);
    const PastRows rows = life.twin.recorder()->take_rows();
    EXPECT_LE(rows.times.size(), 4096);
    std::ranges::copy(rows.times, std::back_inserter(times));
  }
  ASSERT_GT(times.size(), 30 * 1440);
  for (std::size_t i = 0; i < times.size(); ++i) ASSERT_EQ(times[i], FakeHost::kStart + i * 1min);
}

}  // namespace
}  // namespace twind::service
