/// The part of Service that acts as a Sparkplug host: rebirth requests, and deaths.

#include <fmt/core.h>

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
  network_->resynchronise(now);
  std::multimap<const TwinSpec*, std::string_view> by_id;
  for (const Subscription& subscription : subscriptions_) {
    for (const ingest::SignalTopic& topic : subscription.signal_topics()) {
      if (!topic.nodes) continue;
      network_->seek(topic.pattern.text(), now);
      by_id.emplace(&subscription.spec(), topic.pattern.text());
    }
  }
  for (const auto& [id, member] : fleet_.members()) {
    auto [nodes, end] = by_id.equal_range(&member.twin->spec());
    if (nodes != end)
      member.twin->expect_by(now + from_seconds(kLongestAwaitedBirth * host_.speed()));
    for (; nodes != end; ++nodes) network_->seek(ingest::fill_id(nodes->second, id), now);
  }
}

void Service::request_rebirths() {
  if (network_->next_request() == kNever) return;
  for (ingest::Message& request : network_->take_requests(host_.now(), host_.skew())) {
    publisher_.inform("rebirth",
                      fmt::format("asking for a node's births on {}", in_quotes(request.topic)));
    host_.publish(std::move(request));
  }
}

void Service::end_signals(const TwinSpec& spec, std::span<const ingest::Reading> ended) {
  for (const ingest::Reading& signal : ended) {
    Fleet::Member* member = fleet_.find(spec.fleet ? signal.id : spec.assets[0].id);
    if (member != nullptr && &member->twin->spec() == &spec) fleet_.lose(*member, signal.signal);
  }
}

}  // namespace twind::service
