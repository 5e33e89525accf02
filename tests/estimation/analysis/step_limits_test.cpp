#include "estimation/analysis/step_limits.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "estimation/analysis/trial_run.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/toml/toml_file.hpp"

namespace twind::estimation {

namespace {

using namespace std::chrono_literals;

StepLimits limits_of(std::string_view text, Method method) {
  const auto dynamics = service::read_model(service::parse_toml(text, "m.toml"))->compile({}, {});
  TrialRun trial(*dynamics, dynamics->start({}));
  Trajectory trajectory(trial.context());
  trajectory.follow(trial, Time(10s));
  return find_step_limits(*dynamics, trajectory.contexts(), method);
}

TEST(StepLimits, OfADecayAreThoseOfTheStabilityRegionOnTheRealAxis) {
  constexpr std::string_view kDecay = "states.x = { value = 1, rate = '-4*x' }";
  const StepLimits euler = limits_of(kDecay, Method::euler);
  EXPECT_DOUBLE_EQ(euler.stable, 2.0 / 4);
  EXPECT_DOUBLE_EQ(euler.smooth, 1.0 / 4);
  EXPECT_FALSE(euler.invents_oscillation(250ms));
  EXPECT_TRUE(euler.invents_oscillation(251ms));
  EXPECT_FALSE(euler.invents_instability(500ms));
  EXPECT_TRUE(euler.invents_instability(501ms));
  EXPECT_NEAR(limits_of(kDecay, Method::rk4).safe(), 2.785293563 / 4, 1e-8);
}

TEST(StepLimits, OfAnUndampedSwingAreThoseOnTheImaginaryAxis) {
  constexpr std::string_view kSwing =
      "states.x = { value = 1, rate = 'v' }\nstates.v.rate = '-9*x'";
  EXPECT_EQ(limits_of(kSwing, Method::euler).stable, 0);
  EXPECT_NEAR(limits_of(kSwing, Method::rk4).stable, std::sqrt(8) / 3, 1e-8);
}

TEST(StepLimits, AreSetWhereTheTrajectoryIsStiffest) {
  const StepLimits limits =
      limits_of("states.x = { value = 1, rate = '-(1 + t)*x' }", Method::euler);
  EXPECT_NEAR(limits.stable, 2.0 / 11, 1e-3);
  EXPECT_NEAR(limits.seconds, 10, 0.1);
}

TEST(StepLimits, AreNotSetByGrowthThatIsInTheEquations) {
  EXPECT_TRUE(std::isinf(limits_of("states.x = { value = 1, rate = 'x' }", Method::euler).safe()));
}

}  // namespace

}  // namespace twind::estimation
