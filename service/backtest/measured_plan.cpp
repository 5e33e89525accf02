#include "service/backtest/measured_plan.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/dynamics/model.hpp"

namespace twind::service {

MeasuredPlan::MeasuredPlan(const estimation::FilterSettings& settings,
                           std::span<const Sample> samples)
    : settings_(&settings), inputs_(settings.signals.size()) {
  for (const Sample& sample : samples) {
    if (sample.kind != SampleKind::input) continue;
    const std::size_t index = settings.signals[sample.signal].variable;
    const Variable& variable = settings.model->variable(index);
    inputs_[sample.signal].push_back({sample.time, SampleKind::setting,
                                      static_cast<std::uint32_t>(index),
                                      std::clamp(sample.value, variable.min, variable.max)});
  }
}

std::vector<PlanStep> MeasuredPlan::from(Time origin, Duration horizon) const {
  std::vector<PlanStep> plan;
  for (std::size_t signal = 0; signal < inputs_.size(); ++signal) {
    const std::vector<Sample>& steps = inputs_[signal];
    const bool interpolated = settings_->signals[signal].interpolated;
    auto next = std::ranges::upper_bound(steps, origin, {}, &Sample::time);
    if (next != steps.begin()) {
      Sample now = next[-1];
      if (interpolated && next != steps.end()) {
        now.value = std::lerp(now.value, next->value,
                              to_seconds(origin - now.time) / to_seconds(next->time - now.time));
      }
      now.time = origin;
      plan.emplace_back(now);
    }
    for (; next != steps.end(); ++next) {
      const bool repeats = next != steps.begin() && next->value == next[-1].value;
      if (interpolated || !repeats || settings_->signals[signal].noise > 0)
        plan.emplace_back(*next);
      if (next->time > origin + horizon) break;
    }
  }
  std::ranges::stable_sort(plan, {}, &Sample::time);
  return plan;
}

}  // namespace twind::service
