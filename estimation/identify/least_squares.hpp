#pragma once

/// Bounded least squares in which the weights are themselves unknown (docs/reference/fit.md): one
/// for each sensor, or those that a filter gives each innovation. For the latter it is Fisher's
/// scoring.

#include <cstddef>
#include <cstdint>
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

  /// A variance or a rate of decay. It is above 0, moves by factors, and does not shrink below half
  /// its standard error: the residuals cannot show that it is smaller still.
  bool is_a_size = false;
};

/// The residuals of one sensor in one log: consecutive, and in time order.
struct ResidualSeries {
  enum class Kind : std::uint8_t {
    errors,         ///< Of one unknown sd for each sensor.
    innovations,    ///< The next series has their variances,
    log_variances,  ///< as logarithms. The first of them only weighs its innovation.
  };

  std::size_t sensor = 0;
  std::size_t begin = 0, size = 0;
  std::optional<double> wrap{};  ///< The period of an angle.
  Kind kind = Kind::errors;
  double weight = 1;  ///< Of innovations: what their likelihood counts for.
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

  double nudge = 1e-5;    ///< Of a value's size, for a derivative.
  double settled = 1e-3;  ///< A gain in misfit that is not worth a step. A move of one sd makes 1.
};

struct FitPoint {
  Numbers values;
  Numbers residuals;
  Numbers sds;  ///< For each sensor, the RMS of its `errors`.

  /// For each residual: what its slope is multiplied by, and what that product is then multiplied
  /// by in half the misfit's slope.
  Numbers weights{}, weighted{};

  /// Twice the negative log-likelihood, but for a constant.
  double misfit = 0;
};

struct FitOptimum {
  FitPoint point;
  std::vector<bool> on_bound;  ///< Whether a bound holds each value back.
  Numbers information{};       ///< Fisher's, about each value if the others were known.
  int steps = 0;
  bool converged = false;  ///< False if the steps ran out.
};

/// Empty if the model fails there.
std::optional<FitPoint> fit_point_at(const FitProblem& problem, Numbers values);

/// The nearest minimum of the misfit, by Levenberg–Marquardt steps within the bounds. Empty if the
/// model fails at `start`.
std::optional<FitOptimum> minimise_misfit(const FitProblem& problem, Numbers start,
                                          int most_steps = kMostFitSteps);

/// For each value, the weighted derivative of the residuals. It is 0 where the model fails
/// on both sides.
std::vector<Numbers> weighted_slopes(const FitProblem& problem, const FitPoint& point);

}  // namespace twind::estimation
