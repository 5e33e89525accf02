#pragma once

#include <array>

#include <absl/time/time.h>

#include "sim_core/base/time.hpp"

namespace twind {

/// What a clock and a calendar in a zone show.
struct LocalClock {
  LocalClock(Time time, absl::TimeZone zone) {
    const auto local = zone.At(absl::FromUnixNanos(time.time_since_epoch().count()));
    const auto whole_seconds = local.cs - absl::CivilSecond(absl::CivilDay(local.cs));
    hour = (static_cast<double>(whole_seconds) + absl::ToDoubleSeconds(local.subsecond)) / 3600;
    weekday = 1 + static_cast<int>(absl::GetWeekday(local.cs));
  }

  double hour;     ///< From 0 to below 24.
  double weekday;  ///< 1 is Monday.
};

/// The names of time in a user's expression,
inline constexpr std::array kClockNames{"t", "hour", "weekday"};

/// and their values, where `t` is 0 at `start`.
inline std::array<double, kClockNames.size()> clock_values(Time time, Time start,
                                                           absl::TimeZone zone) {
  const LocalClock local(time, zone);
  return {to_seconds(time - start), local.hour, local.weekday};
}

}  // namespace twind
