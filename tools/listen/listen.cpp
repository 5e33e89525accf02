#include "tools/listen/listen.hpp"

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "ingest/logs/input_file.hpp"
#include "sim_core/base/input_error.hpp"
#include "tools/cli/stop_signal.hpp"

namespace twind::tools {
namespace {

constexpr Duration kBetweenDrains = std::chrono::milliseconds(10);
constexpr Duration kLongestConnect = std::chrono::seconds(15);

std::string password_from(const std::string& path) {
  if (path.empty()) {
    const char* value = std::getenv("TWIND_PASSWORD");
    return value == nullptr ? "" : value;
  }
  ingest::InputFile file(path);
  const std::string_view password = file.read_line().value_or("");
  if (password.empty()) throw InputError({path, 1}, "this line is empty; put the secret on it");
  return std::string(password);
}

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

void add_connection_flags(std::vector<Flag>& flags, ListenOptions& options) {
  ingest::LinkOptions& link = options.link;
  flags.insert(
      flags.end(),
      {{"--broker URL", &link.brokers,
        "The MQTT broker (default mqtt://localhost:1883), or each node of a cluster", false,
        "TWIND_BROKER"},
       {"--username NAME", &link.username, "Who logs in to the broker", false, "TWIND_USERNAME"},
       {"--password-file FILE", &options.password_file,
        "Its first line is the password; or set TWIND_PASSWORD", false, "TWIND_PASSWORD_FILE"},
       {"--cafile FILE", &link.cafile, "Trust these authorities instead of the system's", false,
        "TWIND_CAFILE"},
       {"--cert FILE", &link.cert, "Our certificate, if the broker asks", false, "TWIND_CERT"},
       {"--key FILE", &link.key, "The certificate's private key", false, "TWIND_KEY"}});
}

std::uint64_t listen_to_broker(ListenOptions options, const MessageSink& sink) {
  using Clock = std::chrono::steady_clock;
  if (options.length == Duration()) throw InputError({"--for"}, "must be above 0, such as 30s");
  options.link.password = password_from(options.password_file);
  const std::atomic<bool>& stop = stop_without_interrupting();
  ingest::MqttLink link(std::move(options.link));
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
    return arrivals.messages.empty() || sink(std::move(arrivals.messages));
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
