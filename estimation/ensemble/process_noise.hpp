#pragma once

#include <vector>

#include "estimation/ensemble/work_budget.hpp"
#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/transition.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"

namespace twind::estimation {

/// The uncertainty that drift adds over a stretch of time, carried through the dynamics of a
/// reference member that feels no noise. Once that member fails or stops, its last Jacobian serves.
class ProcessNoise {
 public:
  /// `design` must outlive this. A solver step costs `step_cost` operations.
  ProcessNoise(const FilterDesign& design, Context reference, double step_cost);

  /// The operations in one transition, or one factorisation, of this many columns.
  static double matrix_cost(std::size_t columns);

  void advance(Time until, WorkBudget& budget);

  /// Makes a variable exactly so, now.
  void set(std::size_t variable, double value);

  /// What has built up since the last call. It lasts until the next advance.
  const Covariance& collect();

 private:
  bool step(Time limit);
  void carry(WorkBudget& budget);

  const FilterDesign& design_;
  Context reference_;
  double step_cost_;
  Integrator integrator_;
  EventLocator locator_;
  PeakTolerance tolerance_;
  Transition transition_;
  Covariance noise_;
  std::vector<double> jacobian_, next_jacobian_;
  Time time_;
  Duration behind_{};    ///< How long `jacobian_` has held, and is not yet in `noise_`.
  Duration computed_{};  ///< The stretch that `transition_` has for `jacobian_`, or 0.
  bool moving_ = true, collected_ = true;
};

}  // namespace twind::estimation
