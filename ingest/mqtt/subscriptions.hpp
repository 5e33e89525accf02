#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "ingest/mqtt/broker_policy.hpp"
#include "ingest/mqtt/log_throttle.hpp"
#include "ingest/mqtt/paho/paho_client.hpp"

namespace twind::ingest {

/// Brings one connection's subscriptions to what is wanted, one packet at a time. A second packet
/// could meet a hang-up while Paho reads the answer to the first, and Paho then leaks that answer.
class MqttSubscriptions {
 public:
  using Clock = std::chrono::steady_clock;

  /// `stale` are filters that the broker's session may hold from earlier.
  MqttSubscriptions(PahoClient& client, BrokerPolicy& policy, std::vector<std::string> stale);

  /// `filters` are sorted.
  void want(std::vector<std::string> filters);

  /// Takes the broker's answers and asks for more. False if the connection has failed.
  bool advance(Clock::time_point now);

  /// The connection broke. True if a packet of ours was unanswered, which may have been the cause:
  /// the next connection then asks in smaller packets, and after that more slowly.
  bool note_break();

  bool answered() const { return asked_.empty() && to_ask_.empty() && to_ask_singly_.empty(); }
  /// All that is wanted is granted, and nothing else is left.
  bool complete() const {
    return answered() && refused_.empty() && to_drop_.empty() && dropping_ == 0;
  }

 private:
  using Filters = std::vector<std::string>;

  bool is_wanted(const std::string& filter) const;
  void note_refusal(const Filters& filters, const BrokerAnswer& answer, Clock::time_point now);
  void ask(Clock::time_point now);
  Filters take_batch(Filters& from) const;

  PahoClient& client_;
  BrokerPolicy& policy_;
  Filters wanted_;
  Filters to_ask_;
  Filters to_ask_singly_;  ///< Refused in company, or due to be asked for again.
  Filters asked_;          ///< In the unanswered SUBSCRIBE.
  Filters refused_;
  Filters to_drop_;
  std::size_t dropping_ = 0;  ///< Filters in an unanswered UNSUBSCRIBE.
  Clock::time_point next_asking_{};
  Clock::duration patience_;  ///< From a refusal to the next asking.
  Clock::time_point last_progress_{};
  LogThrottle complaint_;
};

}  // namespace twind::ingest
