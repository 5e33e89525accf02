#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ingest/mqtt/link.hpp"
#include "tests/support/run.hpp"

namespace twind {

/// A test's own connection to a broker. Paho takes seconds to connect a second client in one
/// process, so one Client should do all of a test's publishing and listening.
class Client {
 public:
  using Predicate = std::function<bool(const ingest::Message&)>;

  /// Returns once it is subscribed to `filters`, and throws if that never happens.
  explicit Client(const std::string& broker, std::vector<std::string> filters = {});

  /// Publishes at QoS 1. Returns once the broker has the message, and throws if it never does.
  void publish(std::string topic, std::string payload, bool retained = false);
  /// The same, at the message's own QoS.
  void publish(ingest::Message message);

  /// The oldest message on exactly this topic that `wanted` accepts (by default, any). It is used
  /// up, as are those before it on that topic; other topics keep theirs. Empty if none came.
  std::optional<ingest::Message> wait_for(const std::string& topic, const Predicate& wanted = {},
                                          Duration timeout = kPatience);

  /// Everything that has come and is not used up, in order.
  std::vector<ingest::Message> take_all();

  ingest::MqttLink& link() { return link_; }

 private:
  void collect();

  std::mutex mutex_;
  std::condition_variable woken_;
  bool has_news_ = false;
  std::deque<ingest::Message> received_;
  ingest::MqttLink link_;
};

}  // namespace twind
