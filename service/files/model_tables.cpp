#include "service/files/model_tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "ingest/logs/csv_table.hpp"
#include "service/files/csv_keys.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// `room` is the number of rows that the model may still have.
void add_row(LookupTable& table, double x, double y, const Place& place, std::size_t& room) {
  if (room-- == 0) {
    throw InputError(place, fmt::format("a model's tables have at most {} rows; thin out {}",
                                        kMostTableRows, in_quotes(table.name)));
  }
  if (!table.x.empty() && x <= table.x.back()) {
    throw InputError(place, fmt::format("the table {} has x = {} after {}; {}",
                                        in_quotes(table.name), x, table.x.back(),
                                        x == table.x.back()
                                            ? "give each x once, and for a step two that are close"
                                            : "sort its rows by rising x"));
  }
  table.x.push_back(x);
  table.y.push_back(y);
}

void read_points(const TomlValue& entry, LookupTable& table, std::size_t& room) {
  const std::span<const TomlValue> x = entry.at("x").elements();
  const std::span<const TomlValue> y = entry.at("y").elements();
  if (x.size() != y.size()) {
    entry.refuse(fmt::format("has {} x and {} y; give one y for each x", x.size(), y.size()));
  }
  for (std::size_t i = 0; i < x.size(); ++i)
    add_row(table, x[i].number(), y[i].number(), x[i].place(), room);
}

void read_rows(const TomlValue& entry, const TomlValue& file, LookupTable& table,
               std::size_t& room) {
  const auto path = std::filesystem::path(file.place().file).parent_path() / file.string();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    file.refuse(
        fmt::format("names {}, which is not a file; give its path from the model file's folder",
                    in_quotes(path.string())));
  }
  const std::array names{entry.at("x").string(), entry.at("y").string()};
  ingest::CsvTable csv(ingest::InputFile(path == "-" ? "./-" : path.string()), names,
                       {read_decimal_mark(entry), "beside the table's `file`"});
  const auto cell = [&](std::size_t column) {
    const double value = csv.number(column);
    if (!std::isfinite(value))
      csv.fail(column, "a table needs a number here; fill it in or remove the row");
    return value;
  };
  const std::size_t x_column = csv.column(names[0]);
  const std::size_t y_column = csv.column(names[1]);
  require_header_unit(csv, x_column, table.x_unit, "x_unit");
  require_header_unit(csv, y_column, table.y_unit, "y_unit");
  std::vector<std::tuple<double, long, double>> rows;  // x, line, y
  while (rows.size() <= room && csv.next()) {
    const double x = cell(x_column);
    rows.emplace_back(x, csv.place().line, cell(y_column));
  }
  std::ranges::sort(rows);
  Place place = csv.place();
  for (const auto& [x, line, y] : rows) {
    place.line = line;
    add_row(table, x, y, place, room);
  }
}

}  // namespace

LookupTables read_tables(std::span<const TomlValue> entries) {
  LookupTables tables;
  std::size_t room = kMostTableRows;
  for (const TomlValue& entry : entries) {
    entry.allow_only({"x", "y", "file", "x_unit", "y_unit", "decimal"});
    LookupTable table{.name = entry.key(), .place = entry.place()};
    if (const TomlValue* unit = entry.find("x_unit")) table.x_unit = unit->string();
    if (const TomlValue* unit = entry.find("y_unit")) table.y_unit = unit->string();
    if (const TomlValue* file = entry.find("file")) {
      read_rows(entry, *file, table, room);
    } else {
      read_points(entry, table, room);
    }
    if (table.x.size() < 2)
      entry.refuse("has fewer than two points; add some, or make it a parameter");
    tables.push_back(std::make_shared<const LookupTable>(std::move(table)));
  }
  return tables;
}

}  // namespace twind::service
