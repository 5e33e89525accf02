#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "estimation/identify/open_loop.hpp"
#include "estimation/identify/uncertainty.hpp"

namespace twind::estimation {

/// The free values as one method finds them.
struct Calibration {
  Numbers values;
  FitUncertainty uncertainty;
  std::vector<bool> on_bound;
  bool converged = false;
};

/// The first guesses, but a start that has an `sd` and no sensor is where the twin puts it after
/// the first readings of its log.
Numbers starting_values(const FitTask& task);

/// Finds them by simulation error. Empty if the model cannot be run from the first guess. `on_work`
/// is called often, on the caller's thread.
std::optional<Calibration> calibrate(const FitTask& task, const std::function<void()>& on_work);

/// A dose or a blow may be real, so the sensors judge the spikes of inputs: the task loses them if
/// the model, fitted without them, misses far less.
FitTask without_wild_inputs(FitTask task, const std::function<void()>& on_work);

/// The share of each fused sensor's variance that the model alone misses with these values, not
/// counting noise that is new with each reading. 1 if the model fails.
Numbers missed_shares(const FitTask& task, const Numbers& values);

}  // namespace twind::estimation
