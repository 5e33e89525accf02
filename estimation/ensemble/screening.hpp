#pragma once

#include "estimation/ensemble/ensemble.hpp"

namespace twind::estimation {

/// The result of an ensemble's first few members, if they show that the chance of its first watch
/// is below ForecastSpec::chance_of_interest (docs/reference/alarms.md). Else it takes them all.
std::optional<EnsembleResult> screen(EnsembleDesign& design, const std::atomic<bool>& cancelled);

}  // namespace twind::estimation
