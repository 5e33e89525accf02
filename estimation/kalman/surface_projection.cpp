#include "estimation/kalman/surface_projection.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

constexpr double kClearlyOff = 3;  // sd

}  // namespace

bool SurfaceProjection::project(const Context& before, const Covariance& covariance,
                                std::span<const double> drift, std::span<double> corrected) {
  if (!can_slide_ || !evaluator_.hold_sliding(before, corrected.first(variables_), held_))
    return false;

  // White noise against a constant pull spreads a state by about drift² / pull.
  const auto is_held = [&](const SlidingState& one) {
    const double change = std::abs(one.value - corrected[one.state]);
    const double sd = covariance.sd(one.state);
    if (!one.is_in_gap || change == 0) return std::isfinite(change);
    return change <= kClearlyOff * sd && drift[one.state] * drift[one.state] <= one.pull * sd;
  };
  if (!std::ranges::all_of(held_, is_held)) return false;

  // What is correlated with a state goes back with it. That leaves the rest of the way to the
  // switch.
  for (std::size_t i = 0; i < held_.size(); ++i) {
    const auto [state, value, pull, is_in_gap] = held_[i];
    const double change = value - corrected[state];
    if (!is_in_gap || change == 0) continue;
    for (std::size_t c = 0; c < corrected.size(); ++c) {
      corrected[c] += covariance(c, state) / covariance(state, state) * change;
    }
    evaluator_.hold_sliding(before, corrected.first(variables_), held_);
  }
  for (const SlidingState& one : held_) corrected[one.state] = one.value;
  return true;
}

}  // namespace twind::estimation
