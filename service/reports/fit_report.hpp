#pragma once

/// What `twind fit` tells of its result (docs/fit.md).

#include <string>
#include <vector>

#include "estimation/identify/calibration.hpp"
#include "estimation/identify/noise_tuning.hpp"
#include "service/files/twin_rewrite.hpp"

namespace twind::service {

struct FitFindings {
  const estimation::FitTask& task;
  const estimation::Calibration& fit;
  const estimation::TunedNoise& tuned;
  estimation::Numbers nis,
      held_out_nis;  ///< Of the tuned twin, for each signal. NaN if there is none.
  std::vector<std::string> warnings;
};

/// The named values, for the twin file. Of one that each log has its own of, the first log's.
std::vector<TwinEdit> fitted_edits(const estimation::FitTask& task,
                                   const estimation::Calibration& fit);

/// The tuned `noise` and `drift`, likewise.
std::vector<TwinEdit> tuned_edits(const estimation::TunedNoise& tuned);

/// Tables for a person, without the warnings.
std::string fit_summary(const FitFindings& findings);

/// Indented, with a final line end.
std::string fit_json(const FitFindings& findings);

}  // namespace twind::service
