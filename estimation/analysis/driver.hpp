#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/solvers/fixed_stepper.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"

namespace twind::estimation {

/// A tolerance at which the default solver takes every step that it is offered, whole.
inline constexpr double kAnyError = 1e3;

struct Stepping {
  Method method = Method::automatic;
  Duration step{};  ///< Of euler and rk4.
  double tolerance = Tolerance().relative;
};

/// The most steps in one run: 200,000, and fewer for a large model.
std::int64_t most_steps(const Model& model);

/// One run of a model, a step at a time. It ends at a failure, at an event that stops it, or after
/// most_steps().
class Driver {
 public:
  Driver(const std::shared_ptr<const CompiledModel>& compiled, Context start,
         const Stepping& stepping = {});

  /// One step towards `limit`, or all of them, with the events that follow. False if the run has
  /// ended.
  bool step(Time limit);
  bool advance(Time until);
  void set(std::span<const std::pair<std::size_t, double>> values);

  const Context& context() const { return context_; }
  std::span<const double> states() const {
    return std::span(context_.values).subspan(model_.first_state());
  }
  double seconds() const { return to_seconds(context_.time - context_.start); }

  /// The events at the end of the last step.
  std::span<const std::size_t> fired() const { return fired_; }
  std::optional<std::size_t> stopped_by() const { return stopped_by_; }
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  void settle();

  const Model& model_;
  Context context_;
  Integrator integrator_;
  std::optional<FixedStepper> fixed_;
  EventLocator locator_;
  PeakTolerance tolerance_;
  bool takes_whole_steps_;
  std::int64_t steps_left_;
  std::vector<std::size_t> fired_;
  std::optional<std::size_t> stopped_by_;
  std::optional<Failure> failure_;
};

/// A few hundred of a run's contexts, spread evenly over its steps.
class Trajectory {
 public:
  explicit Trajectory(const Context& start) : contexts_{start} {}

  void add(const Context& context);
  void end_with(const Context& context) { contexts_.push_back(context); }

  /// Adds each step up to `until`. False if the run ends first.
  bool follow(Driver& driver, Time until);

  std::span<const Context> contexts() const { return contexts_; }

 private:
  std::vector<Context> contexts_;
  std::size_t offered_ = 0, stride_ = 1;
};

}  // namespace twind::estimation
