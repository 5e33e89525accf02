// FMUs against closed forms, with each trap that real ones have.

#include "sim_core/base/archive.hpp"
#include "tests/sim_core/fmi/fmu_fixture.hpp"

namespace twind::fmi {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

using FmuDynamics = BothVersions;
INSTANTIATE_TEST_SUITE_P(Fmi, FmuDynamics, testing::Values(2, 3));

TEST_P(FmuDynamics, ALagFollowsItsClosedForm) {
  for (const char* token : {"lag", "lag rates_only twice", "lag strict single"}) {
    load(token);
    const Context end = run_to(start({{"x0", -1}, {"tau", 4}, {"u", 3}}), 10);
    EXPECT_NEAR(read(end, "x"), 6 - 7 * std::exp(-2.5), 1e-7) << token;
    EXPECT_NEAR(read(end, "gap"), 7 * std::exp(-2.5), 1e-7) << token;
  }
}

TEST_P(FmuDynamics, AFixedStepHasTheErrorOfItsMethod) {
  load("lag");
  Simulation euler(*dynamics, start(), {.stepping = {Method::euler, std::chrono::seconds(1)}});
  ASSERT_TRUE(euler.advance(Time(std::chrono::seconds(3))));
  EXPECT_NEAR(euler.states()[0], 2 * (1 - std::pow(0.8, 3)), 1e-12);
  Simulation rk4(*dynamics, start(), {.stepping = {Method::rk4, std::chrono::seconds(1)}});
  ASSERT_TRUE(rk4.advance(Time(std::chrono::seconds(1))));
  EXPECT_NEAR(rk4.states()[0], 2 * (0.2 - 0.02 + 0.008 / 6 - 0.0016 / 24), 1e-12);
}

// The FMU takes `tau` at any time, and goes on with the 1 / tau that it had.
TEST_P(FmuDynamics, AParameterThatChangesMidwayReachesWhatDependsOnIt) {
  for (const char* token : {"lag", "lag strict", "lag strict tunable"}) {
    load(token, {"gain", "tau", "u"});
    Context context = run_to(start(), 5);
    const double midway = read(context, "x");
    context.set(index("tau"), 2);
    context.set(index("gain"), 3);
    EXPECT_NEAR(read(run_to(context, 7), "x"), 3 + (midway - 3) / std::numbers::e, 1e-7) << token;
    std::vector<double> rate(1), jacobian(4);
    dynamics->make_evaluator()->rates(context, rate, jacobian);
    EXPECT_THAT(jacobian, Pointwise(DoubleNear(1e-8), {-0.5, 0.5, -(3 - midway) / 4, 1.5}))
        << token;
  }
}

TEST_P(FmuDynamics, AStartThatIsComputedHasItsGradient) {
  load("lag", {"tau", "x0"});
  std::vector<double> values = model->default_values(), gradients(3);
  values[index("x0")] = 4;
  dynamics->make_evaluator()->start_states(values, gradients);
  EXPECT_EQ(values.back(), 4);
  EXPECT_THAT(gradients, Pointwise(DoubleNear(1e-8), {0, 0, 1}));
  EXPECT_FALSE(model->starts_from_a_number(index("x")));
}

TEST_P(FmuDynamics, ThousandsOfInitialisationsGoRoundWhatWouldCrash) {
  for (const char* token : {"lag reset_crashes", "lag few_instances reset_crashes",
                            "lag single reset_crashes", "lag reset_crashes takes_keys"}) {
    load(token);
    EXPECT_EQ(model->why_constant(index("tau")), "") << token;
    const auto evaluator = dynamics->make_evaluator();
    Context context = start();
    std::vector<double> rate(1);
    for (int tau = 1; tau <= 1500; ++tau) {
      context.set(index("tau"), tau);
      evaluator->rates(context, rate, {});
      ASSERT_DOUBLE_EQ(rate[0], 2.0 / tau) << token;
    }
  }
}

TEST_P(FmuDynamics, ABallBouncesAtItsTimes) {
  for (const char* token : {"ball", "ball signs saves"}) {
    load(token);
    Simulation simulation(*dynamics, start());
    std::vector<double> times;
    simulation.on_event = [&](std::size_t event) {
      EXPECT_EQ(model->events()[event].name, "reinit");
      times.push_back(to_seconds(simulation.context().time.time_since_epoch()));
    };
    ASSERT_TRUE(simulation.advance(Time(std::chrono::seconds(4))));
    EXPECT_THAT(times, Pointwise(DoubleNear(1e-7), {1.0, 2.6, 3.88})) << token;
  }
}

TEST_P(FmuDynamics, TimeEventsComeAtTheirTimesUntilItAsksToEnd) {
  load("sampler");
  EXPECT_NEAR(read(run_to(start({{"period", 0.1}}), 1), "x"), 1 + 0.1 * 4.5, 1e-9);
  Simulation simulation(*dynamics, start({{"last", 2}}));
  EXPECT_FALSE(simulation.advance(Time(std::chrono::seconds(9))));
  EXPECT_EQ(simulation.context().time, Time(std::chrono::seconds(2)));
  EXPECT_TRUE(simulation.halt().stop);
}

TEST_P(FmuDynamics, AModelAtRestDoesNotSleepThroughABriefEvent) {
  load("stiction");
  const double periods = 10, each = 200 * std::acos(0.99);
  EXPECT_NEAR(read(run_to(start(), periods * 200 * std::numbers::pi), "x"), periods * each, 1e-5);
}

TEST_P(FmuDynamics, ABooleanInputIsTakenInAnEvent) {
  load("siphon switched");
  Context context = run_to(start({{"flow", 0.3}}), 1);
  context.set(index("enabled"), 0);
  EXPECT_NEAR(read(run_to(context, 11), "level"), std::exp(-1), 1e-7);
  EXPECT_THAT(model->why_constant(index("enabled")), HasSubstr("not a Real"));
}

/// The siphon's level from the moment that it opens, for as long as it stays open.
double draining(double seconds, double high = 1.1) { return high * std::exp(-seconds / 10); }
const double kOpens = 10 * std::log((10.0 / 3 - 1) / (10.0 / 3 - 1.1));

TEST_P(FmuDynamics, EveryContextKeepsItsOwnHiddenMode) {
  for (const char* token : {"siphon", "siphon signs", "siphon saves", "siphon saves_badly",
                            "siphon saves counter hidden_count"}) {
    load(token);
    ASSERT_EQ(model->why_forward_only(), "") << token;
    const Context filling = run_to(start(), 0.1), open = run_to(filling, 1);
    const Context later = run_to(open, 2);
    EXPECT_NEAR(read(later, "level"), draining(2 - kOpens), 1e-7) << token;
    for (int other = 0; other < 40; ++other)
      run_to(start({{"flow", 1 + other / 100.0}}), 1 + other);
    EXPECT_EQ(run_to(open, 2).values, later.values) << token;
    EXPECT_EQ(run_to(filling, 1).values, open.values) << token;
  }
}

TEST_P(FmuDynamics, AHiddenModeOutlastsAChangeOfTheThresholdThatBroughtItAbout) {
  for (const char* token : {"siphon signs", "siphon strict saves"}) {
    load(token);
    Context open = run_to(start(), 1);
    open.set(index("high"), 1.3);
    EXPECT_NEAR(read(run_to(open, 2), "level"), draining(2 - kOpens), 1e-7) << token;
  }
}

TEST_P(FmuDynamics, DiscreteStateIsStoredForTheSameFmuAndDroppedForAnother) {
  for (const std::string token : {"siphon", "siphon saves"}) {
    load(token);
    Context open = run_to(start(), 1);
    const std::vector<double> wanted = run_to(open, 30).values;
    Record record;
    Archive writing(record);
    dynamics->serialise(writing, open);
    const auto recalled = [&](const std::string& by, Losses& losses) {
      load(by);
      Context context{.start = {}, .time = {}, .values = open.values};
      Archive reading(record, losses);
      dynamics->serialise(reading, context);
      return run_to(context, 30).values;
    };
    Losses losses;
    EXPECT_EQ(recalled(token, losses), wanted) << token;
    EXPECT_TRUE(losses.lines.empty());
    EXPECT_NE(recalled(token + " signs", losses), wanted);
    EXPECT_THAT(losses.lines, ElementsAre(HasSubstr("discrete state is dropped")));
  }
}

TEST_P(FmuDynamics, WhatCannotBeBroughtBackIsFoundAtLoadAndStillSimulates) {
  for (const auto& [token, reason] : {std::pair{"siphon counter", "never repeats"},
                                      {"sampler", "never repeats"},
                                      {"siphon hidden_count", "hidden discrete state"},
                                      {"lag history", "keeps a history"},
                                      {"lag co_simulation", "export it for Model Exchange"}}) {
    load(token);
    EXPECT_THAT(model->why_forward_only(), HasSubstr(reason));
    EXPECT_EQ(run_to(start(), 1000).time, Time(std::chrono::seconds(1000))) << token;
  }
}

TEST_P(FmuDynamics, AHistoryIsBroughtBackIfItCanBeSaved) {
  load("lag history saves");
  ASSERT_EQ(model->why_forward_only(), "");
  const Context early = run_to(start(), 1), late = run_to(early, 3);
  run_to(late, 50);
  EXPECT_EQ(run_to(early, 3).values, late.values);
  EXPECT_THAT(model->why_constant(index("tau")), HasSubstr("keeps a history"));
}

TEST_P(FmuDynamics, CoSimulationTakesTheStepOfItsDefaultExperiment) {
  load("lag co_simulation");
  EXPECT_NEAR(read(run_to(start({{"u", 2}}), 2), "x"), 4 * (1 - std::pow(0.9, 4)), 1e-12);
  Simulation simulation(*dynamics, start());
  ASSERT_FALSE(simulation.advance(Time(std::chrono::milliseconds(700))));
  EXPECT_THAT(simulation.halt().failure->message, HasSubstr("only whole steps of 500 ms"));
}

TEST_P(FmuDynamics, ItsOwnErrorEndsTheRunWhereItArises) {
  load("lag asserts");
  Simulation simulation(*dynamics, start());
  ASSERT_FALSE(simulation.advance(Time(std::chrono::seconds(20))));
  EXPECT_THAT(simulation.halt().failure->message,
              testing::ContainsRegex("plant.fmu: at t = 6.931.* s the FMU fails in .*above 1.5"));
}

TEST_P(FmuDynamics, AnArrayIsOneVariableForEachElement) {
  if (GetParam() == 2) GTEST_SKIP() << "FMI 2 has no arrays";
  load("pair");
  EXPECT_THAT(model->names(), ElementsAre("k[1]", "k[2]", "x[1]", "x[2]"));
  const Context end = run_to(start({{"k[2]", 0.5}, {"x[1]", 1}}), 1);
  EXPECT_NEAR(read(end, "x[1]"), std::exp(-1), 1e-7);
  EXPECT_NEAR(read(end, "x[2]"), 4 * std::exp(-0.5), 1e-7);
}

}  // namespace
}  // namespace twind::fmi
