#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/logs/csv_layout.hpp"
#include "ingest/logs/csv_numbers.hpp"
#include "ingest/logs/csv_splitter.hpp"
#include "ingest/logs/input_file.hpp"
#include "sim_core/input_error.hpp"

namespace twind {

/// A CSV file as people save it (docs/logs.md), one row at a time, in constant memory. Every fault
/// is an InputError with file, line and remedy.
///
///     CsvTable table{InputFile(path)};
///     const std::size_t volts = table.column("volts");
///     while (table.next()) use(table.number(volts));
class CsvTable {
 public:
  /// `expected` are names the caller will ask for. They help to tell the header from title rows.
  explicit CsvTable(InputFile file, std::span<const std::string> expected = {});

  /// The columns' names, trimmed. A column may have none.
  const std::vector<std::string>& header() const { return layout_.header; }

  /// What the row of units says of a column, without brackets; empty if nothing.
  std::string_view unit(std::size_t column) const;

  /// The column of exactly this name, else of this name in any letter case. Throws if two match.
  std::optional<std::size_t> find(std::string_view name) const;

  /// As `find`, but a column that is absent is an error that suggests the nearest.
  std::size_t column(std::string_view name) const;

  /// Moves to the next row that is not empty. False at the end.
  bool next();

  /// A cell of the current row, trimmed; empty if the row ends before it. Valid until `next`.
  std::string_view text(std::size_t column) const;

  /// A cell as a number, NaN if it is a missing value. Throws if it is neither.
  double number(std::size_t column);

  /// As `number`, but empty if the cell is text.
  std::optional<double> try_number(std::size_t column);

  /// A numeric cell with a decimal point and no digit groups, so that no digit is lost to a double.
  /// Any other cell is as it stands. Valid until the next call.
  std::string_view plain_text(std::size_t column);

  /// The file and the line on which the current row starts: the header's before the first `next`.
  Place place() const { return {file_.name(), line_}; }

  /// Throws "file:line: column 'speed': `message`".
  [[noreturn]] void fail(std::size_t column, std::string_view message) const;

 private:
  bool read_record();

  InputFile file_;
  CsvLayout layout_;
  CsvSplitter splitter_;
  CsvNumbers numbers_;
  long line_ = 0;
};

}  // namespace twind
