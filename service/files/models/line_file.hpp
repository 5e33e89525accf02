#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "service/files/toml/toml_file.hpp"
#include "sim_core/line/layout.hpp"

namespace twind::service {

/// The line that a file's top table describes (docs/reference/lines.md). Throws InputError.
line::Layout read_line(const TomlValue& file);

/// The line in the file that load_model() would read, or empty if it holds equations.
std::optional<line::Layout> load_line(std::string_view name_or_path,
                                      const std::filesystem::path& base_folder = {},
                                      const Place& named_at = {});

}  // namespace twind::service
