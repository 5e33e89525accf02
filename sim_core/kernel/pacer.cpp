#include "sim_core/kernel/pacer.hpp"

#include <algorithm>

namespace twind {

Pacer::Pacer(const ClockReading& clocks, double speed)
    : speed_(speed), previous_(clocks), now_(clocks.wall) {}

void Pacer::resume(Time reached, Duration skew) {
  resumed_ = true;
  now_ = std::max(previous_.wall - skew, reached);
  skew_ = previous_.wall - now_;
}

Time Pacer::now(const ClockReading& clocks) {
  if (anchored_) {
    const Duration run = from_seconds(to_seconds(clocks.steady - anchor_steady_) * speed_);
    now_ = std::clamp(anchor_stamp_ + run, now_, kLatestTime);
    return now_;
  }
  const Duration step = (clocks.wall - previous_.wall) - (clocks.steady - previous_.steady);
  if (std::chrono::abs(step) > kLargestSlew) skew_ += step;
  previous_ = clocks;
  now_ = std::max(now_, clocks.wall - skew_);
  return now_;
}

void Pacer::anchor(Time stamp, const ClockReading& clocks) {
  anchored_ = true;
  anchor_stamp_ = now_ = resumed_ ? std::max(stamp, now_) : stamp;
  anchor_steady_ = clocks.steady;
  skew_ = {};
}

Duration Pacer::wait_for(Time deadline) const {
  if (deadline <= now_) return {};
  if (deadline == kNever) return kLongestDuration;
  return anchored_ ? from_seconds(to_seconds(deadline - now_) / speed_) : deadline - now_;
}

}  // namespace twind
