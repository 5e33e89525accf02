#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "ingest/stamp.hpp"
#include "sim_core/time.hpp"

namespace twind {

/// A date and time of day as they were written, before any zone is applied.
struct WrittenDate {
  std::chrono::year_month_day day{};             ///< Exists in the calendar.
  Duration time_of_day{};                        ///< Midnight if none was written.
  std::optional<std::chrono::minutes> offset{};  ///< East of UTC, if the text says.
  bool short_year = false;                       ///< The year had two digits.
};

/// Reads ISO 8601 and the spreadsheet spellings of docs/payloads.md. Empty if the text is none of
/// them, names a day or hour that does not exist, or cannot be read without an order.
std::optional<WrittenDate> parse_written_date(std::string_view text, DateOrder order);

/// Reads "Z", "UTC", "+01:00", "-0700", "+01", "GMT+1" or "Z+0100", as an offset east of UTC.
std::optional<std::chrono::minutes> parse_utc_offset(std::string_view text);

}  // namespace twind
