#pragma once

#include <span>
#include <string>

#include "estimation/diagnosis/odds.hpp"
#include "sim_core/kernel/evidence.hpp"

namespace twind::estimation {

/// The odds in the user's names, units and words. `standing` are the faults before these.
Finding make_finding(FaultReplay& replay, std::span<const FaultFit> fits, const Odds& odds,
                     std::span<const Fault> standing, Time now);

Finding unknown_finding(Time now, std::string message);

}  // namespace twind::estimation
