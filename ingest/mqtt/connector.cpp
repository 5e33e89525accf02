#include "ingest/mqtt/connector.hpp"

#include <algorithm>
#include <cstdlib>

#include <spdlog/spdlog.h>

#include "ingest/mqtt/probe.hpp"
#include "ingest/mqtt/reasons.hpp"
#include "ingest/mqtt/remedies.hpp"
#include "ingest/mqtt/session.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration kShortestPause = 100ms;
constexpr Duration kLongestPause = 2s;
constexpr Duration kConnectTimeout = 10s;
constexpr Duration kHastyTimeout = 3s;       // While other brokers are still to be tried.
constexpr Duration kSteadyConnection = 10s;  // One that ends sooner does not reset the pause.
constexpr int kUnreachable = -100;           // Beside Paho's own negative codes.

// Each refusal has one code in MQTT 3.1.1 and another in 5.
bool refuses_version(int code) { return code == 1 || code == 0x84; }
bool refuses_client_id(int code) { return code == 2 || code == 0x85; }
bool refuses_login(int code) { return code == 4 || code == 5 || code == 0x86 || code == 0x87; }
bool refuses_haste(int code) {
  return code == mqtt_reason::kConnectionRateExceeded || code == mqtt_reason::kServerBusy ||
         mqtt_reason::is_throttling(code);
}

std::string cause_and_remedy(const BrokerAnswer& answer, const BrokerAddress& address,
                             const LinkOptions& options) {
  if (refuses_login(answer.code)) {
    return options.username.empty() ? "it wants a login; give --username and --password-file"
                                    : "it refused the login; check the user name and password";
  }
  if (refuses_client_id(answer.code)) return "it refused the client id; choose another --name";
  if (refuses_version(answer.code)) return "it speaks neither MQTT 5 nor 3.1.1; use a newer broker";
  if (answer.code > 0) {
    return fmt::format("it refused ({}, code {}); see its log", answer.text, answer.code);
  }
  if (address.websocket && std::getenv(address.tls ? "https_proxy" : "http_proxy") != nullptr) {
    return "no MQTT answer came through the web proxy; check the proxy, the URL and the TLS files";
  }
  return probe_transport(address, options)
      .value_or(address.websocket
                    ? "no MQTT answer came; check the URL's path, and see its log"
                    : "no MQTT answer came; check the port, and see its log. If it allows no "
                      "retained will, or only QoS 0, give --no-retain or --max-qos 0");
}

class Connector {
 public:
  explicit Connector(LinkState& state)
      : state_(state),
        policy_(state.options.terms, state.options.rates),
        reported_(state.options.terms),
        had_session_(!state.options.stale_filters.empty()),
        absent_(state.addresses.size()) {}

  void run() {
    do {
      BrokerAnswer answer = negotiate();
      while (gives_way(answer)) answer = negotiate();
      if (refuses_haste(answer.code)) pause_ = kLongestPause;
      if (answer.code == 0) serve();
      client_.reset();
      if (answer.code != 0) report_absence(answer);
    } while (move_on());
    state_.update([&] { state_.finished = true; });
  }

 private:
  const BrokerAddress& address() const { return state_.addresses[current_]; }
  bool others_untried() const { return failures_ + 1 < state_.addresses.size(); }

  BrokerAnswer connect(int version) {
    client_.reset();
    if (!state_.rest_until(Clock::now())) return {kUnreachable};
    if (state_.options.persistent) state_.update([&] { state_.offline_queue.connecting(); });
    const auto deadline = Clock::now() + (others_untried() ? kHastyTimeout : kConnectTimeout);
    BrokerAnswer result{kUnreachable, "timed out"};
    try {
      client_.emplace(state_, address(), version, policy_.terms);
    } catch (const std::exception& error) {
      return {-1, error.what()};
    }
    do {
      if (auto answer = client_->take_answer(PahoClient::Call::connect)) {
        result = std::move(*answer);
        break;
      }
    } while (Clock::now() < deadline && state_.rest_until(deadline));
    spdlog::debug("connecting to {} at level {}: {} {}", address().shown(), version, result.code,
                  result.text);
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

  // What a CONNECT asks for cannot be changed afterwards, so it takes another. Each yes narrows the
  // terms for good, which bounds the attempts.
  bool gives_way(const BrokerAnswer& answer) {
    BrokerTerms& terms = policy_.terms;
    if (answer.code == mqtt_reason::kRetainNotSupported) return std::exchange(terms.retain, false);
    if (answer.code == mqtt_reason::kQosNotSupported) return std::exchange(terms.max_qos, 0) > 0;
    if (answer.code != 0 || client_->terms().keep_alive >= terms.keep_alive) return false;
    terms.keep_alive = client_->terms().keep_alive;  // Paho does not heed the server's by itself.
    client_->disconnect();
    return true;
  }

  void report_session() {
    const bool persistent = state_.options.persistent;
    report_terms(std::exchange(reported_, client_->terms()), client_->terms(), persistent);
    const bool expected = std::exchange(had_session_, true) && persistent;
    if (!expected || client_->session_present() || !session_lost_.is_due()) return;
    spdlog::warn(
        "the broker has no session for {}, so what was published meanwhile is missed; have it "
        "keep sessions for longer, and across its restarts",
        in_quotes(state_.options.client_id));
  }

  void serve() {
    failures_ = 0;
    if (std::exchange(announce_, false)) {
      spdlog::info("connected to {} with MQTT {}", address().shown(),
                   client_->version() == kMqtt5 ? "5" : "3.1.1");
    }
    report_session();
    const auto start = Clock::now();
    const std::optional<BrokerAnswer> failure = MqttSession(state_, *client_, policy_).run();
    if (Clock::now() - start > kSteadyConnection) {
      pause_ = kShortestPause;
      absent_[current_] = {};
      lost_ = {};
    }
    announce_ = state_.addresses.size() > 1;
    if (!failure || !lost_.is_due()) return;
    announce_ = true;
    spdlog::warn("lost the broker at {}: {}. Reconnecting; if this repeats, {}", address().shown(),
                 failure->text, remedy_for_loss(failure->code, state_.options.client_id));
  }

  void report_absence(const BrokerAnswer& answer) {
    bool stopping = false;
    ++failures_;
    state_.update([&] {
      state_.broker_absent = failures_ >= state_.addresses.size();
      stopping = state_.stopping;
    });
    if (stopping || !absent_[current_].is_due()) return;
    announce_ = true;
    spdlog::warn("cannot connect to the broker at {}: {}. Still trying", address().shown(),
                 cause_and_remedy(answer, address(), state_.options));
  }

  // Turns to the next broker, with a pause after each round. False if the link has closed.
  bool move_on() {
    current_ = (current_ + 1) % state_.addresses.size();
    std::unique_lock lock(state_.mutex);
    if (current_ != 0) return !state_.stopping;
    const Duration length = std::exchange(pause_, std::min(2 * pause_, kLongestPause));
    return !state_.work.wait_for(lock, length, [&] { return state_.stopping; });
  }

  LinkState& state_;
  BrokerPolicy policy_;
  BrokerTerms reported_;
  bool had_session_;
  std::size_t current_ = 0;
  std::size_t failures_ = 0;  // Since the last connection.
  std::optional<PahoClient> client_;
  Duration pause_ = kShortestPause;
  bool announce_ = true;             // A connection is news at first, and after a complaint.
  std::vector<LogThrottle> absent_;  // One for each broker.
  LogThrottle lost_;
  LogThrottle session_lost_;
};

}  // namespace

void stay_connected(LinkState& state) { Connector(state).run(); }

}  // namespace twind::ingest
