#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind {

/// Finds when the conditions of a forecast's watches are first true. A workspace for any
/// number of contexts.
class FirstPassage {
 public:
  /// A condition sees each variable as its entry in `wraps` shows it. Throws InputError for one
  /// that cannot be read.
  FirstPassage(std::shared_ptr<const CompiledModel> compiled, std::span<const Watch> watches,
               std::span<const std::optional<Wrap>> wraps);

  /// Those that a watch's condition names.
  std::span<const std::size_t> variables(std::size_t watch) const {
    return conditions_[watch].variables;
  }

  /// The instructions of all conditions.
  std::size_t size() const;

  /// Whether a watch's condition is true of a context as it stands. One that fails is not.
  bool holds(std::size_t watch, const Context& context);

  /// The first time at which it is true in the step that has just brought the context from `from`,
  /// which is `trial` or the first part of it. kNever if there is none.
  Time search(std::size_t watch, const Context& context, Time from, const TrialView& trial);

 private:
  /// A wrapped variable in a condition.
  struct Angle {
    NodeId continuous = 0;
    NodeId shown = 0;  ///< A leaf, which evaluate() fills.
    Wrap wrap{};
  };
  struct Condition {
    NodeId truth = 0;
    std::vector<std::size_t> variables{};
    std::vector<Angle> angles{};
    std::vector<ZeroCrossings::Comparison> comparisons{};  ///< All that it rests on.
    Program angle_program{}, program{};
    bool uses_hour = false;
  };
  struct Stretch {
    const Condition& condition;
    const Context& context;
    const TrialView& trial;
    Time start;     ///< Of the step.
    Time from, to;  ///< The part of the step to search.
  };

  Condition lower_watch(const Watch& watch, std::span<const std::optional<Wrap>> wraps,
                        Graph& graph) const;
  void evaluate(const Condition& condition, const Context& context, Time time);
  void look(const Stretch& stretch, Time time);
  bool is_true(NodeId node) const { return std::islessgreater(registers_[node], 0.0); }
  void add_probe(const Stretch& stretch, double fraction);
  void add_turning_points(const Stretch& stretch, const Cubic& cubic);
  bool choose_probes(const Stretch& stretch);
  Time next_seam(const Stretch& stretch);
  Time search_smooth(const Stretch& stretch);
  void take_truths(const Condition& condition);
  bool flipped(const Condition& condition) const;

  std::shared_ptr<const CompiledModel> compiled_;
  std::vector<Condition> conditions_;
  std::vector<double> registers_;
  std::vector<Cubic::Samples> gaps_;
  std::vector<Time> probes_;
  std::vector<bool> truths_;
};

}  // namespace twind
