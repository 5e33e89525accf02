#include "tools/listen/listen.hpp"

#include <csignal>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "tools/cli/stop_signal.hpp"

namespace twind::tools {
namespace {

constexpr Duration kBetweenDrains = std::chrono::milliseconds(10);
constexpr Duration kLongestConnect = std::chrono::seconds(15);

/// A write that waits for a slow reader must go on after the signal, or its messages are lost.
const std::atomic<bool>& stop_without_interrupting() {
  const std::atomic<bool>& stop = stop_signal();
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    action.sa_flags |= SA_RESTART;
    sigaction(number, &action, nullptr);
  }
  return stop;
}

}  // namespace

std::uint64_t listen_to_broker(const ListenOptions& options, const MessageSink& sink) {
  using Clock = std::chrono::steady_clock;
  if (options.length == Duration()) throw InputError({"--for"}, "must be above 0, such as 30s");
  const std::atomic<bool>& stop = stop_without_interrupting();
  ingest::MqttLink link(options.with_password());
  const Clock::time_point give_up = Clock::now() + kLongestConnect;
  while (!stop && !link.wait_until_up(kBetweenDrains)) {
    if (Clock::now() < give_up) continue;
    throw std::runtime_error(
        fmt::format("no connection to the broker after {}; check --broker and the login",
                    describe(kLongestConnect)));
  }
  const Clock::time_point end = Clock::now() + options.length.value_or(kLongestDuration);
  std::uint64_t lost = 0;
  const auto pass_on = [&] {
    ingest::Arrivals arrivals = link.drain();
    lost += arrivals.overflow;
    return sink(std::move(arrivals.messages), link);
  };
  while (!stop && Clock::now() < end) {
    if (!pass_on()) return lost;
    std::this_thread::sleep_for(kBetweenDrains);
  }
  link.close({});
  pass_on();
  return lost;
}

}  // namespace twind::tools
