#pragma once

#include <span>

#include "sim_core/kernel/plan.hpp"

namespace twind::service {

/// The error that made these misses: their root mean square, and their integral time scale. None if
/// they are too few.
SeriesError error_from_misses(std::span<const SeriesPoint> misses);

}  // namespace twind::service
