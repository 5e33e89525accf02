// The whole service over a long time (docs/performance.md).

#include <ctime>

#include <benchmark/benchmark.h>

#include "tests/service/long_run.hpp"

namespace twind {
namespace {

struct DayCost {
  double seconds_a_sample;
  double bytes;  ///< The most heap in use at the end of any minute.
};

DayCost run_a_day(LongRun& run) {
  const std::int64_t samples = run.counts().samples;
  const std::clock_t start = std::clock();
  double bytes = 0;
  for (int minute = 0; minute < 24 * 60; ++minute) {
    run.run_for(60);
    bytes = std::max(bytes, LongRun::heap());
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return {seconds / static_cast<double>(run.counts().samples - samples), bytes};
}

void ten_days(benchmark::State& state) {
  while (state.KeepRunning()) {
    LongRun run;
    const DayCost first = run_a_day(run);
    DayCost last = first;
    for (int day = 2; day <= 10; ++day) last = run_a_day(run);
    state.counters["day1_us"] = first.seconds_a_sample * 1e6;
    state.counters["day1_bytes"] = first.bytes;
    state.counters["time_ratio"] = last.seconds_a_sample / first.seconds_a_sample;
    state.counters["heap_ratio"] = last.bytes / first.bytes;
  }
}
BENCHMARK(ten_days)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace twind
