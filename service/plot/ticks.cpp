#include "service/plot/ticks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/time/time.h>
#include <fmt/format.h>

namespace twind::plot {
namespace {

using namespace std::chrono_literals;

constexpr Duration kDay = 24h;
constexpr std::array<Duration, 19> kClockSteps = {1s,   2s,   5s,    10s,   15s,     30s, 1min,
                                                  2min, 5min, 10min, 15min, 30min,   1h,  2h,
                                                  3h,   6h,   12h,   kDay,  2 * kDay};

/// The power of ten at or below a size, forgiving the rounding of one that is meant to be exact.
int exponent_of(double size) { return static_cast<int>(std::floor(std::log10(size) + 1e-13)); }

double round_step(double least) {
  const double power = std::pow(10.0, exponent_of(least));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

std::string with_minus_sign(const std::string& number) {
  return number.starts_with('-') ? "−" + number.substr(1) : number;
}

std::string value_label(double value, double step, double largest) {
  if (value == 0) return "0";
  const int exponent = exponent_of(largest);
  if (exponent >= -3 && exponent < 6) {
    return fmt::format("{:.{}f}", value, std::max(0, -exponent_of(step)));
  }
  return fmt::format("{:.{}f}e{}", value / std::pow(10.0, exponent),
                     std::max(0, exponent - exponent_of(step)), exponent);
}

absl::Time to_absl(Time time) { return absl::FromUnixNanos(time.time_since_epoch().count()); }

std::string utc(std::string_view format, Time time) {
  return absl::FormatTime(std::string(format), to_absl(time), absl::UTCTimeZone());
}

std::string clock_label(Time time, Duration step) {
  if (step < 1s) return utc(fmt::format("%H:%M:%E{}S", -exponent_of(to_seconds(step))), time);
  if (step < 1min) return utc("%H:%M:%S", time);
  return utc(time.time_since_epoch() % kDay == 0s ? "%b %d" : "%H:%M", time);
}

Duration time_step(Duration least, TimeAxis axis) {
  if (axis == TimeAxis::utc && least > 500ms) {
    const auto* const step = std::ranges::lower_bound(kClockSteps, least);
    if (step != kClockSteps.end()) return *step;
    return least > 7 * kDay ? 14 * kDay : 7 * kDay;
  }
  return from_seconds(round_step(std::max(to_seconds(least), 1e-9)));
}

std::vector<TimeTick> month_ticks(TimeRange range, Duration least) {
  const double months = to_seconds(least) / to_seconds(std::chrono::months(1));
  long step = 12 * std::lround(round_step(std::max(months / 12, 1.0)));
  for (const long shorter : {6, 3, 2, 1}) {
    if (static_cast<double>(shorter) >= months) step = shorter;
  }
  std::vector<TimeTick> ticks;
  const absl::TimeZone zone = absl::UTCTimeZone();
  const absl::CivilMonth last = absl::ToCivilMonth(to_absl(range.end), zone);
  for (auto month = absl::ToCivilMonth(to_absl(range.start), zone); month <= last; ++month) {
    const Time time{Duration(absl::ToUnixNanos(absl::FromCivil(month, zone)))};
    if (time < range.start || (month - absl::CivilMonth(0, 1)) % step != 0) continue;
    ticks.push_back({time, utc(step < 12 ? "%b %Y" : "%Y", time)});
  }
  return ticks;
}

}  // namespace

std::vector<ValueTick> value_ticks(ValueRange range, int parts) {
  const double step = round_step((range.high - range.low) / parts);
  const long first = std::lround(std::ceil(range.low / step));
  const long last = std::lround(std::floor(range.high / step));
  const double largest = step * static_cast<double>(std::max({-first, last, 1L}));
  std::vector<ValueTick> ticks;
  for (long multiple = first; multiple <= last; ++multiple) {
    const double value = static_cast<double>(multiple) * step;
    ticks.push_back({value, with_minus_sign(value_label(value, step, largest))});
  }
  return ticks;
}

std::vector<TimeTick> time_ticks(TimeRange range, TimeAxis axis, int parts) {
  const Duration least = (range.end - range.start) / parts;
  if (axis == TimeAxis::utc && least > 14 * kDay) return month_ticks(range, least);
  const Duration step = time_step(least, axis);
  Time time(range.start.time_since_epoch() / step * step);
  if (time < range.start) time += step;
  std::vector<TimeTick> ticks;
  for (; time <= range.end; time += step) {
    ticks.push_back({time, axis == TimeAxis::utc
                               ? clock_label(time, step)
                               : with_minus_sign(exact_seconds(time.time_since_epoch()))});
  }
  return ticks;
}

std::string time_caption(TimeRange range, TimeAxis axis) {
  if (axis == TimeAxis::seconds) return "time (s)";
  const std::string first = utc("%Y-%m-%d", range.start);
  const std::string last = utc("%Y-%m-%d", range.end);
  return first == last ? first + " (UTC)" : fmt::format("{} to {} (UTC)", first, last);
}

}  // namespace twind::plot
