#pragma once

#include "estimation/filter/filter_settings.hpp"
#include "service/files/toml/toml_file.hpp"

namespace twind::service {

/// Gives all the sensors of one variable the same `wrap`: the model's, or else that which one of
/// them has. The signals must have their units. Throws InputError where two disagree.
void read_wraps(const TomlValue& file, estimation::FilterSettings& settings);

}  // namespace twind::service
