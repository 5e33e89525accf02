#pragma once

/// All of a fit: the choice of method, the values, the noise, and what to make of them
/// (docs/reference/fit.md).

#include <string>
#include <vector>

#include "estimation/identify/calibration.hpp"
#include "estimation/identify/likelihood_search.hpp"

namespace twind::estimation {

enum class FitMethod { automatic, likelihood, simulation };
inline constexpr std::array<std::string_view, 3> kFitMethodWords{"auto", "likelihood",
                                                                 "simulation"};

/// The RMS of one sensor's open-loop errors over all logs. NaN where there is nothing to go on, or
/// the model fails.
struct SensorErrors {
  std::size_t readings = 0;  ///< Those that are not held out.
  double before = kNoValue, after = kNoValue, held_out = kNoValue;
};

/// What a named value should be in the twin of the next asset.
struct Prior {
  std::size_t free = 0;  ///< The first of its FreeValue.
  double value = 0;      ///< Of a parameter that each log has its own of, their mean,
  double sd = 0;         ///< and their spread. Infinite if it is not determined.
  bool pooled = false;   ///< It is such a mean, of several logs.
};

struct Fit : Calibration {
  FitMethod method = FitMethod::simulation;  ///< That was used,
  std::string reason{};                      ///< and why, if it was chosen.
  std::vector<Prior> priors{};
  std::vector<OpenLoopErrors> runs{};   ///< Through each whole log, with the fitted values.
  std::vector<SensorErrors> sensors{};  ///< One for each signal.

  /// For the twin. Empty if none could be tuned, and then `adequacy` is too.
  std::vector<Hyperparameter> sizes{};
  Adequacy adequacy{};
  std::vector<std::string> warnings{};
};

/// The values are rounded far below their sds. `on_work` is called often, on the caller's thread.
/// Throws InputError if the model cannot be run from the first guess.
Fit fit(const FitTask& task, FitMethod method, const std::function<void()>& on_work);

}  // namespace twind::estimation
