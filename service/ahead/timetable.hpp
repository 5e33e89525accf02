#pragma once

#include <optional>
#include <span>
#include <utility>

#include <absl/time/time.h>

#include "sim_core/kernel/series.hpp"

namespace twind::service {

/// Values of an input that are known in advance, and may repeat. Its times are on the wall clock.
class Timetable {
 public:
  Timetable() = default;

  /// Of at least one point.
  explicit Timetable(Series points) : points_(std::move(points)) {}

  /// One period of the points, from `start`, comes again and again. If the period is whole days, it
  /// keeps to the clock in the zone. Points that are `already_local` have that clock's times, as if
  /// it were UTC.
  static Timetable repeating(std::span<const SeriesPoint> points, Time start, Duration period,
                             absl::TimeZone zone, bool already_local = false);

  bool empty() const { return points_.empty(); }

  /// Empty before it begins, and once it has run out.
  std::optional<double> at(Time time, bool interpolated) const;

  /// The points after `from`, as far as the first that is not before `to`. Where a pattern would
  /// come too often, they are its means over longer times.
  Series between(Time from, Time to) const;

  Time begins() const { return period_ ? kDawn : points_.front().time; }
  Time runs_out(bool interpolated) const;

 private:
  Time local(Time time) const;
  Time from_local(Time time) const;

  Series points_;
  std::optional<Duration> period_;
  absl::TimeZone zone_;
};

/// A last value that is held lasts as long as the one before it did.
Time end_of(std::span<const SeriesPoint> series, bool interpolated);

}  // namespace twind::service
