// A filter step of the motor, beside a filter written for that motor alone (docs/performance.md).

#include <cmath>
#include <cstdlib>

#include <Eigen/Core>
#include <benchmark/benchmark.h>

#include "service/files/twin_file.hpp"
#include "sim_core/kernel/state.hpp"
#include "tools/benchmarks/heap.hpp"

namespace twind::tools {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kReadings = 4096;

/// Noise with an sd of 2 that any language makes alike, so that the answers can be compared.
std::vector<double> noisy_speeds() {
  std::vector<double> speeds(kReadings);
  for (std::size_t i = 0; i < kReadings; ++i) {
    speeds[i] = 1200.0 / 7 + std::sqrt(8.0) * std::sin(static_cast<double>(i * i));
  }
  return speeds;
}

/// Times `step(i, speed)`. Its answer, `friction()`, is taken after the first kReadings.
void time_steps(benchmark::State& timer, auto step, auto friction) {
  const std::vector<double> speeds = noisy_speeds();
  std::size_t i = 0;
  for (; i < kReadings; ++i) step(i, speeds[i]);
  std::tie(timer.counters["b"], timer.counters["b_sd"]) = friction();
  std::int64_t allocated = 0;
  for ([[maybe_unused]] auto round : timer) {
    const std::int64_t before = allocations();
    step(i, speeds[i % kReadings]);
    allocated += allocations() - before;
    ++i;
  }
  timer.counters["allocations"] = static_cast<double>(allocated);
}

/// One prediction and one correction, with the gate and the watch for a mismatch.
void time_twin(benchmark::State& timer, const std::filesystem::path& file) {
  const std::filesystem::path here = TWIND_SOURCE_DIR "/tools/benchmarks";
  const auto spec = service::load_twin(here / file, service::TwinUse::broker);
  const std::vector<Quantity>& quantities = spec->blueprint->quantities;
  const auto state = spec->blueprint->make_state({"motor"});
  Notices notices;
  feed(*state, {{}, SampleKind::input, 0, 12}, notices);
  const auto step = [&](std::size_t i, double speed) {
    feed(*state, {Time(10ms * i), SampleKind::sensor, 1, speed}, notices);
  };
  time_steps(timer, step, [&] {
    Report report;
    state->report(report);
    const auto b = static_cast<std::size_t>(std::ranges::find(quantities, "b", &Quantity::name) -
                                            quantities.begin());
    return std::pair(report.values[b], report.sd[b]);
  });
}

void filter_step(benchmark::State& timer) { time_twin(timer, "motor.toml"); }
BENCHMARK(filter_step);

void filter_step_self_tuning(benchmark::State& timer) { time_twin(timer, "self_tuning.toml"); }
BENCHMARK(filter_step_self_tuning);

void fmu_filter_step(benchmark::State& timer) {
  const char* const twin = std::getenv("TWIND_FMU_TWIN");  // NOLINT(concurrency-mt-unsafe)
  if (twin == nullptr) return timer.SkipWithError("run it by tools/bench.sh fmu_step");
  time_twin(timer, twin);
}
BENCHMARK(fmu_filter_step);

/// The same filter written out, with exact discretisation by doubling.
class HandFilter {
 public:
  void predict(double seconds) {
    const double step = seconds / 16;
    const Matrix a =
        step * Matrix{{-500, -12.5, 0}, {100, -x_[2] / 5e-4, -x_[1] / 5e-4}, {0, 0, 0}};
    const Vector rate(3000 - 500 * x_[0] - 12.5 * x_[1], 100 * x_[0] - x_[2] * x_[1] / 5e-4, 0);
    Matrix term = Matrix::Identity(), integral = term;
    Matrix noise_term = Vector(0, 1e-2 * step, 1e-14 * step).asDiagonal(), noise = noise_term;
    for (int k = 2; k <= 7; ++k) {
      integral += term = term * a / k;
      const Matrix half = a * noise_term;
      noise += noise_term = (half + half.transpose()) / k;
    }
    Matrix flow = Matrix::Identity() + a * integral;
    Vector move = step * integral * rate;
    for (int doubling = 0; doubling < 4; ++doubling) {
      move += flow * move;
      noise += flow * noise * flow.transpose();
      flow = flow * flow;
    }
    x_ += move;
    p_ = flow * p_ * flow.transpose() + noise;
  }

  void correct(double speed) {
    const Vector gain = p_.col(1) / (p_(1, 1) + 4);
    const Matrix rest = Matrix::Identity() - gain * Vector::UnitY().transpose();
    x_ += gain * (speed - x_[1]);
    p_ = rest * p_ * rest.transpose() + 4 * gain * gain.transpose();
    benchmark::DoNotOptimize(x_);
  }

  std::pair<double, double> friction() const { return {x_[2], std::sqrt(p_(2, 2))}; }

 private:
  using Matrix = Eigen::Matrix3d;
  using Vector = Eigen::Vector3d;

  Vector x_{1.7, 171.4, 5.5e-4};
  Matrix p_ = Vector(1e-2, 25, 1e-8).asDiagonal();
};

void filter_step_by_hand(benchmark::State& timer) {
  HandFilter filter;
  const auto step = [&](std::size_t i, double speed) {
    if (i > 0) filter.predict(0.01);
    filter.correct(speed);
  };
  time_steps(timer, step, [&] { return filter.friction(); });
}
BENCHMARK(filter_step_by_hand);

}  // namespace
}  // namespace twind::tools
