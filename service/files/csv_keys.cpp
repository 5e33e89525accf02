#include "service/files/csv_keys.hpp"

#include <cmath>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "ingest/logs/column_name.hpp"
#include "ingest/logs/csv_table.hpp"
#include "service/files/toml/toml_file.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/units/unit.hpp"

namespace twind::service {
namespace {

/// Headers are terse: over temperatures, C and F are no coulombs and farads.
std::string spelled_out(std::string_view written, const Unit& expected) {
  const std::string folded = lower_case(written);
  if (expected.is_temperature() && ingest::is_among(folded, " c degc ")) return "degC";
  if (expected.is_temperature() && ingest::is_among(folded, " f degf ")) return "degF";
  return folded == "kw" ? "kW" : folded == "kwh" ? "kWh" : std::string(written);
}

/// The spelling of `written` if it would change the numbers. Text that is no unit would not.
std::optional<std::string> other_unit(std::string_view written, std::string_view expected) {
  if (written.empty() || written == "-" || written == expected) return std::nullopt;
  if (written.find_first_not_of("0123456789. ") == std::string_view::npos) return std::nullopt;
  try {
    const auto to = parse_unit(expected, {});
    if (!to) return std::nullopt;
    const std::string spelling = spelled_out(written, *to);
    const auto from = parse_unit(spelling, {});
    if (!from || !from->has_dimension_of(*to)) return std::nullopt;
    const Conversion change = conversion(*from, *to);
    const bool same = std::abs(change.factor - 1) < 1e-9 && std::abs(change.shift) < 1e-9;
    return same ? std::nullopt : std::optional(spelling);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string_view unit_in_name(std::string_view name, bool suffix) {
  if (const std::string_view bracketed = ingest::bracketed_in(name); !bracketed.empty())
    return bracketed;
  for (const std::string_view mark : {" in ", ",", "/"}) {
    const std::size_t at = name.find(mark);
    if (at != std::string_view::npos) return trimmed(name.substr(at + mark.size()));
  }
  const std::size_t at = name.find_last_of("_ ");
  if (!suffix || at == std::string_view::npos) return {};
  // The end of "level_in" is no inch, nor that of "power_2W" a unit.
  const std::string_view end = name.substr(at + 1);
  return end == "in" || (!end.empty() && end.front() >= '0' && end.front() <= '9') ? "" : end;
}

}  // namespace

char read_decimal_mark(const TomlValue& table) {
  const TomlValue* mark = table.find("decimal");
  if (mark == nullptr) return 0;
  if (mark->string() != "." && mark->string() != ",") {
    mark->refuse(fmt::format(R"(cannot be {}; write "." or ",")", in_quotes(mark->text())));
  }
  return mark->string().front();
}

void require_unit(const ingest::CsvTable& table, std::size_t column, std::string_view written,
                  std::string_view expected, std::string_view key) {
  const auto other = other_unit(written, expected);
  if (!other) return;
  table.fail(column, fmt::format("the file has it in {}, but it would be read in {}; {}, or if "
                                 "the file is wrong, correct that",
                                 in_quotes(written), in_quotes(expected),
                                 table.setting(fmt::format(R"({} = "{}")", key, *other))));
}

void require_header_unit(const ingest::CsvTable& table, std::size_t column,
                         std::string_view expected, std::string_view key, bool suffix) {
  require_unit(table, column, table.unit(column), expected, key);
  require_unit(table, column, unit_in_name(table.header()[column], suffix), expected, key);
}

}  // namespace twind::service
