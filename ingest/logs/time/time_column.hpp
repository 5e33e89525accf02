#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/logs/csv_table.hpp"
#include "ingest/logs/time/date_times.hpp"
#include "ingest/logs/time/local_times.hpp"
#include "ingest/logs/time/number_times.hpp"
#include "ingest/logs/time/time_header.hpp"
#include "ingest/logs/time/time_search.hpp"

namespace twind::ingest {

/// Gathers a table's times row by row. They are final only after the last row, which may yet settle
/// the order of a date's parts, or which pass of a repeated hour a row is in.
class TimeColumn {
 public:
  TimeColumn(CsvTable& table, const TimeColumns& columns, const StampFormat& format);

  /// Reads the current row's time, and gives it as far as it is known. `series` is as in
  /// RowSequence.
  Time read(std::uint32_t series);

  /// One time for each `read`. Throws InputError if they can be read in two ways.
  std::vector<Time> finish();

  bool plain_seconds() const { return plain_; }

 private:
  enum class Kind { number, date, packed_date, clock };

  bool read_cell(std::string_view text, std::uint32_t series);
  bool read_clock(std::string_view text, std::uint32_t series);
  void keep_kind(Kind kind, bool plain, std::string_view text);
  void place_in_zone();
  void require_date_to_turn() const;
  void require_distinct_times() const;

  CsvTable& table_;
  TimeColumns columns_;
  TimeHeader header_;
  StampFormat format_;
  NumberTimes numbers_;
  DateTimes dates_;
  RowSequence rows_;
  Kind kind_ = Kind::date;  ///< Of the first row.
  bool plain_ = false;
  std::vector<std::optional<Time>> latest_;  ///< Of each series, for times of day.
};

}  // namespace twind::ingest
