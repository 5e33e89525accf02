#pragma once

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "sim_core/kernel/branch.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {

using Numbers = std::vector<double>;

inline const std::atomic<bool> kGoOn{false};

inline ForecastSpec spec(Duration horizon, int steps, std::size_t members) {
  ForecastSpec asked{.horizon = horizon, .members = members};
  for (int i = 0; i <= steps; ++i) asked.after.push_back(horizon * i / steps);
  return asked;
}

inline Sample setting(BenchTwin& twin, double seconds, const std::string& name, double value) {
  return twin.blueprint().setting(name, value, Time(from_seconds(seconds)));
}

/// A twin as its files describe it, at time 0.
inline BenchTwin& started(BenchTwin& twin) {
  feed(twin.state(), twin.blueprint().reset({}), twin.notices);
  return twin;
}

inline EnsembleResult forecast(BenchTwin& twin, const ForecastSpec& asked) {
  return twin.state().branch(asked)->run(kGoOn);
}

/// Every member's value at one output step.
inline Numbers at(BenchTwin& twin, const EnsembleResult& result, const std::string& name, int step,
                  std::size_t members) {
  const auto count = static_cast<std::ptrdiff_t>(members);
  const auto first = result.values[twin.quantity(name)].begin() + step * count;
  return {first, first + count};
}

inline double percentile(Numbers numbers, double share) {
  std::ranges::sort(numbers);
  return numbers[static_cast<std::size_t>(share * static_cast<double>(numbers.size()))];
}

/// The 5th, 50th and 95th percentiles are a normal's, to four standard errors.
inline void expect_band(const Numbers& numbers, double mean, double sd) {
  const double error = 4 * sd / std::sqrt(static_cast<double>(numbers.size()));
  EXPECT_NEAR(percentile(numbers, 0.05), mean - 1.6449 * sd, 2.11 * error);
  EXPECT_NEAR(percentile(numbers, 0.5), mean, 1.25 * error);
  EXPECT_NEAR(percentile(numbers, 0.95), mean + 1.6449 * sd, 2.11 * error);
}

}  // namespace twind::estimation
