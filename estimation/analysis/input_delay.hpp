#pragma once

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// Whether all that a parameter does to the twin is to delay inputs, or what follows from inputs at
/// once. Those are steps, so the readings do depend on it, but the filter finds no slope to follow.
bool only_delays_inputs(const FilterDesign& design, std::size_t parameter);

}  // namespace twind::estimation
