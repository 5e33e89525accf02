#pragma once

#include <functional>
#include <string>
#include <vector>

#include "estimation/identify/open_loop.hpp"
#include "estimation/identify/uncertainty.hpp"

namespace twind::estimation {

/// The RMS of one sensor's open-loop errors over all logs. NaN where there is nothing to go on, or
/// the model fails.
struct SensorErrors {
  std::size_t readings = 0;  ///< Those that are not held out.
  double before = kNoValue, after = kNoValue, held_out = kNoValue;
};

struct Calibration {
  Numbers values;  ///< One for each free value, rounded far below its sd.
  FitUncertainty uncertainty;
  std::vector<bool> on_bound;
  std::vector<OpenLoopErrors> runs;   ///< Through each whole log, with these values.
  std::vector<SensorErrors> sensors;  ///< One for each signal.
  std::vector<std::string> warnings;
};

/// Finds the free values by simulation error. `on_work` is called often, on the caller's thread.
/// Throws InputError if the model cannot be run from the first guess.
Calibration calibrate(const FitTask& task, const std::function<void()>& on_work);

}  // namespace twind::estimation
