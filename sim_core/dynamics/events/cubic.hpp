#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace twind {

/// How one quantity runs through a step, as a function of the fraction of that step.
class Cubic {
 public:
  /// Where the quantity is sampled. The middle sample only tests the fit; it lies off any simple
  /// fraction, so that an oscillation cannot look flat in all five.
  static constexpr std::array<double, 5> kFractions{0, 0.25, 0.4472135955, 0.75, 1};
  using Samples = std::array<double, kFractions.size()>;

  /// Equal samples give exactly a constant.
  explicit Cubic(const Samples& y) {
    const double first = 4 * (y[1] - y[0]), middle = 2 * (y[3] - y[1]), last = 4 * (y[4] - y[3]);
    const double bend = (middle - first) / 0.75;
    const double skew = (last - middle) / 0.75 - bend;
    powers = {y[0], first - 0.25 * bend + 0.1875 * skew, bend - skew, skew};
    misfit = std::abs((*this)(kFractions[2]) - y[2]);
    const auto [least, most] = std::ranges::minmax(y);
    range = most - least;
    size = std::max(-least, most);
  }

  double operator()(double x) const {
    return powers[0] + x * (powers[1] + x * (powers[2] + x * powers[3]));
  }

  /// The fractions at which it turns round. Either may be NaN, or outside the step.
  std::array<double, 2> turns() const {
    const double a = 3 * powers[3], b = powers[2], c = powers[1];
    const double q = -(b + std::copysign(std::sqrt(b * b - a * c), b));
    return {q / a, c / q};
  }

  std::array<double, 4> powers{};
  double misfit = 0;           ///< At the middle sample.
  double range = 0, size = 0;  ///< Of the samples: their spread and their largest magnitude.
};

}  // namespace twind
