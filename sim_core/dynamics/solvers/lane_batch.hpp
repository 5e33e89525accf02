#pragma once

#include <array>
#include <optional>
#include <string>

#include "sim_core/dynamics/events/first_passage.hpp"
#include "sim_core/dynamics/events/goal_meter.hpp"
#include "sim_core/dynamics/simulator.hpp"
#include "sim_core/dynamics/solvers/block.hpp"
#include "sim_core/dynamics/solvers/feature_guard.hpp"
#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind {

/// Moves members through the vector lanes of one Block. Each has its own time, step and events,
/// and one that arrives gives its lane to the next.
class LaneBatch final : public BatchIntegrator {
 public:
  /// As Dynamics::make_batch. It is quick: the lanes are laid out by whoever first moves members.
  LaneBatch(std::shared_ptr<const CompiledModel> compiled, const ForecastSpec& spec,
            std::span<const std::optional<Wrap>> wraps);

  std::size_t lanes() const override { return kBlockLanes; }
  double step_cost() const override { return step_cost_; }
  std::span<const std::size_t> variables(std::size_t watch) const override {
    return first_passage_.variables(watch);
  }
  bool holds(std::size_t watch, const Context& context) override {
    return first_passage_.holds(watch, context);
  }
  std::span<const double> margins(std::size_t requirement, const Context& context) override {
    return goals_.margins(requirement, context);
  }
  double objective(const Context& context) override { return goals_.objective(context); }
  std::span<const std::size_t> goal_variables() const override { return goals_.variables(); }
  void fire_events(std::span<EnsembleMember> members) override;
  void advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance,
               WorkBudget& budget) override;
  const std::string& divergence() const override { return divergence_; }

 private:
  struct Seat {
    EnsembleMember* member = nullptr;
    std::optional<StepControl> control;  ///< While a step is being searched for.
  };

  Simulator& simulator();
  void try_steps(Time until);
  void judge(std::size_t index, Time until, const Tolerance& tolerance);
  void give_up(EnsembleMember& member, Time until, const Tolerance& tolerance);

  std::shared_ptr<const CompiledModel> compiled_;
  FirstPassage first_passage_;
  GoalMeter goals_;
  double step_cost_;
  Vectors vectors_ = widest_vectors();
  std::optional<Block> block_;
  std::optional<Simulator> simulator_;  ///< For what befalls one member alone.
  EventLocator locator_;
  FeatureGuard guard_;
  std::array<Seat, kBlockLanes> seats_{};
  std::string divergence_;
};

}  // namespace twind
