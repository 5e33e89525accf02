#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "ingest/message.hpp"

namespace twind::service {

/// Messages that have left the link and wait their turn, oldest first. The loop empties the link
/// on every turn to reach the requests, so this is what bounds a flood.
class Backlog {
 public:
  static constexpr std::size_t kMostMessages = 200'000;
  static constexpr std::size_t kMostBytes = std::size_t{128} << 20;

  /// While its oldest message has waited this long, live ones at QoS 0 may not make it any longer.
  /// If they keep coming faster than they are taken, it is also made shorter, until the wait is
  /// below this. So a burst is taken whole, and a lasting flood is thinned to what can be taken on
  /// time.
  static constexpr Duration kLongestWait = std::chrono::milliseconds(300);

  struct Terms {
    bool live = true;   ///< As Fleet::traffic_is_live.
    bool held = false;  ///< The caller adds only while it is under half full, so the limits yield.
  };

  /// Keeps those that fit, and gives the number that did not.
  std::int64_t add(std::vector<ingest::Message> messages, Terms terms);

  /// Both need a message to be there.
  const ingest::Message& oldest() const { return messages_.front(); }
  ingest::Message take();

  bool empty() const { return messages_.empty(); }
  bool is_under_half_full() const { return size() < kMostMessages / 2 && bytes_ < kMostBytes / 2; }
  std::size_t size() const { return messages_.size(); }

 private:
  /// Sparkplug births and deaths are never thinned, and have as much room again.
  bool has_reserve_for(const ingest::Message& message) const;

  std::deque<ingest::Message> messages_;
  std::size_t bytes_ = 0;
  std::size_t room_at_qos0_ = kMostMessages;
  bool thinned_ = false;    ///< That room has been shrinking since it was set.
  bool shrinking_ = false;  ///< Some of the places that fall free are given up.
  std::size_t freed_ = 0;
};

}  // namespace twind::service
