#pragma once

#include "estimation/advice/sqp.hpp"

namespace twind::estimation {

/// Goes on from the better of two points by sequential linear programming in a trust region. It
/// gets on where long steps stall, as when a state at its bound has no slope. Gives the best point
/// that meets the constraints, or else the last.
std::vector<double> minimise_in_trust_region(const ConstrainedFunction& function,
                                             const std::vector<double>& point,
                                             const std::vector<double>& other,
                                             std::span<const std::size_t> free);

}  // namespace twind::estimation
