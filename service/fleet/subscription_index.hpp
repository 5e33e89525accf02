#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "ingest/topics/topic_tree.hpp"
#include "service/fleet/subscription.hpp"

namespace twind::service {

/// The ways in of all twin files, so that a message meets only those that it may be for.
class SubscriptionIndex {
 public:
  SubscriptionIndex(std::vector<std::shared_ptr<const TwinSpec>> specs,
                    const std::shared_ptr<ingest::sparkplug::Network>& network);

  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

  /// Calls `visit` with each that listens to the topic, in order, and perhaps with a few more.
  template <class Visit>
  void for_topic(std::string_view topic, const Visit& visit) {
    for (const std::uint32_t index : tree_.candidates(topic)) visit(all_[index]);
  }

  /// Whether a signal of any file comes on the topic.
  bool listen(std::string_view topic) const;

  /// The shortest time for which any of the files lets a result or an event wait.
  Duration shortest_wait() const { return shortest_wait_; }

 private:
  std::vector<Subscription> all_;
  ingest::TopicTree tree_;
  Duration shortest_wait_ = kLongestDuration;
};

}  // namespace twind::service
