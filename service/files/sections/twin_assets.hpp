#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "service/files/sections/twin_values.hpp"
#include "sim_core/kernel/blueprint.hpp"

namespace twind::service {

inline constexpr std::size_t kMostListedAssets = 100'000;

/// The CSV file that `assets` names, from `folder`: an `id` column, and a column for any of the
/// `adjustables`. An empty cell leaves the fleet's value.
std::vector<Asset> read_assets(const TomlValue& assets, const std::filesystem::path& folder,
                               std::span<const Adjustable> adjustables, char decimal_mark);

}  // namespace twind::service
