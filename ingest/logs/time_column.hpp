#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/logs/csv_table.hpp"
#include "ingest/stamp.hpp"

namespace twind {

/// The column called `name`. For "" or "timestamp": `timestamp`, else `time`, else the first that
/// has a name.
std::size_t find_time_column(const CsvTable& table, std::string_view name);

/// Gathers a table's times row by row. What a date such as 3/1/2026 means may be known only later.
class TimeColumn {
 public:
  TimeColumn(CsvTable& table, std::size_t column, const StampFormat& format);

  /// Reads the time of the table's current row.
  void read();

  /// One time for each `read`. Throws InputError if no row has told day from month.
  std::vector<Time> finish();

  bool plain_seconds() const { return plain_; }

  /// Whether the column is, or is half of, the time.
  bool uses(std::size_t column) const { return column == column_ || column == other_half_; }

 private:
  std::string_view cell();
  std::optional<Stamp> parse(std::string_view text);
  std::optional<Stamp> parse_unsettled(std::string_view text);
  std::optional<Stamp> parse_time_of_day(std::string_view text) const;

  CsvTable& table_;
  std::size_t column_;
  std::optional<std::size_t> other_half_;  ///< Where `date` and `time` are two columns.
  bool is_date_ = false;
  StampFormat format_;
  int seconds_per_count_ = 1;
  bool unit_unknown_ = false;  ///< Nothing says what a plain number counts.
  bool plain_ = false;
  std::string joined_;
  std::vector<Time> times_;
  std::vector<std::pair<std::size_t, Time>> if_month_first_;  ///< Rows read day first for now.
  std::string doubt_;  ///< The error to give if the order is never settled.
};

}  // namespace twind
