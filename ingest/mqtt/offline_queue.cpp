#include "ingest/mqtt/offline_queue.hpp"

#include <algorithm>
#include <utility>

namespace twind::ingest {
namespace {

constexpr std::size_t kMostMarkers = 256;

}  // namespace

void OfflineQueue::connecting() {
  in_queue_ = true;
  markers_.clear();
  waiting_since_ = kNever;
  waited_ = {};
  patience_ = kLongestQueue;
  last_seen_ = kNever;
  doubt_until_ = kDawn;
}

void OfflineQueue::connected(Time now, bool resumed, Duration notice) {
  notice_ = notice;
  last_seen_ = now;
  waiting_since_ = std::min(waiting_since_, now);
  if (resumed) return;
  in_queue_ = false;
  since_ = now;
}

void OfflineQueue::still_connected(Time now) {
  pass_time(now);
  last_seen_ = now;
  heard_all_until(now - notice_, now);
}

bool OfflineQueue::take_turn_to_mark() { return in_queue_ && std::exchange(may_mark_, false); }

void OfflineQueue::expect(const Message& marker) {
  if (!in_queue_) return;
  if (markers_.size() == kMostMarkers) markers_.pop_front();
  markers_.push_back({marker.topic, marker.payload});
}

Duration OfflineQueue::queued(const Message& message) {
  // Few brokers keep QoS 0, and a retained message comes for a subscription.
  if (message.qos == 0 || message.retained) return {};
  const Time now = message.arrival;
  pass_time(now);
  const auto is_it = [&](const Marker& marker) {
    return marker.topic == message.topic && marker.payload == message.payload;
  };
  if (std::ranges::any_of(markers_, is_it)) {
    markers_.clear();
    in_queue_ = false;
    may_mark_ = true;
  }
  heard_all_until(now, now);
  if (!in_queue_) return {};
  waited_ += now - std::min(std::exchange(waiting_since_, now), now);
  return std::max(now - since_, Duration(1));  // The clock may have been set back.
}

void OfflineQueue::release(Time now) {
  held_ = false;
  waiting_since_ = now;
}

void OfflineQueue::pass_time(Time now) {
  // This process has stood still, and the broker may have given it up meanwhile.
  if (last_seen_ < now - kLull) doubt_until_ = now + notice_;
  if (!in_queue_ || held_ || waiting_since_ > now) return;
  const Duration lull = now - waiting_since_;
  if (lull < kLull && waited_ + lull < patience_) return;
  in_queue_ = false;
  doubt_until_ = now + notice_;  // A frozen broker makes a lull too.
}

void OfflineQueue::heard_all_until(Time time, Time now) {
  if (!in_queue_ && now >= doubt_until_) since_ = std::max(since_, time);
}

}  // namespace twind::ingest
