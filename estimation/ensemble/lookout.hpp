#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim_core/branch.hpp"
#include "sim_core/solvers/course.hpp"

namespace twind {

/// Finds when the conditions of an outlook's watches are first true. A workspace for any number
/// of motions.
class Lookout {
 public:
  /// Throws InputError for a condition that cannot be read.
  Lookout(std::shared_ptr<const CompiledModel> compiled, std::span<const Watch> watches);

  /// The instructions of all conditions.
  std::size_t size() const;

  /// Whether a watch's condition is true of a motion as it stands. One that fails is not.
  bool holds(std::size_t watch, const Motion& motion);

  /// The first time at which it is true in the step that has just brought the motion from `from`,
  /// which is `trial` or the first part of it. kNever if there is none.
  Time search(std::size_t watch, const Motion& motion, Time from, const TrialView& trial);

 private:
  struct Condition {
    NodeId truth = 0;
    std::vector<Watches::Comparison> comparisons{};  ///< All that it rests on.
    Program program{};
    bool uses_hour = false;
  };
  struct Stretch {
    const Condition& condition;
    const Motion& motion;
    Time from;
    const TrialView& trial;
  };

  void evaluate(const Condition& condition, const Motion& motion, Time time);
  void look(const Stretch& stretch, Time time);
  bool is_true(NodeId node) const { return std::islessgreater(registers_[node], 0.0); }
  bool choose_probes(const Stretch& stretch);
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
