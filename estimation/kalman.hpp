#pragma once

#include <optional>
#include <vector>

#include "estimation/filter_design.hpp"
#include "estimation/transition.hpp"
#include "sim_core/equations/evaluator.hpp"
#include "sim_core/solvers/integrator.hpp"

namespace twind {

/// What a belief says a variable is.
struct Expectation {
  double value = 0;
  double variance = 0;
};

/// The steps of the extended Kalman filter, each from one belief to the next. A workspace: it
/// keeps nothing that shapes a result, so one serves a whole fleet, and a step does not allocate.
class Kalman {
 public:
  /// The limit on solver steps between two samples.
  static constexpr std::int64_t kMostSteps = 1'000'000;

  /// `design` must outlive this.
  explicit Kalman(const FilterDesign& design);

  const FilterDesign& design() const { return design_; }

  /// One solver step towards `limit`, as Integrator::step. On failure the belief stays as it was.
  [[nodiscard]] std::optional<Failure> predict(Belief& belief, Time limit);

  /// Moves to `time` without the equations: the values stay, and the doubt grows by its drift.
  void wait(Belief& belief, Time time) const;

  /// Of any variable. correct() then refers to this one.
  Expectation expect(const Belief& belief, std::size_t variable);

  /// The gradient of the variable last expected, over the design's columns.
  std::span<const double> gradient() const { return gradient_; }

  /// Adds this much variance to what was just expected, by doubting the states behind it.
  void widen(Belief& belief, double variance);

  /// Unlearns the parameters that bear on what was just expected: each keeps its value, becomes
  /// independent, and has at least `factor` times its starting sd.
  void unlearn(Belief& belief, double factor);

  /// Fuses a reading that is `innovation` above what was just expected. Changes nothing, and
  /// returns false, if the result would not be finite.
  bool correct(Belief& belief, double innovation, double noise_sd);

  /// Fills the report's values and sd.
  void describe(const Belief& belief, Report& report);

  /// Why some part of the belief is not finite.
  std::optional<Failure> diagnose(const Belief& belief);

 private:
  Tolerance tolerance_for(const Belief& belief);
  void keep_within_bounds(const Belief& before, Belief& after) const;

  const FilterDesign& design_;
  Integrator integrator_;
  Evaluator evaluator_;
  Transition transition_;
  Belief trial_;
  std::vector<double> jacobian_, gradient_, cross_, direction_;
  std::vector<double> absolute_, outputs_, output_gradients_;
  double expected_variance_ = 0;
};

}  // namespace twind
