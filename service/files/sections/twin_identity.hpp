#pragma once

#include <filesystem>
#include <span>

#include "service/files/sections/twin_values.hpp"
#include "service/files/twin_file.hpp"

namespace twind::service {

/// Settles whether the file at `path` is one asset or a fleet, and sets the spec's `fleet`,
/// `id_field` and `assets`. The spec has its sources already, and `places` says where each is
/// written. `adjustables` are the columns that a list of assets may have.
void read_identity(const TomlValue& file, const std::filesystem::path& path, TwinUse use,
                   std::span<const Place> places, std::span<const Adjustable> adjustables,
                   TwinSpec& spec);

/// Narrows a fleet's patterns to one of its assets.
void fill_ids(ingest::Source& source, std::string_view id);

}  // namespace twind::service
