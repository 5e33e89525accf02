#include "ingest/clocks/stamp.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/payload/decimal.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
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

/// One unit is `factor` times ten to the `power` nanoseconds.
struct UnitSize {
  std::string_view name;
  int factor;
  int power;
};

/// In the order of StampUnit.
constexpr std::array<UnitSize, 8> kUnitSizes{{{"s", 1, 9},
                                              {"ms", 1, 6},
                                              {"us", 1, 3},
                                              {"ns", 1, 0},
                                              {"min", 6, 10},
                                              {"h", 36, 11},
                                              {"d", 864, 11},
                                              {"excel", 864, 11}}};

std::optional<Stamp> within_limits(Time time, bool plain) {
  if (time < kEarliestTime || time > kLatestTime) return std::nullopt;
  return Stamp{time, plain};
}

std::optional<Stamp> stamp_of_count(const Decimal& number, std::optional<StampUnit> unit) {
  const UnitSize& size =
      kUnitSizes.at(static_cast<std::size_t>(unit ? *unit : unit_by_size(number)));
  const auto count = number.scaled(size.power);
  if (!count || std::abs(*count) > kLatestTime.time_since_epoch().count() / size.factor) {
    return std::nullopt;
  }
  const Time time(Duration(*count * size.factor));
  return within_limits(time, time < kEndOfPlainTime);
}

}  // namespace

std::optional<Stamp> stamp_of(const WrittenDate& date, const absl::TimeZone& zone, Time near) {
  // Far years would overflow a Time.
  const int year = static_cast<int>(date.day.year());
  if (year < 1800 || year > 2200) return std::nullopt;
  const Time as_utc = std::chrono::sys_days(date.day) + date.time_of_day;
  if (date.offset) return within_limits(as_utc - *date.offset, false);

  const auto whole = std::chrono::floor<seconds>(as_utc);
  const auto local = zone.At(absl::CivilSecond(1970) + whole.time_since_epoch().count());
  const Time first = Time(seconds(absl::ToUnixSeconds(local.pre))) + (as_utc - whole);
  if (local.kind != absl::TimeZone::TimeInfo::REPEATED) return within_limits(first, false);
  const Duration shift = absl::ToChronoNanoseconds(local.post - local.pre);
  return within_limits(near > first + shift / 2 ? first + shift : first, false);
}

std::optional<Stamp> parse_stamp(std::string_view text, const StampFormat& format, Time near) {
  text = trimmed(text);
  if (const auto date = parse_date(text, format)) return stamp_of(*date, format.zone, near);
  const auto number = Decimal::parse(text);
  if (!number || format.unit == StampUnit::excel) return std::nullopt;
  return stamp_of_count(*number, format.unit);
}

std::string_view name_of(DateOrder order) {
  if (order == DateOrder::day_first) return "dmy";
  return order == DateOrder::month_first ? "mdy" : "ymd";
}

bool needs_date_order(std::string_view text) {
  text = trimmed(text);
  const auto fits = [text](DateOrder order) {
    return parse_date(text, {.date_order = order}).has_value();
  };
  return !Decimal::parse(text) && !fits(DateOrder::unknown) &&
         std::ranges::any_of(kDateOrders, fits);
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
  if (text == "\u00b5s" || text == "\u03bcs") return StampUnit::us;
  const auto* size = std::ranges::find(kUnitSizes, text, &UnitSize::name);
  if (size == kUnitSizes.end()) return std::nullopt;
  return static_cast<StampUnit>(size - kUnitSizes.begin());
}

}  // namespace twind::ingest
