#include "ingest/clocks/device_clock.hpp"

#include <algorithm>

#include "sim_core/base/archive.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;

// A message may seem this much early or late before anything but the link is suspected.
constexpr Duration kEarly = 5s;
constexpr Duration kLate = 2s;

// Late messages from a link catch up, or are mixed with timely ones. This many in a row, over this
// long, with delays this alike, come from a clock that has been set back.
constexpr int kMessagesForAJump = 3;
constexpr Duration kTimeForAJump = 1s;
constexpr Duration kAlike = 300ms;

// A crystal runs slow by up to a few hundred parts in a million, so the offset must rise too.
constexpr Duration kReviewPeriod = 60s;
constexpr int kSlowestRate = 2000;  // One part in.

constexpr std::size_t kMostStretches = 32;

// An uptime this small, seen long after a larger one, is a device that has just started.
constexpr Duration kBootTime = 10s;

}  // namespace

std::optional<Duration> DeviceClock::observe(Time stamp, Time arrival) {
  std::optional<Duration> jump;
  if (!stretches_.empty()) {
    if (!has_jumped(stamp, arrival)) {
      follow(stamp, arrival);
      return std::nullopt;
    }
    jump = place(stamp) - arrival;
  }
  *this = {};
  stretches_ = {{kDawn, arrival - stamp}};
  newest_ = stamp;
  heard_ = arrival;
  review_at_ = arrival + kReviewPeriod;
  return jump;
}

Time DeviceClock::place(Time stamp) const {
  const auto later = std::ranges::upper_bound(stretches_, stamp, {}, &Stretch::from);
  return stamp + std::prev(later)->offset;
}

bool DeviceClock::has_jumped(Time stamp, Time arrival) {
  const Duration delay = arrival - place(stamp);
  if (delay < -kEarly) return true;
  if (delay <= kLate) {
    heard_ = arrival;
    suspicion_ = {};
    return false;
  }
  const Duration uptime = stamp.time_since_epoch();
  if (stamp < newest_ - kBootTime && uptime < arrival - heard_ + kBootTime) return true;
  if (std::chrono::abs(arrival - stamp - suspicion_.offset) > kAlike || suspicion_.messages == 0) {
    suspicion_ = {arrival - stamp, arrival};
  }
  return ++suspicion_.messages >= kMessagesForAJump && arrival - suspicion_.since >= kTimeForAJump;
}

void DeviceClock::follow(Time stamp, Time arrival) {
  if (stamp <= newest_) return;
  const Duration offset = stretches_.back().offset;
  const Duration delay = arrival - stamp - offset;
  least_delay_ = std::min(least_delay_, delay);
  if (delay < Duration()) {
    adopt(offset + delay);
  } else if (arrival >= review_at_) {
    const Duration most = (arrival - review_at_ + kReviewPeriod) / kSlowestRate;
    if (least_delay_ > Duration()) adopt(offset + std::min(least_delay_, most));
    review_at_ = arrival + kReviewPeriod;
    least_delay_ = kLongestDuration;
  }
  newest_ = stamp;
}

void DeviceClock::adopt(Duration offset) {
  stretches_.push_back({newest_ + Duration(1), offset});
  if (stretches_.size() <= kMostStretches) return;
  stretches_.erase(stretches_.begin());
  stretches_.front().from = kDawn;
}

std::optional<Duration> DeviceClock::offset() const {
  return stretches_.empty() ? std::nullopt : std::optional(stretches_.back().offset);
}

void DeviceClock::recall(Time time) {
  if (stretches_.empty()) return;
  newest_ = std::max(newest_, time - stretches_.back().offset);
  heard_ = std::max(heard_, time);
}

void DeviceClock::serialise(Archive& archive) {
  archive.list("stretches", stretches_, [](Archive& one, Stretch& stretch) {
    one.serialise("from", stretch.from);
    one.serialise("offset", stretch.offset);
  });
  if (!stretches_.empty()) stretches_.front().from = kDawn;
  archive.require(std::ranges::is_sorted(stretches_, {}, &Stretch::from), "stretches");
  archive.serialise("newest", newest_);
  archive.serialise("heard", heard_);
  archive.serialise("review_at", review_at_);
  archive.serialise("least_delay", least_delay_);
  archive.serialise("suspected_offset", suspicion_.offset);
  archive.serialise("suspected_since", suspicion_.since);
  archive.serialise("suspected_messages", suspicion_.messages);
}

}  // namespace twind::ingest
