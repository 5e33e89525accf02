#pragma once

#include "sim_core/base/time.hpp"
#include "sim_core/dynamics/context.hpp"

namespace twind {

/// A step of this length is accepted whatever its error, if it is finite. That is how the solver
/// crosses a jump in time.
inline constexpr Duration kShortestStep{1};

enum class StepOutcome { accepted, retry, not_finite };

/// The search for one context's next step. It knows nothing of the method but the error of each
/// trial, so a driver of many lanes keeps one for each.
class StepControl {
 public:
  /// `room` is how far the context may go: at least kShortestStep.
  StepControl(const Context& context, Duration room);

  /// The length to try now.
  Duration length() const { return length_; }

  /// Judges a trial by its error as a fraction of the tolerance, or NaN. If it is accepted,
  /// proposes the context's next step; EventLocator::accept then moves it.
  StepOutcome judge(Context& context, double error);

 private:
  Duration length_;
  bool clipped_;
  bool retried_ = false;
};

/// How far to step so as not to miss a switch in time, given its gap and the gap's derivatives. A
/// state at rest has no error to warn of a pulse that begins and ends within one long step.
/// Stops just short of the switch, then crosses it in steps of kShortestStep.
Duration room_before_switch(double gap, double slope, double curvature);

}  // namespace twind
