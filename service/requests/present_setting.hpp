#pragma once

#include <string>

#include "sim_core/kernel/blueprint.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::service {

/// What a fixed parameter, or a line's cycle, interval or capacity, now is in this one twin, which
/// its asset's row or a `set` may have changed. Throws InputError for any other name.
double present_setting(const std::string& name, const Blueprint& blueprint, const State& state);

}  // namespace twind::service
