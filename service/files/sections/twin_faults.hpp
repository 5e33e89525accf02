#pragma once

#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "service/files/toml/toml_file.hpp"

namespace twind::service {

inline constexpr std::size_t kMostFaults = 1000;

/// The [faults] table of a twin whose signals are in `settings`. Empty if there is none.
std::vector<estimation::Hypothesis> read_faults(const TomlValue& file,
                                                const estimation::FilterSettings& settings);

}  // namespace twind::service
