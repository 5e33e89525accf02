#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "ingest/mqtt/complaint.hpp"
#include "ingest/mqtt/link_state.hpp"
#include "ingest/mqtt/paho_client.hpp"
#include "ingest/mqtt/subscriptions.hpp"

namespace twind {

/// The work of one connection: subscribing, emptying the outbox and the heartbeat.
class MqttSession {
 public:
  MqttSession(LinkState& state, PahoClient& client);

  /// Runs until the connection breaks, and gives the cause. Empty if the link was closed.
  std::optional<std::string> run();

 private:
  using Clock = std::chrono::steady_clock;

  void subscribe();
  void settle(int qos);
  void send();
  void keep_time();

  LinkState& state_;
  PahoClient& client_;
  MqttSubscriptions subscriptions_;
  bool up_ = false;
  std::optional<std::string> failure_;
  Clock::time_point next_beat_{};
  LinkComplaint message_refused_;
};

}  // namespace twind
