// A forecast of the motor, beside a loop written for that motor alone (docs/performance.md).

#include <algorithm>
#include <array>
#include <cmath>

#include <benchmark/benchmark.h>

#include "estimation/ensemble/gaussian_sampler.hpp"
#include "estimation/filter/filter_blueprint.hpp"
#include "estimation/filter/filter_settings.hpp"
#include "service/files/models/model_file.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind::tools {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMembers = 1000;
constexpr int kOutputs = 100, kCellsPerOutput = 3, kStepsPerCell = 100;
constexpr double kStep = 0.002, kSpeed = 1200.0 / 7;

using Values = std::array<double, kMembers>;

/// Finds the 5th, 50th and 95th percentiles, and returns the width of that band.
double band(std::span<const double> members) {
  std::vector<double> values(members.begin(), members.end());
  const auto low = values.begin() + 50, middle = values.begin() + 500, high = values.begin() + 950;
  std::nth_element(values.begin(), middle, values.end());
  std::nth_element(values.begin(), low, middle);
  std::nth_element(middle + 1, high, values.end());
  return *high - *low;
}

void forecast(benchmark::State& timer) {
  estimation::FilterSettings settings{service::load_model("dc_motor")};
  const auto variable = [&](const char* name) { return settings.model->find(name).value(); };
  settings.tunings = {{.variable = variable("b"), .sd = 1e-5, .drift = 1e-7},
                      {.variable = variable("current"), .value = kSpeed / 100, .sd = 0.1},
                      {.variable = variable("speed"), .value = kSpeed, .sd = 1, .drift = 0.1}};
  const auto blueprint =
      estimation::make_filter_blueprint(std::make_shared<estimation::FilterDesign>(settings));
  const auto twin = blueprint->make_state({"motor"});
  Notices notices;
  feed(*twin, blueprint->setting("voltage", 12.0, {}), notices);
  ForecastSpec forecast_spec{.horizon = 60s, .members = kMembers};
  for (int i = 0; i <= kOutputs; ++i) forecast_spec.after.emplace_back(600ms * i);
  const std::atomic<bool> cancelled{false};
  for ([[maybe_unused]] const auto round : timer) {
    const EnsembleResult result = twin->branch(forecast_spec)->run(cancelled);
    for (std::size_t q = 0; q < result.values.size(); ++q) {
      const std::span<const double> values = result.values[q];
      double width = 0;
      for (std::size_t first = 0; first < values.size(); first += kMembers) {
        benchmark::DoNotOptimize(width = band(values.subspan(first, kMembers)));
      }
      if (blueprint->quantities[q].name == "speed") timer.counters["band"] = width;
    }
  }
}
BENCHMARK(forecast)->Unit(benchmark::kMillisecond);

struct Motors {
  Values current, speed, friction;
};

// ThreadSanitizer cannot start a program that has clones.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
void cross_cell(Motors& motors) {
  for (int step = 0; step < kStepsPerCell; ++step) {
    for (std::size_t m = 0; m < kMembers; ++m) {
      const double i = motors.current[m], w = motors.speed[m], b = motors.friction[m] * 2000;
      const auto rates = [&](double h, const std::array<double, 2>& k) {
        const double current = i + h * k[0], speed = w + h * k[1];
        return std::array{3000 - 500 * current - 12.5 * speed, 100 * current - b * speed};
      };
      const std::array k1{3000 - 500 * i - 12.5 * w, 100 * i - b * w};
      const auto k2 = rates(kStep / 2, k1), k3 = rates(kStep / 2, k2), k4 = rates(kStep, k3);
      motors.current[m] = i + kStep / 6 * (k1[0] + 2 * (k2[0] + k3[0]) + k4[0]);
      motors.speed[m] = w + kStep / 6 * (k1[1] + 2 * (k2[1] + k3[1]) + k4[1]);
    }
  }
}

void forecast_by_hand(benchmark::State& timer) {
  const double root = std::sqrt(kStep * kStepsPerCell);
  for ([[maybe_unused]] const auto round : timer) {
    Random random(1);
    const auto shake = [&](Values& values, double sd) {
      for (double& value : values) value += sd * estimation::quick_normal(Random(random.bits()));
    };
    Motors motors{};
    motors.current.fill(kSpeed / 100);
    motors.speed.fill(kSpeed);
    motors.friction.fill(5e-4);
    shake(motors.current, 0.1);
    shake(motors.speed, 1);
    shake(motors.friction, 1e-5);
    for (int output = 0; output <= kOutputs; ++output) {
      for (int cell = 0; output > 0 && cell < kCellsPerOutput; ++cell) {
        cross_cell(motors);
        shake(motors.speed, 0.1 * root);
        shake(motors.friction, 1e-7 * root);
      }
      Values torque = motors.current;
      for (double& value : torque) value *= 0.05;
      benchmark::DoNotOptimize(band(motors.current) + band(torque) + band(motors.friction));
      timer.counters["band"] = band(motors.speed);
    }
  }
}
BENCHMARK(forecast_by_hand)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace twind::tools
