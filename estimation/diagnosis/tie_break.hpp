#pragma once

#include <span>
#include <string>
#include <vector>

#include "estimation/diagnosis/fault_replay.hpp"

namespace twind::estimation {

/// What would tell the first of these faults from the others, such as "a change of voltage" or
/// "a sensor of current". There is always something.
std::vector<std::string> tie_breaks(FaultReplay& replay, std::span<const Fault> faults);

}  // namespace twind::estimation
