#pragma once

#include <atomic>
#include <optional>

#include "ingest/mqtt/link.hpp"
#include "service/wire/sparkplug_devices.hpp"

namespace twind::service {

/// The daemon as a Sparkplug edge node. Its will is its death, so it has a connection of its own.
class EdgeNode {
 public:
  /// `link` says where to connect and as whom, and how to have poll() called.
  EdgeNode(const EdgeNodeName& name, ingest::LinkOptions link);

  SparkplugDevices& devices() { return devices_; }

  /// Sends the births after a connect, or if a host has asked for them.
  void poll(Time now);

  /// Sends the death, and disconnects.
  void close(Time now, Duration timeout);

 private:
  ingest::LinkOptions completed(ingest::LinkOptions link);
  void send(ingest::Message message);

  EdgeNodeName name_;
  std::atomic<std::int64_t> session_ = -1;  ///< Of the latest attempt to connect.
  std::optional<std::int64_t> born_in_;
  bool is_asked_ = false;
  Time answered_ = kDawn;
  SparkplugDevices devices_;
  ingest::MqttLink link_;  ///< Last, as its thread counts the sessions.
};

}  // namespace twind::service
