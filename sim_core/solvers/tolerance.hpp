#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace twind {

inline constexpr double kSlidingTolerance = 1e-4;

/// How hard a solver tries. A step may add to each state an error of its `absolute` entry plus
/// `relative` times its size.
struct Tolerance {
  double relative = 1e-8;
  std::span<const double> absolute = {};  ///< Empty, or an entry for each state.
  std::int64_t most_steps = 1'000'000;    ///< The limit on Motion::steps.
  double sliding_scale = 1e3;  ///< What `absolute` is multiplied by while a motion slides.
  double scale = 1;            ///< What it is multiplied by now.

  double floor(std::size_t state) const { return absolute.empty() ? 0 : scale * absolute[state]; }

  /// For a motion that slides along a switch, where each step costs an error in proportion to its
  /// length, but those errors do not add up.
  Tolerance loosened() const {
    Tolerance loose = *this;
    loose.relative = std::max(relative, kSlidingTolerance);
    loose.scale = sliding_scale;
    return loose;
  }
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
