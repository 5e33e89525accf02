#include "ingest/logs/csv_splitter.hpp"

#include <new>

#include <csv.h>

#include "sim_core/text.hpp"

namespace twind {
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

CsvSplitter::CsvSplitter(char separator) : parser_(new csv_parser{}, destroy) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  csv_set_blk_size(parser_.get(), 65'536);
}

bool CsvSplitter::feed(std::string_view line) {
  if (complete_) {
    text_.clear();
    ends_.clear();
    width_ = 0;
    complete_ = false;
  }
  parse(line);
  parse("\n");
  return complete_;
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

}  // namespace twind
