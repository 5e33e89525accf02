#pragma once

/// What `twind fit` tells of its result (docs/reference/fit.md).

#include <string>
#include <vector>

#include "estimation/identify/fit.hpp"
#include "service/reports/scores.hpp"

namespace twind::service {

struct FitFindings {
  const estimation::FitTask& task;
  const estimation::Fit& fit;

  /// The printed twin, and its scores over the logs.
  const estimation::FilterSettings& tuned;
  const Scores &training, &held_out;

  std::vector<std::string> warnings;
};

/// Of each reference that the printed twin's sd does not cover.
std::vector<std::string> reference_warnings(const FitFindings& findings);

/// Tables for a person, without the warnings.
std::string fit_summary(const FitFindings& findings);

/// Indented, with a final line end.
std::string fit_json(const FitFindings& findings);

}  // namespace twind::service
