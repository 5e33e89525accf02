#pragma once

/// The whole fleet in counts, as each twin was when it last published.

#include <cstdint>
#include <string>

#include "service/fleet/fleet.hpp"
#include "service/web/fleet/fleet_query.hpp"

namespace twind::service {

/// A twin that has not published yet has judged none of its alarms.
bool is_shown(const Fleet::Member& member, Show show);

/// Of twins.
struct FleetCounts {
  std::int64_t live = 0, degraded = 0, waiting = 0, alarmed = 0, unjudged = 0;

  void add(const Fleet::Member& member);
};

/// Prometheus's text format. No series is of one twin, so their number is fixed.
std::string metrics_text(const Fleet& fleet, const Counts& counts, const Json& status);

}  // namespace twind::service
