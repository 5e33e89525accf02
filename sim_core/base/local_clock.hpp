#pragma once

#include <array>
#include <chrono>

#include <absl/time/time.h>

#include "sim_core/base/time.hpp"

namespace twind {

/// Solvers ask this at every stage, so each thread remembers the latest hour with no change of
/// clocks.
inline std::chrono::seconds offset_from_utc(std::chrono::seconds since_epoch, absl::TimeZone zone) {
  using namespace std::chrono;
  struct Known {
    absl::TimeZone zone{};
    hours hour = hours::max();
    seconds offset{};
  };
  thread_local Known known;
  const hours hour = floor<hours>(since_epoch);
  if (hour == known.hour && zone == known.zone) return known.offset;
  const auto at = [&](seconds time) {
    return seconds(zone.At(absl::FromUnixSeconds(time.count())).offset);
  };
  const seconds offset = at(hour);
  if (offset != at(hour + hours(1) - seconds(1))) return at(since_epoch);
  known = {zone, hour, offset};
  return offset;
}

/// What a clock and a calendar in a zone show.
struct LocalClock {
  LocalClock(Time time, absl::TimeZone zone) {
    using namespace std::chrono;
    const seconds whole = floor<seconds>(time.time_since_epoch());
    const seconds local = whole + offset_from_utc(whole, zone);
    const days day = floor<days>(local);
    const Duration part = (time.time_since_epoch() % seconds(1) + seconds(1)) % seconds(1);
    hour = (static_cast<double>((local - day).count()) + static_cast<double>(part.count()) / 1e9) /
           3600;
    weekday = std::chrono::weekday(sys_days(day)).iso_encoding();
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
