#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "ingest/mqtt/complaint.hpp"
#include "ingest/mqtt/link_state.hpp"
#include "ingest/mqtt/paho_client.hpp"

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
  void note_subscription(const std::string& filter, const BrokerAnswer& answer);
  void settle(int qos);
  void send();
  void keep_time();

  LinkState& state_;
  PahoClient& client_;
  std::deque<std::string> to_ask_;  ///< Filters, in the three stages of subscribing.
  std::deque<std::string> asked_;
  std::vector<std::string> refused_;
  bool all_answered_ = false;
  bool up_ = false;
  std::optional<std::string> failure_;
  Clock::time_point next_beat_{};
  Clock::time_point next_asking_{};
  LinkComplaint subscription_refused_;
  LinkComplaint message_refused_;
};

}  // namespace twind
