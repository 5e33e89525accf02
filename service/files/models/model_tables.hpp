#pragma once

#include <span>

#include "service/files/toml/toml_file.hpp"
#include "sim_core/equations/graph/graph.hpp"

namespace twind::service {

/// The entries of a model's [tables]. A CSV file's path counts from the folder of the file that
/// names it. Throws InputError.
LookupTables read_tables(std::span<const TomlValue> entries);

}  // namespace twind::service
