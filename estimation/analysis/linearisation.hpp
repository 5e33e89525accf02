#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "estimation/analysis/matrix.hpp"
#include "sim_core/dynamics/dynamics.hpp"
#include "sim_core/dynamics/solvers/sparse_lu.hpp"

namespace twind::estimation {

/// The most states in one feedback loop for which every eigenvalue is found.
inline constexpr std::size_t kMostStatesInFull = 300;

/// The ways in which a small disturbance dies out, swings or grows.
struct Modes {
  std::vector<Eigenvalue> values;  ///< Per second, slowest first; one for a conjugate pair.
  bool complete = true;            ///< If not, they are the slowest few and the fastest.

  /// The largest and the least size among those that are not 0; or else 0.
  double fastest() const;
  double slowest() const;
  bool grow() const;
};

/// A model's rates and their slopes in the states, at one instant. Delayed values count as given.
class Linearisation {
 public:
  /// The dynamics must outlive it.
  explicit Linearisation(const Dynamics& dynamics);

  /// Returns whether the slopes differ from those before. One that is not finite counts as 0.
  bool move_to(const Context& context);

  /// Drops the rows of states that are running into a bound, where no step can overshoot.
  void drop_states_near_bounds(const Context& context);

  Modes modes() const;

  /// Solves for zero rates by Newton's method, and returns whether that worked. What the model
  /// conserves keeps its value. `sizes` says what counts as large for each state.
  bool find_rest(Context& context, const std::vector<double>& sizes);

 private:
  std::vector<std::vector<std::size_t>> loops() const;
  std::vector<double> factors(double shift) const;
  std::vector<Eigenvalue> extreme_eigenvalues() const;

  const Dynamics& dynamics_;
  std::unique_ptr<Evaluator> evaluator_;
  const Sparsity& pattern_;
  SparseLu lu_;
  std::vector<double> rates_, dense_, slopes_;  ///< A slope for each entry of the pattern.
};

}  // namespace twind::estimation
