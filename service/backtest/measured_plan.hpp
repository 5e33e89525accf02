#pragma once

#include <span>
#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "sim_core/kernel/plan.hpp"

namespace twind::service {

/// What one twin's inputs really did, as the plans of forecasts.
class MeasuredPlan {
 public:
  /// The settings must outlive it.
  MeasuredPlan(const estimation::FilterSettings& settings, std::span<const Sample> samples);

  /// For ForecastSpec::plan. An interpolated input's steps reach past the horizon, to its next
  /// sample.
  std::vector<PlanStep> from(Time origin, Duration horizon) const;

 private:
  const estimation::FilterSettings* settings_;
  std::vector<std::vector<Sample>> inputs_;  ///< For each signal, its samples as settings.
};

}  // namespace twind::service
