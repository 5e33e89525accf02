#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"
#include "tests/estimation/exact_motor.hpp"

namespace twind::estimation {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(RealSensor, ResentReadingsAreNoEvidence) {
  for (const int copies : {3, 10, 25}) {
    BenchTwin twin(
        "parameters.k = { value = 1.5e-4, min = 0 }\nstates.T = { value = 60, rate = '-k*(T - 20)' "
        "}");
    twin.tune("k", {.sd = 1e-4}).tune("T", {.drift = 0.001}).sensor("T", 0.1);
    const auto truth = [](int row) { return 20 + 40 * std::exp(-2e-4 * 30 * row); };
    for (int row = 0; row < 240; ++row) {
      twin.take(30 * row, 0, std::round(10 * truth(row - row % copies)) / 10);
      ASSERT_NEAR(twin.value("T"), truth(row), 1.5) << copies << ", " << row;
    }
    EXPECT_NEAR(twin.value("k"), 2e-4, 1e-5);
    EXPECT_THAT(twin.events(), IsEmpty());
  }
}

/// A tank that fills from 1 to 7 and then drains again, whose sensor reads no more than 4.
BenchTwin overfilled(std::optional<Range> range, Score& above) {
  BenchTwin twin("parameters.area = 2.2\ninputs.q = 0\nstates.h.rate = 'q/area'");
  twin.tune("area", {.sd = 0.3}).tune("h", {.drift = 0.001}).input("q");
  twin.signal("h", {.name = "", .noise = 0.02, .range = range});
  Random random(1);
  for (int row = 0; row < 1200; ++row) {
    const double truth = 7 - 0.01 * std::abs(row - 600);
    twin.take(row, 0, row < 600 ? 0.02 : -0.02);
    twin.take(row, 1, std::min(truth + 0.02 * random.normal(), 4.0));
    if (truth > 4.2) above.add(twin.value("h") - truth, twin.sd("h"));
  }
  return twin;
}

TEST(RealSensor, OneThatSaturatesIsFoundOut) {
  Score above;
  EXPECT_THAT(overfilled(std::nullopt, above).events(), ElementsAre("sensor_fault", "recovered"));
  EXPECT_LT(above.rms(), 0.1);
}

TEST(RealSensor, TheEndOfAStatedRangeSaysAtLeast) {
  Score above;
  EXPECT_THAT(overfilled(Range{0, 4}, above).events(), IsEmpty());
  EXPECT_LT(above.rms(), 0.05);

  // The mean and variance of the upper half of a normal distribution.
  BenchTwin twin("states.x = 4");
  twin.tune("x", {.sd = 1, .drift = 0})
      .signal("x", {.name = "", .noise = 1e-6, .range = Range{0, 4}});
  twin.take(0, 0, 4);
  EXPECT_NEAR(twin.value("x"), 4 + std::sqrt(2 / std::numbers::pi), 1e-6);
  EXPECT_NEAR(twin.sd("x"), std::sqrt(1 - 2 / std::numbers::pi), 1e-6);
}

TEST(RealSensor, ANoisyOneThatFreezesIsFoundOutInsideTheGate) {
  for (const double noise : {0.2, 0.0}) {
    BenchTwin twin("states.T = { value = 60, rate = '(60 - T) / 1000' }");
    twin.sensor("T", noise);
    Random random(1);
    for (int row = 0; row < 200; ++row)
      twin.take(row, 0, std::round(6000 + 20 * random.normal()) / 100);
    for (int row = 200; row < 215; ++row) twin.take(row, 0, 60.11);
    EXPECT_THAT(twin.events(), ElementsAre("sensor_fault"));
    twin.take(215, 0, 59.9);
    EXPECT_THAT(twin.events(), ElementsAre("sensor_fault", "recovered"));
  }
}

TEST(RealSensor, OneThatFreezesWhileTheAssetIsOnTheMoveIsFoundOutToo) {
  BenchTwin twin("inputs.u = 0\nstates.x.rate = '(u - x)/20'");
  twin.tune("x", {.drift = 0.05}).input("u").sensor("x", 0.1);
  Random random(1);
  double x = 0, reading = 0;
  for (int row = 0; row < 260; ++row) {
    const double u = row / 25 % 2 * 10;
    if (row <= 210) reading = x + 0.1 * random.normal();
    twin.take(row, 0, u);
    twin.take(row, 1, reading);
    x -= (u - x) * std::expm1(-1.0 / 20);
  }
  EXPECT_THAT(twin.events(), testing::ElementsAre("sensor_fault"));
  EXPECT_NEAR(twin.value("x"), x, 0.5);
}

TEST(RealSensor, ATachometerAtRestIsNotFrozen) {
  BenchTwin twin("dc_motor");
  twin.input("voltage").sensor("speed", 2);
  ExactMotor motor;
  Random random(1);
  for (int row = 0; row < 600; ++row) {
    const double volts = row < 200 ? 12 : 0;
    twin.take(row * 0.01, 0, volts);
    twin.take(row * 0.01, 1, motor.speed < 1 ? 0 : motor.speed + 2 * random.normal());
    motor.run(volts, 0.01);
  }
  EXPECT_THAT(twin.events(), IsEmpty());
}

TEST(RealSensor, ACounterThatResetsWhileIdleIsFollowed) {
  for (const double pace : {5.0, 0.1}) {
    BenchTwin twin("inputs.pace = 0\nstates.count.rate = 'pace'");
    twin.input("pace").sensor("count", 0.5);
    double count = 100;
    for (int row = 0; row < 600; ++row) {
      const bool idle = row >= 200 && row < 400;
      if (row == 250) count = 0;
      twin.take(row, 0, idle ? 0 : pace);
      twin.take(row, 1, std::floor(count));
      EXPECT_TRUE((row >= 250 && row < 280) || std::abs(twin.value("count") - count) < 2)
          << pace << ", " << row;
      count += idle ? 0 : pace;
    }
    EXPECT_FALSE(twin.report().signals[1].faulty);
  }
}

TEST(RealSensor, AnImpossibleReadingIsNeverAdopted) {
  BenchTwin twin("states.level = { value = 1, min = 0, max = 5 }");
  twin.tune("level", {.drift = 10}).sensor("level", 0.1);
  Random random(1);
  EXPECT_TRUE(twin.take(0, 0, -127).refused);
  EXPECT_FALSE(twin.take(1, 0, -0.1).refused);
  for (int row = 2; row < 100; ++row)
    ASSERT_TRUE(twin.take(row, 0, 9 + 0.1 * random.normal()).refused);
  EXPECT_EQ(twin.value("level"), 0);
  ASSERT_THAT(twin.events(), ElementsAre("sensor_fault"));
  EXPECT_THAT(twin.notices[0].message, testing::HasSubstr("between 0 and 5"));
}

TEST(RealSensor, AWildReadingAmongTheFirstLeavesNoTraceAndIsNoMismatch) {
  for (const double noise : {0.1, 0.0}) {
    for (const auto& [when, wild] : {std::pair(0, 0.0), {0, -127.0}, {1, 65535.0}, {2, 1e30}}) {
      BenchTwin twin("states.x.rate = '-x/1000'");
      twin.sensor("x", noise);
      Random random(1);
      for (int row = 0; row < 60; ++row) {
        twin.take(row, 0,
                  row == when ? wild : 20 * std::exp(-row / 1000.0) + 0.1 * random.normal());
      }
      EXPECT_NEAR(twin.value("x"), 20 * std::exp(-0.059), 0.2) << noise << ", " << wild;
      EXPECT_THAT(twin.events(), testing::Not(testing::Contains("mismatch")))
          << noise << ", " << wild;
    }
  }
}

TEST(RealSensor, ACoarseOneGivesNoFalseCertainty) {
  for (const double noise : {0.15, 0.0}) {
    BenchTwin twin("states.x.rate = '-x/5000'");
    twin.sensor("x", noise);
    Score score;
    for (int row = 0; row < 2000; ++row) {
      const double truth = 10 * std::sin(row / 200.0);
      twin.take(row, 0, std::round(2 * truth) / 2);
      if (row >= 250) score.add(twin.value("x") - truth, twin.sd("x"));
    }
    EXPECT_LT(score.rms(), 0.2) << noise;
    EXPECT_GE(score.coverage(), 0.88) << noise;
    EXPECT_EQ(twin.report().refused(), 0);
  }
}

TEST(RealSensor, ABiasIsNotAveragedAway) {
  using namespace std::chrono_literals;
  for (const auto over : {std::optional<Duration>(), std::optional<Duration>(100s)}) {
    BenchTwin twin("states.x = 0");
    twin.tune("x", {.drift = 0}).signal("x", {.name = "", .noise = 0.01, .bias = Bias{1, over}});
    for (int row = 0; row <= 1000; ++row) twin.take(row, 0, 5);
    // The mean of a Gauss-Markov process is known as if by 1 + t / (2 tau) independent readings.
    EXPECT_NEAR(twin.sd("x"), over ? 1 / std::sqrt(6) : 1, 1e-3);
    EXPECT_NEAR(twin.value("x"), 5, 1e-9);
  }
}

BenchTwin cell() {
  BenchTwin twin(
      R"toml(tables.ocv = { x = [0, 0.5, 0.7, 0.85, 0.95, 1], y = [3.0, 3.7, 3.95, 4.08, 4.10, 4.18] }
    states = { soc = { value = 0.6, min = 0, max = 1 }, offset = 0 }
    outputs.V = "ocv(soc) + offset")toml");
  twin.tune("soc", {.sd = 0.3, .drift = 0})
      .tune("offset", {.sd = 0.025, .drift = 0})
      .sensor("V", 0.02);
  return twin;
}

TEST(RealSensor, OfATableWithCornersIsFusedWhereItIsLikeliest) {
  BenchTwin full = cell();
  for (int row = 0; row < 300; ++row) {
    full.take(row, 0, 4.18);
    ASSERT_NEAR(full.value("soc"), 1, 0.01) << row;
  }
  EXPECT_GT(full.sd("soc"), 0.014);  // The offset's sd over the steepest slope is 0.016.

  Score score;
  Random random(1);
  for (int run = 0; run < 150; ++run) {
    const double truth = 0.6 + 0.3 * random.normal(), offset = 0.025 * random.normal();
    if (truth <= 0 || truth >= 1) continue;
    BenchTwin twin = cell(), asset = cell();
    feed(asset.state(), asset.blueprint().setting("soc", truth, {}), asset.notices);
    const double volts = asset.value("V") + offset;
    for (int row = 0; row < 100; ++row) twin.take(row, 0, volts + 0.02 * random.normal());
    score.add(twin.value("soc") - truth, twin.sd("soc"));
  }
  EXPECT_GE(score.coverage(), 0.85);
  EXPECT_LT(score.rms(), 0.04);
}

}  // namespace
}  // namespace twind::estimation
