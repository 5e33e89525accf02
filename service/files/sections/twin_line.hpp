#pragma once

#include <filesystem>

#include "service/files/toml/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/line/layout.hpp"

namespace twind::service {

/// Reads the rest of a twin file whose model is this line (docs/reference/lines.md). Throws
/// InputError.
void read_line_twin(const TomlValue& file, TwinUse use, line::Layout layout, TwinSpec& spec);

}  // namespace twind::service
