// The whole service on a fake clock, with no broker (docs/performance.md).

#include <ctime>
#include <fstream>

#include <benchmark/benchmark.h>

#include "tests/service/fleet/long_run.hpp"
#include "tools/benchmarks/heap.hpp"

namespace twind::tools {
namespace {

struct DayCost {
  double seconds_a_sample;
  double bytes;  ///< The most heap in use at the end of any minute.
};

DayCost run_a_day(service::LongRun& run) {
  const std::int64_t samples = run.counts().samples;
  const std::clock_t start = std::clock();
  double bytes = 0;
  for (int minute = 0; minute < 24 * 60; ++minute) {
    run.run_for(60);
    bytes = std::max(bytes, service::LongRun::heap());
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return {seconds / static_cast<double>(run.counts().samples - samples), bytes};
}

void ten_days(benchmark::State& state) {
  while (state.KeepRunning()) {
    service::LongRun run;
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

/// Motors at 10 Hz. Some of their messages are late, by up to a fifth of the rollback window.
class MotorFleet : public service::FakeHost {
 public:
  MotorFleet(std::int64_t twins, std::int64_t window, double late)
      : service::FakeHost(fmt::format("{}[sync]\nrollback = {}", motor_file(), window)),
        twins_(twins),
        longest_delay_(static_cast<double>(window) / 5),
        late_(late) {}

  /// What arrives in the next tenth of a second.
  std::vector<ingest::Message> next_messages() {
    for (std::int64_t twin = 0; twin < twins_; ++twin) {
      const double stamp = static_cast<double>(sent_++) / static_cast<double>(10 * twins_);
      const double delay = random_.chance(late_) ? random_.uniform(0, longest_delay_) : 0;
      on_the_way_.emplace(at(stamp + delay + 1e-3), reading(twin, stamp));
    }
    const Time end = at(static_cast<double>(sent_) / static_cast<double>(10 * twins_));
    std::vector<ingest::Message> messages;
    while (!on_the_way_.empty() && on_the_way_.begin()->first < end) {
      auto next = on_the_way_.extract(on_the_way_.begin());
      messages.emplace_back(std::move(next.mapped())).arrival = next.key();
    }
    return messages;
  }

  void take(const std::vector<ingest::Message>& messages) {
    for (const ingest::Message& message : messages) {
      run_until(message.arrival);
      service.receive(message);
    }
  }

 private:
  static std::string motor_file() {
    std::ifstream file(TWIND_SOURCE_DIR "/tools/benchmarks/motor.toml");
    return {std::istreambuf_iterator<char>(file), {}};
  }

  ingest::Message reading(std::int64_t twin, double stamp) {
    return {
        .topic = fmt::format("plant/m{}/telemetry", twin),
        .payload = fmt::format(R"({{"timestamp":"{}","voltage":12,"speed":{:.2f}}})",
                               ingest::format_time(at(stamp)), 1200.0 / 7 + 2 * random_.normal())};
  }

  void publish(ingest::Message /*message*/) override {}

  std::int64_t twins_;
  double longest_delay_, late_;
  Random random_{1};
  std::int64_t sent_ = 0;
  std::multimap<Time, ingest::Message> on_the_way_;  ///< By arrival.
};

/// Ten seconds of a fleet whose window is full. Arguments: twins, window in seconds, percent late.
void fleet(benchmark::State& timer) {
  const double empty = service::LongRun::heap();
  MotorFleet motors(timer.range(0), timer.range(1), static_cast<double>(timer.range(2)) / 100);
  for (std::int64_t tenth = 0; tenth < 15 * timer.range(1); ++tenth) {
    motors.take(motors.next_messages());
  }
  std::int64_t taken = 0, allocated = 0;
  for ([[maybe_unused]] auto tenth : timer) {
    timer.PauseTiming();
    const std::vector<ingest::Message> messages = motors.next_messages();
    timer.ResumeTiming();
    const std::int64_t before = allocations();
    motors.take(messages);
    allocated += allocations() - before;
    taken += std::ssize(messages);
  }
  if (motors.counts().accepted != motors.counts().samples) timer.SkipWithError("samples were lost");
  timer.counters["allocations"] = static_cast<double>(allocated) / static_cast<double>(taken);
  timer.counters["bytes"] = service::LongRun::heap() - empty;
}
BENCHMARK(fleet)
    ->Args({1000, 10, 0})
    ->Args({10'000, 10, 0})
    ->Args({1000, 10, 10})
    ->Args({1000, 100, 10})
    ->Iterations(100)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace twind::tools
