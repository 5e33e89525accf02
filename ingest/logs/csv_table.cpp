#include "ingest/logs/csv_table.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "ingest/payload/field_path.hpp"
#include "ingest/payload/value.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

/// A cell may span this many lines. More than that is a quote that was never closed.
constexpr long kMostLinesInRow = 1000;

constexpr std::size_t kMostFirstRows = 1000;

/// The place of a column that the latest header lacks.
constexpr std::size_t kNoCell = std::numeric_limits<std::size_t>::max();

}  // namespace

CsvTable::CsvTable(InputFile file, std::span<const std::string> expected, CsvSettings settings)
    : file_(std::move(file)),
      settings_(std::move(settings)),
      layout_(find_layout(file_, expected)),
      splitter_(layout_.separator, layout_.spaced_stamps),
      numbers_(layout_.separator, layout_.header.size(), settings_.decimal_mark),
      first_cells_(layout_.header.size()),
      width_(layout_.header.size()),
      header_line_(layout_.header_line),
      line_(layout_.header_line) {
  for (std::size_t column = 0; column < width_; ++column) {
    columns_by_name_.emplace(lower_case(header()[column]), column);
    cells_.push_back(column);
  }
  preview();
  for (long line = 0; line < layout_.lines_before_data; ++line) file_.read_line();
}

void CsvTable::preview() {
  CsvSplitter row(layout_.separator, layout_.spaced_stamps);
  const std::size_t most_rows =
      std::clamp<std::size_t>(InputFile::kBlockBytes / width_, 1, kMostFirstRows);
  long line_number = 0;
  for (const std::string_view line : file_.head_lines()) {
    if (++line_number <= layout_.lines_before_data) continue;
    if (is_comment(line, layout_.separator) || !row.feed(line) || row.width() == 0) continue;
    for (std::size_t column = 0; column < std::min(row.width(), width_); ++column) {
      numbers_.preview(column, row.cell(column));
    }
    if (first_cells_[0].size() == most_rows || row.cell(width_ - 1) == header().back()) continue;
    for (std::size_t column = 0; column < width_; ++column) {
      first_cells_[column].emplace_back(row.cell(column));
    }
  }
}

std::string_view CsvTable::unit(std::size_t column) const { return layout_.units[column]; }

std::optional<std::size_t> CsvTable::find(std::string_view name) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (auto [entry, end] = columns_by_name_.equal_range(lower_case(trimmed(name))); entry != end;
       ++entry) {
    if (header()[entry->second] == name) exact.push_back(entry->second);
    alike.push_back(entry->second);
  }
  std::vector<std::size_t>& found = exact.empty() ? alike : exact;
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found[0];
  std::ranges::sort(found);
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
  long empty_rows = 0;
  const long last_line = file_.line();
  while (read_record()) {
    if (splitter_.width() == 0) ++empty_rows;
    if (splitter_.width() == 0 || take_header()) continue;
    follows_empty_row_ = empty_rows > 0 && line_ == last_line + empty_rows + 1;
    check_width();
    return true;
  }
  return false;
}

/// Whether most cells of the record are names of columns. If so, they say where those now are.
bool CsvTable::take_header() {
  const auto is_name = [&](std::size_t cell) {
    const std::string_view text = splitter_.cell(cell);
    return !text.empty() && columns_by_name_.contains(lower_case(text));
  };
  std::size_t first = 0;
  while (splitter_.cell(first).empty()) ++first;
  if (splitter_.cell(first).front() <= '9' &&
      splitter_.cell(first) != header()[std::min(first, header().size() - 1)])
    return false;
  if (!is_name(first)) return false;
  std::size_t names = 0, filled = 0;
  bool same = splitter_.width() == header().size();
  for (std::size_t cell = 0; cell < splitter_.width(); ++cell) {
    filled += splitter_.cell(cell).empty() ? 0 : 1;
    names += is_name(cell) ? 1 : 0;
    same = same && splitter_.cell(cell) == header()[cell];
  }
  if (!same && (names < 2 || 2 * names <= filled)) return false;
  std::ranges::fill(cells_, kNoCell);
  for (std::size_t cell = 0; cell < splitter_.width(); ++cell) {
    if (same || is_name(cell)) cells_[same ? cell : *find(splitter_.cell(cell))] = cell;
  }
  width_ = splitter_.width();
  header_line_ = line_;
  return true;
}

void CsvTable::check_width() const {
  const std::size_t cells = splitter_.width();
  if (cells < width_ && layout_.separator == ' ') {
    throw InputError(place(),
                     fmt::format("the row has {} cells but the header on line {} names {}, "
                                 "and spaces do not show which is missing; write nan there",
                                 cells, header_line_, width_));
  }
  if (cells <= width_) return;
  throw InputError(place(),
                   fmt::format("the row has {} cells but the header on line {} names {}, so {} has "
                               "no column; name it, or put quotes round cells that hold {}",
                               cells, header_line_, width_, in_quotes(splitter_.cell(cells - 1)),
                               in_quotes({&layout_.separator, 1})));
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

std::string_view CsvTable::text(std::size_t column) const { return splitter_.cell(cells_[column]); }

std::string_view CsvTable::plain_text(std::size_t column) {
  if (cells_[column] == kNoCell) {
    fail(column, fmt::format("the header on line {} lacks it; name it as the first header does, "
                             "or split the file",
                             header_line_));
  }
  if (const auto plain = numbers_.plain(column, text(column))) return *plain;
  if (settings_.decimal_mark != 0) {
    fail(column, fmt::format(R"({} is not written with decimal = "{}"; correct one of the two)",
                             in_quotes(text(column)), settings_.decimal_mark));
  }
  fail(column, fmt::format("{} is ambiguous: the file does not show whether '.' or ',' is the "
                           "decimal mark here; {}",
                           in_quotes(text(column)), setting(R"(decimal = "." or decimal = ",")")));
}

double CsvTable::number(std::size_t column) {
  const Value value = parse_value(plain_text(column));
  if (value.kind == Value::Kind::number) return value.number;
  if (value.kind == Value::Kind::missing) return std::numeric_limits<double>::quiet_NaN();
  fail(column, fmt::format("{} is not a number; write a bare number, or leave the cell empty",
                           in_quotes(text(column))));
}

void CsvTable::fail(std::size_t column, std::string_view message) const {
  throw InputError(place(), fmt::format("column {}: {}", in_quotes(header()[column]), message));
}

std::string CsvTable::setting(std::string_view key_and_value) const {
  return fmt::format("set {} {}", key_and_value, settings_.home);
}

std::string last_part(const std::string& field) {
  return field.starts_with('/') ? FieldPath(field).steps().back().key : field;
}

std::string column_for(const CsvTable& table, const std::string& field) {
  return table.find(field) ? field : last_part(field);
}

}  // namespace twind::ingest
