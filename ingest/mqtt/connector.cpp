#include "ingest/mqtt/connector.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "ingest/mqtt/session.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration kShortestPause = 100ms;
constexpr Duration kLongestPause = 2s;
constexpr Duration kConnectTimeout = 10s;
constexpr Duration kSteadyConnection = 10s;  // One that ends sooner does not reset the pause.
constexpr int kUnreachable = -100;           // Beside Paho's own negative codes.

// Each refusal has one code in MQTT 3.1.1 and another in 5.
bool refuses_version(int code) { return code == 1 || code == 0x84; }
bool refuses_client_id(int code) { return code == 2 || code == 0x85; }
bool refuses_login(int code) { return code == 4 || code == 5 || code == 0x86 || code == 0x87; }

std::string cause_and_remedy(const BrokerAnswer& answer, const BrokerAddress& address) {
  if (refuses_login(answer.code)) return "it refused the login; check the user name and password";
  if (refuses_client_id(answer.code)) return "it refused the client id; choose another --name";
  if (refuses_version(answer.code)) return "it speaks neither MQTT 5 nor 3.1.1; use a newer broker";
  if (answer.code > 0) {
    return fmt::format("it refused with code {} ({}); see its log", answer.code, answer.text);
  }
  if (address.tls) {
    return "no answer, or TLS failed; check that it runs there, that --cafile vouches for it under "
           "this host name, and whether it wants --cert and --key";
  }
  if (answer.code == kUnreachable) return "nothing answers; start a broker there, or set --broker";
  return "no MQTT answer came; check that it runs there, and whether it wants mqtts:// or ws://";
}

class Connector {
 public:
  explicit Connector(LinkState& state) : state_(state), url_(state.address.url()) {}

  void run() {
    do {
      const BrokerAnswer answer = negotiate();
      if (answer.code == 0) {
        serve();
      } else {
        report_absence(answer);
      }
      client_.reset();
    } while (pause());
  }

 private:
  BrokerAnswer connect(int version) {
    client_.reset();
    if (!state_.rest_until(Clock::now())) return {kUnreachable};
    const auto deadline = Clock::now() + kConnectTimeout;
    BrokerAnswer result{-1, "timed out"};
    try {
      client_.emplace(state_, version);
    } catch (const std::exception& error) {
      return {-1, error.what()};
    }
    do {
      if (auto answer = client_->take_answer(PahoClient::Call::connect)) {
        result = std::move(*answer);
        break;
      }
    } while (Clock::now() < deadline && state_.rest_until(deadline));
    spdlog::debug("connecting to {} at level {}: {} {}", url_, version, result.code, result.text);
    // Paho tells a failure to reach the port from a later one only by its words.
    if (result.code < 0 && (result.text.empty() || result.text == "TCP/TLS connect failure")) {
      result.code = kUnreachable;
    }
    return result;
  }

  BrokerAnswer negotiate() {
    BrokerAnswer answer = connect(kMqtt5);
    if (refuses_version(answer.code)) return connect(kMqtt311);
    if (answer.code >= 0 || answer.code == kUnreachable) return answer;

    // Some old brokers just hang up on version 5, but so does a proxy whose broker is starting.
    // Settle for 3.1.1 only if 5 still fails once the broker is known to be there.
    answer = connect(kMqtt311);
    if (answer.code != 0) return answer;
    client_->disconnect();
    answer = connect(kMqtt5);
    return answer.code == 0 ? answer : connect(kMqtt311);
  }

  void serve() {
    if (std::exchange(announce_, false)) {
      spdlog::info("connected to {} with MQTT {}", url_,
                   client_->version() == kMqtt5 ? "5" : "3.1.1");
    }
    const auto start = Clock::now();
    const std::optional<std::string> failure = MqttSession(state_, *client_).run();
    if (Clock::now() - start > kSteadyConnection) {
      pause_ = kShortestPause;
      absent_ = {};
      lost_ = {};
    }
    if (!failure || !lost_.is_due()) return;
    announce_ = true;
    spdlog::warn(
        "lost the broker at {}: {}. Reconnecting; if this repeats, see its log, and check "
        "that no other client is named {}",
        url_, *failure, in_quotes(state_.options.client_id));
  }

  void report_absence(const BrokerAnswer& answer) {
    bool stopping = false;
    state_.update([&] {
      state_.broker_absent = true;
      stopping = state_.stopping;
    });
    if (stopping || !absent_.is_due()) return;
    announce_ = true;
    spdlog::warn("cannot connect to the broker at {}: {}. Still trying", url_,
                 cause_and_remedy(answer, state_.address));
  }

  // False if the link closed meanwhile.
  bool pause() {
    std::unique_lock lock(state_.mutex);
    const Duration length = std::exchange(pause_, std::min(2 * pause_, kLongestPause));
    return !state_.work.wait_for(lock, length, [&] { return state_.stopping; });
  }

  LinkState& state_;
  std::string url_;
  std::optional<PahoClient> client_;
  Duration pause_ = kShortestPause;
  bool announce_ = true;  // A connection is news at first, and after a complaint.
  LinkComplaint absent_;
  LinkComplaint lost_;
};

}  // namespace

void stay_connected(LinkState& state) { Connector(state).run(); }

}  // namespace twind
