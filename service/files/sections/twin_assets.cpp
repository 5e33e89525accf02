#include "service/files/sections/twin_assets.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "ingest/logs/csv_table.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// By column. Null for one of notes, such as a name or a place.
using Columns = std::map<std::size_t, const Adjustable*>;

ingest::InputFile open_list(const TomlValue& assets, const std::filesystem::path& folder) {
  const std::filesystem::path path = (folder.empty() ? "." : folder) / assets.string();
  try {
    return ingest::InputFile(path);
  } catch (const InputError& error) {
    throw InputError(assets.place(), error.what());
  }
}

/// The parameter of exactly this name, else the only one of this name in any letter case.
const Adjustable* adjustable_for(const std::string& name, std::span<const Adjustable> adjustables) {
  const auto exact = std::ranges::find(adjustables, name, &Adjustable::name);
  if (exact != adjustables.end()) return &*exact;
  const auto alike = [&](const Adjustable& a) { return lower_case(a.name) == lower_case(name); };
  if (std::ranges::count_if(adjustables, alike) != 1) return nullptr;
  return &*std::ranges::find_if(adjustables, alike);
}

Columns match_columns(const ingest::CsvTable& table, std::size_t id_column,
                      std::span<const Adjustable> adjustables) {
  Columns columns;
  std::set<const Adjustable*> taken;
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const std::string& name = table.header()[column];
    if (column == id_column || name.empty() || name.starts_with('#')) continue;
    const Adjustable* adjustable = columns[column] = adjustable_for(name, adjustables);
    if (adjustable != nullptr && !taken.insert(adjustable).second) {
      table.fail(column, fmt::format("an earlier column gives {} too; remove one of them",
                                     in_quotes(adjustable->name)));
    }
  }
  return columns;
}

/// Unlike a blank, these are what is left of a value that was meant to be there.
bool is_failed_sum(std::string_view cell) {
  return cell.starts_with('#') || lower_case(cell).find("inf") != std::string::npos ||
         ingest::is_numeral(cell);
}

Asset read_asset(ingest::CsvTable& table, std::size_t id_column, const Columns& columns,
                 std::span<const std::string> names) {
  Asset asset{std::string(table.text(id_column))};
  if (!ingest::valid_id(asset.id)) {
    table.fail(id_column,
               fmt::format("{} cannot be an id; {}", in_quotes(asset.id), ingest::kIdHelp));
  }
  for (const auto& [column, adjustable] : columns) {
    const std::string_view cell = table.text(column);
    if (adjustable == nullptr) {
      if (!ingest::is_numeral(cell)) continue;
      table.fail(column,
                 "the model has no such parameter (start the name with # if it is a note); " +
                     suggest(table.header()[column], names));
    }
    const double value = table.number(column);
    if (std::isnan(value) && is_failed_sum(cell)) {
      table.fail(column, in_quotes(cell) + " is no value; write one, or leave the cell empty");
    }
    if (std::isnan(value)) continue;
    if (const auto fault = adjustable->fault(value)) table.fail(column, "the value " + *fault);
    asset.parameters[adjustable->name] = value;
  }
  return asset;
}

}  // namespace

std::vector<Asset> read_assets(const TomlValue& assets, const std::filesystem::path& folder,
                               std::span<const Adjustable> adjustables, char decimal_mark) {
  std::vector<std::string> names{"id"};
  for (const Adjustable& adjustable : adjustables) names.push_back(adjustable.name);
  ingest::CsvTable table(open_list(assets, folder), names, {decimal_mark});
  const std::size_t id_column = table.column("id");
  const Columns columns = match_columns(table, id_column, adjustables);

  std::vector<Asset> list;
  std::map<std::string, long> lines;
  while (table.next()) {
    if (list.size() == kMostListedAssets) {
      throw InputError(table.place(),
                       fmt::format("more than {} assets; split the fleet", kMostListedAssets));
    }
    list.push_back(read_asset(table, id_column, columns, names));
    const auto [first, is_new] = lines.emplace(list.back().id, table.place().line);
    if (!is_new) {
      table.fail(id_column, fmt::format("{} is on line {} too; give each asset one row",
                                        in_quotes(first->first), first->second));
    }
  }
  if (list.empty()) {
    throw InputError(table.place(), "no asset is listed; add a row for each, or remove `assets`");
  }
  return list;
}

}  // namespace twind::service
