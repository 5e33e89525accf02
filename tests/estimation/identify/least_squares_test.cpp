#include "estimation/identify/least_squares.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "estimation/identify/uncertainty.hpp"
#include "sim_core/base/random.hpp"

namespace twind::estimation {

namespace {

constexpr FreeParameter kUnbounded{1, -HUGE_VAL, HUGE_VAL};

/// Residuals `residual(values, i)` for i below `count`, in equal runs for each sensor.
FitProblem problem_of(std::vector<FreeParameter> parameters, std::size_t count,
                      const std::function<double(const Numbers&, std::size_t)>& residual,
                      std::size_t sensors = 1) {
  FitProblem problem{std::move(parameters), {}, Numbers(sensors, 1e-9), {}};
  for (std::size_t s = 0; s < sensors; ++s) {
    problem.series.push_back({s, s * count / sensors, count / sensors});
  }
  problem.residuals = [=](std::span<const Numbers> points) {
    std::vector<Numbers> all(points.size());
    for (std::size_t p = 0; p < points.size(); ++p) {
      for (std::size_t i = 0; i < count; ++i) all[p].push_back(residual(points[p], i));
      if (std::ranges::any_of(all[p], [](double r) { return std::isnan(r); })) all[p].clear();
    }
    return all;
  };
  return problem;
}

double white(std::size_t i) { return Random(7).fork(i).normal(); }

TEST(LeastSquares, AgreesWithTheNormalEquationsOfALine) {
  constexpr std::size_t kCount = 2001;
  const auto x = [](std::size_t i) { return static_cast<double>(i) / 1000 - 1; };  // Mean 0.
  const auto y = [&](std::size_t i) { return 3 - 2 * x(i) + 0.5 * white(i); };
  double sum = 0, products = 0, squares = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    sum += y(i);
    products += x(i) * y(i);
    squares += x(i) * x(i);
  }
  const FitProblem problem =
      problem_of({kUnbounded, kUnbounded}, kCount,
                 [&](const Numbers& v, std::size_t i) { return y(i) - v[0] - v[1] * x(i); });
  const FitOptimum found = minimise_misfit(problem, {1, 1}).value();
  const Numbers sds{0.5 / std::sqrt(kCount), 0.5 / std::sqrt(squares)};
  EXPECT_TRUE(found.converged);
  EXPECT_NEAR(found.point.values[0], sum / kCount, 0.05 * sds[0]);
  EXPECT_NEAR(found.point.values[1], products / squares, 0.05 * sds[1]);
  const FitUncertainty uncertainty = uncertainty_of(problem, found.point);
  for (const std::size_t j : {0, 1}) EXPECT_NEAR(uncertainty.sds[j] / sds[j], 1, 0.1);
}

TEST(LeastSquares, WeighsEachSensorByItsOwnNoise) {
  const FitProblem problem = problem_of(
      {kUnbounded}, 2000,
      [](const Numbers& v, std::size_t i) { return 5 + (i < 1000 ? 0.01 : 10) * white(i) - v[0]; },
      2);
  const FitPoint point = minimise_misfit(problem, {1}).value().point;
  EXPECT_NEAR(point.values[0], 5,
              3 * 0.01 / std::sqrt(1000));  // Equal weights give 500 times that.
  EXPECT_NEAR(point.sds[0], 0.01, 0.001);
  EXPECT_NEAR(point.sds[1], 10, 1);
}

TEST(LeastSquares, FindsADecayFromFarOffPastWhereTheModelFails) {
  const auto residual = [](const Numbers& v, std::size_t i) {
    const double t = static_cast<double>(i) / 20;
    return 4e6 * std::exp(-0.7 * t) - v[0] * std::exp(-t * std::sqrt(v[1]));
  };
  const FitProblem problem =
      problem_of({{1e5, -HUGE_VAL, HUGE_VAL}, {9, -HUGE_VAL, HUGE_VAL}}, 100, residual);
  const Numbers values = minimise_misfit(problem, {1e5, 9}).value().point.values;
  EXPECT_NEAR(values[0] / 4e6, 1, 1e-6);
  EXPECT_NEAR(values[1], 0.49, 1e-6);
  EXPECT_FALSE(minimise_misfit(problem, {1e5, -1}));
}

TEST(LeastSquares, RestsOnABoundAndSaysSo) {
  const FitProblem problem = problem_of(
      {{1, 0, 2}}, 200, [](const Numbers& v, std::size_t i) { return 3 + white(i) - v[0]; });
  const FitOptimum found = minimise_misfit(problem, {1}).value();
  EXPECT_EQ(found.point.values[0], 2);
  EXPECT_TRUE(found.on_bound[0]);
}

TEST(LeastSquares, NamesValuesThatOnlyShowTogetherOrNotAtAll) {
  const FitProblem problem =
      problem_of({kUnbounded, kUnbounded, kUnbounded}, 200,
                 [](const Numbers& v, std::size_t i) { return 6 + white(i) - v[0] * v[1]; });
  const FitUncertainty found =
      uncertainty_of(problem, minimise_misfit(problem, {1, 2, 1}).value().point);
  EXPECT_THAT(found.unidentifiable_sets, testing::ElementsAre(testing::ElementsAre(0, 1)));
  EXPECT_THAT(found.idle, testing::ElementsAre(2));
}

// The mean of an AR(1) series has (1 + phi) / (1 - phi) times the variance of that of a white one.
TEST(LeastSquares, CountsLastingErrorsAsFewerReadings) {
  Numbers errors{white(0)};
  for (std::size_t i = 1; i < 20'000; ++i) errors.push_back(0.8 * errors.back() + 0.6 * white(i));
  const FitProblem problem =
      problem_of({kUnbounded}, errors.size(),
                 [&](const Numbers& v, std::size_t i) { return 2 + errors[i] - v[0]; });
  const FitPoint point = minimise_misfit(problem, {1}).value().point;
  EXPECT_NEAR(uncertainty_of(problem, point).sds[0] * std::sqrt(20'000), 3, 0.3);
}

}  // namespace

}  // namespace twind::estimation
