#include "service/files/twin_assets.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "ingest/logs/csv_table.hpp"
#include "ingest/topic_pattern.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

using Columns = std::map<std::size_t, const Adjustable*>;

InputFile open_list(const TomlValue& assets, const std::filesystem::path& folder) {
  const std::filesystem::path path = (folder.empty() ? "." : folder) / assets.string();
  try {
    return InputFile(path);
  } catch (const InputError& error) {
    throw InputError(assets.place(), error.what());
  }
}

Columns match_columns(const CsvTable& table, std::size_t id_column,
                      std::span<const Adjustable> adjustables, std::span<const std::string> names) {
  Columns columns;
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const std::string& name = table.header()[column];
    if (column == id_column || name.empty()) continue;
    const auto adjustable = std::ranges::find(adjustables, name, &Adjustable::name);
    if (adjustable == adjustables.end()) {
      table.fail(column, "the model has no such parameter; " + suggest(name, names));
    }
    columns[table.column(name)] = &*adjustable;
  }
  return columns;
}

Asset read_asset(CsvTable& table, std::size_t id_column, const Columns& columns) {
  Asset asset{std::string(table.text(id_column))};
  if (!valid_id(asset.id)) {
    table.fail(id_column, fmt::format("{} cannot be an id; {}", in_quotes(asset.id), kIdHelp));
  }
  for (const auto& [column, adjustable] : columns) {
    const double value = table.number(column);
    if (std::isnan(value)) continue;
    if (const auto fault = adjustable->fault(value)) table.fail(column, "the value " + *fault);
    asset.parameters[adjustable->name] = value;
  }
  return asset;
}

}  // namespace

std::vector<Asset> read_assets(const TomlValue& assets, const std::filesystem::path& folder,
                               std::span<const Adjustable> adjustables) {
  std::vector<std::string> names{"id"};
  for (const Adjustable& adjustable : adjustables) names.push_back(adjustable.name);
  CsvTable table(open_list(assets, folder), names);
  const std::size_t id_column = table.column("id");
  const Columns columns = match_columns(table, id_column, adjustables, names);

  std::vector<Asset> list;
  std::map<std::string, long> lines;
  while (table.next()) {
    if (list.size() == kMostListedAssets) {
      throw InputError(table.place(),
                       fmt::format("more than {} assets; split the fleet", kMostListedAssets));
    }
    list.push_back(read_asset(table, id_column, columns));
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

}  // namespace twind
