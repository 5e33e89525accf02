#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/message.hpp"
#include "ingest/sparkplug/payload_writer.hpp"
#include "ingest/sparkplug/topic.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// An edge node's group and name.
struct EdgeNodeName {
  std::string group, node;

  /// Of GROUP/NODE. Throws InputError.
  static EdgeNodeName parse(std::string_view text);

  std::string topic(ingest::sparkplug::Topic::Kind kind, std::string_view device = {}) const {
    return ingest::sparkplug::Topic{group, kind, node, device}.text();
  }

  /// Whether this is one of the node's topics, or of its devices'.
  bool owns(std::string_view topic) const;
};

/// The twins as the devices of a Sparkplug edge node, with no I/O (docs/reference/sparkplug.md).
class SparkplugDevices {
 public:
  using Send = std::function<void(ingest::Message)>;

  SparkplugDevices(EdgeNodeName name, Send send);

  /// The payload of the node's death.
  static std::string death(std::uint8_t session, Time now);

  /// Sends the births of the node and of all its devices. Before the first, nothing is sent.
  void give_birth(std::uint8_t session, Time now);

  /// Sends a twin's birth, or after that the metrics that have changed.
  void update(const TwinSpec& spec, const std::string& id, Time time, const Report& report);

  void remove(const std::string& id, Time now);

 private:
  using Kind = ingest::sparkplug::Topic::Kind;

  struct Metric {
    std::string name;
    ingest::sparkplug::DataType type;
    std::string unit{};
  };

  struct Device {
    std::shared_ptr<const std::vector<Metric>> metrics;
    std::vector<ingest::sparkplug::MetricValue> values{};
    Time time{};
  };

  std::shared_ptr<const std::vector<Metric>> metrics_of(const TwinSpec& spec);
  void send_birth(const std::string& id, const Device& device);

  EdgeNodeName name_;
  Send send_;
  std::map<std::string, Device> devices_;
  std::map<const TwinSpec*, std::weak_ptr<const std::vector<Metric>>> shared_;
  bool is_born_ = false;
  std::uint8_t seq_ = 0;
};

}  // namespace twind::service
