// A twin whose files are edited by mistake, and then mended.

#include "tests/service/twin/lives.hpp"

namespace twind::service {
namespace {

/// The motor's file, as it is when all from `words` on is lost.
Plant motor_cut_at(const std::string& words) {
  Plant plant = motor_plant();
  plant.twin.erase(plant.twin.find(words));
  return plant;
}

Plant motor_that_learns_nothing() {
  return edited(motor_plant(), "b = { value = 5.5e-4, sd = 1e-4, drift = 1e-7 }", "");
}

/// Goes on under these files from turn `first` to `end`.
Snapshot live_under(const Plant& plant, const Snapshot& snapshot, int first, int end,
                    Duration keep = kDefaultKeep) {
  Life life(plant);
  life.twin.recall(snapshot, Life::time_of(first), keep);
  for (int turn = first; turn < end; ++turn) life.turn(turn);
  return life.twin.remember(Life::time_of(end));
}

TEST(SetAside, AnEditThatIsUndoneAtOnceChangesNoBit) {
  for (const int turns : {10, 50, kTurns}) {  // The first has learned all it knows in its window.
    Life first(motor_plant());
    const Snapshot snapshot = first.live(turns);
    for (const Plant& bad : {motor_cut_at("[sensors]"), motor_that_learns_nothing(),
                             edited(motor_plant(), "5.5e-4", "5.5e-3"), line_plant()}) {
      Life mended(motor_plant());
      EXPECT_THAT(mended.twin.recall(live_under(bad, snapshot, turns, turns), Life::time_of(turns)),
                  testing::Contains(testing::HasSubstr("taken up again")));
      for (const char* name : {"b", "speed"}) {
        EXPECT_EQ(mended.shown(name, turns), first.shown(name, turns)) << turns << bad.twin;
      }
    }
  }
}

TEST(SetAside, SamplesThatCameMeanwhileAreUsed) {
  Life unbroken(motor_plant()), mended(motor_plant());
  unbroken.live(50);
  const Snapshot snapshot = Life(motor_plant()).live(45);
  mended.twin.recall(live_under(motor_that_learns_nothing(), snapshot, 45, 50), Life::time_of(50));
  EXPECT_EQ(mended.shown("b", 50), unbroken.shown("b", 50));
}

/// Learns a gain of 3, and adds up a flow of 1.
Plant counting_plant() {
  return {
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.rollback = '1s'\n"
      "states.total = { sd = 1 }\ninputs.flow = {}\n"
      "parameters.gain = { sd = 10 }\nsensors.x = { noise = 1 }\n",
      "parameters = { gain = 0, spare = 0 }\ninputs.flow = 0\nstates.total.rate = 'flow'\n"
      "outputs.x = 'gain'\n",
      [](const std::string& name, double, Random& random) {
        return name == "flow" ? 1 : 3 + random.normal();
      },
      {"spare", 1}};
}

Plant counting_plant_cut_short() {
  Plant plant = counting_plant();
  plant.twin.erase(plant.twin.find("parameters.gain"));
  return plant;
}

TEST(SetAside, LongAfterwardsWhatWasLearnedComesBackAndTheRestGoesOn) {
  Life first(counting_plant()), unbroken(counting_plant()), mended(counting_plant());
  Snapshot snapshot = first.live(120);
  unbroken.live(kTurns);
  snapshot = live_under(counting_plant_cut_short(), snapshot, 120, 180);
  snapshot = live_under(counting_plant_cut_short(), snapshot, 180, kTurns);
  mended.twin.recall(snapshot, Life::time_of(kTurns));
  ASSERT_LT(first.shown("gain", 120).second, 0.2);
  EXPECT_EQ(mended.shown("gain").first, first.shown("gain", 120).first);
  // Carrying the covariance on through time rounds it.
  EXPECT_NEAR(mended.shown("gain").second, first.shown("gain", 120).second, 1e-11);
  EXPECT_NEAR(mended.shown("total").first, unbroken.shown("total").first, 1e-9);
  EXPECT_THAT(set_aside_in(mended.twin.remember(Life::time_of(kTurns)), kDawn), testing::IsEmpty());
}

TEST(SetAside, AParameterThatWentOnLearningIsNotSetBack) {
  const Plant other = edited(counting_plant(), "sensors.x = {", "sensors.y = { measures = 'x',");
  const Snapshot snapshot = live_under(other, Life(counting_plant()).live(50), 50, kTurns);
  Life stayed(other), undone(counting_plant());
  stayed.twin.recall(snapshot);
  undone.twin.recall(snapshot, Life::time_of(kTurns));
  EXPECT_NEAR(undone.shown("gain").second, stayed.shown("gain").second, 0.01);
}

TEST(SetAside, LastsForKeepAndNoLonger) {
  const Snapshot snapshot =
      live_under(counting_plant_cut_short(), Life(counting_plant()).live(120), 120, kTurns, 1h);
  Life in_time(counting_plant()), too_late(counting_plant());
  in_time.twin.recall(snapshot, Life::time_of(120) + 59min);
  too_late.twin.recall(snapshot, Life::time_of(120) + 61min);
  EXPECT_NEAR(in_time.shown("gain").first, 3, 0.5);
  EXPECT_EQ(too_late.shown("gain").first, 0);
}

TEST(SetAside, TheOldestOutlastsAnyNumberOfEdits) {
  Life first(counting_plant()), mended(counting_plant());
  Snapshot snapshot = first.live(120);
  for (int i = 0; i < 8; ++i) {
    const Plant typo = edited(counting_plant(), "sd = 10", fmt::format("sd = 2{}", i));
    snapshot = live_under(typo, snapshot, 120 + 30 * i, 150 + 30 * i);
  }
  EXPECT_EQ(set_aside_in(snapshot, kDawn).size(), kMostSetAside);
  mended.twin.recall(snapshot, Life::time_of(360));
  EXPECT_LT(mended.shown("gain", 360).second, first.shown("gain", 120).second);
}

}  // namespace
}  // namespace twind::service
