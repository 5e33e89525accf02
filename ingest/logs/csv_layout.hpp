#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/logs/input_file.hpp"

namespace twind::ingest {

/// The header must be among this many rows from the top.
inline constexpr std::size_t kRowsSearchedForHeader = 1000;

/// How a CSV file is laid out.
struct CsvLayout {
  char separator = ',';
  bool spaced_stamps = false;  ///< As for CsvSplitter.
  std::vector<std::string> header{};
  std::vector<std::string> units{};  ///< One a column; empty where the file gives none.
  long header_line = 0;
  long lines_before_data = 0;
};

/// Works the layout out from the head of a file that has not been read yet. A row that holds
/// `expected` names is preferred as the header. Throws InputError if there is no header.
CsvLayout find_layout(const InputFile& file, std::span<const std::string> expected);

/// Whether a cell is a number, a date or a time of day.
bool is_datum(std::string_view cell);

/// Whether a line is a comment. A row that starts with a value such as #7 or #N/A is not.
bool is_comment(std::string_view line, char separator);

}  // namespace twind::ingest
