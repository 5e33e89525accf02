#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ingest/logs/csv_table.hpp"
#include "ingest/payload/source.hpp"
#include "sim_core/base/time.hpp"

namespace twind::ingest {

/// The most cells, times included, that a log in memory may have: 8 GB of them.
inline constexpr std::size_t kMostLogCells = 1'000'000'000;

/// What to take from a CSV log.
struct LogRequest {
  std::vector<std::string>
      columns{};  ///< Numeric columns. Each must exist; one may be named twice.

  /// A period, or a column as find_time_columns() takes it.
  TimeSource time{};

  std::string id_column{};  ///< Names each row's asset; empty if there is none.

  /// A cell that a double would not do justice to goes to Log::texts as it stands, and is no error:
  /// words (also "off" and "nan"), and codes such as 007. Only such a log may mix tags.
  bool keep_text = false;
};

/// A cell that is no number.
struct TextCell {
  std::size_t row = 0;
  std::size_t column = 0;
  std::string text{};
};

/// Where a reading of a long-form log comes from.
struct Origin {
  std::uint32_t pick = 0;
  std::uint32_t row = 0;  ///< Among the file's rows that were picked.
};

/// A log in memory, sorted by time. Rows of one time keep the file's order.
struct Log {
  std::vector<std::string> names{};            ///< Of `columns`, as they were asked for.
  std::vector<Time> times{};                   ///< One a row.
  std::vector<std::vector<double>> columns{};  ///< [column][row]; NaN where a value is missing.
  std::vector<TextCell> texts{};               ///< By row, then column. NaN in `columns`.
  std::vector<std::string> ids{};              ///< Distinct, in the order the file brings them.
  std::vector<std::uint32_t> id_of_row{};      ///< Index into `ids`; empty with no id column.
  std::vector<Origin> origins{};               ///< One a row, in long form only.
  std::vector<std::string> notes{};  ///< What was guessed or left out, each with its place.
  bool plain_seconds = false;        ///< Times are seconds from some start, not dates.

  std::size_t rows() const { return times.size(); }
};

/// Reads the rest of a table. Throws InputError for a bad cell, for a log with no rows, and for
/// one that plainly mixes tags.
Log read_log(CsvTable& table, const LogRequest& request);

/// For progress, give the file a callback: `read_log(InputFile(path, show), request)`.
Log read_log(InputFile file, const LogRequest& request);

}  // namespace twind::ingest
