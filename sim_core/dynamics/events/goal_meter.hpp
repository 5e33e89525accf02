#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind {

/// Reads a forecast's objective and the margins of its requirements, also within a step. A
/// workspace for any number of contexts.
class GoalMeter {
 public:
  /// As Dynamics::make_batch.
  GoalMeter(std::shared_ptr<const CompiledModel> compiled, const ForecastSpec& spec,
            std::span<const std::optional<Wrap>> wraps);

  std::span<const std::size_t> variables() const { return variables_; }

  /// The instructions of all requirements.
  std::size_t size() const;

  std::span<const double> margins(std::size_t requirement, const Context& context);
  double objective(const Context& context);

  /// Lowers `least` to the margins of the step that has just brought the context from `from`, which
  /// is `trial` or the first part of it.
  void follow(std::size_t requirement, const Context& context, Time from, const TrialView& trial,
              std::span<double> least);

 private:
  struct Goal {
    std::vector<NodeId> parts{};
    std::vector<NodeId> jumps{};  ///< The nodes that can make a part jump as time passes.
    Program program{};
    bool uses_hour = false;
  };

  NodeId lower_goal(const Expression& source, std::span<const std::optional<Wrap>> wraps,
                    Graph& graph);
  Goal compile_goal(const Graph& graph, std::vector<NodeId> parts) const;
  void evaluate(const Goal& goal, const Context& context, Time time);
  bool has_jumped(const Goal& goal) const;

  std::shared_ptr<const CompiledModel> compiled_;
  std::vector<std::size_t> variables_;
  std::vector<Goal> requirements_;
  Goal objective_;
  std::vector<double> registers_, margins_, before_;
  std::vector<Cubic::Samples> samples_;
};

}  // namespace twind
