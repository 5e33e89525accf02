#pragma once

/// The key `wrap`, of a model's variable or of a sensor. Each function throws InputError.

#include "service/files/toml/toml_file.hpp"
#include "sim_core/equations/model/model_source.hpp"

namespace twind::service {

/// A period, or the two ends of a turn. Each is a number, or a constant such as "2*pi".
Wrap read_wrap(const TomlValue& value);

/// Whether two lengths of a turn differ by no more than writing 6.2832 for 2*pi does.
bool is_same_period(double a, double b);

/// Refuses a variable whose bounds are the ends of a turn, since it would stop at them.
void require_free_turning(const Variable& variable, double period, const TomlValue& wrap);

}  // namespace twind::service
