#include "service/daemon/edge_node.hpp"

#include <algorithm>
#include <utility>

#include "ingest/sparkplug/payload.hpp"

namespace twind::service {
namespace {

using ingest::sparkplug::Topic;

/// Requests that come sooner than this after an answer share the next one.
constexpr Duration kPauseBetweenRebirths = std::chrono::seconds(1);

bool asks_for_rebirth(const ingest::Message& command) {
  ingest::sparkplug::Payload payload;
  return !command.retained && payload.parse(command.payload) &&
         std::ranges::any_of(payload.metrics, [](const ingest::sparkplug::Metric& metric) {
           return metric.name == ingest::sparkplug::kRebirthMetric && metric.real != 0;
         });
}

}  // namespace

EdgeNode::EdgeNode(const EdgeNodeName& name, ingest::LinkOptions link)
    : name_(name),
      devices_(name, [this](ingest::Message message) { send(std::move(message)); }),
      link_(completed(std::move(link))) {}

ingest::LinkOptions EdgeNode::completed(ingest::LinkOptions link) {
  link.client_id += "-sparkplug";
  link.filters = {name_.topic(Topic::Kind::command)};
  link.will = {.topic = name_.topic(Topic::Kind::death), .qos = 1};
  link.next_will = [this] {
    return SparkplugDevices::death(static_cast<std::uint8_t>(++session_),
                                   std::chrono::system_clock::now());
  };
  return link;
}

// What happens while the link is down is in the next births.
void EdgeNode::send(ingest::Message message) {
  if (born_in_ == session_.load() && link_.is_up()) link_.publish(std::move(message));
}

void EdgeNode::poll(Time now) {
  const ingest::Arrivals arrivals = link_.drain();
  is_asked_ = is_asked_ || std::ranges::any_of(arrivals.messages, asks_for_rebirth);
  const bool may_answer = now < answered_ || now >= answered_ + kPauseBetweenRebirths;
  const std::int64_t session = session_;
  if (!link_.is_up() || (born_in_ == session && !(is_asked_ && may_answer))) return;
  if (std::exchange(is_asked_, false)) answered_ = now;
  born_in_ = session;
  devices_.give_birth(static_cast<std::uint8_t>(session), now);
}

void EdgeNode::close(Time now, Duration timeout) {
  send({.topic = name_.topic(Topic::Kind::death),
        .payload = SparkplugDevices::death(static_cast<std::uint8_t>(session_), now),
        .qos = 1});
  link_.close(timeout);
}

}  // namespace twind::service
