#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "estimation/ensemble/gaussian_sampler.hpp"
#include "tests/estimation/ensemble/forecasts.hpp"
#include "tests/support/run.hpp"

namespace twind::estimation {
namespace {

using namespace std::chrono_literals;

TEST(Draws, AreNormalOutIntoTheTail) {
  Numbers draws(400'000);
  for (std::size_t i = 0; i < draws.size(); ++i) draws[i] = quick_normal(Random(1).fork(i));
  for (const double x : {-3.8, -2.0, -0.1, 0.0, 1.0, 3.0, 3.8}) {
    const double expected = 200'000 * std::erfc(std::abs(x) / std::sqrt(2));
    const auto beyond = std::ranges::count_if(draws, [&](double d) { return (d < x) == (x < 0); });
    EXPECT_NEAR(static_cast<double>(beyond), expected, 4 * std::sqrt(expected)) << x;
  }
}

TEST(Draws, CopeWithASingularCovarianceOfScalesFarApart) {
  Covariance covariance(Numbers{0, 0, 0, 1e-9});
  covariance.add(Numbers{1e-12, 0, -1e9, 0}, 1);
  GaussianSampler sampler;
  sampler.factorise(covariance);
  Numbers offsets(4), last;
  for (std::uint64_t m = 0; m < 2000; ++m) {
    sampler.draw(Random(m), std::vector<std::uint64_t>{0, 1, 2, 3}, offsets);
    ASSERT_NEAR(offsets[0] * 1e12, -offsets[2] / 1e9, 1e-4);
    ASSERT_EQ(offsets[1], 0);
    last.push_back(offsets[3]);
  }
  expect_band(last, 0, 1e-9);
}

TEST(Forecast, FirstTimesAreLocatedWithinSteps) {
  BenchTwin twin(R"([parameters]
a = 1
[states]
x = { rate = "a" }
[outputs]
hump = { equals = "1 - (x - 3.3333)^2" })");
  started(twin.tune("a", {.sd = 0.1}));
  ForecastSpec asked = spec(100s, 1, 100);
  asked.watches = {{"past", "x > 5"},
                   {"brief", "hump > 1 - 1e-6"},
                   {"narrow", "x > 7 and x < 7.0001"},
                   {"already", "a > 0"},
                   {"never", "x < -1"}};
  const EnsembleResult result = forecast(twin, asked);
  const Numbers slopes = at(twin, result, "a", 0, 100);
  for (std::size_t m = 0; m < 100; ++m) {
    EXPECT_NEAR(result.first[0][m], 5 / slopes[m], 1e-6);
    EXPECT_NEAR(result.first[1][m], 3.3323 / slopes[m], 1e-6);
    EXPECT_NEAR(result.first[2][m], 7 / slopes[m], 1e-6);
  }
  EXPECT_EQ(result.first[3], Numbers(100, 0));
  EXPECT_EQ(result.first[4], Numbers(100, HUGE_VAL));
  EXPECT_EQ(result.at_end[0], Numbers(100, 1));
  EXPECT_EQ(result.at_end[1], Numbers(100, 0));
}

TEST(Forecast, FirstPassageOfADriftingWalkIsInverseGaussian) {
  BenchTwin twin("[states]\nx = { rate = \"1\" }");
  started(twin.tune("x", {.drift = 0.5}));
  ForecastSpec asked = spec(16s, 4, 2000);
  asked.watches = {{"there", "x > 10"}};
  const Numbers first = forecast(twin, asked).first[0];
  for (const double t : {8.0, 10.0, 12.0}) {
    const double scale = 0.5 * std::sqrt(2 * t);
    const double exact =
        (std::erfc((10 - t) / scale) + std::exp(80) * std::erfc((10 + t) / scale)) / 2;
    const auto there = std::ranges::count_if(first, [&](double when) { return when <= t; });
    EXPECT_NEAR(static_cast<double>(there) / 2000, exact, 0.045) << t;
  }
}

TEST(Forecast, RepeatsItselfSharesLuckAndLeavesTheTwinAlone) {
  BenchTwin twin("[inputs]\nu = 0\n[states]\nx = { rate = \"u - x\" }");
  started(twin.tune("x", {.sd = 1, .drift = 1}));
  const Belief before = twin.state().belief();
  ForecastSpec asked = spec(5s, 5, 40);
  const EnsembleResult plain = forecast(twin, asked);
  EXPECT_EQ(forecast(twin, asked).values, plain.values);
  asked.plan = {setting(twin, 1.2345, "u", 2)};
  const Numbers pushed = at(twin, forecast(twin, asked), "x", 5, 40);
  const Numbers left = at(twin, plain, "x", 5, 40);
  for (std::size_t m = 0; m < 40; ++m) {
    EXPECT_NEAR(pushed[m] - left[m], 2 * (1 - std::exp(1.2345 - 5)), 1e-5);
  }
  asked.plan = {};
  asked.seed = 2;
  EXPECT_NE(forecast(twin, asked).values, plain.values);
  EXPECT_EQ(twin.state().belief(), before);
}

TEST(Forecast, APlannedParameterIsExactThenDriftsWithinItsBounds) {
  BenchTwin twin("[parameters]\nk = { value = 0.1, min = 0 }\n[states]\nx = { rate = \"k\" }");
  started(twin.tune("k", {.sd = 1, .drift = 0.1}));
  ForecastSpec asked = spec(8s, 2, 1000);
  asked.plan = {setting(twin, 4, "k", 5)};
  const EnsembleResult result = forecast(twin, asked);
  EXPECT_GT(percentile(at(twin, result, "k", 0, 1000), 0), 0);
  EXPECT_EQ(at(twin, result, "k", 1, 1000), Numbers(1000, 5));
  expect_band(at(twin, result, "k", 2, 1000), 5, 0.2);
}

TEST(Forecast, EachMemberHasItsOwnEventsAndPast) {
  BenchTwin twin(R"toml([parameters]
a = 1
[states]
x = { rate = "a" }
saw = { rate = "a" }
late = { rate = "x(t - 1)" }
[events]
wrap = { when = "saw > 2", set = { saw = "0" } }
done = { when = "x > 9", stop = true })toml");
  started(twin.tune("a", {.sd = 0.1}));
  const EnsembleResult result = forecast(twin, spec(20s, 4, 37));
  const Numbers slopes = at(twin, result, "a", 0, 37);
  for (std::size_t m = 0; m < 37; ++m) {
    EXPECT_NEAR(at(twin, result, "saw", 1, 37)[m], std::fmod(5 * slopes[m], 2), 1e-6);
    EXPECT_NEAR(at(twin, result, "late", 1, 37)[m], 8 * slopes[m], 1e-3);
    EXPECT_NEAR(at(twin, result, "x", 4, 37)[m], 9, 1e-6);
  }
}

TEST(Forecast, OneMemberFollowsTheTwinThroughFieldsTablesAndDelays) {
  for (const char* model : {"tank_and_pipe", "delay_line", "rc_circuit", "pendulum"}) {
    BenchTwin twin(model);
    const EnsembleResult result = forecast(started(twin), spec(5s, 1, 1));
    settle(twin.state(), Time(5s), twin.notices);
    const Numbers values = twin.report().values;
    for (std::size_t q = 0; q < values.size(); ++q) {
      if (!twin.blueprint().quantities[q].estimated) continue;
      EXPECT_NEAR(result.values[q][1], values[q], 1e-6 * (1 + std::abs(values[q]))) << model;
    }
  }
}

TEST(Forecast, MembersThatDivergeAreCounted) {
  BenchTwin twin("[states]\nx = { rate = \"x^2\" }");
  started(twin.tune("x", {.sd = 1}));
  const EnsembleResult result = forecast(twin, spec(2s, 1, 50));
  const Numbers starts = at(twin, result, "x", 0, 50), ends = at(twin, result, "x", 1, 50);
  EXPECT_EQ(result.diverged, std::ranges::count_if(starts, [](double x) { return x > 0.5; }));
  EXPECT_NE(result.divergence.find("grows without bound"), std::string::npos);
  for (std::size_t m = 0; m < 50; ++m) {
    if (starts[m] > 0.5) {
      EXPECT_TRUE(std::isnan(ends[m]));
    } else {
      EXPECT_NEAR(1 / ends[m], 1 / starts[m] - 2, 1e-3);
    }
  }
}

TEST(Forecast, RefusesAtOnceAndStopsWhenCancelled) {
  BenchTwin twin("dc_motor");
  started(twin);
  EXPECT_THROW(twin.state().branch(spec(1s, 1, 1'000'000)), InputError);
  EXPECT_THROW(twin.state().branch(spec(1s, 10'000, 10'000)), InputError);
  ForecastSpec asked = spec(1s, 1, 10);
  const EnsembleResult cancelled = twin.state().branch(asked)->run(std::atomic<bool>(true));
  EXPECT_TRUE(std::isnan(at(twin, cancelled, "speed", 1, 10)[0]));
  asked.watches = {{"fast", "sped > 1"}};
  EXPECT_THROW(twin.state().branch(asked), InputError);
}

TEST(Setting, MakesAValueSoAndResetStartsAfresh) {
  BenchTwin twin("dc_motor");
  twin.tune("b", {.sd = 1e-4}).input("voltage").sensor("speed", 2);
  twin.take(0, 0, 12);
  for (int i = 0; i < 100; ++i) twin.take(i, 1, 171);
  ASSERT_LT(twin.sd("b"), 5e-5);
  feed(twin.state(), setting(twin, 100, "b", 7e-4), twin.notices);
  feed(twin.state(), setting(twin, 100, "speed", 3), twin.notices);
  EXPECT_EQ(twin.value("b"), 7e-4);
  EXPECT_DOUBLE_EQ(twin.sd("b"), 1e-4);
  EXPECT_DOUBLE_EQ(twin.sd("speed"), 2);
  feed(twin.state(), twin.blueprint().reset(Time(101s)), twin.notices);
  EXPECT_EQ(twin.value("b"), 5e-4);
  const Model& motor = twin.design().model();
  EXPECT_EQ(twin.state().belief().context.values[motor.find("speed").value()], 0);
  EXPECT_TRUE(std::isnan(twin.value("speed")));  // Until it is read again.
  EXPECT_EQ(twin.value("voltage"), 12);
  EXPECT_EQ(twin.notices.back().kind, NoticeKind::reset);
  for (const char* name : {"b", "torque", "sped"}) {
    EXPECT_THROW(setting(twin, 0, name, 0), InputError) << name;
  }
  EXPECT_THROW(twin.blueprint().setting("b", "high", {}), InputError);
}

TEST(Forecast, OfARealHeaterBeatsPersistenceTwentyfold) {
  const auto file = measured_data("tclab/tclab_sine_test_5min_period.csv");
  if (!file) GTEST_SKIP() << "the TCLab measurements are not here";
  std::ifstream log(*file);
  struct Row {
    double time, temperature, other, heat;
  };
  std::vector<Row> rows;
  std::string line;
  for (std::getline(log, line); std::getline(log, line);) {
    std::ranges::replace(line, ',', ' ');
    Row& row = rows.emplace_back();
    std::istringstream(line) >> row.time >> row.temperature >> row.other >> row.heat;
  }
  BenchTwin twin(TWIND_SOURCE_DIR "/examples/tclab/heater_board.toml");
  twin.tune("Th", {.sd = 0.5, .drift = 0.03}).tune("T1", {.drift = 0.01});
  twin.input("Q1").sensor("T1", 0.15);
  double ours = 0, still = 0, count = 0;
  for (std::size_t i = 0; i + 60 < rows.size(); ++i) {
    twin.take(rows[i].time, 0, rows[i].heat);
    twin.take(rows[i].time, 1, rows[i].temperature);
    if (i < rows.size() / 2 || i % 5 != 0) continue;  // The model was fitted to the first half.
    const Row& later = rows[i + 60];
    ForecastSpec asked = spec(from_seconds(later.time - rows[i].time), 1, 1);
    for (const Row& row : std::span(rows).subspan(i + 1, 59)) {
      asked.plan.push_back(setting(twin, row.time, "Q1", row.heat));
    }
    ours += std::pow(at(twin, forecast(twin, asked), "T1", 1, 1)[0] - later.temperature, 2);
    still += std::pow(rows[i].temperature - later.temperature, 2);
    ++count;
  }
  RecordProperty("rmse", std::to_string(std::sqrt(ours / count)));
  RecordProperty("persistence", std::to_string(std::sqrt(still / count)));
  EXPECT_GT(std::sqrt(still / ours), 20);
}

}  // namespace
}  // namespace twind::estimation
