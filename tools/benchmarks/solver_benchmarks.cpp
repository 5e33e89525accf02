// The solver on stiff and large models (docs/performance.md).

#include <Eigen/LU>
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "estimation/filter/filter_blueprint.hpp"
#include "estimation/filter/filter_settings.hpp"
#include "service/files/models/model_file.hpp"
#include "sim_core/base/random.hpp"
#include "sim_core/dynamics/simulation.hpp"

namespace twind::tools {
namespace {

using namespace std::chrono_literals;

constexpr int kChainLength = 200;

/// One solver step of a diffusion chain, in the first ten seconds after a step at one end.
void chain_step(benchmark::State& timer) {
  std::string text = fmt::format("[parameters]\nx0 = 1\nx{} = 0\n[states]\n", kChainLength + 1);
  for (int i = 1; i <= kChainLength; ++i) {
    text += fmt::format("x{0} = {{ rate = '1e4*(x{1} - 2*x{0} + x{2})' }}\n", i, i - 1, i + 1);
  }
  const auto model = service::read_model(service::parse_toml(text, "chain"));
  const auto dynamics = model->compile({}, {});
  const Context start = dynamics->start({});
  Simulation simulation(*dynamics, start);
  for ([[maybe_unused]] auto round : timer) {
    if (simulation.context().time == Time(10s)) simulation.context() = start;
    if (!simulation.step(Time(10s))) timer.SkipWithError("it failed");
  }
}
BENCHMARK(chain_step)->Unit(benchmark::kMicrosecond);

/// From the text of a model to its state at `until`: reading, compiling and solving.
void whole_run(benchmark::State& timer, std::string_view text, Duration until) {
  for ([[maybe_unused]] auto round : timer) {
    const auto model = service::read_model(service::parse_toml(text, "model"));
    const auto dynamics = model->compile({}, {});
    Simulation simulation(*dynamics, dynamics->start({}));
    if (!simulation.advance(Time(until))) return timer.SkipWithError("it failed");
    timer.counters["steps"] = static_cast<double>(simulation.context().steps);
  }
}

constexpr std::string_view kRobertson = R"([states]
a = { value = 1, rate = '1e4*b*c - 0.04*a' }
b = { rate = '0.04*a - 1e4*b*c - 3e7*b^2' }
c = { rate = '3e7*b^2' })";
BENCHMARK_CAPTURE(whole_run, robertson, kRobertson, 400'000s)->Unit(benchmark::kMillisecond);

std::string pipe(int points) {
  return fmt::format(
      "states.tank = {{ value = 1, rate = 'C[1] - tank' }}\n"
      "fields.C = {{ from = -1, to = 1, points = {}, value = 'x^2', rate = 'C_xx - 2*C_x', "
      "left = {{ value = 'tank' }}, right = {{ slope = 0 }} }}",
      points);
}
BENCHMARK_CAPTURE(whole_run, field, pipe(200), 10s)->Unit(benchmark::kMillisecond);

/// A reading of the tank behind a 51-point field, every 100 ms and up to `range(0)` ms more.
void field_filter_step(benchmark::State& timer) {
  const auto model = service::read_model(service::parse_toml(pipe(51), "pipe"));
  estimation::FilterSettings settings{.model = model};
  for (std::size_t state = model->first_state(); state < model->first_output(); ++state) {
    settings.tunings.push_back({.variable = state, .sd = 0.1, .drift = 0.01});
  }
  settings.signals = {{.name = "tank", .variable = model->find("tank").value(), .noise = 0.01}};
  const auto blueprint =
      estimation::make_filter_blueprint(std::make_shared<estimation::FilterDesign>(settings));
  const auto state = blueprint->make_state({"pipe"});
  Random random(1);
  Notices notices;
  Time time;
  for ([[maybe_unused]] auto round : timer) {
    time += 100ms + from_seconds(1e-3 * static_cast<double>(timer.range(0)) * random.uniform(0, 1));
    feed(*state, {time, SampleKind::sensor, 0, 0.7 + 0.01 * random.normal()}, notices);
  }
}
BENCHMARK(field_filter_step)->Arg(0)->Arg(5)->Unit(benchmark::kMillisecond);

/// What a solver that ignored the chain's sparsity would spend on its factorisation alone.
void chain_dense_lu(benchmark::State& timer) {
  Eigen::MatrixXd matrix = 3 * Eigen::MatrixXd::Identity(kChainLength, kChainLength);
  matrix.diagonal(1).setConstant(-1);
  matrix.diagonal(-1).setConstant(-1);
  Eigen::PartialPivLU<Eigen::MatrixXd> lu(kChainLength);
  for ([[maybe_unused]] auto round : timer) benchmark::DoNotOptimize(lu.compute(matrix));
}
BENCHMARK(chain_dense_lu)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace twind::tools
