#pragma once

#include <string>
#include <string_view>

#include "ingest/logs/output_file.hpp"

namespace twind::ingest {

/// Writes CSV cell by cell. Write errors are thrown as std::system_error.
class CsvWriter {
 public:
  /// "-" is standard output.
  explicit CsvWriter(const std::string& path = "-") : file_(path) {}

  /// The shortest digits that read back exactly; an empty cell if the value is not finite.
  void number(double value);

  /// Quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe in
  /// front; a number such as "-0.5" stays as it is.
  void text(std::string_view value);

  void end_row();

  /// Call after the last row, or an error in writing the last block goes unseen.
  void finish() { file_.flush(); }

 private:
  OutputFile file_;
  std::string row_;  ///< Each cell so far, with a comma after it.
};

}  // namespace twind::ingest
