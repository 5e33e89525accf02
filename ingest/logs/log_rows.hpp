#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ingest/logs/log.hpp"
#include "ingest/logs/time/time_column.hpp"

namespace twind::ingest {

/// Numbers distinct texts from 0, in the order in which they come.
class Numbering {
 public:
  std::uint32_t operator()(std::string_view text);

  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::vector<std::string> texts_;
  std::uint32_t latest_ = 0;
};

/// Walks through the rows of a log, wide or long, and gives each its time.
class LogRows {
 public:
  /// Columns that are `taken` are never guessed to be the time. The table must outlive this object.
  LogRows(CsvTable& table, const TimeSource& time, std::span<const std::size_t> taken);

  /// Moves to the next row that is no summary, such as a last row `Total`. False at the end.
  bool next();

  /// Takes the current row into the log, and gives its time as far as that is known yet. `series`
  /// is as in RowSequence.
  Time take(std::uint32_t series);

  /// One time for each `take`. Adds the kind of time and the notes to `log`. Throws InputError.
  std::vector<Time> finish(Log& log);

  bool holds_time(std::size_t column) const { return columns_ && columns_->uses(column); }

 private:
  bool is_summary() const;

  CsvTable& table_;
  std::optional<TimeColumns> columns_;
  std::optional<TimeColumn> column_;
  Duration period_;
  std::vector<Time> times_;       ///< Of a log with a period.
  std::vector<Time> next_times_;  ///< Of each series, likewise.
  std::vector<std::string> notes_;
  bool has_rows_ = false;
  long first_summary_ = 0;  ///< Its line.
  std::size_t summaries_ = 0;
};

/// Throws InputError if a log of this many cells is too large to hold.
void require_room(const CsvTable& table, std::size_t cells);

/// The current row's id. Throws InputError if it has none.
std::string_view id_in(const CsvTable& table, std::size_t column);

/// Stably, with everything that the log has for each row.
void sort_by_time(Log& log);

}  // namespace twind::ingest
