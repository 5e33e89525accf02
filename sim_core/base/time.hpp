#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace twind {

/// Time is whole nanoseconds, so that order and equality never depend on rounding.
using Duration = std::chrono::nanoseconds;

/// Nanoseconds since 1970 UTC. A log in plain seconds starts near zero.
using Time = std::chrono::sys_time<Duration>;

/// The longest duration and the latest time that twind accepts. Their sum still fits a Time.
inline constexpr Duration kLongestDuration = std::chrono::hours(24 * 36525);  // 100 years
inline constexpr Time kLatestTime{std::chrono::seconds(5'680'281'600)};       // 2150-01-01

/// Before and after every real time. For comparing only: arithmetic on them overflows.
inline constexpr Time kDawn = Time::min();
inline constexpr Time kNever = Time::max();

constexpr double to_seconds(Duration duration) {
  return static_cast<double>(duration.count()) / 1e9;
}

/// Rounds to the nearest nanosecond, and saturates at kLongestDuration either way.
Duration from_seconds(double seconds);

/// Reads "50ms", "10 s", "5min", "2h", "1d" or a bare number of seconds, in any letter case.
/// Empty if the text is none of these, negative, or longer than kLongestDuration.
std::optional<Duration> parse_duration(std::string_view text);

/// What to tell a user whose text parse_duration refused.
inline constexpr std::string_view kDurationHelp =
    "write a duration such as 50ms, 10s, 5min, 2h or 1d, or a number of seconds";

/// For people, to three digits: "250 ms", "7 h".
std::string describe(Duration duration);

/// Seconds with no rounding and no trailing zeros: "0.00012", "-3".
std::string exact_seconds(Duration duration);

}  // namespace twind
