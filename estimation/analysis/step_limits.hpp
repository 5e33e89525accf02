#pragma once

#include <algorithm>
#include <limits>
#include <string>

#include "estimation/analysis/trial_run.hpp"

namespace twind::estimation {

/// The longest fixed steps, in seconds, at which a method adds no behaviour of its own. What the
/// equations themselves make grow or swing does not count. Infinite where there is no limit.
struct StepLimits {
  Method method = Method::euler;
  double stable = std::numeric_limits<double>::infinity();  ///< 0 if no step is stable.
  double smooth = std::numeric_limits<double>::infinity();  ///< Beyond it, decays overshoot.
  double seconds = 0;  ///< When the trajectory meets the lesser limit.

  double safe() const { return std::min(stable, smooth); }
  bool invents_instability(Duration step) const;
  bool invents_oscillation(Duration step) const;

  /// "euler at a step of 3 s invents oscillation ...; the largest safe step is 2 s"
  std::string verdict(Duration step) const;
};

/// The limits of euler or rk4 at one or more points along a true trajectory.
StepLimits find_step_limits(const Dynamics& dynamics, std::span<const Context> trajectory,
                            Method method);

}  // namespace twind::estimation
