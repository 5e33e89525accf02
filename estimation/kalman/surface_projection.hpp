#pragma once

#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/kalman/covariance.hpp"
#include "sim_core/dynamics/context.hpp"

namespace twind::estimation {

/// Estimate projection onto the switching surfaces that a model slides along. Each reading's noise,
/// or a forecast's, would knock a parked shaft loose, and friction would stop it again at once. A
/// workspace.
class SurfaceProjection {
 public:
  /// Both must outlive this.
  SurfaceProjection(const Dynamics& dynamics, Evaluator& evaluator)
      : can_slide_(dynamics.structure().can_slide),
        variables_(dynamics.columns().size()),
        evaluator_(evaluator) {}

  /// Puts `corrected`, a value for each column, back on the surfaces of `before`, unless it is
  /// clearly off them, or the drift is too strong for the switch to hold. Tells whether it did.
  bool project(const Context& before, const Covariance& covariance, std::span<const double> drift,
               std::span<double> corrected);

 private:
  bool can_slide_;
  std::size_t variables_;  ///< The columns that are the model's own.
  Evaluator& evaluator_;
  std::vector<SlidingState> held_;
};

}  // namespace twind::estimation
