#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/events/cubic.hpp"
#include "sim_core/dynamics/solver.hpp"
#include "sim_core/dynamics/tolerance.hpp"
#include "sim_core/equations/compiled/compiled_model.hpp"
#include "sim_core/equations/compiled/diagnosis.hpp"

namespace twind {

/// One context's trial step, by any method.
class TrialView {
 public:
  virtual ~TrialView() = default;
  virtual Duration length() const = 0;

  /// The states, within their bounds, at a fraction of the trial. Exact at 0 and 1.
  virtual void states_at(double fraction, std::span<double> states) const = 0;

  void states_after(Duration ahead, std::span<double> states) const {
    states_at(to_seconds(ahead) / to_seconds(length()), states);
  }
};

/// All that happens round a step, whatever the method: events, delays and the ranges of tables.
/// Every solver does the same for each context:
///
///     settle, room, then trials (each judged with `error`, if the method can retry), then accept.
///
/// A workspace: no call depends on an earlier one, so one serves any number of contexts in any
/// order. For a model with none of these things, each call returns at once.
class EventLocator {
 public:
  /// `on_warning` hears of each table out of range, once in the life of this workspace.
  explicit EventLocator(std::shared_ptr<const CompiledModel> compiled, OnWarning on_warning = {});

  /// Whether the model gives it nothing to do.
  bool idle() const { return idle_; }

  /// As Solver::fire_events.
  [[nodiscard]] std::optional<Failure> settle(Context& context, OnEvent on_event) {
    return idle_ ? std::nullopt : settle_crossings(context, on_event);
  }

  /// How far a settled context may step, as far as its delays go. At least kShortestStep.
  Duration room(const Context& context) {
    return crossings_->delays.empty() ? kLongestDuration : room_for_delays(context);
  }

  /// How badly the trial follows remembered variables and conditions, as a fraction of what is
  /// allowed. NaN if one of them fails within it.
  double error(const Context& context, const TrialView& trial, const Tolerance& tolerance) {
    return looks_inside_ ? error_inside(context, trial, tolerance) : 0;
  }

  /// Moves the context to the end of the trial, or to the first nanosecond at which a condition has
  /// turned true, and records the way there. The event fires at the next `settle`.
  void accept(Context& context, const TrialView& trial);

  /// Which event, remembered variable or delayed output fails within the trial, if any.
  std::optional<Failure> diagnose(const Context& context, const TrialView& trial);

 private:
  // event_locator.cpp
  std::optional<Failure> settle_crossings(Context& context, OnEvent on_event);
  double error_inside(const Context& context, const TrialView& trial, const Tolerance& tolerance);
  void load(const Context& context, Duration ahead = {});
  void look(const Context& context);
  void look(const Context& context, const TrialView& trial, double fraction);
  bool survey(const Context& context, const TrialView& trial);
  std::optional<Failure> fault() const;
  void check_ranges();

  // event_locator_delays.cpp
  void note_jumps(Context& context);
  Duration room_for_delays(const Context& context);
  double delay_error(const Context& context, Duration length, const Tolerance& tolerance) const;
  void record(Context& context, Duration length) const;

  // event_locator_firing.cpp
  std::optional<Failure> fire(Context& context, std::size_t event, OnEvent on_event);
  Failure blame_event(std::size_t event, Failure::Kind kind, std::string_view what) const;
  double condition_error() const;
  void choose_probes(Duration length);
  std::optional<std::size_t> first_flip() const;
  bool take_truths(Context& context);
  Duration locate(Context& context, const TrialView& trial);

  std::shared_ptr<const CompiledModel> compiled_;
  const EquationModel* model_;
  const ZeroCrossings* crossings_;
  OnWarning on_warning_;
  bool looks_inside_, idle_;
  std::set<std::string> warned_;
  std::vector<double> registers_;
  std::vector<Cubic::Samples> remembered_, gaps_, whens_, recalled_;  ///< What `survey` saw.
  std::vector<double> truths_;
  std::vector<Duration> probes_;
  std::vector<std::size_t> due_;
};

}  // namespace twind
