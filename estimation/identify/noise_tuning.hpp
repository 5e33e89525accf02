#pragma once

/// Finds the `noise` and `drift` under which logs are most likely (docs/fit.md).

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::estimation {

struct TunedNoise {
  FilterSettings settings;  ///< Those that were given, with the new noise and drift.

  /// The same changes for the twin file, by name: to three digits, and in the file's units.
  std::vector<std::pair<std::string, double>> noises{}, drifts{};

  std::vector<std::string> warnings{};  ///< Of what the logs could not settle.
};

/// Tunes the noise of each fused sensor and the drift of each state. `settings` holds the fitted
/// values, and each log's asset any of its own. `on_progress` hears of the share that is done, from
/// 0 to 1.
TunedNoise tune_noise(const FilterSettings& settings, std::vector<LogSegment> logs,
                      const std::function<void(double)>& on_progress = {});

}  // namespace twind::estimation
