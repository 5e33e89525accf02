#pragma once

#include <string>

#include "sim_core/fmi/runtime/fmu.hpp"

namespace twind::fmi {

/// Takes an FMU through hundreds of events, by a random walk, to see whether a Path can stand for
/// its discrete state. If not, says why, as an FmuError would.
std::string explore_discrete_states(const Fmu& fmu);

}  // namespace twind::fmi
