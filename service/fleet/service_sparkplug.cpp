/// The part of Service that acts as a Sparkplug host: rebirth requests, and deaths.

#include <fmt/core.h>

#include "ingest/sparkplug/payload_writer.hpp"
#include "service/fleet/service.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

// In real seconds.
constexpr double kLongestAwaitedBirth = 30;

}  // namespace

// A node that reports by exception may say nothing for days, so each that can be named is asked.
void Service::seek_births() {
  const Time now = host_.now();
  network_->doubt(now);
  const auto seek = [&](std::string_view nodes) {
    nodes.remove_suffix(std::string_view("/#").size());
    const std::size_t type = nodes.find("/+/", ingest::sparkplug::kNamespace.size());
    const std::string topic = std::string(nodes).replace(type, 3, "/NDATA/");
    if (!ingest::has_wildcard(topic) && !ingest::has_id(topic)) network_->seek(topic, now);
  };
  std::multimap<const TwinSpec*, std::string_view> by_id;
  for (const Subscription& subscription : subscriptions_) {
    for (const ingest::SignalTopic& topic : subscription.signal_topics()) {
      if (!topic.nodes) continue;
      seek(topic.nodes->text());
      by_id.emplace(&subscription.spec(), topic.nodes->text());
    }
  }
  for (const auto& [id, member] : fleet_.members()) {
    auto [nodes, end] = by_id.equal_range(&member.twin->spec());
    if (nodes != end) member.twin->doubt(now + from_seconds(kLongestAwaitedBirth * host_.speed()));
    for (; nodes != end; ++nodes) seek(ingest::fill_id(nodes->second, id));
  }
}

void Service::request_rebirths() {
  namespace sparkplug = ingest::sparkplug;
  if (network_->next_request() == kNever) return;
  for (std::string& topic : network_->take_requests(host_.now())) {
    sparkplug::PayloadWriter request(host_.now() + host_.skew());
    request.add(sparkplug::kRebirthMetric, sparkplug::DataType::boolean, true);
    publisher_.inform(
        "rebirth",
        fmt::format("a birth or a message may have been missed, so a rebirth is due on {}",
                    in_quotes(topic)));
    host_.publish({.topic = std::move(topic), .payload = request.bytes()});
  }
}

void Service::end_signals(const TwinSpec& spec, std::span<const ingest::Reading> ended) {
  for (const ingest::Reading& signal : ended) {
    Fleet::Member* member = fleet_.find(spec.fleet ? signal.id : spec.assets[0].id);
    if (member != nullptr && &member->twin->spec() == &spec) fleet_.lose(*member, signal.signal);
  }
}

}  // namespace twind::service
