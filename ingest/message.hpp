#pragma once

#include <string>

#include "sim_core/base/time.hpp"

namespace twind::ingest {

/// One MQTT message, coming or going, live or recorded.
struct Message {
  std::string topic{};
  std::string payload{};
  bool retained = false;
  int qos = 0;
  std::string response_topic{};  ///< MQTT 5 only; empty if absent.
  std::string correlation{};     ///< MQTT 5 only; empty if absent.
  Time arrival{};                ///< By the host's clock. Unused on the way out.

  /// The longest that the broker may have kept it while we were away; 0 if it came straight
  /// through.
  Duration queued{};
};

/// As the limits of queues count it.
inline std::size_t bytes_of(const Message& message) {
  return message.topic.size() + message.payload.size() + message.response_topic.size() +
         message.correlation.size();
}

}  // namespace twind::ingest
