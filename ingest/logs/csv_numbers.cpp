#include "ingest/logs/csv_numbers.hpp"

#include <algorithm>
#include <limits>

#include "ingest/payload/scanner.hpp"
#include "ingest/payload/value.hpp"

namespace twind::ingest {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t take_digits(Scanner& in, std::string& out) {
  const std::string_view digits = in.digits();
  out += digits;
  return digits.size();
}

void take_sign(Scanner& in, std::string& out) {
  if (in.take("\u2212") || in.sign() < 0) out += '-';
}

bool take_group_mark(Scanner& in, char decimal_mark) {
  return in.take(decimal_mark == '.' ? ',' : '.') || in.take(' ') || in.take('\'') ||
         in.take("\u00A0") || in.take("\u202F") || in.take("\u2019");
}

/// Appends the plain form of a numeral with this decimal mark. False if it is not one.
bool respell(std::string_view text, char mark, std::string& out) {
  Scanner in(text);
  take_sign(in, out);
  const bool leading_zero = in.peek() == '0';
  std::size_t digits = take_digits(in, out);
  bool grouped = false;
  while (digits >= 1 && digits <= 3 && !leading_zero && take_group_mark(in, mark)) {
    if (take_digits(in, out) != 3) return false;
    grouped = true;
  }
  if (in.take(mark)) {
    out += '.';
    digits += take_digits(in, out);
  }
  if (!grouped && (in.take('e') || in.take('E'))) {
    out += 'e';
    take_sign(in, out);
    if (take_digits(in, out) == 0) return false;
  }
  return digits > 0 && in.done();
}

void respell_or_clear(std::string_view text, char mark, std::string& out) {
  out.clear();
  if (!respell(text, mark, out)) out.clear();
}

}  // namespace

bool is_numeral(std::string_view cell) {
  std::string scratch;
  return respell(cell, '.', scratch) || respell(cell, ',', scratch);
}

double any_number(std::string_view cell) {
  std::string plain;
  respell_or_clear(cell, '.', plain);
  if (plain.empty()) respell_or_clear(cell, ',', plain);
  const Value value = parse_value(plain.empty() ? cell : plain);
  return value.kind == Value::Kind::number ? value.number
                                           : std::numeric_limits<double>::quiet_NaN();
}

void CsvNumbers::preview(std::size_t column, std::string_view cell) {
  study(columns_[column], cell);
}

std::optional<std::string_view> CsvNumbers::plain(std::size_t column, std::string_view cell) {
  Marks& marks = columns_[column];
  const bool points_only =
      stated_ != 0 ? stated_ == '.' : marks.point && !marks.comma && marks.assumed != ',';
  const auto is_plain = [&](char c) {
    return is_digit(c) || c == '-' || (c == '.' && points_only);
  };
  if (std::ranges::all_of(cell, is_plain)) return cell;

  study(marks, cell);
  if (as_point_.empty() && as_comma_.empty()) return cell;
  if (as_point_ == as_comma_) return as_point_;
  if (stated_ != 0) {
    const std::string& plain = stated_ == '.' ? as_point_ : as_comma_;
    return plain.empty() ? std::nullopt : std::optional<std::string_view>(plain);
  }
  char mark = as_point_.empty() ? ',' : '.';
  const bool doubtful = !as_point_.empty() && !as_comma_.empty();
  if (doubtful) mark = settle(marks, cell.find('.') == std::string_view::npos ? ',' : '.');
  // A cell that overturns an assumption shows that earlier ones may have been misread.
  if (mark == 0 || (marks.assumed != 0 && marks.assumed != mark)) return std::nullopt;
  if (doubtful) marks.assumed = mark;
  return mark == '.' ? as_point_ : as_comma_;
}

void CsvNumbers::study(Marks& marks, std::string_view cell) {
  respell_or_clear(cell, '.', as_point_);
  respell_or_clear(cell, ',', as_comma_);
  if (as_point_.empty() == as_comma_.empty()) return;
  const bool point = as_comma_.empty();
  (point ? marks.point : marks.comma) = true;
  (point ? table_.point : table_.comma) = true;
  if (cell.find(point ? ',' : '.') != std::string_view::npos) marks.grouped = true;
}

char CsvNumbers::settle(const Marks& marks, char written) const {
  if (marks.point && marks.comma) return 0;
  if (marks.point || marks.comma) {
    const char mark = marks.point ? '.' : ',';
    const bool may_group = marks.grouped || (mark == '.' && separator_ == ',');
    return mark == written || may_group ? mark : '\0';
  }
  // Between commas, a point is a decimal point unless the rest of the table says otherwise.
  if (separator_ == ',' && written == '.') return table_.comma && !table_.point ? '\0' : '.';
  if (table_.point && table_.comma) return 0;
  if (table_.point || table_.comma) return table_.point ? '.' : ',';
  const char customary = separator_ == ';' ? ',' : '.';
  return written == customary ? customary : '\0';
}

}  // namespace twind::ingest
