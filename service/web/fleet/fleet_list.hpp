#pragma once

#include "service/fleet/fleet.hpp"
#include "service/web/fleet/fleet_query.hpp"

namespace twind::service {

/// The reply to `GET /api/twins`. It passes over the fleet once, and works on no twin.
Json twins_payload(const Fleet& fleet, const FleetQuery& query, Time now, Duration skew);

}  // namespace twind::service
