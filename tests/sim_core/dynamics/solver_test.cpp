#include <cmath>
#include <numbers>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"
#include "tests/sim_core/dynamics/journey.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// Nonlinear and driven by time. Its solution is x = 1 / (2 - sin t).
constexpr std::string_view kDriven = "states.x = { value = 0.5, rate = 'x^2 * cos(t)' }";
double driven_solution(double t) { return 1 / (2 - std::sin(t)); }

/// At the plain relative tolerance, with no floor.
void land(Solver& solver, Context& context, Time until) {
  while (context.time < until) ASSERT_FALSE(solver.step(context, until, {}, {}));
}

TEST(Solver, ConvergesAtOrderFourWithDenseOutputOfOrderThree) {
  const auto errors = [](Duration step) {
    Journey journey(kDriven);
    Integrator integrator(journey.compiled);
    double within = 0;
    for (Time time(step); time <= Time(1s); time += step) {
      journey.context.step = step;
      EXPECT_FALSE(integrator.step(journey.context, time, {.relative = 1}, {}));
      double x = 0;
      const Time inside = time - step * 3 / 10;
      integrator.interpolate(inside, {&x, 1});
      within = std::max(within, std::abs(x - driven_solution(to_seconds(inside - Time()))));
    }
    return std::pair(std::abs(journey.context.values[0] - driven_solution(1)), within);
  };
  const auto coarse = errors(20ms), fine = errors(10ms);
  EXPECT_NEAR(std::log2(coarse.first / fine.first), 4, 0.2);
  EXPECT_NEAR(std::log2(coarse.second / fine.second), 4, 0.2);
}

TEST(Solver, GivesTheJacobianAtTheMidpoint) {
  Journey journey(kDriven);
  journey.context.step = 100ms;
  double jacobian = 0;
  ASSERT_FALSE(Integrator(journey.compiled)
                   .step(journey.context, kNever, {.relative = 1e-3}, {&jacobian, 1}));
  EXPECT_NEAR(jacobian, 2 * driven_solution(0.05) * std::cos(0.05), 1e-6);
}

TEST(Solver, SolvesRobertsonsStiffProblem) {
  Journey journey(R"([states]
    a = { value = 1, rate = "-0.04*a + 1e4*b*c" }
    b = { rate = "0.04*a - 1e4*b*c - 3e7*b^2" }
    c = { rate = "3e7*b^2" })");
  ASSERT_EQ(journey.run_to(40s), "");
  EXPECT_NEAR(journey.context.values[0], 0.7158270687, 1e-8);
  EXPECT_NEAR(journey.context.values[1], 9.185534765e-6, 1e-12);
  EXPECT_NEAR(journey.context.values[2], 0.2841637457, 1e-8);
  EXPECT_LT(journey.context.steps, 2000);
}

TEST(Solver, FollowsADiffusionChainWithoutFillIn) {
  constexpr int kLength = 200;
  const double wave = std::numbers::pi / (kLength + 1);
  std::string text = "[parameters]\nx0 = 0\nx201 = 0\n[states]\n";
  for (int i = 1; i <= kLength; ++i) {
    text += fmt::format("x{0} = {{ value = {3}, rate = '1e4*(x{1} - 2*x{0} + x{2})' }}\n", i, i - 1,
                        i + 1, std::sin(wave * i));
  }
  Journey journey(text);
  EXPECT_EQ(journey.compiled->stages().lu.slot_count(), 598U);
  ASSERT_EQ(journey.run_to(1s), "");
  const double decay = std::exp(-2e4 * (1 - std::cos(wave)));
  EXPECT_NEAR(journey.context.values[101], decay * std::sin(wave * 100), 1e-8);
}

TEST(Solver, FollowsARingWhoseFactorsFillIn) {
  Journey journey(R"([states]
    a = { value = 1, rate = "d - a" }
    b = { rate = "a - b" }
    c = { rate = "b - c" }
    d = { rate = "c - d" })");
  ASSERT_EQ(journey.run_to(2s), "");
  EXPECT_NEAR(journey.context.values[0], std::exp(-2) * (std::cosh(2) + std::cos(2)) / 2, 1e-8);
}

TEST(Solver, BringsTheMotorToItsSteadySpeedAndCrossesADayInFewSteps) {
  const auto motor = service::load_model("dc_motor")->equations();
  Integrator integrator(std::make_shared<CompiledModel>(motor));
  Context context{{}, {}, motor->default_values()};
  context.values[*motor->find("voltage")] = 12;
  land(integrator, context, Time(10s));
  context = {{}, context.time, context.values};
  land(integrator, context, Time(24h));
  EXPECT_NEAR(context.values[*motor->find("speed")], 0.05 * 12 / (2 * 5e-4 + 0.05 * 0.05), 1e-9);
  EXPECT_LT(context.steps, 24);
}

TEST(Solver, GivesTheSameBitsWheneverItWakes) {
  const auto run = [](std::uint64_t seed) {
    Journey journey("inputs.u = 0\nstates.x.rate = '50*(u + (sin(9*t) > 0) - x^3)'");
    Context& context = journey.context;
    Integrator integrator(journey.compiled);
    Random random(seed);
    for (Time sample(370ms); sample < Time(5s); sample += 370ms) {
      for (Time now = context.time; seed != 0 && now < sample;) {
        now = std::min(sample, now + from_seconds(random.uniform(0, 0.1)));
        while (context.time + context.step <= now) {
          EXPECT_FALSE(integrator.step(context, now, {}, {}));
        }
        Context report = context;
        land(integrator, report, now);
      }
      land(integrator, context, sample);
      context.values[0] = 1 - context.values[0];
    }
    return context;
  };
  const Context undisturbed = run(0);
  for (std::uint64_t seed = 1; seed < 5; ++seed) EXPECT_TRUE(run(seed) == undisturbed);
}

TEST(Solver, KeepsItsStepWhenClipped) {
  Journey journey(kDriven);
  ASSERT_EQ(journey.run_to(1ns), "");
  EXPECT_EQ(journey.context.step, Context().step);
}

TEST(Solver, GivesEachLaneTheBitsOfALoneStep) {
  const Journey journey("[states]\nx = { rate = 'y*cos(t)' }\ny = { rate = '-sin(x) - y' }");
  Rodas4<4> block(*journey.compiled);
  Rodas4<1> alone(*journey.compiled);
  const std::array<Duration, 4> lengths{1ms, 20ms, 300ms, 4s};
  const auto context = [&](std::size_t lane) {
    return Context{{}, Time(lengths[lane]), {to_seconds(lengths[lane]), 1}};
  };
  for (std::size_t lane = 0; lane < 4; ++lane) block.load(lane, context(lane));
  block.linearise();
  block.attempt(lengths);
  for (std::size_t lane = 0; lane < 4; ++lane) {
    alone.load(0, context(lane));
    alone.linearise();
    alone.attempt({lengths[lane]});
    EXPECT_EQ(block.result(lane, 1), alone.result(0, 1));
    EXPECT_EQ(block.error(lane, {}), alone.error(0, {}));
  }
}

// A trial that can be stopped takes the sparse factors, and runs the rates' program at each stage.
TEST(Solver, StepsAFewStatesAsItDoesMany) {
  for (const auto& [term, is_affine] :
       {std::pair("-(x0 - k)/k*sin(k)", true), std::pair("x0*x0", false), std::pair("k/x0", false),
        std::pair("floor(5*x0)", false), std::pair("t", false), std::pair("abs(x0 - 1)", false)}) {
    for (int size = 1; size <= 5; ++size) {
      std::string text = "parameters.k = 2\n";
      for (int i = 0; i < size; ++i) {
        text += fmt::format("states.x{0} = {{ value = 1.1, rate = '{1} + {0}*x{2} - 9*x{0}' }}\n",
                            i, term, (i + 1) % size);
      }
      const Journey journey(text);
      EXPECT_EQ(journey.compiled->stages().is_affine, is_affine) << term;
      Rodas4<1> quick(*journey.compiled);
      quick.load(0, journey.context);
      quick.linearise();
      Rodas4<1> general = quick;
      quick.attempt({50ms});
      general.attempt({50ms}, [] { return true; });
      for (std::size_t i = 0; i < std::size_t(size); ++i) {
        EXPECT_NEAR(quick.result(0, i), general.result(0, i), 1e-13) << text;
        EXPECT_NEAR(quick.interpolate(0, i, 0.4), general.interpolate(0, i, 0.4), 1e-13) << text;
      }
    }
  }
}

TEST(Solver, EmptiesATankAndHoldsItAtItsBounds) {
  Journey journey("inputs.q = 0\nstates.h = { value = 4, min = 0, max = 5, rate = 'q - sqrt(h)' }");
  ASSERT_EQ(journey.run_to(3s), "");
  EXPECT_NEAR(journey.context.values[1], 0.25, 1e-7);
  ASSERT_EQ(journey.run_to(24h), "");
  EXPECT_EQ(journey.context.values[1], 0);
  journey.context.values[0] = 3;
  ASSERT_EQ(journey.run_to(48h), "");
  EXPECT_EQ(journey.context.values[1], 5);
  EXPECT_LT(journey.context.steps, 1000);
}

TEST(Solver, MissesNoPulseInTime) {
  const std::vector<std::pair<std::string, double>> cases{{"t > 5000 and t <= 5001", 1},
                                                          {"hour >= 3 and hour < 3.5", 3600},
                                                          {"sin(2*pi*t/3600) > 0.5", 57600}};
  for (const auto& [condition, seconds] : cases) {
    Journey journey(fmt::format("states.x.rate = '{}'", condition));
    ASSERT_EQ(journey.run_to(48h), "");
    EXPECT_NEAR(journey.context.values[0], seconds, seconds * 1e-7) << condition;
  }
}

TEST(Solver, TellsTheHourInItsZone) {
  Journey journey("states.x.rate = 'hour'\noutputs.h = 'hour'", {}, absl::FixedTimeZone(-7 * 3600));
  ASSERT_EQ(journey.run_to(30min), "");
  EXPECT_NEAR(journey.context.values[0], 17.25 * 1800, 1e-6);
  EXPECT_EQ(journey.at(30min, "h"), 17.5);
}

TEST(Solver, NamesTheEquationAndCauseOfAFailure) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"inputs.u = 0\nstates.x.rate = '1/u'",
       "m.toml:2: at t = 0 s the rate of 'x' divides by zero"},
      {"states.x.rate = 'if(x < 0, 1/x, z)'\noutputs.z = 'log(x)'",
       "m.toml:2: at t = 0 s the output 'z' takes the logarithm of 0"},
      {"[states]\nx = { value = 2, rate = -1 }\ny.rate = 'sqrt(x)'",
       "m.toml:3: at t = 2 s the rate of 'y' takes the square root of -"},
      {"states.x = { value = 1, rate = 'x^2' }", "at t = 1 s 'x' grows without bound"},
      {"states.x = { value = 1, rate = '100*x' }", "check its"},
      {"states.x = { value = 1, rate = 'cos(1e6*t)' }", "'x' has taken 50000 steps"}};
  for (const auto& [text, message] : cases) {
    Journey journey(text);
    EXPECT_THAT(journey.run_to(10s), HasSubstr(message));
    for (const double value : journey.context.values) EXPECT_TRUE(std::isfinite(value)) << text;
  }
}

TEST(Solver, RunsAModelWithNoStates) {
  Journey journey("outputs.z = '1/(t - 2)'");
  const auto evaluator = journey.compiled->make_evaluator();
  EXPECT_FALSE(evaluator->diagnose(journey.context));
  ASSERT_EQ(journey.run_to(2s), "");
  EXPECT_THAT(evaluator->diagnose(journey.context).value().message,
              HasSubstr("at t = 2 s the output 'z' divides by zero"));
}

}  // namespace
}  // namespace twind
