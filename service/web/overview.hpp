#pragma once

/// The whole fleet at a glance, as each twin was when it last published.

#include <cstdint>
#include <string>

#include "service/fleet/fleet.hpp"

namespace twind::service {

struct TwinFilter {
  std::string search{};      ///< Part of an id or of a model's name, in any case.
  std::string show = "all";  ///< Or "live", "degraded", "waiting", "alarms" or "unjudged".
  std::size_t offset = 0;
  std::size_t limit = kMostTwins;
};

/// The reply to `GET /api/twins`. Throws InputError for an unknown `show`.
Json twins_payload(const Fleet& fleet, const TwinFilter& filter, Time now, Duration skew);

/// Prometheus's text format. No series is of one twin, so their number is fixed.
std::string metrics_text(const Fleet& fleet, const Counts& counts, const Json& status);

}  // namespace twind::service
