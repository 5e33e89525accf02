#include "ingest/logs/csv_table.hpp"

#include <limits>

#include <fmt/core.h>

#include "ingest/value.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// A cell may span this many lines. More than that is a quote that was never closed.
constexpr long kMostLinesInRow = 1000;

bool repeats_header(const CsvSplitter& row, const std::vector<std::string>& header) {
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (row.cell(column) != header[column]) return false;
  }
  return true;
}

void preview_numbers(const InputFile& file, const CsvLayout& layout, CsvNumbers& numbers) {
  CsvSplitter row(layout.separator);
  long line_number = 0;
  for (const std::string_view line : file.head_lines()) {
    if (++line_number <= layout.lines_before_data) continue;
    if (is_comment(line, layout.separator) || !row.feed(line)) continue;
    for (std::size_t column = 0; column < std::min(row.width(), layout.header.size()); ++column) {
      numbers.preview(column, row.cell(column));
    }
  }
}

}  // namespace

CsvTable::CsvTable(InputFile file, std::span<const std::string> expected)
    : file_(std::move(file)),
      layout_(find_layout(file_, expected)),
      splitter_(layout_.separator),
      numbers_(layout_.separator, layout_.header.size()),
      line_(layout_.header_line) {
  preview_numbers(file_, layout_, numbers_);
  for (long line = 0; line < layout_.lines_before_data; ++line) file_.read_line();
}

std::string_view CsvTable::unit(std::size_t column) const { return layout_.units[column]; }

std::optional<std::size_t> CsvTable::find(std::string_view name) const {
  const std::string folded = lower_case(trimmed(name));
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t column = 0; column < header().size(); ++column) {
    if (header()[column] == name) exact.push_back(column);
    if (lower_case(header()[column]) == folded) alike.push_back(column);
  }
  const std::vector<std::size_t>& found = exact.empty() ? alike : exact;
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found[0];
  throw InputError({file_.name(), layout_.header_line},
                   fmt::format("columns {} and {} are both named {}; rename one of them",
                               found[0] + 1, found[1] + 1, in_quotes(name)));
}

std::size_t CsvTable::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  throw InputError({file_.name(), layout_.header_line},
                   fmt::format("no column {}; {}", in_quotes(name), suggest(name, header())));
}

bool CsvTable::next() {
  while (read_record()) {
    if (splitter_.width() == 0 || repeats_header(splitter_, header())) continue;
    if (splitter_.width() <= header().size()) return true;
    throw InputError(
        place(), fmt::format("the row has {} cells but the header on line {} names {}, so {} has "
                             "no column; name it, or put quotes round cells that hold {}",
                             splitter_.width(), layout_.header_line, header().size(),
                             in_quotes(splitter_.cell(splitter_.width() - 1)),
                             in_quotes({&layout_.separator, 1})));
  }
  return false;
}

bool CsvTable::read_record() {
  std::optional<std::string_view> line = file_.read_line();
  while (line && is_comment(*line, layout_.separator)) line = file_.read_line();
  if (!line) return false;
  line_ = file_.line();
  while (!splitter_.feed(*line)) {
    line = file_.read_line();
    if (!line || file_.line() - line_ >= kMostLinesInRow) {
      throw InputError(place(), "a quote opens here and is not closed; close it or remove it");
    }
  }
  return true;
}

std::string_view CsvTable::text(std::size_t column) const { return splitter_.cell(column); }

std::string_view CsvTable::plain_text(std::size_t column) {
  if (const auto plain = numbers_.plain(column, text(column))) return *plain;
  fail(column, fmt::format("{} is ambiguous: the file does not show whether '.' or ',' is the "
                           "decimal mark here; save it with one mark and no thousands separators",
                           in_quotes(text(column))));
}

std::optional<double> CsvTable::try_number(std::size_t column) {
  const Value value = parse_value(plain_text(column));
  if (value.kind == Value::Kind::not_a_value) return std::nullopt;
  return value.kind == Value::Kind::number ? value.number
                                           : std::numeric_limits<double>::quiet_NaN();
}

double CsvTable::number(std::size_t column) {
  if (const auto value = try_number(column)) return *value;
  fail(column, fmt::format("{} is not a number; write a bare number, or leave the cell empty",
                           in_quotes(text(column))));
}

void CsvTable::fail(std::size_t column, std::string_view message) const {
  throw InputError(place(), fmt::format("column {}: {}", in_quotes(header()[column]), message));
}

}  // namespace twind
