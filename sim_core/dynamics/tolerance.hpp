#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace twind {

/// How hard a solver tries. A step may add to each state an error of its `absolute` entry plus
/// `relative` times its size.
struct Tolerance {
  double relative = 1e-8;
  std::span<const double> absolute = {};  ///< Empty, or an entry for each state.
  std::int64_t most_steps = 1'000'000;    ///< The limit on Context::steps.

  /// This many times `absolute` would go unnoticed, if it happens once and does not add up.
  double negligible = 1e3;

  double floor(std::size_t state) const { return absolute.empty() ? 0 : absolute[state]; }
};

/// The tolerance for a model that runs alone, where nothing says which errors matter: relative,
/// with a floor from each state's own peak so far, so that a decay is not chased for ever.
class PeakTolerance {
 public:
  explicit PeakTolerance(double relative = 1e-8) : relative_(relative) {}

  /// Call before each step with the present states. The result lasts until the next call.
  Tolerance operator()(std::span<const double> states);

 private:
  double relative_;
  std::vector<double> floors_;
};

}  // namespace twind
