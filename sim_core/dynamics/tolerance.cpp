#include "sim_core/dynamics/tolerance.hpp"

#include <algorithm>
#include <cmath>

namespace twind {

Tolerance PeakTolerance::operator()(std::span<const double> states) {
  // A decay keeps its relative accuracy down to this fraction of its peak.
  constexpr double kDepth = 1e-4;
  constexpr double kNegligible = 1e-3;  // of the peak
  floors_.resize(states.size());
  for (std::size_t i = 0; i < states.size(); ++i) {
    floors_[i] = std::max(floors_[i], relative_ * kDepth * std::abs(states[i]));
  }
  return {
      .relative = relative_, .absolute = floors_, .negligible = kNegligible / (relative_ * kDepth)};
}

}  // namespace twind
