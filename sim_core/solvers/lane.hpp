#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "sim_core/solvers/course.hpp"
#include "sim_core/solvers/rodas4.hpp"
#include "sim_core/solvers/step_control.hpp"

namespace twind {

/// One lane of a Rodas4, and the decisions that are made for its motion alone. A driver of any
/// number of lanes takes each motion through:
///
///     course.settle(motion); method.load(index, motion); method.linearise();
///     StepControl control(motion, lane.room(motion, limit));
///     do method.attempt(...) while (lane.judge(motion, control, tolerance) is retry);
///
/// The motion must stay where it is in memory meanwhile, as the method reads its past.
template <std::size_t Lanes>
class Lane final : public TrialView {
 public:
  Lane(const Rodas4<Lanes>& method, std::size_t index, Course& course)
      : method_(&method), index_(index), course_(&course) {}

  Duration length() const override { return method_->length(index_); }

  void states_at(double fraction, std::span<double> states) const override {
    for (std::size_t i = 0; i < states.size(); ++i) {
      states[i] =
          fraction == 1 ? method_->result(index_, i) : method_->interpolate(index_, i, fraction);
    }
  }

  /// How far the motion may go: to `limit`, which is ahead, or to a switch in time or a delay.
  Duration room(const Motion& motion, Time limit) const {
    Duration room = std::min(limit, motion.time + kLongestDuration) - motion.time;
    const CompiledModel& compiled = method_->compiled();
    for (const auto& [gap, slope, curvature] : compiled.stages().switches) {
      room = std::min(room, room_before_switch(value(gap), value(slope), value(curvature)));
    }
    if (compiled.steps_use_hour()) {
      // The hour itself jumps at midnight and when clocks change, which is on a whole hour.
      const double hour = value(compiled.model().hour_node());
      room = std::min(room, room_before_switch((std::floor(hour) + 1 - hour) * 3600, -1, 0));
    }
    return std::min(room, course_->room(motion));
  }

  /// Judges the trial. If it is accepted, the motion moves to its end, or to an event within it.
  StepOutcome judge(Motion& motion, StepControl& control, const Tolerance& asked) const {
    const Tolerance tolerance = is_sliding(motion) ? asked.loosened() : asked;
    double error = method_->error(index_, tolerance).first;
    if (method_->flipped(index_)) control.note_flip(error);
    if (error <= 1 || (length() == kShortestStep && !std::isnan(error))) {
      const double inside = course_->error(motion, *this, tolerance);
      if (!(inside <= error)) error = inside;
    }
    const StepOutcome outcome = control.judge(motion, error);
    if (outcome == StepOutcome::accepted) course_->accept(motion, *this);
    return outcome;
  }

 private:
  double value(NodeId node) const { return method_->value(node, index_); }

  const Rodas4<Lanes>* method_;
  std::size_t index_;
  Course* course_;
};

}  // namespace twind
