#pragma once

#include <absl/time/time.h>

#include "sim_core/base/time.hpp"

namespace twind {

/// What `hour` is in a user's expression: the time on a clock in the zone, from 0 to below 24.
inline double hour_of_day(Time time, absl::TimeZone zone) {
  const auto local = zone.At(absl::FromUnixNanos(time.time_since_epoch().count()));
  const auto whole_seconds = local.cs - absl::CivilSecond(absl::CivilDay(local.cs));
  return (static_cast<double>(whole_seconds) + absl::ToDoubleSeconds(local.subsecond)) / 3600;
}

}  // namespace twind
