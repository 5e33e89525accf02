#pragma once

#include "service/fleet/fleet.hpp"
#include "service/web/recent.hpp"

namespace twind::service {

inline constexpr std::size_t kMostChartPoints = 5000;

struct ChartRequest {
  Time since = kDawn;  ///< On the paced clock.
  std::size_t points = 600;
  bool corrected = true;  ///< Without this, all of it is drawn from the trail.
};

/// All that a chart of one twin shows (docs/reference/http.md): its trail, and then its rollback
/// window as it stands after all corrections. `skew` is added to the times.
Json chart_payload(const Fleet::Member& member, const TwinTrail& trail, ChartRequest request,
                   Time now, Duration skew);

}  // namespace twind::service
