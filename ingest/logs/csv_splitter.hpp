#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace twind::ingest {

/// Splits lines into cells, with libcsv.
class CsvSplitter {
 public:
  /// A space stands for any run of spaces and tabs, except before a bracket, as in "Time (s)", and
  /// with `spaced_stamps`, between a date and its time of day.
  explicit CsvSplitter(char separator, bool spaced_stamps = false);

  /// Takes a line without its end. False if a quote is open, so the record needs the next line too.
  bool feed(std::string_view line);

  /// The cells of the latest record, trimmed. Those past its end are empty.
  std::size_t size() const { return ends_.size(); }
  std::string_view cell(std::size_t index) const {
    if (index >= ends_.size()) return {};
    const std::size_t start = index == 0 ? 0 : ends_[index - 1];
    return std::string_view(text_).substr(start, ends_[index] - start);
  }

  /// The number of cells up to the last that is not empty.
  std::size_t width() const { return width_; }

 private:
  void parse(std::string_view text);
  std::string_view with_tabs(std::string_view line);

  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  bool blanks_;
  bool spaced_stamps_;
  std::string tabbed_;
  std::string text_;  ///< The cells, end to end.
  std::vector<std::size_t> ends_;
  std::size_t width_ = 0;
  bool complete_ = true;
};

}  // namespace twind::ingest
