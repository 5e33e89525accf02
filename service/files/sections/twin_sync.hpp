#pragma once

#include "service/files/toml/toml_file.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind::service {

inline constexpr Duration kShortestPublish = std::chrono::milliseconds(1);

/// The file's [sync] table, laid over the defaults of its kind of model.
Sync read_sync(const TomlValue& file, Sync defaults);

}  // namespace twind::service
