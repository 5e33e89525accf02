#pragma once

#include "sim_core/base/time.hpp"

namespace twind::service {

/// Tells a wrong zone or clock from a backlog. Both bring old stamps, but those of a backlog catch
/// up with the present, and those of a wrong clock stay the same distance behind it.
class SteadyDelay {
 public:
  /// A sensor may run minutes behind, and zones are at least half an hour apart.
  static constexpr Duration kLeast = std::chrono::minutes(20);

  void add(Time stamp, Time arrival) {
    const Duration delay = arrival - stamp, elapsed = arrival - since_;
    const Duration leeway = std::min(elapsed / 4, kLeast / 4);
    if (delay < kLeast) {
      *this = {};
    } else if (delay_ == Duration() ||
               delay < delay_ - std::max(leeway, found() ? kLeast : kJitter)) {
      *this = SteadyDelay(delay, arrival, 0);
    } else if (elapsed >= kLeastSpacing && std::chrono::abs(delay - delay_) <= leeway) {
      *this = SteadyDelay(std::min(delay, delay_), arrival, std::min(sightings_ + 1, kSightings));
    }
  }

  bool found() const { return sightings_ == kSightings; }

  SteadyDelay() = default;

 private:
  static constexpr Duration kJitter = std::chrono::milliseconds(100);
  static constexpr Duration kLeastSpacing = std::chrono::milliseconds(500);
  static constexpr int kSightings = 2;

  SteadyDelay(Duration delay, Time since, int sightings)
      : delay_(delay), since_(since), sightings_(sightings) {}

  Duration delay_{};  ///< The least of late: the older readings of a batch say nothing.
  Time since_{};
  int sightings_ = 0;
};

}  // namespace twind::service
