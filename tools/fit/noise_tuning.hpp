#pragma once

/// Finds the `noise` and `drift` under which logs are most likely (docs/fit.md).

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "estimation/filter_settings.hpp"
#include "service/files/twin_rewrite.hpp"
#include "tools/offline/history.hpp"

namespace twind {

/// The part of a log that tuning may see.
struct TrainingLog {
  const History* history = nullptr;
  Time until = kNever;  ///< Samples stamped later are held out.

  /// Parameters and starting states for this log, by name. They win over those of the settings
  /// and of the log's assets.
  std::map<std::string, double> values{};
};

struct TunedNoise {
  FilterSettings settings;  ///< Those that were given, with the new noise and drift.

  /// The same changes for the twin file: to three digits, and in the file's units.
  std::vector<TwinEdit> edits{};

  std::vector<std::string> warnings{};  ///< Of what the logs could not settle.
};

/// Tunes the noise of each fused sensor and the drift of each state. `settings` holds the fitted
/// values. `on_progress` hears of the share that is done, from 0 to 1.
TunedNoise tune_noise(const FilterSettings& settings, std::span<const TrainingLog> logs,
                      const std::function<void(double)>& on_progress = {});

}  // namespace twind
