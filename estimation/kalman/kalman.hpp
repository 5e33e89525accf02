#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "estimation/filter/curved_sensor.hpp"
#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/innovation.hpp"
#include "estimation/kalman/error_coupling.hpp"
#include "estimation/kalman/saltation.hpp"
#include "estimation/kalman/sensitivities.hpp"
#include "estimation/kalman/surface_projection.hpp"
#include "estimation/kalman/transition.hpp"
#include "sim_core/dynamics/simulator.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

/// The steps of the continuous-discrete extended Kalman filter, each from one belief to the next:
///
///     kalman.predict(belief, stamp, notices);
///     kalman.innovation(belief, signal, reading, innovation);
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

  /// Of a reading of any sensor. Reuses the memory of `into`.
  void innovation(const Belief& belief, std::size_t signal, double reading, Innovation& into);

  /// Linearises an innovation better, if its sensor is of an output that is not linear.
  void relinearise(Belief& belief, double reading, Innovation& innovation) {
    const std::size_t variable = design_.settings.signals[innovation.signal].variable;
    if (variable >= design_.model().first_output())
      curved_.relinearise(belief, reading, innovation);
  }

  /// The measurement update, for an innovation of this belief. Changes nothing, and returns false,
  /// if the result would not be finite. `slopes` is left alone if the belief learns no error.
  bool update(Belief& belief, const Innovation& innovation, InnovationSlopes& slopes);
  bool update(Belief& belief, const Innovation& innovation);

  /// The Jacobian where the belief is, in all its columns. It lasts until the next step.
  std::span<const double> jacobian(Belief& belief);

  /// The variance of the sensor's innovation after so long with no readings, if that Jacobian held.
  double variance_ahead(Belief& belief, std::size_t signal, double seconds);

  /// Finds Belief::dead_zone anew.
  void find_dead_zone(Belief& belief);

  /// Covariance inflation: adds this much variance to the prediction, through the states behind it.
  /// It keeps the innovation true of the belief.
  void inflate(Belief& belief, Innovation& innovation, double variance);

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
  std::span<const double> prepared(const Belief& belief, std::span<const double> jacobian);
  double expected(const Belief& belief, std::size_t signal, std::span<double> gradient);
  double add_input_errors(const Belief& belief, std::size_t variable, std::span<double> gradient);
  void keep_within_bounds(const Context& before);

  const FilterDesign& design_;
  Simulator simulator_;
  std::unique_ptr<Evaluator> evaluator_;
  Saltation saltation_;
  SurfaceProjection projection_;
  ErrorCoupling coupling_;
  CurvedSensor curved_;
  Transition transition_, lookahead_;
  Covariance trial_;             ///< Takes the place of a belief's own, if it proves finite.
  std::vector<double> guesses_;  ///< Likewise, the value of each column.
  std::vector<double> direction_, absolute_, outputs_, output_gradients_, rates_, jacobian_, gains_,
      scratch_;
};

}  // namespace twind::estimation
