#include <cmath>

#include <gmock/gmock.h>

#include "sim_core/base/archive.hpp"
#include "sim_core/base/random.hpp"
#include "tests/estimation/ensemble/forecasts.hpp"
#include "tests/estimation/exact_motor.hpp"

namespace twind::estimation {
namespace {

using namespace std::chrono_literals;

BenchTwin learning_motor(double speed_noise = 0) {
  BenchTwin twin("dc_motor");
  twin.tune("b", {.value = 5.5e-4, .sd = 1e-4}).input("voltage").sensor("speed", speed_noise);
  twin.signal("torque",
              {.name = "", .noise = 0.01, .bias = Bias{0.01, 1s}, .range = Range{0, 0.2}});
  return twin;
}

Record saved(BenchTwin& twin) {
  Record record;
  Archive archive(record);
  twin.state().serialise(archive);
  return record;
}

Losses restore(BenchTwin& twin, const Record& record) {
  Losses losses;
  Archive archive(record, losses);
  twin.state().serialise(archive);
  return losses;
}

// The run has a change of load, a silent input, a frozen sensor and a saturated one.
TEST(LearningState, RestartsAndWakeUpsChangeNoBit) {
  BenchTwin steady = learning_motor(), broken = learning_motor();
  ExactMotor motor;
  Random random(1), luck(2);
  double speed = 0;
  for (int row = 0; row < 700; ++row) {
    const double time = row * 0.001, volts = row < 450 ? 12 : 9;
    if (row < 12 || luck.uniform() < 0.05) {
      const Record record = saved(broken);
      broken = learning_motor();
      ASSERT_THAT(restore(broken, record).lines, testing::IsEmpty());
    }
    broken.state().advance(Time(from_seconds(time - luck.uniform(1e-6, 1e-3))), broken.notices);
    motor.load = row < 200 ? 0 : 0.5;
    if (row < 600 || row > 650) speed = motor.speed + 2 * random.normal();
    const double torque = 0.05 * motor.current + 0.01 * random.normal();
    for (BenchTwin* twin : {&steady, &broken}) {
      if (row < 400 || row > 500) twin->take(time, 0, volts);
      twin->take(time, 1, speed);
      twin->take(time, 2, torque);
    }
    ASSERT_TRUE(broken.state().belief() == steady.state().belief()) << row;
    motor.run(volts, 0.001);
  }
  EXPECT_THAT(steady.events(), testing::IsSupersetOf({"mismatch", "sensor_fault"}));
  const EnsembleResult one = forecast(steady, spec(100ms, 2, 20)),
                       other = forecast(broken, spec(100ms, 2, 20));
  EXPECT_EQ(one.values, other.values);
}

TEST(LearningState, IsLearnedAgainOnlyIfTheFileNowStatesOtherThings) {
  const auto taught = [](double noise) {
    BenchTwin twin = learning_motor(noise);
    Random random(1);
    twin.take(0, 0, 0);
    for (int row = 0; row < 50; ++row) twin.take(row * 0.01, 1, 2 * random.normal());
    return twin;
  };
  BenchTwin before = taught(2), edited = learning_motor(3), unstated = learning_motor();
  EXPECT_THAT(restore(edited, saved(before)).lines, testing::IsEmpty());
  EXPECT_EQ(edited.report().drift, before.report().drift);
  EXPECT_THAT(restore(unstated, saved(before)).lines,
              testing::ElementsAre(testing::HasSubstr("learned again")));
  EXPECT_EQ(unstated.sd("b"), before.sd("b"));
  EXPECT_FALSE(unstated.take(1, 1, 1).refused);
}

TEST(TrackRecord, IsEmptyAtFirstAndThenSaysHowTheBandsHaveHeld) {
  for (const double true_drift : {0.1, 0.15}) {
    BenchTwin twin("states.x = 0");
    twin.tune("x", {.drift = 0.1}).sensor("x", 0.1, std::nullopt).take(0, 0, 0);
    EXPECT_FALSE(forecast(twin, spec(1s, 1, 1)).track_record);
    Random random(1);
    double truth = 0;
    for (int row = 1; row < 5000; ++row) {
      twin.take(row, 0, (truth += true_drift * random.normal()) + 0.1 * random.normal());
    }
    const EnsembleResult result = forecast(twin, spec(100s, 1, 1000));
    const TrackSummary record = result.track_record.value_or(TrackSummary{});
    EXPECT_GT(record.forecasts, 150);
    // Errors 1.5 times as large as they are said to be are inside the band 73% of the time.
    EXPECT_NEAR(record.coverage, true_drift == 0.1 ? 0.9 : 0.73, 0.07);
    expect_band(at(twin, result, "x", 1, 1000), twin.value("x"), std::hypot(twin.sd("x"), 1));
  }
}

TEST(SilentInput, TakesTheDoubtThatWouldGoToAParameter) {
  BenchTwin twin("dc_motor");
  twin.tune("b", {.value = 5.5e-4, .sd = 1e-4}).input("voltage").sensor("speed", 2);
  ExactMotor motor;
  Random random(1);
  Score current;
  for (int row = 0; row < 1000; ++row) {
    const double volts = row < 550 ? 12 : 6;
    if (row < 500) twin.take(row * 0.01, 0, volts);
    twin.take(row * 0.01, 1, motor.speed + 2 * random.normal());
    if (row >= 500) current.add(twin.value("current") - motor.current, twin.sd("current"));
    motor.run(volts, 0.01);
  }
  EXPECT_NEAR(twin.value("b"), 5e-4, 5e-6);
  EXPECT_EQ(twin.value("voltage"), 12);
  EXPECT_GE(current.coverage(), 0.88);
  EXPECT_THAT(twin.events(), testing::IsEmpty());

  ForecastSpec asked = spec(5s, 1, 200);
  const auto width = [&] {
    const Numbers speeds = at(twin, forecast(twin, asked), "speed", 1, 200);
    return percentile(speeds, 0.95) - percentile(speeds, 0.05);
  };
  EXPECT_GT(width(), 50);
  asked.plan = {setting(twin, 10, "voltage", 12)};
  EXPECT_LT(width(), 10);
}

TEST(SilentInput, IsHeldInAForecastWhileItIsOnlyALittleLate) {
  BenchTwin twin("inputs.u = 0\nstates.x.rate = 'u - x'");
  twin.input("u");
  for (int row = 0; row < 1000; ++row) twin.take(row * 0.01, 0, row < 500 ? 0 : 10);
  const auto ends = [&](Duration now) {
    settle(twin.state(), Time(now), twin.notices);
    return at(twin, forecast(twin, spec(30s, 1, 200)), "x", 1, 200);
  };
  EXPECT_THAT(ends(10'500ms), testing::Each(testing::DoubleNear(10, 1e-3)));
  EXPECT_GT(twin.sd("x"), 0.01);
  EXPECT_LT(percentile(ends(12s), 0.05), 5);
}

TEST(SilentInput, IsNotDoubtedWithinItsStatedTimeout) {
  for (const Duration timeout : {Duration(50s), kLongestDuration}) {
    BenchTwin twin("inputs.u = 0\nstates.x.rate = 'u'");
    twin.signal("u", {.name = "", .kind = SampleKind::input, .timeout = timeout});
    for (int row = 0; row < 10; ++row) twin.take(row, 0, row % 2);
    settle(twin.state(), Time(58s), twin.notices);
    EXPECT_EQ(twin.sd("x"), 0);
    settle(twin.state(), Time(70s), twin.notices);
    EXPECT_EQ(twin.sd("x") > 1, timeout == 50s);
  }
}

}  // namespace
}  // namespace twind::estimation
