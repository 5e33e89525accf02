#pragma once

#include <optional>
#include <span>

#include "ingest/logs/csv_table.hpp"
#include "ingest/payload/source.hpp"

namespace twind::ingest {

/// Where a table has its times.
struct TimeColumns {
  std::size_t main = 0;
  std::optional<std::size_t> clock{};  ///< The times of day that go with the dates of `main`.
  std::optional<std::size_t> dates{};  ///< Dates that stand beside a `main` of numbers.
  bool guessed = false;                ///< Found by its cells, or by a name other than the usual.

  bool uses(std::size_t column) const { return column == main || column == clock; }
};

/// The column that `time` names. If it names none: `timestamp`, else `time`, else the one column,
/// other than those `taken`, that plainly holds times. Throws InputError if none does, or several.
TimeColumns find_time_columns(const CsvTable& table, const TimeSource& time,
                              std::span<const std::size_t> taken);

/// The one `time` of a twin's signals, with its field spelled as a column. Signals may be stamped
/// in several ways in messages, but a row has one time: throws InputError if the table has two.
TimeSource common_time(std::span<const Source> sources, const CsvTable& table);

/// Whether a spreadsheet gives this number to a day of the years 1990 to 2060.
bool is_spreadsheet_day(double number);

/// Whether a cell starts as 9:30 and 10:00:05 do.
bool is_time_of_day(std::string_view cell);

}  // namespace twind::ingest
