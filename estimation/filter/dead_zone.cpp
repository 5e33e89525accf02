#include <cmath>

#include "estimation/kalman/kalman.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

// A derivative within this many of its own sd of 0 is taken as 0.
constexpr double kDeadZone = 3;

// Second derivatives are differences over this share of a state's sd.
constexpr double kSecondDifference = 1e-2;

}  // namespace

// A parameter such as an inertia has no effect at rest, but the estimate is never quite at rest.
// The derivative that its noise gives is correlated with the innovations, and would walk the
// parameter away while its sd shrinks.
void Kalman::find_dead_zone(Belief& belief) {
  const Model& model = design_.model();
  const std::size_t states = model.state_count(), columns = design_.augmented.size();
  if (states == columns) return;
  jacobian_.resize(states * columns);
  scratch_.resize(states * columns);
  evaluator_->rates(belief.context, rates_, jacobian_);
  belief.dead_zone.assign(states * (columns - states), 0);
  for (std::size_t moved = 0; moved < states; ++moved) {
    TimeSlice::interruption_point(static_cast<double>(scratch_.size()));
    double& value = belief.context.values[model.first_state() + moved];
    const double before = value, step = kSecondDifference * belief.covariance.sd(moved);
    value += before + step < model.variable(model.first_state() + moved).max ? step : -step;
    evaluator_->rates(belief.context, rates_, scratch_);
    value = before;
    for (std::size_t s = 0; s < states; ++s) {
      for (std::size_t c = states; c < columns; ++c) {
        const double change = scratch_[s * columns + c] - jacobian_[s * columns + c];
        belief.dead_zone[s * (columns - states) + c - states] += change * change;
      }
    }
  }
  for (double& zone : belief.dead_zone) {
    zone = std::isfinite(zone) ? kDeadZone / kSecondDifference * std::sqrt(zone) : 0;
  }
}

}  // namespace twind::estimation
