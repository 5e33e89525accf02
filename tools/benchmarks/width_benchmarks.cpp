// How the cost of the whole service grows with the width of its twins (docs/performance.md).

#include <benchmark/benchmark.h>

#include "tests/service/fleet/wide_plant.hpp"

namespace twind::tools {
namespace {

constexpr int kSecondsOfTraffic = 20;

struct Unheard : service::FakeHost {
  using FakeHost::FakeHost;
  void publish(ingest::Message /*message*/) override {}
};

/// Loads, subscribes, takes a reading of each every second, saves and restores, and then times out.
/// Arguments: a Width, and the count.
void width(benchmark::State& timer) {
  const service::WidePlant plant(static_cast<service::Width>(timer.range(0)),
                                 static_cast<int>(timer.range(1)));
  std::vector<ingest::Message> messages;
  for (int second = 0; second < kSecondsOfTraffic; ++second) {
    std::ranges::move(plant.messages(second), std::back_inserter(messages));
  }
  while (timer.KeepRunning()) {
    const service::TwinSpecs specs = plant.load();
    Unheard host(specs);
    benchmark::DoNotOptimize(host.service.subscriptions());
    for (const ingest::Message& message : messages) {
      host.run_until(message.arrival - Duration(1));
      host.clock = message.arrival;
      host.service.receive(message);
    }
    host.service.reload(specs);
    host.run_until(kSecondsOfTraffic + 12.0);
    if (host.counts().accepted != kSecondsOfTraffic * timer.range(1)) {
      timer.SkipWithError("samples were lost");
    }
  }
}
BENCHMARK(width)
    ->ArgsProduct({benchmark::CreateDenseRange(0, static_cast<int>(service::Width::files), 1),
                   {500, 5000}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace twind::tools
