#pragma once

#include <optional>
#include <string>

#include "estimation/analysis/trial_run.hpp"

namespace twind::estimation {

/// How far one run strays from a much finer one, in the state where that is worst.
struct RunError {
  std::size_t variable = 0;
  double absolute = 0;  ///< In the state's unit.
  double relative = 0;  ///< To the range that the state covers.
  std::optional<std::string> failure{};
};

struct Refinement {
  Duration horizon{};  ///< Less than was asked for, if the model stops or the steps run out.
  RunError error{};
  std::optional<RunError> halved{};  ///< At half of a fixed step.
};

/// The tolerance of the run that stands for the exact solution.
inline constexpr double kReferenceTolerance = 1e-11;

/// Measures the error of a way of stepping. The model has at least one state.
Refinement refine(const Dynamics& dynamics, const Context& start, const Stepping& stepping,
                  Duration horizon);

}  // namespace twind::estimation
