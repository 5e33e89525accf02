#pragma once

#include <span>
#include <vector>

#include "sim_core/fmi/dynamics/fmu_dynamics.hpp"

namespace twind::fmi {

/// Gives an FMU's inputs the values of a plan's rules. A workspace.
///
/// A rule such as `2000 * (T < 21)` would switch for ever at its threshold. So a comparison of the
/// model's variables changes over a thin boundary layer, in which the input takes the value that
/// holds the model there.
class RuleDrive {
 public:
  /// Throws InputError for a rule that reads an output which rests on what it drives.
  explicit RuleDrive(const FmuDynamics& dynamics);

  bool idle() const { return driven_.empty(); }

  /// The scalars of the FMU's outputs that the rules read.
  std::span<const std::size_t> reads() const { return scalars_; }

  /// `frame` is a context of FmuModel::equations(), of which the states are ignored.
  void load(const Context& frame);

  /// Sets the driven ones among `values`, whose states it reads.
  void drive(const Context& frame, double ahead, std::span<const double> outputs,
             std::span<double> values);

  /// How much of `wanted` can pass before a rule jumps with time. At least kShortestStep.
  Duration room(const Context& frame, Duration wanted);

 private:
  void run_softly();

  const CompiledModel& equations_;
  std::size_t first_state_, first_output_;
  std::vector<std::size_t> driven_, outputs_, scalars_;
  std::vector<NodeId> jumps_;
  std::vector<bool> on_states_;
  Program program_;
  bool uses_hour_ = false;
  std::vector<double> registers_, before_;
};

}  // namespace twind::fmi
