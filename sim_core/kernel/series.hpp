#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind {

struct SeriesPoint {
  Time time{};
  double value = 0;

  bool operator==(const SeriesPoint&) const = default;
};

/// The values of an input, in time order.
using Series = std::vector<SeriesPoint>;

/// How many of the points are no later than `time`.
inline std::size_t count_until(std::span<const SeriesPoint> series, Time time) {
  return static_cast<std::size_t>(std::ranges::upper_bound(series, time, {}, &SeriesPoint::time) -
                                  series.begin());
}

/// Each point holds until the next, or is `interpolated` towards it. Empty before the first.
inline std::optional<double> value_at(std::span<const SeriesPoint> series, Time time,
                                      bool interpolated) {
  const std::size_t count = count_until(series, time);
  if (count == 0) return std::nullopt;
  const SeriesPoint& last = series[count - 1];
  if (!interpolated || count == series.size()) return last.value;
  const SeriesPoint& next = series[count];
  return std::lerp(last.value, next.value,
                   to_seconds(time - last.time) / to_seconds(next.time - last.time));
}

}  // namespace twind
