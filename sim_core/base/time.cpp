#include "sim_core/base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {
namespace {

struct TimeUnit {
  std::string_view name;
  double seconds;
};

constexpr std::array<TimeUnit, 7> kUnits{
    {{"d", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}}};

}  // namespace

Duration from_seconds(double seconds) {
  const double longest = to_seconds(kLongestDuration);
  if (!(std::abs(seconds) < longest)) return seconds < 0 ? -kLongestDuration : kLongestDuration;
  return Duration(std::llround(seconds * 1e9));
}

std::optional<Duration> parse_duration(std::string_view text) {
  text = trimmed(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  std::string unit = lower_case(trimmed({rest, text.end()}));
  if (unit.empty()) unit = "s";
  if (unit == "µs") unit = "us";
  const auto* found = std::ranges::find(kUnits, unit, &TimeUnit::name);
  if (found == kUnits.end()) return std::nullopt;
  const double seconds = number * found->seconds;
  if (seconds >= 0 && seconds <= to_seconds(kLongestDuration)) return from_seconds(seconds);
  return std::nullopt;
}

std::string describe(Duration duration) {
  const double seconds = to_seconds(duration);
  for (const TimeUnit& unit : kUnits) {
    const double count = seconds / unit.seconds;
    if (std::abs(count) >= 999.5) return fmt::format("{:.0f} {}", count, unit.name);
    if (std::abs(count) >= 0.9995) return fmt::format("{:.3g} {}", count, unit.name);
  }
  return "0 s";
}

std::string exact_seconds(Duration duration) {
  const auto [whole, part] = std::lldiv(std::llabs(duration.count()), 1'000'000'000);
  std::string text = fmt::format("{}{}.{:09}", duration.count() < 0 ? "-" : "", whole, part);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace twind
