#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "estimation/ensemble/first_passage.hpp"
#include "estimation/ensemble/work_budget.hpp"
#include "sim_core/dynamics/solvers/block.hpp"
#include "sim_core/dynamics/solvers/feature_guard.hpp"
#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind::estimation {

/// One possible future.
struct EnsembleMember {
  enum class Status { moving, stopped, diverged };

  Context context;
  std::vector<Time> first{};  ///< When each watch was first true, or kNever.
  Status status = Status::moving;
};

/// Moves members through the vector lanes of one Block. Each has its own time, step and events,
/// and one that arrives gives its lane to the next. No member affects another.
class BatchIntegrator {
 public:
  /// `first_passage` and `budget` must outlive this. A member's step costs `step_cost` operations.
  BatchIntegrator(std::shared_ptr<const CompiledModel> compiled, FirstPassage& first_passage,
                  WorkBudget& budget, double step_cost);

  /// Fires a member's events that are due, and looks at its watches. Call it after each change.
  void settle(EnsembleMember& member);

  /// Brings settled members that are moving to `until`, and leaves them to be settled there.
  void advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance);

  /// Why the first member to diverge did.
  const std::string& divergence() const { return divergence_; }

 private:
  struct Seat {
    EnsembleMember* member = nullptr;
    std::optional<StepControl> control;  ///< While a step is being searched for.
  };

  void try_steps(Time until);
  void judge(std::size_t index, Time until, const Tolerance& tolerance);
  void give_up(EnsembleMember& member, Time until, const Tolerance& tolerance);

  std::shared_ptr<const CompiledModel> compiled_;
  FirstPassage& first_passage_;
  WorkBudget& budget_;
  double step_cost_;
  Vectors vectors_ = widest_vectors();
  Block block_;
  EventLocator locator_;
  FeatureGuard guard_;
  std::array<Seat, kBlockLanes> seats_{};
  std::string divergence_;
};

}  // namespace twind::estimation
