#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "service/files/toml/toml_file.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind::service {

/// The model that a file's top table describes. Throws InputError.
std::shared_ptr<const EquationModel> read_model(const TomlValue& file);

/// A bundled model, or else the file at that path from `base_folder`. `named_at` is where the user
/// asked for it. Throws InputError.
TomlValue open_model(std::string_view name_or_path, const std::filesystem::path& base_folder,
                     const Place& named_at);

/// Whether a model's name is the path of an FMU.
bool is_fmu(std::string_view name_or_path);

/// The equations in that file, or the FMU. Of a large FMU's variables, it takes those that are
/// `mentioned`, as whole words, in a twin file or a command.
std::shared_ptr<const Model> load_model(std::string_view name_or_path,
                                        const std::filesystem::path& base_folder = {},
                                        const Place& named_at = {},
                                        std::string_view mentioned = {});

}  // namespace twind::service
