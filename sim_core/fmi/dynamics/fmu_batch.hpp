#pragma once

#include "sim_core/dynamics/events/first_passage.hpp"
#include "sim_core/dynamics/events/goal_meter.hpp"
#include "sim_core/fmi/dynamics/fmu_solver.hpp"

namespace twind::fmi {

/// Moves an FMU's members one after another. Watches and goals are followed in
/// FmuModel::equations(), which is shown the FMU's outputs that they read.
class FmuBatch final : public BatchIntegrator {
 public:
  /// As Dynamics::make_batch.
  FmuBatch(const std::shared_ptr<const FmuDynamics>& dynamics, const ForecastSpec& spec,
           std::span<const std::optional<Wrap>> wraps);

  std::size_t lanes() const override { return 1; }
  double step_cost() const override { return step_cost_; }
  std::span<const std::size_t> variables(std::size_t watch) const override {
    return first_passage_.variables(watch);
  }
  bool holds(std::size_t watch, const Context& context) override {
    return first_passage_.holds(watch, frame_of(context));
  }
  std::span<const double> margins(std::size_t requirement, const Context& context) override {
    return goals_.margins(requirement, frame_of(context));
  }
  double objective(const Context& context) override { return goals_.objective(frame_of(context)); }
  std::span<const std::size_t> goal_variables() const override { return goals_.variables(); }
  void fire_events(std::span<EnsembleMember> members) override;
  void advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance,
               WorkBudget& budget) override;
  const std::string& divergence() const override { return divergence_; }

 private:
  class WithOutputs;

  void copy_to_frame(const Context& context);
  const Context& frame_of(const Context& context);
  void step(EnsembleMember& member, Time until, const Tolerance& tolerance);
  void give_up(EnsembleMember& member, const Failure& failure);

  FmuSolver solver_;
  FmuSystem system_;
  FirstPassage first_passage_;
  GoalMeter goals_;
  std::vector<std::size_t> read_;  ///< The FMU's outputs that they read, as variables.
  double step_cost_;
  Context frame_, before_;
  std::string divergence_;
};

}  // namespace twind::fmi
