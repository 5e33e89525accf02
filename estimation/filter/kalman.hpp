#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/innovation.hpp"
#include "estimation/filter/saltation.hpp"
#include "estimation/filter/surface_projection.hpp"
#include "estimation/filter/transition.hpp"
#include "sim_core/dynamics/simulator.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

/// The steps of the continuous-discrete extended Kalman filter, each from one belief to the next:
///
///     kalman.predict(belief, stamp, notices);
///     kalman.innovation(belief, sensor, reading, innovation);
///     kalman.update(belief, innovation);
///
/// A workspace: it keeps nothing that shapes a result, so one serves a whole fleet on one thread,
/// and a step does not allocate.
class Kalman {
 public:
  /// The limit on solver steps between two samples.
  static constexpr std::int64_t kMostSteps = 1'000'000;

  /// `design` must outlive this.
  explicit Kalman(const FilterDesign& design, OnWarning on_warning = {});

  const FilterDesign& design() const { return design_; }

  /// The time update, to exactly `until`, with a notice for each of the model's events on the way.
  /// Those of `until` itself are left. On failure the belief is as far as it got.
  [[nodiscard]] std::optional<Failure> predict(Belief& belief, Time until, Notices& notices);

  /// The same by whole solver steps, and with the events of where they end. So where it is called
  /// changes no bit of what follows. Only predict() may come next.
  [[nodiscard]] std::optional<Failure> predict_whole_steps(Belief& belief, Time until,
                                                           Notices& notices);

  /// Fires the events that predict() has left.
  [[nodiscard]] std::optional<Failure> fire_events(Belief& belief, Notices& notices);

  /// Moves to `time` without the equations: the values stay, and the process noise builds up.
  void wait(Belief& belief, Time time);

  /// Reuses the memory of `into`.
  void innovation(const Belief& belief, const SignalSettings& sensor, double reading,
                  Innovation& into);

  /// The measurement update, for an innovation of this belief. Changes nothing, and returns false,
  /// if the result would not be finite.
  bool update(Belief& belief, const Innovation& innovation);

  /// Covariance inflation: adds this much variance to the prediction, through the states behind it.
  /// This and the next keep the innovation true of the belief.
  void inflate(Belief& belief, Innovation& innovation, double variance);

  /// Covariance resetting, for the parameters that bear on the prediction: each keeps its value,
  /// becomes independent, and has at least `factor` times its starting sd.
  void unlearn(Belief& belief, Innovation& innovation, double factor) const;

  /// The best guess of any variable.
  double value_of(const Belief& belief, std::size_t variable);

  /// Fills the report's values and sd.
  void describe(const Belief& belief, Report& report);

  /// Why some part of the belief is not finite.
  std::optional<Failure> diagnose(const Belief& belief);

 private:
  class TimeUpdate;

  void catch_up(Belief& belief);
  void propagate(Belief& belief, std::span<const double> jacobian, Duration length);
  void keep_within_bounds(const Context& before);

  const FilterDesign& design_;
  Simulator simulator_;
  std::unique_ptr<Evaluator> evaluator_;
  Saltation saltation_;
  SurfaceProjection projection_;
  Transition transition_;
  Covariance trial_;             ///< Takes the place of a belief's own, if it proves finite.
  std::vector<double> guesses_;  ///< Likewise, the value of each column.
  std::vector<double> direction_, absolute_, outputs_, output_gradients_;
};

}  // namespace twind::estimation
