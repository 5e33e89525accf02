#pragma once

#include "service/fleet/host.hpp"
#include "service/web/chart/recent.hpp"

namespace twind::service {

/// Fills trails with what twins did between their published states, by going through their samples
/// again before those leave the rollback window. Without it, a short peak is on a chart only while
/// it is in the window.
class TrailTracer {
 public:
  /// The share of the loop's time that it may take. What does not fit stays as it was published.
  static constexpr double kShare = 0.05;
  /// In a larger fleet, it follows only the twins that were charted within kAttention.
  static constexpr std::size_t kMostUnwatched = 100;
  static constexpr Duration kAttention = std::chrono::hours(1);

  /// Both must outlive this.
  TrailTracer(Recent& recent, Host& host) : recent_(recent), host_(host) {}

  /// Does a little of the twin's work, if that is due.
  void follow(const Twin& twin, Time now);

 private:
  void trace(const Twin& twin, TwinTrail& trail, Time from, Time now);

  Recent& recent_;
  Host& host_;
  Time paid_until_{};  ///< When the time that it has taken will have been earned.
};

}  // namespace twind::service
