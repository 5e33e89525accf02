#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "service/files/toml_file.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind::service {

/// The model that a file's top table describes. Throws InputError.
std::shared_ptr<const EquationModel> read_model(const TomlValue& file);

/// A bundled model, or else the file at that path from `base_folder`. `named_at` is where the user
/// asked for it. Throws InputError.
TomlValue open_model(std::string_view name_or_path, const std::filesystem::path& base_folder,
                     const Place& named_at);

/// The equations in that file.
std::shared_ptr<const EquationModel> load_model(std::string_view name_or_path,
                                                const std::filesystem::path& base_folder = {},
                                                const Place& named_at = {});

}  // namespace twind::service
