#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/simulation.hpp"

namespace twind::estimation {

/// A tolerance at which the default solver takes every step that it is offered, whole.
inline constexpr double kAnyError = 1e3;

/// The most steps in one run: 200,000, and fewer for a large model.
std::int64_t most_steps(const Model& model);

/// A Simulation that is looked at after each step and its events, and that gives up after
/// most_steps().
class TrialRun {
 public:
  TrialRun(const Dynamics& dynamics, Context start, const Stepping& stepping = {});
  TrialRun(const TrialRun&) = delete;
  TrialRun& operator=(const TrialRun&) = delete;

  /// One step towards `limit`, or all of them. False if the run has ended.
  bool step(Time limit);
  bool advance(Time until);

  void set(std::span<const std::pair<std::size_t, double>> values);

  const Context& context() const { return simulation_.context(); }
  std::span<const double> states() const { return simulation_.states(); }
  double seconds() const { return to_seconds(context().time - context().start); }

  /// The events at the end of the last step.
  std::span<const std::size_t> fired() const { return fired_; }
  const Halt& halt() const { return simulation_.halt(); }

 private:
  Simulation simulation_;
  bool takes_whole_steps_;
  std::int64_t steps_left_;
  std::vector<std::size_t> fired_;
};

/// A few hundred of a run's contexts, spread evenly over its steps.
class Trajectory {
 public:
  explicit Trajectory(const Context& start) : contexts_{start} {}

  void add(const Context& context);
  void end_with(const Context& context) { contexts_.push_back(context); }

  /// Adds each step up to `until`. False if the run ends first.
  bool follow(TrialRun& trial, Time until);

  std::span<const Context> contexts() const { return contexts_; }

 private:
  std::vector<Context> contexts_;
  std::size_t offered_ = 0, stride_ = 1;
};

}  // namespace twind::estimation
