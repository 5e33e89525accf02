#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "tools/process/descriptor.hpp"

namespace twind {

/// Just enough of a broker that knows only MQTT 3.1.1, for one client at a time. It echoes every
/// message, and refuses subscriptions to "secret" while `guarding`.
class MockBroker {
 public:
  enum class OnVersion5 { refuse, hang_up };

  explicit MockBroker(OnVersion5 manner);
  std::string url() const { return "127.0.0.1:" + std::to_string(port_); }

  std::atomic<bool> guarding = true;

 private:
  bool answer_packet(int client) const;
  void serve(const std::stop_token& stop) const;

  OnVersion5 manner_;
  Descriptor listener_;
  int port_ = 0;
  std::jthread thread_;
};

}  // namespace twind
