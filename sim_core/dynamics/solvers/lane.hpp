#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/dynamics/solvers/feature_guard.hpp"
#include "sim_core/dynamics/solvers/rodas4.hpp"
#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind {

/// One lane of a Rodas4, and the decisions that are made for its context alone. A driver of any
/// number of lanes takes each context through:
///
///     locator.settle(context); method.load(index, context); method.linearise();
///     StepControl control(context, lane.room(context, limit));
///     do method.attempt(...) while (lane.judge(context, control, tolerance) is retry);
///
/// The context must stay where it is in memory meanwhile, as the method reads its past.
template <std::size_t Lanes>
class Lane final : public SampledTrial {
 public:
  Lane(const Rodas4<Lanes>& method, std::size_t index, EventLocator& locator, FeatureGuard& guard)
      : method_(&method), index_(index), locator_(&locator), guard_(&guard) {}

  /// Of the trial, or of its part up to a switch, once `judge` has found one.
  Duration length() const override { return cut_.value_or(method_->length(index_)); }

  void states_at(double fraction, std::span<double> states) const override {
    if (cut_) fraction *= to_seconds(*cut_) / to_seconds(method_->length(index_));
    for (std::size_t i = 0; i < states.size(); ++i) {
      states[i] =
          fraction == 1 ? method_->result(index_, i) : method_->interpolate(index_, i, fraction);
    }
  }

  Cubic::Samples samples(std::size_t feature) const override {
    return method_->samples(index_, feature);
  }
  double mode(NodeId node) const override { return value(node); }

  /// How far the context may go: to `limit`, which is ahead, or to a switch in time or a delay.
  Duration room(const Context& context, Time limit) const {
    Duration room = std::min(limit, context.time + kLongestDuration) - context.time;
    const CompiledModel& compiled = method_->compiled();
    for (const auto& [gap, slope, curvature] : compiled.stages().switches) {
      room = std::min(room, room_before_switch(value(gap), value(slope), value(curvature)));
    }
    if (compiled.steps_use_hour()) {
      // The hour itself jumps at midnight and when clocks change, which is on a whole hour.
      const double hour = value(compiled.model().hour_node());
      room = std::min(room, room_before_switch((std::floor(hour) + 1 - hour) * 3600, -1, 0));
    }
    return std::min(room, locator_->room(context));
  }

  /// Judges the trial. If it is accepted, the context moves to its end, or to the first switch or
  /// event within it.
  StepOutcome judge(Context& context, StepControl& control, const Tolerance& tolerance) {
    cut_.reset();
    double error = method_->error(index_, tolerance).first;
    const bool is_shortest = length() == kShortestStep && !std::isnan(error);
    std::optional<FeatureGuard::Crossing> crossing;
    if (error <= 1 && !guard_->idle()) {
      error = std::max(error, guard_->error(context, *this, tolerance));
      if (error <= 1) crossing = guard_->first_crossing(context, *this);
      if (crossing) cut_ = crossing->after;
    }
    if (error <= 1 || is_shortest) {
      const double inside = locator_->error(context, *this, tolerance);
      if (!(inside <= error)) error = inside;
    }
    const StepOutcome outcome = control.judge(context, error);
    if (outcome != StepOutcome::accepted) {
      cut_.reset();
      return outcome;
    }
    const Time end = context.time + length();
    locator_->accept(context, *this);
    if (crossing && context.time == end) guard_->calm(context, *this, crossing->surface, tolerance);
    return outcome;
  }

 private:
  double value(NodeId node) const { return method_->value(node, index_); }

  const Rodas4<Lanes>* method_;
  std::size_t index_;
  EventLocator* locator_;
  FeatureGuard* guard_;
  std::optional<Duration> cut_;
};

}  // namespace twind
