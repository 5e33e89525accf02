#pragma once

/// Logs in long form, where a row holds a tag, a value and a time, and `where` picks a signal's
/// rows.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ingest/logs/log.hpp"
#include "ingest/logs/row_picker.hpp"

namespace twind::ingest {

/// Where one signal has its readings.
struct Pick {
  std::size_t column = 0;
  std::vector<CellTest> where{};  ///< With none, every row has a reading.
  std::string id{};               ///< Of its asset, unless a column or `where` gives that.
  std::map<std::string, double, std::less<>> words{};  ///< As in Source.

  /// Is shown each new text in the column of units, if the log has one, on a row that is picked.
  std::function<void(std::size_t column)> check_unit{};
};

struct LongLog {
  /// Has one column, with a row for each reading. Its `origins` say whose each is.
  Log log{};

  /// For each pick, why it had no row. Empty if it had one.
  std::vector<std::string> misses{};
};

/// Reads the rest of a table, in time that grows with its rows but not with the picks. Of the
/// request, only `time` and `id_column` count. Rows that no pick wants are not looked into.
LongLog read_long_log(CsvTable& table, const LogRequest& request, const std::vector<Pick>& picks);

}  // namespace twind::ingest
