#pragma once

#include <algorithm>
#include <array>

#include "sim_core/base/time.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::service {

/// How long a signal usually goes between two times: the second longest of its last eight gaps.
/// One outage does not move that, and a sender that works in pairs or triples does not fool it.
/// Until there are eight it is the longest, which may be the only one between two bursts so far.
class UsualGap {
 public:
  /// Times that are no later than the newest so far are ignored.
  void add(Time time) {
    if (time <= newest_) return;
    if (newest_ != kDawn) {
      std::shift_right(seconds_.begin(), seconds_.end(), 1);
      seconds_[0] = static_cast<float>(to_seconds(time - newest_));
    }
    newest_ = time;
  }

  /// kDawn before the first.
  Time newest() const { return newest_; }

  /// In seconds; 0 until there is a gap.
  double seconds() const {
    float longest = 0, second = 0;
    for (const float gap : seconds_) {
      second = std::max(second, std::min(longest, gap));
      longest = std::max(longest, gap);
    }
    return seconds_.back() == 0 ? longest : second;
  }

  /// Whether the gaps so far show a pace. The first may be any part of a period, as when a device
  /// reports at its start and then on the hour, and two short ones may lie within a burst.
  bool is_known() const {
    return seconds_[2] > 0 || (seconds_[1] > 0 && seconds() >= kLongestGapInABurst);
  }

  /// As add(), for a time that is only a guess, and so makes no gap.
  void skip_to(Time time) { newest_ = std::max(newest_, time); }

  void serialise(Archive& archive);

 private:
  static constexpr double kLongestGapInABurst = 60;  // Seconds.

  Time newest_ = kDawn;
  std::array<float, 8> seconds_{};  ///< Newest first.
};

/// The default timeout of a signal with this usual gap: ten of them, and at least a second.
inline Duration default_timeout(double usual_seconds) {
  return std::max<Duration>(from_seconds(10 * usual_seconds), std::chrono::seconds(1));
}

}  // namespace twind::service
