#include "ingest/stamp.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include "ingest/decimal.hpp"
#include "ingest/written_date.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

using std::chrono::seconds;

constexpr Time kEarliestTime{-kLongestDuration};
constexpr Time kEndOfPlainTime{seconds(1'000'000'000)};
constexpr std::size_t kLongestZoneName = 64;

/// Each threshold is the year 5138 in the coarser unit and 1973 in the finer one.
StampUnit unit_by_size(const Decimal& number) {
  const std::int64_t digits = number.magnitude();
  if (digits <= 11) return StampUnit::s;
  if (digits <= 14) return StampUnit::ms;
  return digits <= 17 ? StampUnit::us : StampUnit::ns;
}

/// One unit is ten to this power nanoseconds.
int power_of(StampUnit unit) {
  switch (unit) {
    case StampUnit::s:
      return 9;
    case StampUnit::ms:
      return 6;
    case StampUnit::us:
      return 3;
    case StampUnit::ns:
      break;
  }
  return 0;
}

std::optional<Time> time_of(const Decimal& number, std::optional<StampUnit> unit) {
  const auto count = number.scaled(power_of(unit ? *unit : unit_by_size(number)));
  return count ? std::optional(Time(Duration(*count))) : std::nullopt;
}

std::optional<Time> time_of(const WrittenDate& date, const absl::TimeZone& zone, Time near) {
  // Far years would overflow a Time. The caller applies the exact limits.
  const int year = static_cast<int>(date.day.year());
  if (year < 1800 || year > 2200) return std::nullopt;
  const Time as_utc = std::chrono::sys_days(date.day) + date.time_of_day;
  if (date.offset) return as_utc - *date.offset;

  const auto whole = std::chrono::floor<seconds>(as_utc);
  const auto local = zone.At(absl::CivilSecond(1970) + whole.time_since_epoch().count());
  const Time first = Time(seconds(absl::ToUnixSeconds(local.pre))) + (as_utc - whole);
  if (local.kind != absl::TimeZone::TimeInfo::REPEATED) return first;
  const Duration shift = absl::ToChronoNanoseconds(local.post - local.pre);
  return near > first + shift / 2 ? first + shift : first;
}

}  // namespace

std::optional<Stamp> parse_stamp(std::string_view text, const StampFormat& format, Time near) {
  text = trimmed(text);
  std::optional<Time> time;
  const auto number = Decimal::parse(text);
  if (number) {
    time = time_of(*number, format.unit);
  } else if (const auto date = parse_written_date(text, format.date_order)) {
    time = time_of(*date, format.zone, near);
  }
  if (!time || *time < kEarliestTime || *time > kLatestTime) return std::nullopt;
  return Stamp{.time = *time, .plain = number && *time < kEndOfPlainTime};
}

bool needs_date_order(std::string_view text) {
  const auto fits = [text](DateOrder order) {
    return parse_written_date(trimmed(text), order).has_value();
  };
  return !fits(DateOrder::unknown) && (fits(DateOrder::day_first) || fits(DateOrder::month_first));
}

DateOrder proven_date_order(std::string_view text) {
  const auto day_first = parse_written_date(trimmed(text), DateOrder::day_first);
  const auto month_first = parse_written_date(trimmed(text), DateOrder::month_first);
  if (day_first && !month_first && !day_first->short_year) return DateOrder::day_first;
  if (month_first && !day_first && !month_first->short_year) return DateOrder::month_first;
  return DateOrder::unknown;
}

std::string format_time(Time time) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const std::int64_t count = time.time_since_epoch().count();
  const bool borrow = count % kSecond < 0;
  const absl::CivilSecond civil = absl::CivilSecond(1970) + (count / kSecond - (borrow ? 1 : 0));
  std::int64_t fraction = count % kSecond + (borrow ? kSecond : 0);
  int decimals = 9;
  for (; decimals > 3 && fraction % 1000 == 0; decimals -= 3) fraction /= 1000;
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:0{}}Z"), civil.year(),
                     civil.month(), civil.day(), civil.hour(), civil.minute(), civil.second(),
                     fraction, decimals);
}

std::optional<absl::TimeZone> load_zone(std::string_view name) {
  if (const auto offset = parse_utc_offset(name)) {
    return absl::FixedTimeZone(static_cast<int>(seconds(*offset).count()));
  }
  // Abseil would also open any path it is given.
  const auto in_a_name = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  if (name.empty() || name.size() > kLongestZoneName || name.starts_with('/') ||
      !std::ranges::all_of(name, in_a_name)) {
    return std::nullopt;
  }
  absl::TimeZone zone;
  if (!absl::LoadTimeZone(std::string(name), &zone)) return std::nullopt;
  return zone;
}

std::optional<StampUnit> parse_stamp_unit(std::string_view text) {
  if (text == "s") return StampUnit::s;
  if (text == "ms") return StampUnit::ms;
  if (text == "us" || text == "\u00b5s" || text == "\u03bcs") return StampUnit::us;
  if (text == "ns") return StampUnit::ns;
  return std::nullopt;
}

}  // namespace twind
