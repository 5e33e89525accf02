#include "ingest/logs/csv_splitter.hpp"

#include <algorithm>
#include <new>

#include <csv.h>

#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

void destroy(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

std::string_view unpadded(std::string_view cell) {
  while (cell.starts_with(kNoBreakSpace)) cell.remove_prefix(kNoBreakSpace.size());
  while (cell.ends_with(kNoBreakSpace)) cell.remove_suffix(kNoBreakSpace.size());
  return trimmed(cell);
}

}  // namespace

CsvSplitter::CsvSplitter(char separator, bool spaced_stamps)
    : parser_(new csv_parser{}, destroy), blanks_(separator == ' '), spaced_stamps_(spaced_stamps) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(blanks_ ? '\t' : separator));
  csv_set_blk_size(parser_.get(), 65'536);
}

bool CsvSplitter::feed(std::string_view line) {
  if (complete_) {
    text_.clear();
    ends_.clear();
    width_ = 0;
    complete_ = false;
  }
  parse(blanks_ ? with_tabs(line) : line);
  parse("\n");
  return complete_;
}

std::string_view CsvSplitter::with_tabs(std::string_view line) {
  tabbed_.clear();
  bool quoted = false;
  bool after_bracket = false;
  for (line = trimmed(line); !line.empty();) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    const bool is_bracket = word.starts_with('(') || word.starts_with('[');
    const bool is_clock =
        word.substr(0, 3).find(':') != std::string_view::npos || word == "AM" || word == "PM";
    const bool goes_on = quoted || (is_bracket && !after_bracket) || (spaced_stamps_ && is_clock);
    if (!tabbed_.empty()) tabbed_ += goes_on ? ' ' : '\t';
    tabbed_ += word;
    quoted = quoted != (std::ranges::count(word, '"') % 2 == 1);
    after_bracket = is_bracket;
    line = trimmed(line.substr(word.size()));
  }
  return tabbed_;
}

void CsvSplitter::parse(std::string_view text) {
  const auto on_cell = [](void* data, std::size_t size, void* splitter) {
    auto& self = *static_cast<CsvSplitter*>(splitter);
    const std::string_view cell = unpadded({static_cast<const char*>(data), size});
    self.text_ += cell;
    self.ends_.push_back(self.text_.size());
    if (!cell.empty()) self.width_ = self.ends_.size();
  };
  const auto on_end = [](int, void* splitter) {
    static_cast<CsvSplitter*>(splitter)->complete_ = true;
  };
  // Outside its strict mode, libcsv fails only for want of memory.
  if (csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_end, this) != text.size()) {
    throw std::bad_alloc();
  }
}

}  // namespace twind::ingest
