#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ingest/logs/csv_layout.hpp"
#include "ingest/logs/csv_numbers.hpp"
#include "ingest/logs/csv_splitter.hpp"
#include "ingest/logs/input_file.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::ingest {

/// What the user has said about a file, and where they can say more.
struct CsvSettings {
  char decimal_mark = 0;                  ///< 0 leaves it to the file to show.
  std::string home = "in the twin file";  ///< Ends advice to set a key.
};

/// A CSV file as people save it (docs/reference/logs.md), one row at a time, in constant memory.
/// Every fault is an InputError with file, line and remedy.
///
///     CsvTable table{InputFile(path)};
///     const std::size_t volts = table.column("volts");
///     while (table.next()) use(table.number(volts));
class CsvTable {
 public:
  /// `expected` are names the caller will ask for. They help to tell the header from title rows.
  explicit CsvTable(InputFile file, std::span<const std::string> expected = {},
                    CsvSettings settings = {});

  /// The columns' names, trimmed. A column may have none.
  const std::vector<std::string>& header() const { return layout_.header; }

  /// What the row of units says of a column, without brackets; empty if nothing.
  std::string_view unit(std::size_t column) const;

  /// A column's cells in the first rows, which show what it holds before it is read.
  std::span<const std::string> first_cells(std::size_t column) const {
    return first_cells_[column];
  }

  /// The column of exactly this name, else of this name in any letter case. Throws if two match.
  std::optional<std::size_t> find(std::string_view name) const;

  /// As `find`, but a column that is absent is an error that suggests the nearest.
  std::size_t column(std::string_view name) const;

  /// Moves to the next row that is not empty. False at the end. Under a further header, as in files
  /// that were joined end to end, columns are found by their names.
  bool next();

  /// Whether nothing but empty rows, and at least one, lies between this row and the one before.
  bool follows_empty_row() const { return follows_empty_row_; }

  /// A cell of the current row, trimmed; empty if the row ends before it. Valid until `next`.
  std::string_view text(std::size_t column) const;

  /// A cell as a number, NaN if it is a missing value. Throws if it is neither.
  double number(std::size_t column);

  /// A numeric cell with a decimal point and no digit groups, so that no digit is lost to a double.
  /// Any other cell is as it stands. Valid until the next call.
  std::string_view plain_text(std::size_t column);

  /// The file and the line on which the current row starts: the header's before the first `next`.
  Place place() const { return {file_.name(), line_}; }

  /// Throws "file:line: column 'speed': `message`".
  [[noreturn]] void fail(std::size_t column, std::string_view message) const;

  /// Advice such as `set decimal = "," in the twin file`.
  std::string setting(std::string_view key_and_value) const;

 private:
  void preview();
  bool read_record();
  bool take_header();
  void check_width() const;

  InputFile file_;
  CsvSettings settings_;
  CsvLayout layout_;
  CsvSplitter splitter_;
  CsvNumbers numbers_;
  std::unordered_multimap<std::string, std::size_t> columns_by_name_;  ///< In lower case.
  std::vector<std::vector<std::string>> first_cells_;
  std::vector<std::size_t> cells_;  ///< Where each column is under the latest header.
  std::size_t width_ = 0;           ///< Of that header,
  long header_line_ = 0;            ///< and its line.
  long line_ = 0;
  bool follows_empty_row_ = false;
};

/// The last part of a JSON Pointer; a key as it is.
std::string last_part(const std::string& field);

/// What a twin file's `field` is called in this table: the same, or else its last part.
std::string column_for(const CsvTable& table, const std::string& field);

}  // namespace twind::ingest
