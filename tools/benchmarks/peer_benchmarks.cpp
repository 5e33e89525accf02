// A filter's pass over a log, by twind and by C that CasADi has generated (docs/performance.md).
// peer_cases.py makes the folder that TWIND_PEER names.

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>

#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include "service/files/twin_file.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::tools {
namespace {

/// The peer's pass, in C: from its start through `rows`, to each value and then each sd.
using Pass = int(const double* rows, int count, double* values_and_sds);

constexpr std::size_t kMostValues = 1000;

/// Each row has its time in seconds, the inputs, and the readings, in the order of the twin file.
struct Log {
  explicit Log(const std::filesystem::path& path) {
    std::ifstream file(path);
    file >> inputs >> sensors;
    cells.assign(std::istream_iterator<double>(file), {});
  }

  std::size_t width() const { return std::size_t{1} + inputs + sensors; }

  /// An input is a sample only where it changes.
  std::vector<Sample> samples() const {
    std::vector<Sample> all;
    for (std::size_t row = 0; row + width() <= cells.size(); row += width()) {
      for (std::uint32_t signal = 0; signal < inputs + sensors; ++signal) {
        const std::size_t at = row + 1 + signal;
        if (signal < inputs && row > 0 && cells[at] == cells[at - width()]) continue;
        const SampleKind kind = signal < inputs ? SampleKind::input : SampleKind::sensor;
        all.push_back({Time(from_seconds(cells[row])), kind, signal, cells[at]});
      }
    }
    return all;
  }

  std::uint32_t inputs = 0, sensors = 0;
  std::vector<double> cells;
};

std::filesystem::path peer_folder(benchmark::State& timer) {
  const char* const folder = std::getenv("TWIND_PEER");  // NOLINT(concurrency-mt-unsafe)
  if (folder != nullptr) return folder;
  timer.SkipWithError("run it by tools/bench.sh casadi_step");
  return {};
}

void pass_by_twind(benchmark::State& timer) {
  const std::filesystem::path folder = peer_folder(timer);
  if (folder.empty()) return;
  const auto spec = service::load_twin(folder / "twin.toml", service::TwinUse::broker);
  const std::vector<Sample> samples = Log(folder / "rows.txt").samples();
  Report report;
  for ([[maybe_unused]] auto round : timer) {
    const auto state = spec->blueprint->make_state({"peer"});
    Notices notices;
    for (const Sample& sample : samples) feed(*state, sample, notices);
    state->report(report);
  }
  for (std::size_t q = 0; q < report.values.size(); ++q) {
    const std::string& name = spec->blueprint->quantities[q].name;
    timer.counters[name] = report.values[q];
    timer.counters[name + "_sd"] = report.sd[q];
  }
}
BENCHMARK(pass_by_twind);

void pass_by_casadi(benchmark::State& timer) {
  const std::filesystem::path folder = peer_folder(timer);
  if (folder.empty()) return;
  const std::unique_ptr<void, int (*)(void*)> library(
      dlopen((folder / "filter.so").c_str(), RTLD_NOW), dlclose);
  auto* const pass = library ? reinterpret_cast<Pass*>(dlsym(library.get(), "pass")) : nullptr;
  if (pass == nullptr) return timer.SkipWithError("filter.so does not load");
  const Log log(folder / "rows.txt");
  const auto rows = static_cast<int>(log.cells.size() / log.width());
  std::vector<double> answers(kMostValues);
  int count = 0;
  for ([[maybe_unused]] auto round : timer) count = pass(log.cells.data(), rows, answers.data());
  answers.resize(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < answers.size(); ++i) timer.counters[std::to_string(i)] = answers[i];
}
BENCHMARK(pass_by_casadi);

}  // namespace
}  // namespace twind::tools
