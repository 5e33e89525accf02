#include "estimation/smoothing/smoother.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {
namespace {

std::vector<Report> smoothed(BenchTwin& twin, std::vector<Sample> samples) {
  std::vector<Report> rows;
  Smoother(twin.design())
      .run(
          {{"bench"}, std::move(samples)},
          [&](Time, const Report& report) { rows.push_back(report); }, [](double) {});
  return rows;
}

Sample reading_at(double seconds, double value, std::uint32_t signal = 0) {
  return {Time(from_seconds(seconds)), SampleKind::sensor, signal, value};
}

/// Conditions a joint normal distribution on each reading in turn, with no regard to time.
struct JointNormal {
  std::vector<double> mean;
  std::vector<std::vector<double>> covariance;

  void observe(std::size_t which, double value, double noise) {
    const std::vector<double> cross = covariance[which];
    const double variance = cross[which] + noise * noise, miss = value - mean[which];
    for (std::size_t i = 0; i < mean.size(); ++i) {
      mean[i] += cross[i] / variance * miss;
      for (std::size_t j = 0; j < mean.size(); ++j)
        covariance[i][j] -= cross[i] * cross[j] / variance;
    }
  }
};

// x is the integral of v, which is a random walk; their covariances are polynomials in time.
TEST(Smoother, EqualsTheClosedFormOfALinearModel) {
  constexpr std::size_t kRows = 40;
  constexpr double kDrift = 0.3, kNoise = 0.5;
  BenchTwin twin("states = { x.rate = 'v', v = 1 }");
  twin.tune("x", {.sd = 2, .drift = 0})
      .tune("v", {.sd = 1, .drift = kDrift})
      .sensor("x", kNoise, std::nullopt);
  Random random(1);
  std::vector<double> times{0};
  while (times.size() < kRows) times.push_back(times.back() + std::ceil(random.uniform(0, 16)) / 8);
  JointNormal joint{std::vector<double>(2 * kRows),
                    std::vector(2 * kRows, std::vector<double>(2 * kRows))};
  for (std::size_t i = 0; i < kRows; ++i) {
    joint.mean[i] = times[i];
    joint.mean[kRows + i] = 1;
    for (std::size_t j = 0; j < kRows; ++j) {
      const double s = times[i], t = times[j], m = std::min(s, t), q = kDrift * kDrift;
      joint.covariance[i][j] = 4 + s * t + q * (m * m * std::max(s, t) / 2 - m * m * m / 6);
      joint.covariance[i][kRows + j] = joint.covariance[kRows + j][i] = s + q * (s * m - m * m / 2);
      joint.covariance[kRows + i][kRows + j] = 1 + q * m;
    }
  }
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < kRows; ++i) {
    samples.push_back(reading_at(times[i], 3 * std::sin(times[i] / 4) + kNoise * random.normal()));
    joint.observe(i, samples.back().value, kNoise);
  }
  const std::vector<Report> rows = smoothed(twin, samples);
  ASSERT_EQ(rows.size(), kRows);
  for (std::size_t i = 0; i < 2 * kRows; ++i) {
    const double sd = std::sqrt(joint.covariance[i][i]);
    EXPECT_NEAR(rows[i % kRows].values[i / kRows], joint.mean[i], 1e-6 * sd) << i;
    EXPECT_NEAR(rows[i % kRows].sd[i / kRows], sd, 1e-6 * sd) << i;
  }
}

// A ramp that falls back by 1 whenever it reaches 1 tells of its start and slope long afterwards.
TEST(Smoother, CarriesReadingsBackAcrossEvents) {
  BenchTwin twin(
      "parameters.k = 0.105\ninputs.u = 0\nstates.x = { value = 0.25, rate = 'k' }\n"
      "events.full = { when = 'x > 1', set = { x = '0' } }");
  twin.tune("k", {.sd = 0.005})
      .tune("x", {.sd = 0.1, .drift = 0})
      .input("u")
      .sensor("x", 0.001, std::nullopt);
  std::vector<Sample> samples{{Time(), SampleKind::input, 0, 0}};
  for (const double time : {11, 12, 13, 22, 23, 33})
    samples.push_back(reading_at(time, std::fmod(0.2 + 0.1 * time, 1), 1));
  const Report first = smoothed(twin, samples).front();
  EXPECT_NEAR(first.values[twin.quantity("x")], 0.2, 0.005);
  EXPECT_LT(first.sd[twin.quantity("x")], 0.005);
  EXPECT_NEAR(first.values[twin.quantity("k")], 0.1, 3e-4);
}

TEST(Smoother, CarriesNothingBackAcrossASettingOrAReset) {
  for (const std::uint32_t signal : {0U, FilterState::kEverything}) {
    BenchTwin twin("states.x = 0");
    twin.tune("x", {.sd = 1e3, .drift = 0}).sensor("x", 1, std::nullopt);
    const std::vector<Report> rows =
        smoothed(twin, {reading_at(0, 1),
                        reading_at(1, 3),
                        {Time(from_seconds(2)), SampleKind::setting, signal, 0},
                        reading_at(3, 50)});
    EXPECT_NEAR(rows[0].values[0], 2, 1e-5);
    EXPECT_NEAR(rows[0].sd[0], std::sqrt(0.5), 1e-5);
    EXPECT_NEAR(rows[2].values[0], 50, 1e-3);
  }
}

TEST(Smoother, LeavesOutAWildFirstReading) {
  BenchTwin twin("states.x = 0");
  twin.tune("x", {.drift = 0}).sensor("x", 1);
  std::vector<Sample> samples{reading_at(0, 9999)};
  for (int row = 1; row <= 20; ++row) samples.push_back(reading_at(row, row % 2));
  const std::vector<Report> rows = smoothed(twin, samples);
  EXPECT_TRUE(std::isnan(rows[0].values[0]));
  EXPECT_NEAR(rows[1].values[0], 0.5, 0.1);
}

TEST(Smoother, ImprovesOnATwinThatTunesItselfAndStaysHonest) {
  BenchTwin twin("states.x.rate = '-x/50'");
  twin.sensor("x", 0);
  Random random(1);
  std::vector<Sample> samples;
  const auto truth = [](std::size_t row) { return 3 * std::sin(static_cast<double>(row) / 40); };
  double filtered = 0, squares = 0, covered = 0;
  constexpr std::size_t kRows = 800;
  for (std::size_t row = 0; row < kRows; ++row) {
    samples.push_back(reading_at(static_cast<double>(row), truth(row) + 0.3 * random.normal()));
    feed(twin.state(), samples.back(), twin.notices);
    filtered += std::pow(twin.value("x") - truth(row), 2);
  }
  const std::vector<Report> rows = smoothed(twin, samples);
  for (std::size_t row = 0; row < kRows; ++row) {
    squares += std::pow(rows[row].values[0] - truth(row), 2);
    covered += std::abs(rows[row].values[0] - truth(row)) < 2 * rows[row].sd[0] ? 1 : 0;
  }
  EXPECT_LT(squares, filtered / 2);
  EXPECT_GT(covered / kRows, 0.88);
}

}  // namespace
}  // namespace twind::estimation
