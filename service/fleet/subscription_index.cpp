#include "service/fleet/subscription_index.hpp"

#include <algorithm>
#include <utility>

namespace twind::service {

SubscriptionIndex::SubscriptionIndex(std::vector<std::shared_ptr<const TwinSpec>> specs,
                                     const std::shared_ptr<ingest::sparkplug::Network>& network) {
  for (std::uint32_t index = 0; index < specs.size(); ++index) {
    const Subscription& subscription = all_.emplace_back(std::move(specs[index]), network);
    for (const ingest::TopicPattern* pattern : subscription.patterns())
      tree_.add(pattern->text(), index);
    const Sync& sync = subscription.spec().sync;
    const Duration events = subscription.spec().present_alarms ? sync.buffer : sync.publish;
    const Duration states = sync.publish_each ? Duration() : sync.publish;
    shortest_wait_ = std::min({shortest_wait_, states, events, sync.deadline});
  }
}

bool SubscriptionIndex::listen(std::string_view topic) const {
  return std::ranges::any_of(tree_.candidates(topic),
                             [&](std::uint32_t index) { return all_[index].listens(topic); });
}

}  // namespace twind::service
