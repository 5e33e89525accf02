#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "service/files/sections/twin_values.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::service {

/// The index of the variable called `name`, which has one of the `roles`. Errors point at `where`.
std::size_t find_variable(const Model& model, std::string_view name,
                          std::initializer_list<Role> roles, const TomlValue& where);

/// Of a parameter. With a drift and no sd, it is known at the start and followed from there.
inline bool is_learned(const estimation::Tuning& tuning) {
  return tuning.sd > 0 || tuning.drift > 0;
}

/// The [parameters] and [states] of a twin of equations.
std::vector<estimation::Tuning> read_tunings(const TomlValue& file, const Model& model);

/// The model's parameters and inputs, with their bounds.
std::vector<Adjustable> adjustables_of(const Model& model);

}  // namespace twind::service
