#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingest/logs/csv_table.hpp"
#include "ingest/logs/time/local_times.hpp"
#include "ingest/logs/time/time_header.hpp"
#include "ingest/logs/time/time_search.hpp"

namespace twind::ingest {

/// Reads the numbers of a time column, and refuses those that may count something else than it
/// would take them for: days, the digits of a date, or the time since each midnight.
class NumberTimes {
 public:
  /// `stated` is the user's unit. The table must outlive this object.
  NumberTimes(const CsvTable& table, const TimeColumns& columns, const TimeHeader& header,
              std::optional<StampUnit> stated);

  /// `text` is the current row's cell, with a decimal point. Empty if it is no time.
  std::optional<Stamp> read(std::string_view text);

  /// After the last row. Throws InputError.
  void check(const RowSequence& rows, bool plain) const;

 private:
  [[noreturn]] void refuse(std::string_view likeness, std::string_view remedy) const;
  void check_count_of_days(Time first, Time last) const;

  const CsvTable& table_;
  TimeColumns columns_;
  TimeHeader header_;
  std::optional<StampUnit> stated_;
  StampFormat format_;
  std::string first_;       ///< The first number, as it was written.
  std::string first_date_;  ///< Of `columns_.dates`.
  bool dates_vary_ = false;
  bool all_packed_dates_ = true;
  bool all_packed_clocks_ = true;
};

}  // namespace twind::ingest
