// A libFuzzer target: any get, history, set, forecast or advise request to a running twin gets one
// reply, which is JSON, and leaves the twin able to go on. run.sh builds and starts it.

#include <array>
#include <cstdint>
#include <cstdlib>

#include "tests/service/fake_host.hpp"

namespace twind {
namespace {

/// Forecasts are read and checked, but not worked out.
struct BusyHost : service::FakeHost {
  using service::FakeHost::FakeHost;
  bool submit(const service::Job& /*job*/) override { return false; }
};

}  // namespace
}  // namespace twind

// The input is a byte that picks the request, and its payload.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace twind;
  static const std::vector specs{service::FakeHost::load(service::kMotorTwin)};
  constexpr std::array kRequests{"get", "history", "set", "forecast", "advise"};
  if (size == 0) return 0;
  BusyHost host(specs);
  host.service.allow_set();
  host.receive(0, {.topic = "plant/m", .payload = R"({"voltage": 12, "speed": 1})"});
  host.run_until(0.01);
  host.service.receive({.topic = std::string("twind/m/") + kRequests[data[0] % kRequests.size()],
                        .payload = std::string(data + 1, data + size),
                        .arrival = host.clock});
  host.run_until(0.02);
  if (host.on("twind/m/reply").size() != 1 || !host.ask("get").contains("status")) std::abort();
  return 0;
}
