#pragma once

#include <optional>
#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/saltation.hpp"
#include "estimation/filter/surface_projection.hpp"
#include "estimation/filter/transition.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/equations/compiled/evaluator.hpp"
#include "sim_core/kernel/notice.hpp"

namespace twind::estimation {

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

  /// `design` must outlive this. `on_warning` hears once of each table out of range.
  explicit Kalman(const FilterDesign& design, EventLocator::OnWarning on_warning = {});

  const FilterDesign& design() const { return design_; }

  /// Fires the model's events that are due, with a notice for each. Call it before each predict().
  [[nodiscard]] std::optional<Failure> settle(Belief& belief, Notices& notices);

  /// One solver step towards `limit`, as Integrator::step. On failure the time and values stay.
  [[nodiscard]] std::optional<Failure> predict(Belief& belief, Time limit);

  /// Brings the covariance level with the context. All below need that.
  void catch_up(Belief& belief);

  /// Moves to `time` without the equations: the values stay, and the uncertainty grows by its
  /// drift.
  void wait(Belief& belief, Time time) const;

  /// Of any variable. correct() then refers to this one.
  Expectation expect(const Belief& belief, std::size_t variable);

  /// The gradient of the variable last expected, over the design's columns.
  std::span<const double> gradient() const { return gradient_; }

  /// Adds this much variance to what was just expected, by inflating the states behind it.
  void inflate(Belief& belief, double variance);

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
  void carry(Covariance& covariance, std::span<const double> jacobian, Duration length);
  Tolerance tolerance_for(const Belief& belief);
  void keep_within_bounds(const Context& before);

  const FilterDesign& design_;
  Integrator integrator_;
  Evaluator evaluator_;
  EventLocator locator_;
  Saltation saltation_;
  SurfaceProjection projection_;
  Transition transition_{design_.drift, design_.mixing};
  Covariance trial_;             ///< Takes the place of a belief's own, if it proves finite.
  std::vector<double> guesses_;  ///< Likewise, the value of each column.
  std::vector<double> jacobian_, gradient_, cross_, direction_;
  std::vector<double> absolute_, outputs_, output_gradients_;
  double expected_variance_ = 0;
};

}  // namespace twind::estimation
