#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/tolerance.hpp"
#include "sim_core/dynamics/work_budget.hpp"

namespace twind {

/// One possible future.
struct EnsembleMember {
  enum class Status { moving, stopped, diverged };

  Context context;
  std::vector<Time> first{};  ///< When each watch was first true, or kNever.
  Status status = Status::moving;

  /// For each requirement, the least margin of each of its parts since the caller last set them.
  /// Those that are empty are not followed.
  std::vector<std::vector<double>> least{};
};

/// Moves many members of one model at once, each as a Simulator would, and finds when a forecast's
/// watches first come true. No member affects another.
class BatchIntegrator {
 public:
  virtual ~BatchIntegrator() = default;

  /// How many members it moves for the price of one.
  virtual std::size_t lanes() const = 0;

  /// Of one step of one member, in the operations of a WorkBudget.
  virtual double step_cost() const = 0;

  /// Those that a watch's condition names.
  virtual std::span<const std::size_t> variables(std::size_t watch) const = 0;

  /// Whether a watch's condition is true as things stand. One that fails is not.
  virtual bool holds(std::size_t watch, const Context& context) = 0;

  /// The margin of each part of a requirement, as things stand. They last until the next call.
  virtual std::span<const double> margins(std::size_t requirement, const Context& context) = 0;
  virtual double objective(const Context& context) = 0;

  /// Those that the requirements and the objective name.
  virtual std::span<const std::size_t> goal_variables() const = 0;

  /// Fires each member's events that are due, and looks at its watches. Call it after each change.
  virtual void fire_events(std::span<EnsembleMember> members) = 0;

  /// Brings the members that are moving to `until`, and leaves the events of that instant.
  virtual void advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance,
                       WorkBudget& budget) = 0;

  /// Why the first member to diverge did.
  virtual const std::string& divergence() const = 0;
};

}  // namespace twind
