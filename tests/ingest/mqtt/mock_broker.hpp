#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "tools/process/descriptor.hpp"

namespace twind::ingest {

/// What a mock that speaks MQTT 5 announces, and what it does to a client that goes too far.
struct MockRules {
  std::string connack_properties{};
  std::size_t most_filters = 1000;  ///< It hangs up on a SUBSCRIBE with more,
  std::size_t most_subscribes = 0;  ///< and, unless this is 0, on more packets in a second.
  int throttled = 0;                ///< So many QoS 1 messages get "Quota exceeded" first.
  /// If any, it has a session, and sends these on "kept" at QoS 1 after each CONNACK. Also
  /// in 3.1.1.
  std::vector<std::string> kept{};
};

/// Just enough of a broker, for one client at a time. It echoes every message that it takes, and
/// refuses subscriptions to "secret" while `guarding`. Under MQTT 5 it hangs up on a message to
/// "secret".
class MockBroker {
 public:
  enum class OnVersion5 { refuse, hang_up, accept };

  explicit MockBroker(OnVersion5 manner, MockRules rules = {});
  std::string url() const { return "127.0.0.1:" + std::to_string(port_); }

  std::atomic<bool> guarding = true;
  std::atomic<bool> frozen = false;  ///< It reads on, and answers nothing.
  std::atomic<int> connections = 0;
  std::atomic<int> publications = 0;
  std::atomic<bool> overtaken = false;   ///< A packet came before a SUBSCRIBE was answered.
  std::atomic<int> keep_alive = 0;       ///< As the latest CONNECT had it.
  std::atomic<int> filters_granted = 0;  ///< On the latest connection.

 private:
  bool answer_packet(int client);
  bool answer_connect(int client, const std::string& body);
  void send_kept(int client) const;
  bool answer_subscribe(int client, const std::string& body);
  bool answer_publish(int client, unsigned char header, const std::string& body);
  void serve(const std::stop_token& stop);

  OnVersion5 manner_;
  MockRules rules_;
  std::deque<std::chrono::steady_clock::time_point> subscribes_;  ///< Of the last second.
  tools::Descriptor listener_;
  int port_ = 0;
  std::jthread thread_;
};

}  // namespace twind::ingest
