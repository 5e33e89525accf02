#include "service/ahead/timetable.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace twind::service {
namespace {

/// The most points that the repeats of a pattern come to.
constexpr std::int64_t kMostRepeatedPoints = 10'000;

/// Rounds down, also below 0.
std::int64_t whole_periods(Duration length, Duration period) {
  return length / period - (length % period < Duration() ? 1 : 0);
}

/// The means of one period of a pattern, in even parts.
Series in_parts(const Series& pattern, Duration period, std::int64_t parts) {
  Series means;
  std::size_t at = 0;
  for (std::int64_t part = 0; part < parts; ++part) {
    const Time from = pattern[0].time + period / parts * part;
    const Time to = part + 1 == parts ? pattern[0].time + period : from + period / parts;
    double area = 0;
    for (Time time = from; time < to;) {
      while (at + 1 < pattern.size() && pattern[at + 1].time <= time) ++at;
      const Time end = at + 1 < pattern.size() ? std::min(to, pattern[at + 1].time) : to;
      area += pattern[at].value * to_seconds(end - std::exchange(time, end));
    }
    means.push_back({from, area / to_seconds(to - from)});
  }
  return means;
}

}  // namespace

Time end_of(std::span<const SeriesPoint> series, bool interpolated) {
  const Time last = series.back().time;
  return interpolated || series.size() < 2 ? last : last + (last - series.end()[-2].time);
}

Timetable Timetable::repeating(std::span<const SeriesPoint> points, Time start, Duration period,
                               absl::TimeZone zone, bool already_local) {
  Timetable table;
  table.period_ = period;
  if (period % std::chrono::days(1) == Duration()) table.zone_ = zone;
  const auto shown = [&](Time time) { return already_local ? time : table.local(time); };
  Series& pattern = table.points_;
  start = shown(start);
  for (const auto& [time, value] : points) {
    const Time own = std::max(shown(time), start);
    if (own >= start + period) break;
    while (!pattern.empty() && pattern.back().time >= own) pattern.pop_back();
    pattern.push_back({own, value});
  }
  return table;
}

Time Timetable::local(Time time) const {
  return time + std::chrono::seconds(
                    zone_.At(absl::FromUnixNanos(time.time_since_epoch().count())).offset);
}

Time Timetable::from_local(Time time) const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  const absl::Time found = absl::FromCivil(absl::CivilSecond(1970) + whole.count(), zone_);
  return time - whole + std::chrono::seconds(absl::ToUnixSeconds(found));
}

Time Timetable::runs_out(bool interpolated) const {
  return period_ || points_.size() < 2 ? kNever : end_of(points_, interpolated);
}

std::optional<double> Timetable::at(Time time, bool interpolated) const {
  if (empty() || time > runs_out(interpolated)) return std::nullopt;
  if (!period_) return value_at(points_, time, interpolated);
  time = local(time);
  time -= *period_ * whole_periods(time - points_[0].time, *period_);
  if (time < points_.back().time) return value_at(points_, time, interpolated);
  return value_at(
      std::array{points_.back(), SeriesPoint{points_[0].time + *period_, points_[0].value}}, time,
      interpolated);
}

Series Timetable::between(Time from, Time to) const {
  if (!period_) {
    const std::size_t end = std::min(count_until(points_, to - Duration(1)) + 1, points_.size());
    const std::span all(points_);
    const auto part = all.first(end).subspan(std::min(count_until(points_, from), end));
    return {part.begin(), part.end()};
  }
  const double repeats = std::max(to_seconds(to - from) / to_seconds(*period_), 1.0);
  const auto room = static_cast<std::int64_t>(kMostRepeatedPoints / repeats);
  if (room < 2) return {{from + Duration(1), in_parts(points_, *period_, 1)[0].value}};
  const Series pattern =
      std::ssize(points_) > room && repeats > 1 ? in_parts(points_, *period_, room) : points_;
  Series series;
  Duration shift = *period_ * whole_periods(local(from) - pattern[0].time, *period_);
  for (;; shift += *period_) {
    for (const auto& [local_time, value] : pattern) {
      const Time time = from_local(local_time + shift);
      if (time <= from) continue;
      if (!series.empty() && series.back().time >= time) series.pop_back();  // Clocks skip an hour.
      series.push_back({time, value});
      if (time >= to) return series;
    }
  }
}

}  // namespace twind::service
