#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include "ingest/mqtt/complaint.hpp"
#include "ingest/mqtt/paho_client.hpp"

namespace twind {

/// Brings one connection's subscriptions to what is wanted.
class MqttSubscriptions {
 public:
  /// `stale` are filters that the broker's session may hold from earlier.
  MqttSubscriptions(PahoClient& client, std::string heartbeat, std::vector<std::string> stale);

  /// `filters` are sorted.
  void want(std::vector<std::string> filters);

  /// Takes the broker's answers and asks for more. False if the connection has failed.
  bool advance();

  bool answered() const { return asked_.empty() && to_ask_.empty(); }
  /// All that is wanted is granted, and nothing else is left.
  bool complete() const { return answered() && refused_.empty() && to_drop_.empty() && !dropping_; }

 private:
  using Clock = std::chrono::steady_clock;
  using Filters = std::vector<std::string>;

  bool is_wanted(const std::string& filter) const;
  void note_refusal(const Filters& filters, const BrokerAnswer& answer);
  Filters take_batch(Filters& from) const;

  PahoClient& client_;
  std::string heartbeat_;
  Filters wanted_;
  Filters to_ask_;
  std::deque<Filters> asked_;  ///< One list a packet.
  Filters refused_;
  Filters to_drop_;
  bool dropping_ = false;
  bool singly_ = false;  ///< One filter a packet, to learn which of them the broker refuses.
  Clock::time_point next_asking_{};
  LinkComplaint complaint_;
};

}  // namespace twind
