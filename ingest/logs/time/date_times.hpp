#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/csv_table.hpp"
#include "ingest/logs/time/local_times.hpp"

namespace twind::ingest {

/// Reads the dates of a time column. What 3/1/2026 or 26.03.14 means may be known only rows later,
/// so each order of day, month and year is followed until a row rules it out.
class DateTimes {
 public:
  /// The table must outlive this object.
  DateTimes(const CsvTable& table, std::size_t column, const StampFormat& format)
      : table_(table), column_(column), format_(format) {}

  /// Adds the date to `rows`, as it stands on the wall clock unless it names its offset. With a
  /// `clock`, that is its time of day. False if it is no date in any order that is left.
  bool read(std::string_view date, std::optional<std::string_view> clock, RowSequence& rows);

  /// Adds a time that is the same in every order.
  void add(Time time, RowSequence& rows);

  /// After the last row. Throws InputError if several orders are left, and they disagree.
  void settle(RowSequence& rows) const;

  bool has_order() const { return format_.date_order != DateOrder::unknown; }

 private:
  /// The times in another order than that of `format_`.
  struct Rival {
    DateOrder order;
    std::vector<Time> times;
  };

  struct DateAndTime {
    WrittenDate written;
    Time time;
  };

  std::optional<DateAndTime> parse(std::string_view date, std::optional<std::string_view> clock,
                                   DateOrder order) const;
  void refuse_interval(const WrittenDate& written, std::string_view text);
  std::string choices(const RowSequence& rows) const;

  const CsvTable& table_;
  std::size_t column_;
  StampFormat format_;
  std::vector<Rival> rivals_;
  std::optional<std::pair<Duration, Duration>> interval_;  ///< The row before, if it may be one.
  std::string doubt_;  ///< The start of the error to give if the order is never settled.
};

}  // namespace twind::ingest
