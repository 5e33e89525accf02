#pragma once

#include "sim_core/base/time.hpp"

namespace twind {

/// The host's two clocks, read together.
struct ClockReading {
  Time wall{};        ///< Tells the date, and can be stepped.
  Duration steady{};  ///< Only ever runs on.
};

/// Turns the host's clocks into the time up to which twins may run.
///
/// At speed 1 that is the wall clock, except that it never goes back and never jumps: a step of
/// the wall clock is taken up in skew() instead.
class Pacer {
 public:
  /// A change of the wall clock beyond this is a step; a smaller one is followed.
  static constexpr Duration kLargestSlew = std::chrono::seconds(2);

  Pacer(const ClockReading& clocks, double speed);

  /// Goes on with the paced clock of an earlier process, which had `reached` that time with that
  /// skew. A wall clock that has since gone back to before then counts as one more step.
  void resume(Time reached, Duration skew);

  Time now(const ClockReading& clocks);

  /// At any other speed, time runs from the first sample's stamp, so it needs one.
  bool needs_anchor() const { return speed_ != 1 && !anchored_; }
  void anchor(Time stamp, const ClockReading& clocks);

  /// Real time from the latest now() until `deadline`; zero if that has passed.
  Duration wait_for(Time deadline) const;

  /// The wall clock less the paced one: the sum of its steps since the start.
  Duration skew() const { return skew_; }

 private:
  double speed_;
  ClockReading previous_;
  Time now_;
  Duration skew_{};
  bool resumed_ = false;
  bool anchored_ = false;
  Time anchor_stamp_{};
  Duration anchor_steady_{};
};

}  // namespace twind
