#include "estimation/kalman/kalman.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {

namespace {

using namespace std::chrono_literals;

TEST(KalmanSteps, TakeAllTheyNeedFromTheirArguments) {
  BenchTwin twin("states.x = 1\noutputs.y = '3*x'");
  const FilterDesign& design = twin.tune("x", {.sd = 2, .drift = 0}).sensor("y", 3).design();
  Kalman kalman(design);
  Belief belief = design.first_belief({}), other = belief;
  belief.drift[0] = 0.5;
  Notices notices;
  ASSERT_FALSE(kalman.predict(belief, Time(20s), notices));
  ASSERT_FALSE(kalman.predict(other, Time(20s), notices));
  EXPECT_NEAR(belief.covariance(0, 0), 4 + 0.25 * 20, 1e-9);
  EXPECT_NEAR(other.covariance(0, 0), 4, 1e-9);

  Innovation innovation, unrelated;
  kalman.innovation(belief, 0, 13, innovation);
  kalman.innovation(other, 0, -100, unrelated);
  EXPECT_EQ(innovation.value, 10);
  EXPECT_NEAR(innovation.variance(), 9 * 9 + 9, 1e-9);
  ASSERT_TRUE(kalman.update(belief, innovation));
  EXPECT_NEAR(belief.context.values[0], 1 + 27.0 / 90 * 10, 1e-9);
  EXPECT_NEAR(belief.covariance(0, 0), 9 - 27.0 * 27 / 90, 1e-9);
}

TEST(KalmanSteps, WaitingAddsTheSameCorrelatedNoiseAsPredictingAFieldAtRest) {
  BenchTwin twin("[fields.T]\nfrom = 0\nto = 1\npoints = 5\nrate = '0'");
  for (int point = 0; point < 5; ++point) twin.tune("T." + std::to_string(point), {.drift = 1});
  Kalman kalman(twin.design());
  Belief waited = twin.design().first_belief({}), predicted = waited;
  Notices notices;
  kalman.wait(waited, Time(2s));
  ASSERT_FALSE(kalman.predict(predicted, Time(2s), notices));
  EXPECT_NEAR(waited.covariance(0, 1), 2 * std::exp(-0.5), 1e-9);
  for (std::size_t i = 0; i < 25; ++i) {
    EXPECT_NEAR(waited.covariance.entries()[i], predicted.covariance.entries()[i], 1e-9);
  }
}

}  // namespace

}  // namespace twind::estimation
