#pragma once

#include <cmath>
#include <vector>

namespace twind::estimation {

/// One reading beside what a belief predicted of it: all that a measurement update needs.
struct Innovation {
  std::size_t signal = 0;
  double value = 0;                ///< The reading less the prediction; of an angle, the short way.
  double predicted_variance = 0;   ///< H P H'
  double noise_variance = 0;       ///< R
  std::vector<double> gradient{};  ///< H
  std::vector<double> cross{};     ///< P H'
  bool is_curved = false;          ///< CurvedSensor has found that the sensor is not linear here.

  double variance() const { return predicted_variance + noise_variance; }  ///< S
  double sd() const { return std::sqrt(variance()); }
  double normalised() const { return value / sd(); }
};

/// What a saturated sensor's reading says, by the moments of the truncated normal distribution.
class Censoring {
 public:
  /// The variable and its noise are at least this innovation's reading, or with a `side` of -1, at
  /// most. Makes the innovation's value what it is expected to have been.
  Censoring(Innovation& innovation, double side);

  /// Makes it the plain innovation that updates a belief as the censored one should. False if it
  /// says next to nothing.
  bool weigh(Innovation& innovation) const;

 private:
  double weight_;  ///< The share of a plain reading's information.
};

}  // namespace twind::estimation
