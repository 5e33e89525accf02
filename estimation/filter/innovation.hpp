#pragma once

#include <cmath>
#include <vector>

namespace twind::estimation {

/// One reading beside what a belief predicted of it: all that a measurement update needs.
struct Innovation {
  double value = 0;                ///< The reading less the prediction; of an angle, the short way.
  double predicted_variance = 0;   ///< H P H'
  double noise_variance = 0;       ///< R
  std::vector<double> gradient{};  ///< H
  std::vector<double> cross{};     ///< P H'

  double variance() const { return predicted_variance + noise_variance; }  ///< S
  double sd() const { return std::sqrt(variance()); }
  double normalised() const { return value / sd(); }
};

}  // namespace twind::estimation
