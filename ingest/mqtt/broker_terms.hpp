#pragma once

#include <chrono>
#include <cstddef>

namespace twind::ingest {

/// In bytes: the most that MQTT's header can announce.
inline constexpr std::size_t kLargestMqttPacket = 268'435'455;

/// What a broker allows. It is stated beforehand, and an MQTT 5 broker's CONNACK can narrow it.
struct BrokerTerms {
  bool retain = true;
  int max_qos = 1;
  std::size_t largest_packet = kLargestMqttPacket;
  std::size_t receive_maximum = 65'535;  ///< QoS 1 messages that it takes at a time.
  bool wildcards = true;
  bool subscription_ids = true;
  std::chrono::seconds keep_alive{5};
  /// How long it keeps a persistent session after the connection ends.
  std::chrono::seconds session_expiry = std::chrono::days(8);  ///< As long as a backlog is taken.

  /// The longest that a frozen broker goes unnoticed. Paho gives it two and a half keep-alives, in
  /// two steps, and looks once a second or every tenth of a keep-alive.
  std::chrono::milliseconds longest_silence() const {
    using namespace std::chrono_literals;
    const std::chrono::milliseconds period = keep_alive;
    return period * 5 / 2 + 2 * (1100ms + (period > 10s ? period / 10 : 0ms));
  }

  /// The most that bytes_of() a message may be.
  std::size_t largest_message() const {
    constexpr std::size_t kMostOverhead = 20;  // Header, lengths, id and property tags.
    return largest_packet > kMostOverhead ? largest_packet - kMostOverhead : 0;
  }
};

/// Packets a second, which no CONNACK tells. 0 is no limit.
struct BrokerRates {
  double publish = 0;
  double subscribe = 0;
};

}  // namespace twind::ingest
