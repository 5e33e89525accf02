#pragma once

#include <chrono>
#include <optional>

#include "ingest/mqtt/broker_policy.hpp"
#include "ingest/mqtt/link_state.hpp"
#include "ingest/mqtt/log_throttle.hpp"
#include "ingest/mqtt/paho/paho_client.hpp"
#include "ingest/mqtt/subscriptions.hpp"

namespace twind::ingest {

/// The work of one connection: subscribing and emptying the outbox.
class MqttSession {
 public:
  MqttSession(LinkState& state, PahoClient& client, BrokerPolicy& policy);

  /// Runs until the connection breaks, and gives the cause. Empty if the link was closed.
  std::optional<BrokerAnswer> run();

 private:
  using Clock = std::chrono::steady_clock;

  void send_marker();
  void settle_marker();
  void subscribe();
  void settle(int qos);
  void send();
  bool slow_down();
  void say_goodbye();
  Clock::time_point next_turn() const;

  LinkState& state_;
  PahoClient& client_;
  BrokerPolicy& policy_;
  MqttSubscriptions subscriptions_;
  bool up_ = false;
  bool marker_unanswered_ = false;
  std::optional<BrokerAnswer> failure_;
  Clock::time_point now_{};  ///< When this turn began.
  LogThrottle message_refused_;
};

}  // namespace twind::ingest
