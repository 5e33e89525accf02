#include "ingest/logs/csv_writer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/compile.h>

#include "ingest/payload/value.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

bool is_formula(std::string_view text) {
  return trimmed(text).find_first_of("=+-@") == 0 && parse_value(text).kind != Value::Kind::number;
}

bool needs_quotes(std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '"' || c == '\r' || c == '\n';
  };
  return std::ranges::any_of(text, is_special) || text.starts_with('#') ||
         trimmed(text).size() != text.size();
}

}  // namespace

void CsvWriter::number(double value) {
  std::array<char, 32> digits{};  // A double takes at most 24.
  if (std::isfinite(value)) {
    row_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  }
  row_ += ',';
}

void CsvWriter::text(std::string_view value) {
  const bool quoted = needs_quotes(value);
  if (quoted) row_ += '"';
  if (is_formula(value)) row_ += '\'';
  for (std::size_t quote = value.find('"'); quote != std::string_view::npos;
       quote = value.find('"')) {
    row_.append(value.substr(0, quote + 1)) += '"';
    value.remove_prefix(quote + 1);
  }
  row_ += value;
  row_ += quoted ? "\"," : ",";
}

void CsvWriter::end_row() {
  if (!row_.empty()) row_.pop_back();
  row_ += '\n';
  file_.write(row_);
  row_.clear();
}

}  // namespace twind::ingest
