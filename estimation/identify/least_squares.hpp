#pragma once

/// Bounded least squares in which each sensor's weight is itself unknown (docs/fit.md).

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace twind::estimation {

inline constexpr int kMostFitSteps = 200;

/// One number to be found.
struct FreeParameter {
  double guess = 0;  ///< Also tells its order of size, unless it is 0.
  double min = 0, max = 0;
};

/// The residuals of one sensor in one log: consecutive, and in time order.
struct ResidualSeries {
  std::size_t sensor = 0;
  std::size_t begin = 0, size = 0;
  std::optional<double> wrap{};  ///< The period of an angle.
};

using Numbers = std::vector<double>;

struct FitProblem {
  std::vector<FreeParameter> parameters;
  std::vector<ResidualSeries> series;  ///< Together they cover the residuals.

  /// For each sensor, an error too small to matter. Above 0; it keeps a perfect fit's weight
  /// finite.
  Numbers resolutions;

  /// The residuals at each of several points, which may be worked on at once. Those of a point
  /// where the model fails are empty.
  std::function<std::vector<Numbers>(std::span<const Numbers>)> residuals;
};

struct FitPoint {
  Numbers values;
  Numbers residuals;
  Numbers sds;  ///< For each sensor, the RMS of its residuals.

  /// The sum over sensors of n log(sd²): twice the negative log-likelihood, but for a constant.
  double misfit = 0;
};

struct FitOptimum {
  FitPoint point;
  std::vector<bool> on_bound;  ///< Whether a bound holds each value back.
  int steps = 0;
  bool converged = false;  ///< False if the steps ran out.
};

/// The nearest minimum of the misfit, by Levenberg–Marquardt steps within the bounds. Empty if the
/// model fails at `start`.
std::optional<FitOptimum> minimise_misfit(const FitProblem& problem, Numbers start,
                                          int most_steps = kMostFitSteps);

/// For each value, the derivative of the residuals over their sds. It is 0 where the model fails
/// on both sides.
std::vector<Numbers> weighted_slopes(const FitProblem& problem, const FitPoint& point);

}  // namespace twind::estimation
