#include "ingest/logs/csv_layout.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "ingest/clocks/stamp.hpp"
#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/column_name.hpp"
#include "ingest/logs/csv_numbers.hpp"
#include "ingest/logs/csv_splitter.hpp"
#include "ingest/payload/value.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

/// In order of preference: commas also turn up in numbers and in text, and spaces anywhere.
constexpr std::string_view kSeparators = ";\t|, ";
constexpr std::size_t kMostUnitRows = 3;
constexpr std::size_t kRowsOfEvidence = 10;

constexpr std::string_view kUnits =
    " msec usec millis milliseconds mins minutes hrs hours day days "
    "s sec secs second seconds ms us µs ns min h hr utc ts iso8601 v mv kv volt volts a ma amp "
    "amps w kw kwh va hz khz rpm rad deg ° °c °f degc degf c k m mm cm km kg g n nm pa kpa mpa bar "
    "mbar psi l m3 ohm % - unit units ";

using Names = std::set<std::string>;

struct Row {
  std::vector<std::string> cells{};  ///< Up to the last that is not empty.
  long line = 0;
  long last_line = 0;
  bool comment = false;
  bool split = false;      ///< It holds the separator.
  std::size_t filled = 0;  ///< Cells that are not empty.
  std::size_t data = 0;    ///< Cells that are numbers or dates.
};

using Rows = std::span<const Row>;

/// "ms" for "[ms]" or "(ms)"; other text as it is.
std::string_view without_brackets(std::string_view text) {
  const bool enclosed = (text.starts_with('[') && text.ends_with(']')) ||
                        (text.starts_with('(') && text.ends_with(')'));
  return enclosed ? trimmed(text.substr(1, text.size() - 2)) : text;
}

bool is_unit(std::string_view cell) {
  if (without_brackets(cell).size() != cell.size()) return true;
  const std::string text = lower_case(cell);
  const std::string numerator = text.substr(0, text.find_first_of("/* "));
  return text.starts_with("yyyy") || is_among(numerator, kUnits);
}

/// The first rows that are not empty. A comment is split too, since it may be the header.
std::vector<Row> split_rows(std::span<const std::string_view> lines, char separator) {
  std::vector<Row> rows;
  CsvSplitter splitter(separator);
  for (std::size_t i = 0; i < lines.size() && rows.size() < kRowsSearchedForHeader; ++i) {
    std::string_view line = lines[i];
    Row row{.line = static_cast<long>(i) + 1, .comment = is_comment(line, separator)};
    if (row.comment) line.remove_prefix(line.find('#') + 1);
    bool complete = splitter.feed(line);
    while (!complete && !row.comment && i + 1 < lines.size()) complete = splitter.feed(lines[++i]);
    if (!complete) splitter = CsvSplitter(separator);
    if (splitter.width() == 0) continue;
    row.last_line = static_cast<long>(i) + 1;
    row.split = splitter.size() > 1;
    for (std::size_t column = 0; column < splitter.width(); ++column) {
      const std::string& cell = row.cells.emplace_back(splitter.cell(column));
      row.filled += cell.empty() ? 0 : 1;
      row.data += is_datum(cell) ? 1 : 0;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Rows first_few(Rows rows) { return rows.first(std::min(rows.size(), kRowsOfEvidence)); }

bool names_units(const Row& row) {
  const auto units = std::ranges::count_if(row.cells, is_unit);
  return row.data == 0 && 2 * static_cast<std::size_t>(units) > row.filled;
}

/// Whether the first of these rows is words that stand over numbers. An oscilloscope also puts its
/// settings there, as numbers that stand over nothing.
bool starts_with_units(Rows rows, bool under_units) {
  if (rows.empty()) return false;
  const Row& row = rows.front();
  // A dash is "no unit" above a row of a log, but "no value" beside the name of a thing.
  const bool nameless = row.cells.front().empty() || row.cells.front() == "-" ||
                        (rows.size() > 1 && is_datum(rows[1].cells.front()));
  const Rows few = first_few(rows).subspan(1);
  std::size_t over_data = 0;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const auto has_datum = [&](const Row& below) {
      return column < below.cells.size() && is_datum(below.cells[column]);
    };
    const auto is_filled = [&](const Row& below) {
      return column < below.cells.size() && !below.cells[column].empty();
    };
    if (is_datum(row.cells[column]) && std::ranges::any_of(few, is_filled)) return false;
    const bool is_word = parse_value(row.cells[column]).kind == Value::Kind::not_a_value ||
                         (nameless && row.cells[column] == "-");
    over_data += is_word && std::ranges::any_of(few, has_datum) ? 1 : 0;
  }
  if (row.data > 0) {
    return over_data > 0 && over_data + row.data == row.filled &&
           std::ranges::any_of(row.cells, is_unit);
  }
  return names_units(row) ? over_data > 0
                          : (under_units || over_data > 1) && over_data == row.filled;
}

std::size_t count_names(const Row& row, const Names& names) {
  return static_cast<std::size_t>(std::ranges::count_if(
      row.cells, [&](const std::string& cell) { return names.contains(lower_case(cell)); }));
}

/// Unlike a title or a "key,value" row above the header.
bool is_plainly_data(const Row& row) {
  return !row.comment && (row.data > 1 || is_datum(row.cells.front()));
}

bool leads_with_datum(const Row& row) {
  return !row.comment && is_datum(*std::ranges::find_if_not(row.cells, &std::string::empty));
}

std::optional<std::size_t> find_header(Rows rows, const Names& expected) {
  const Names time_names{"time", "timestamp", "date", "t", "x_value"};
  std::size_t width = 0;
  for (const Row& row : rows.last(std::min(rows.size(), kRowsOfEvidence))) {
    if (!row.comment && row.data > 0) width = std::max(width, row.filled);
  }
  // Above rows that start with a number, "Samples,3,3" is a setting of the instrument.
  const bool numbers_lead =
      std::ranges::any_of(rows.last(std::min(rows.size(), kRowsOfEvidence)), leads_with_datum);
  const auto is_data = [&](const Row& row) {
    return is_plainly_data(row) && (!numbers_lead || leads_with_datum(row));
  };
  std::optional<std::size_t> best;
  std::tuple<std::size_t, std::size_t, bool, bool, bool, bool> best_score{};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    Rows below = rows.subspan(i + 1);
    const bool has_header = best && 2 * rows[*best].filled > width;
    if (has_header && is_data(row) && (below.empty() || is_data(below[0]))) break;
    // A further header may name more columns, but the rows above it are data all the same.
    const bool is_sure = best == i - 1 && std::get<0>(best_score) > 0 && std::get<4>(best_score);
    if (is_sure && rows[*best].data == 0 && leads_with_datum(row)) break;
    const std::size_t matches = count_names(row, expected);
    const bool names_time = count_names(row, time_names) > 0;
    if (row.data > 0 && matches == 0 && !names_time) continue;
    if (best && (rows[*best].cells == row.cells) && !rows[*best].comment) continue;
    if (best == i - 1 && rows[*best].filled >= row.filled && names_units(row)) continue;
    if (!below.empty() && names_units(below[0])) below = below.subspan(1);
    const bool above_data = !below.empty() && is_data(below[0]);
    const std::tuple score{
        matches, std::min(row.filled, width), !row.comment, row.data == 0, names_time, above_data};
    if (!best || score > best_score) std::tie(best, best_score) = std::pair(i, score);
  }
  return best;
}

CsvLayout lay_out(Rows rows, char separator) {
  CsvLayout layout{.separator = separator,
                   .header = rows[0].cells,
                   .header_line = rows[0].line,
                   .lines_before_data = rows[0].last_line};
  std::size_t first_row = 1;
  for (std::size_t i = 1; i <= kMostUnitRows && starts_with_units(rows.subspan(i), i > 1); ++i) {
    if (first_row++ == 1) {
      for (const auto& cell : rows[i].cells) layout.units.emplace_back(without_brackets(cell));
    }
    layout.lines_before_data = rows[i].last_line;
  }
  layout.spaced_stamps = separator == ' ' && first_row < rows.size() &&
                         rows[first_row].cells.size() > layout.header.size();
  layout.units.resize(layout.header.size());
  return layout;
}

/// Whether most of the rows under the header are split by the separator, and fit under it.
bool rows_fit(Rows rows, char separator) {
  const Rows few = first_few(rows);
  const auto fitting = std::ranges::count_if(few, [&](const Row& row) {
    // A space also splits a stamp in two, but a text splits into words and not into numbers.
    if (separator == ' ' && &row != rows.data()) return row.split && row.data > 0;
    return row.comment || (row.split && row.cells.size() <= rows[0].cells.size());
  });
  return rows[0].split && 2 * static_cast<std::size_t>(fitting) > few.size();
}

/// The separators to try: only one if the first line is Excel's "sep=;", which is then blanked.
std::string_view take_separators(std::vector<std::string_view>& lines) {
  if (lines.empty()) return kSeparators;
  const std::string_view line = lines[0].substr(lines[0].starts_with('"') ? 1 : 0);
  if (line.size() < 5 || lower_case(line.substr(0, 4)) != "sep=") return kSeparators;
  lines[0] = {};
  return line.substr(4, 1);
}

}  // namespace

CsvLayout find_layout(const InputFile& file, std::span<const std::string> expected) {
  Names names;
  for (const std::string& name : expected) {
    if (!name.empty()) names.insert(lower_case(name));
  }
  std::vector<std::string_view> lines = file.head_lines();
  std::optional<CsvLayout> best;
  std::tuple<bool, std::size_t, bool> best_score{};
  bool splits_into_data = false;
  for (const char separator : take_separators(lines)) {
    if (separator == ' ' && std::get<0>(best_score)) break;
    const std::vector<Row> rows = split_rows(lines, separator);
    const auto header = find_header(rows, names);
    if (!header) {
      splits_into_data = splits_into_data || (!rows.empty() && rows[0].data > 0);
      continue;
    }
    const Rows table = Rows(rows).subspan(*header);
    const std::tuple score{rows_fit(table, separator), count_names(table[0], names),
                           table[0].split};
    if (separator == ' ' && (!std::get<0>(score) || table.size() < 2)) continue;
    if (!best || score > best_score) {
      best = lay_out(table, separator);
      best_score = score;
    }
  }
  if (best && (best_score != decltype(best_score){} || !splits_into_data)) return *best;
  if (trimmed(file.head()).empty()) {
    throw InputError({file.name()}, "is empty; a table needs a header and rows");
  }
  throw InputError({file.name(), 1}, "no header found; add a first row that names the columns");
}

bool is_datum(std::string_view cell) {
  if (cell.find_first_of("0123456789") == std::string_view::npos) return false;
  return is_numeral(cell) || needs_date_order(cell) || parse_stamp(cell, {}).has_value() ||
         parse_time_of_day(cell).has_value();
}

bool is_comment(std::string_view line, char separator) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  if (!line.starts_with('#')) return false;
  const std::size_t end = line.find(separator);
  if (end == std::string_view::npos || separator == ' ') return true;
  const std::string_view cell = line.substr(0, end);
  const bool is_tag = cell.find_first_not_of("0123456789", 1) == std::string_view::npos;
  return !is_tag && parse_value(cell).kind != Value::Kind::missing;
}

}  // namespace twind::ingest
