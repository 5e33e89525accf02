#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "sim_core/base/time.hpp"

namespace twind::ingest {

/// `excel` is a spreadsheet's day number: days since the end of 1899, on the local clock.
enum class StampUnit { s, ms, us, ns, min, h, d, excel };

/// How to read a date such as 3/1/2026.
enum class DateOrder { unknown, day_first, month_first, year_first };

inline constexpr std::array kDateOrders{DateOrder::day_first, DateOrder::month_first,
                                        DateOrder::year_first};

/// "dmy", "mdy" or "ymd".
std::string_view name_of(DateOrder order);

/// What a stamp may leave unsaid.
struct StampFormat {
  absl::TimeZone zone{};            ///< Of a date that names none. UTC by default.
  std::optional<StampUnit> unit{};  ///< Of a number. By default its size tells.
  DateOrder date_order = DateOrder::unknown;
  bool zone_stated = false;  ///< The user gave the zone, even if that is UTC.

  bool operator==(const StampFormat&) const = default;
};

struct Stamp {
  Time time{};
  /// A number worth less than 1e9 s: an uptime or a log's own seconds rather than a date.
  bool plain = false;

  bool operator==(const Stamp&) const = default;
};

/// Reads a number or a date, ignoring white space around it.
///
/// A number may have a sign, decimals and an exponent, and never passes through a double. With no
/// unit it is seconds below 1e11, milliseconds below 1e14, microseconds below 1e17, and else
/// nanoseconds. A date is ISO 8601 or one of the spreadsheet spellings in
/// docs/reference/payloads.md. Digits that run a date together, as 202603141000 does, are one if
/// the format has an order. Digits finer than a nanosecond are rounded to the nearest.
///
/// Empty if the text is neither, needs a date order that the format lacks, or lies after
/// kLatestTime or more than kLongestDuration before 1970.
///
/// When summer time ends, a local time occurs twice. The one closer to `near` is taken, so pass
/// the arrival time or that of the row before.
std::optional<Stamp> parse_stamp(std::string_view text, const StampFormat& format, Time near = {});

/// Whether the text is one date if the day comes first and another if the month does, as 3/1/2026
/// is, or has a year of two digits. With dots (01.03.2026) the day comes first, unless a format
/// says otherwise.
bool needs_date_order(std::string_view text);

/// ISO 8601 in UTC with 3, 6 or 9 decimals, as few as are exact: "2026-03-01T10:00:00.120Z".
std::string format_time(Time time);

/// The zone with this IANA name ("America/Denver", "UTC") or fixed offset ("+01:00"), if any.
std::optional<absl::TimeZone> load_zone(std::string_view name);

/// Reads the name of a StampUnit, or "µs".
std::optional<StampUnit> parse_stamp_unit(std::string_view text);

}  // namespace twind::ingest
