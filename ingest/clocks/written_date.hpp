#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "ingest/clocks/stamp.hpp"
#include "sim_core/base/time.hpp"

namespace twind::ingest {

/// A date and time of day as they were written, before any zone is applied.
struct WrittenDate {
  std::chrono::year_month_day day{};             ///< Exists in the calendar.
  Duration time_of_day{};                        ///< Midnight if none was written.
  std::optional<std::chrono::minutes> offset{};  ///< East of UTC, if the text says.
};

/// Reads ISO 8601 and the spreadsheet spellings of docs/reference/payloads.md. Empty if the text is
/// none of them, names a day or hour that does not exist, or cannot be read without an order.
std::optional<WrittenDate> parse_written_date(std::string_view text, DateOrder order);

/// As parse_written_date, and also the numbers that the format makes dates: a spreadsheet's days,
/// and digits such as 202603141000.
std::optional<WrittenDate> parse_date(std::string_view text, const StampFormat& format);

/// An order in which these digits are a date, the year first if that fits. Empty if there is none.
std::optional<DateOrder> packed_order(std::string_view text);

/// Reads "10:00", "10:00:05.12 PM" or "100005", with any offset, as a time on 1 January 1970.
std::optional<WrittenDate> parse_time_of_day(std::string_view text);

/// `zone` and `near` are as for parse_stamp. Empty if the date is beyond its limits.
std::optional<Stamp> stamp_of(const WrittenDate& date, const absl::TimeZone& zone, Time near);

/// Reads "Z", "UTC", "+01:00", "-0700", "+01", "GMT+1" or "Z+0100", as an offset east of UTC.
std::optional<std::chrono::minutes> parse_utc_offset(std::string_view text);

}  // namespace twind::ingest
