#pragma once

#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/kalman/error_coupling.hpp"
#include "estimation/kalman/transition.hpp"
#include "sim_core/dynamics/simulation.hpp"
#include "sim_core/dynamics/work_budget.hpp"

namespace twind::estimation {

/// The uncertainty that drift adds over a stretch of time, carried through the dynamics of a
/// reference member that feels no noise. Once that member fails or stops, its last Jacobian serves.
class ProcessNoise {
 public:
  /// `design` must outlive this. A solver step costs `step_cost` operations.
  ProcessNoise(const FilterDesign& design, const Belief& start, double step_cost);

  /// The operations in one transition, or one factorisation, of this many columns.
  static double matrix_cost(std::size_t columns);

  void advance(Time until, WorkBudget& budget);

  /// Makes a variable exactly so, now.
  void set(std::size_t variable, double value);

  /// A column gains no more noise.
  void quieten(std::size_t column);

  /// How fast a state forgets a change of itself alone, per second.
  double relaxation(std::size_t state) const { return -jacobian_[state * drift_.size() + state]; }

  /// What has built up since the last call. It lasts until the next advance.
  const Covariance& collect();

 private:
  void carry(WorkBudget& budget);
  std::span<const double> find_jacobian();

  const FilterDesign& design_;
  Simulation reference_;
  std::unique_ptr<Evaluator> evaluator_;
  ErrorCoupling coupling_;
  std::vector<SlowError> errors_;  ///< The belief's, all at 0.
  std::vector<double> drift_, decay_;
  double step_cost_;
  Transition transition_;
  Covariance noise_;
  std::vector<double> jacobian_;
  Time time_;
  Duration behind_{};    ///< How long `jacobian_` has held, and is not yet in `noise_`.
  Duration computed_{};  ///< The stretch that `transition_` has for `jacobian_`, or 0.
  bool collected_ = true;
};

}  // namespace twind::estimation
