#pragma once

#include <chrono>

namespace twind::ingest {

/// Spaces packets evenly, so that no second holds more than a broker takes. A broker that
/// throttles lowers the rate, which then creeps back to the stated one.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  /// In packets a second. `stated` is 0 for no limit. The first slow_down() goes to `cautious` at
  /// most, and each further one halves the rate, down to a sixteenth of that.
  RateLimiter(double stated, double cautious) : stated_(stated), cautious_(cautious) {}

  /// 0 for no limit.
  double rate() const { return lowered_ > 0 ? lowered_ : stated_; }

  bool allows(Clock::time_point now) const { return now >= next_; }
  /// When the next packet may go.
  Clock::time_point next() const { return next_; }
  /// Counts a packet that goes now.
  void spend(Clock::time_point now);

  /// Refusals within a second count as one. False if the rate can go no lower.
  bool slow_down(Clock::time_point now);

 private:
  double stated_;
  double cautious_;
  double lowered_ = 0;  ///< 0 while the stated rate holds.
  Clock::time_point changed_{};
  Clock::time_point next_{};
};

}  // namespace twind::ingest
