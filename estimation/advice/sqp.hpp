#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace twind::estimation {

/// A point's cost, and its constraints, each of which is met if it is at least 0. All of them
/// change by about 1 from one end of the unit cube to the other.
struct ConstrainedValue {
  double cost = 0;
  std::vector<double> slacks{};
};

/// Gives nothing once there is no more time.
using ConstrainedFunction = std::function<std::optional<ConstrainedValue>(std::span<const double>)>;

/// A local minimum in the unit cube, by sequential quadratic programming (NLopt's SLSQP) on forward
/// differences. Only the `free` coordinates move. If the constraints cannot be met, it is the
/// cheapest of the points that miss them least, in the sum of squares.
std::vector<double> minimise_by_sqp(const ConstrainedFunction& function, std::vector<double> start,
                                    std::span<const std::size_t> free);

}  // namespace twind::estimation
