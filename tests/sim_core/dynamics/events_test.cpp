// Events, delays and fixed steps, against closed forms.

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"
#include "tests/sim_core/dynamics/journey.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

std::string ball(double bounciness) {
  return fmt::format(
      "states.h = {{ value = 5, rate = 'v' }}\nstates.v = {{ rate = '-10' }}\n"
      "events.bounce = {{ when = 'h < 0', set = {{ v = '-{} * v' }} }}",
      bounciness);
}

constexpr std::string_view kLagging = "states.x = { value = 1, rate = '-x(t - 1)' }";

TEST(FixedStep, EulerHasOrderOneAndRk4OrderFour) {
  const auto order = [](Method method) {
    const auto error = [&](Duration step) {
      Journey journey("states.x = { value = 0.5, rate = 'x^2 * cos(t)' }", {method, step});
      return journey.at(1s, "x") - 1 / (2 - std::sin(1.0));
    };
    return std::log2(error(20ms) / error(10ms));
  };
  EXPECT_NEAR(order(Method::euler), 1, 0.05);
  EXPECT_NEAR(order(Method::rk4), 4, 0.15);
}

TEST(FixedStep, NamesTheStepOfABlowUpAndKeepsBounds) {
  EXPECT_THAT(Journey("states.x = { value = 1, rate = '-x' }", {Method::euler, 3s}).run_to(1h),
              AllOf(HasSubstr("'x' blows up"), HasSubstr("step of 3 s")));
  EXPECT_EQ(
      Journey("states.x = { value = 1, min = 0, rate = '-1' }", {Method::rk4, 3s}).at(6s, "x"), 0);
}

TEST(Delay, FollowsTheMethodOfSteps) {
  // x = 1 - t + (t - 1)^2 / 2 - (t - 2)^3 / 6 + ..., each term from where it is 0.
  const double exact = 1 - 5 + 16.0 / 2 - 27.0 / 6 + 16.0 / 24 - 1.0 / 120;
  EXPECT_NEAR(Journey(kLagging).at(5s, "x"), exact, 1e-7);
  EXPECT_NEAR(Journey(kLagging, {Method::rk4, 10ms}).at(5s, "x"), exact, 1e-7);
  EXPECT_NEAR(Journey(kLagging, {Method::euler, 1ms}).at(5s, "x"), exact, 2e-3);
}

TEST(Delay, MayBeZeroOrTiny) {
  for (const double delay : {0.0, 1e-9, 1e-5}) {
    Journey journey(
        fmt::format("parameters.d = {}\nstates.x = {{ value = 1, rate = '-x(t - d)' }}", delay));
    EXPECT_NEAR(journey.at(2s, "x"), std::exp(-2 * (1 + delay)), 1e-6) << delay;
    EXPECT_LT(journey.context.steps, 1000) << delay;
  }
}

TEST(Delay, ShiftsABriefPulseExactlyWhileAtRest) {
  Journey journey(
      "inputs.u = 0\nstates.sum = { rate = 'u(t - 100)' }\n"
      "states.again = { rate = 'y(t - 50)' }\noutputs.y = { equals = 'u(t - 100)' }");
  journey.at(1000s, "y");
  journey.set("u", 7);
  journey.at(1000s + 1ms, "y");
  journey.set("u", 0);
  const Context before = journey.context;
  EXPECT_EQ(journey.at(1100s - 1ns, "y"), 0);
  EXPECT_EQ(journey.at(1100s, "y"), 7);
  EXPECT_EQ(journey.at(1100s + 1ms, "y"), 0);
  journey.context = before;
  EXPECT_NEAR(journey.at(1h, "sum"), 7e-3, 2e-8);
  EXPECT_NEAR(journey.at(1h, "again"), 7e-3, 2e-8);
}

TEST(Delay, RemembersAnOutputBetweenLongSteps) {
  Journey journey(
      "outputs.u = { equals = 'sin(5*t) + if(t > 3, 1, 0)' }\noutputs.y = { equals = 'u(t - 10)' "
      "}");
  EXPECT_NEAR(journey.at(12s, "y"), std::sin(10.0), 1e-6);
  EXPECT_NEAR(journey.at(17s, "y"), std::sin(35.0) + 1, 1e-6);
}

TEST(Delay, RefusesTheFutureAndWhatIsForgotten) {
  Journey square("states.u = { rate = '1' }\nstates.x = { rate = 'u(t^2)' }");
  EXPECT_NEAR(square.at(1s, "x"), 1.0 / 3, 1e-7);
  EXPECT_THAT(square.run_to(2s), AllOf(HasSubstr("t = 1 s the rate of 'x'"), HasSubstr("future")));
  EXPECT_THAT(Journey("history = 5\nstates.u = { rate = '1' }\noutputs.y = { equals = 'u(t/2)' }")
                  .run_to(1h),
              AllOf(HasSubstr("t = 10 s the output 'y'"), HasSubstr("more than is kept")));
}

TEST(Delay, KeepsNoMoreThanItNeeds) {
  Journey journey("states.x = { rate = 'sin(t) - x(t - 0.5)' }");
  journey.at(500s, "x");
  EXPECT_GT(journey.context.steps, 2000);
  EXPECT_LT(journey.context.past.buffers[0].size(), 200);
}

TEST(Event, IsLocatedByEverySolver) {
  for (const Method method : {Method::automatic, Method::rk4}) {
    Journey journey(ball(0.5), {method, 300ms});
    EXPECT_EQ(journey.run_to(2600ms), "");
    EXPECT_THAT(journey.firings,
                ElementsAre(DoubleNear(1, 2e-9), DoubleNear(2, 1e-8), DoubleNear(2.5, 2e-8)));
  }
  Journey euler("states.x = { rate = '1' }\nevents.full = { when = 'x > 0.7', set = { x = '0' } }",
                {Method::euler, 1s});
  EXPECT_NEAR(euler.at(2s, "x"), 0.6, 1e-8);
}

TEST(Event, IsNotMissedWithinOneLongStep) {
  for (const char* condition : {"x > 1000 and x < 1000.001", "(x - 1001)^2 < 1",
                                "t >= 1000 and t < 1000.1", "cos((x - 1001)/300) > cos(1/300)"}) {
    Journey journey(
        fmt::format("states.x = {{ rate = '1' }}\nevents.brief = {{ when = '{}' }}", condition));
    EXPECT_EQ(journey.run_to(2500s), "");
    EXPECT_THAT(journey.firings, ElementsAre(DoubleNear(1000, 1e-7))) << condition;
  }
}

TEST(Event, FiresAtTheStartThroughAnInputAndThroughAnother) {
  Journey journey(
      "inputs.u = 1\nstates.a = 0\nstates.b = 0\n"
      "events.first = { when = 'u > 0', set = { a = 'a + 1' } }\n"
      "events.second = { when = 'a > 1', set = { b = 't' } }");
  EXPECT_EQ(journey.at(1s, "a"), 1);
  journey.set("u", 0);
  journey.at(2s, "a");
  journey.set("u", 1);
  EXPECT_EQ(journey.at(3s, "b"), 2);
  EXPECT_THAT(journey.firings, ElementsAre(0, 2, 2));
}

TEST(Event, ThatChattersIsNamed) {
  for (const double bounciness : {0.1, 0.5, 0.9, 0.99}) {
    Journey journey(ball(bounciness));
    EXPECT_THAT(journey.run_to(1h), HasSubstr("'bounce' chatters")) << bounciness;
    EXPECT_NEAR(journey.firings.back(), (1 + bounciness) / (1 - bounciness), 2e-3);
  }
  EXPECT_THAT(Journey("states.on = 1\nstates.T = { rate = 'on - 0.3' }\n"
                      "events.hot = { when = 'T > 1', set = { on = '0' } }\n"
                      "events.cold = { when = 'T < 1', set = { on = '1' } }")
                  .run_to(1h),
              HasSubstr("chatters"));
}

/// A minute at 10 Hz of a motor with dry friction, whose speed is read with noise.
estimation::BenchTwin dry_motor(double volts, double speed) {
  estimation::BenchTwin twin(R"toml(inputs.u = 0
    states.i.rate = "(u - 2*i - 0.05*w) / 0.004"
    states.w.rate = "(0.05*i - 5e-4*w - 0.01*sign(w)) / 5e-4")toml");
  twin.tune("i", {.sd = 0, .drift = 0})
      .tune("w", {.sd = 1, .drift = 0.1})
      .input("u")
      .sensor("w", 2);
  twin.take(0, 0, volts);
  Random random(1);
  for (int i = 1; i <= 600; ++i) twin.take(i / 10.0, 1, speed + 2 * random.normal());
  return twin;
}

TEST(DryFrictionInATwin, HoldsTheShaftAgainstNoiseAndKeepsItsDoubt) {
  estimation::BenchTwin parked = dry_motor(0.2, 0);
  EXPECT_EQ(parked.value("w"), 0);
  EXPECT_NEAR(parked.value("i"), 0.1, 1e-9);
  EXPECT_GT(parked.sd("w"), 0.1);
}

TEST(DryFrictionInATwin, LetsGoOfAShaftThatIsSeenToTurn) {
  EXPECT_NEAR(dry_motor(0.2, 50).value("w"), 50, 10);
}

TEST(Event, WithStopEndsARunUnlessThatFollowsAnAsset) {
  Journey alone("states.x.rate = '1'\nevents.done = { when = 'x > 2', stop = true }");
  Simulation following(*alone.compiled, alone.context, {.follows_asset = true});
  EXPECT_NEAR(alone.at(5s, "x"), 2, 1e-8);
  EXPECT_EQ(alone.simulation.halt().stop, 0);
  EXPECT_TRUE(following.advance(Time(5s)));
  EXPECT_NEAR(following.states()[0], 5, 1e-8);
}

TEST(Table, OutOfRangeWarnsOnce) {
  Journey journey("tables.R = { x = [0, 1], y = [0, 1] }\nstates.x = { rate = 'R(t)' }");
  EXPECT_NEAR(journey.at(3s, "x"), 2.5, 1e-7);
  EXPECT_THAT(journey.warnings, ElementsAre(HasSubstr("'R'")));
}

TEST(EventInATwin, CarriesTheDoubtAcross) {
  const auto height = [](double drop, double seconds) {
    const double fall = std::sqrt(drop / 5), since = seconds - fall;
    return 5 * fall * since - 5 * since * since;
  };
  estimation::BenchTwin twin("inputs.u = 0\n" + ball(0.5));
  twin.tune("h", {.sd = 0.01}).input("u");
  twin.take(0, 0, 0);
  twin.take(1.8, 0, 0);
  EXPECT_NEAR(twin.sd("h"), std::abs(height(5.005, 1.8) - height(4.995, 1.8)), 1e-7);
  ASSERT_EQ(twin.notices.size(), 1);
  EXPECT_EQ(twin.notices[0].kind, NoticeKind::model);
  EXPECT_EQ(twin.notices[0].subject, "bounce");
}

TEST(EventInATwin, SeesAllSamplesOfItsInstant) {
  estimation::BenchTwin twin(
      "inputs.u = 0\nstates.T = { rate = 'u' }\nevents.cold = { when = 'T < 10' }");
  twin.input("u").sensor("T", 1, std::nullopt);
  for (int second = 0; second < 40; ++second) {
    twin.take(second, 0, 0);
    twin.take(second, 1, second < 5 ? 11 : 8);
    if (second == 5) {
      EXPECT_TRUE(twin.notices.empty());
    }
  }
  EXPECT_EQ(std::ranges::count(twin.notices, NoticeKind::model, &Notice::kind), 1);
}

TEST(EventInATwin, WakeUpsChangeNoBit) {
  const auto run = [](Duration wake) {
    estimation::BenchTwin twin(
        "inputs.u = 1\nstates.on = 1\nstates.T = { rate = 'on * u(t - 0.7) - T(t - 0.2)/3' }\n"
        "events.hot = { when = 'T > 1.2', set = { on = '0' } }\n"
        "events.cold = { when = 'T < 0.8', set = { on = '1' } }\n"
        "fields.C = { from = 0, to = 1, points = 12, rate = 'C_xx', left = { value = 'T' }, "
        "right = { slope = 0 } }");
    twin.tune("T", {.sd = 0.1, .drift = 0.01}).input("u").sensor("T", 0.5);
    for (Time time; time < Time(30s); time += 3s) {
      twin.take(to_seconds(time - Time()), 0, time < Time(10s) ? 1 : 2);
      twin.take(to_seconds(time - Time()), 1, 1);
      for (Time now = time; now < time + 3s; now += wake) twin.state().advance(now, twin.notices);
    }
    settle(twin.state(), Time(30s), twin.notices);
    return std::pair(twin.state().belief(), twin.notices);
  };
  const auto seldom = run(1h);
  EXPECT_GT(seldom.second.size(), 5);
  EXPECT_TRUE(run(7ms) == seldom);
}

}  // namespace
}  // namespace twind
