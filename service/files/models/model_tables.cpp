#include "service/files/models/model_tables.hpp"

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

[[noreturn]] void refuse_size(const LookupTable& table, const Place& place) {
  throw InputError(place, fmt::format("a model's tables have at most {} rows; thin out {}",
                                      kMostTableRows, in_quotes(table.name)));
}

std::string table_unit(const TomlValue& entry, std::string_view key) {
  return entry.find(key) ? entry.at(key).string() : "";
}

/// `room` is the number of rows that the model may still have.
void add_row(LookupTable& table, double x, double y, const Place& place, std::size_t& room) {
  if (room-- == 0) refuse_size(table, place);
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

/// A row of a file: its cells in the columns that `entry` names, and its line.
using FileRow = std::pair<std::array<double, 3>, long>;

/// Sorted, and at most one more than there is room for. `keys` are "xy" or "xyz".
std::vector<FileRow> read_rows(const TomlValue& entry, std::string_view keys, std::size_t room,
                               Place& place) {
  const TomlValue& file = entry.at("file");
  const auto path = std::filesystem::path(file.place().file).parent_path() / file.string();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    file.refuse(
        fmt::format("names {}, which is not a file; give its path from the model file's folder",
                    in_quotes(path.string())));
  }
  std::vector<std::string> names;
  for (const char key : keys) names.push_back(entry.at({&key, 1}).string());
  ingest::CsvTable csv(ingest::InputFile(path == "-" ? "./-" : path.string()), names,
                       {read_decimal_mark(entry), "beside the table's `file`"});
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string unit_key = fmt::format("{}_unit", keys[i]);
    columns.push_back(csv.column(names[i]));
    require_header_unit(csv, columns.back(), table_unit(entry, unit_key), unit_key);
  }
  std::vector<FileRow> rows;
  while (rows.size() <= room && csv.next()) {
    FileRow& row = rows.emplace_back(FileRow{{}, csv.place().line});
    for (std::size_t i = 0; i < columns.size(); ++i) {
      row.first.at(i) = csv.number(columns[i]);
      if (!std::isfinite(row.first.at(i)))
        csv.fail(columns[i], "a table needs a number here; fill it in or remove the row");
    }
  }
  std::ranges::sort(rows, {}, [&](const FileRow& row) {
    return std::tuple(row.first[0], keys.size() > 2 ? row.first[1] : 0, row.second);
  });
  place = csv.place();
  return rows;
}

void read_curve(const TomlValue& entry, LookupTable& table, std::size_t& room) {
  if (entry.find("file") == nullptr) return read_points(entry, table, room);
  Place place;
  for (const auto& [cells, line] : read_rows(entry, "xy", room, place))
    add_row(table, cells[0], cells[1], {place.file, line}, room);
}

std::vector<double> read_axis(const TomlValue& axis) {
  std::vector<double> values;
  for (const TomlValue& value : axis.elements()) {
    if (!values.empty() && value.number() <= values.back())
      axis.refuse(
          fmt::format("has {} after {}; its values must rise", value.number(), values.back()));
    values.push_back(value.number());
  }
  return values;
}

void read_written_grid(const TomlValue& entry, LookupTable& table, LookupTable& second) {
  table.x = read_axis(entry.at("x"));
  second.x = read_axis(entry.at("y"));
  const std::span<const TomlValue> rows = entry.at("z").elements();
  const auto fits = [&](const TomlValue& row) {
    return row.is_array() && row.elements().size() == second.x.size();
  };
  if (rows.size() != table.x.size() || !std::ranges::all_of(rows, fits)) {
    entry.at("z").refuse(
        fmt::format("must have a row for each of the {} x, with a value for each of the {} y",
                    table.x.size(), second.x.size()));
  }
  for (const TomlValue& row : rows) {
    for (const TomlValue& value : row.elements()) table.y.push_back(value.number());
  }
}

void read_grid_file(const TomlValue& entry, LookupTable& table, LookupTable& second,
                    std::size_t room) {
  Place place;
  const std::vector<FileRow> rows = read_rows(entry, "xyz", room, place);
  if (rows.size() > room) refuse_size(table, place);
  for (const auto& [cells, line] : rows) {
    table.x.push_back(cells[0]);
    second.x.push_back(cells[1]);
    table.y.push_back(cells[2]);
  }
  for (std::vector<double>* axis : {&table.x, &second.x}) {
    std::ranges::sort(*axis);
    axis->erase(std::ranges::unique(*axis).begin(), axis->end());
  }
  const std::size_t width = second.x.size();
  for (std::size_t i = 0; i < std::max(rows.size(), table.x.size() * width); ++i) {
    const auto point = [&](std::size_t row) {
      return std::pair(rows[row].first[0], rows[row].first[1]);
    };
    if (i > 0 && i < rows.size() && point(i) == point(i - 1)) {
      throw InputError({place.file, rows[i].second},
                       fmt::format("the table {} has x = {}, y = {} twice; keep one",
                                   in_quotes(table.name), point(i).first, point(i).second));
    }
    const std::pair wanted(table.x[i / width], second.x[i % width]);
    if (i < rows.size() && point(i) == wanted) continue;
    throw InputError(
        {place.file},
        fmt::format("the table {} has no row for x = {}, y = {}; give one for every pair",
                    in_quotes(table.name), wanted.first, wanted.second));
  }
}

}  // namespace

LookupTables read_tables(std::span<const TomlValue> entries) {
  LookupTables tables;
  std::size_t room = kMostTableRows;
  for (const TomlValue& entry : entries) {
    entry.allow_only({"x", "y", "z", "file", "x_unit", "y_unit", "z_unit", "decimal"});
    const bool has_two = entry.find("z") != nullptr;
    if (!has_two && entry.find("z_unit")) entry.refuse("has a `z_unit`, but no `z`; add that");
    LookupTable table{entry.key(), entry.place(), table_unit(entry, "x_unit"),
                      table_unit(entry, has_two ? "z_unit" : "y_unit")};
    LookupTable second{.x_unit = table_unit(entry, "y_unit")};
    if (has_two) {
      entry.find("file") ? read_grid_file(entry, table, second, room)
                         : read_written_grid(entry, table, second);
      if (table.y.size() > room) refuse_size(table, entry.place());
      room -= table.y.size();
      table.columns = second.x.size();
    } else {
      read_curve(entry, table, room);
    }
    if (table.x.size() < 2 || (has_two && second.x.size() < 2))
      entry.refuse("has fewer than two points; add some, or make it a parameter");
    tables.push_back(std::make_shared<const LookupTable>(std::move(table)));
    if (has_two) tables.push_back(std::make_shared<const LookupTable>(std::move(second)));
  }
  return tables;
}

}  // namespace twind::service
