#include "estimation/filter/kalman.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

bool is_inside(const Variable& variable, double value) {
  return value > variable.min && value < variable.max;
}

/// A learned parameter that a correction would put past a bound goes only half the way there, so
/// that it stays strictly inside: a mass or an inductance of 0 has no equations.
double bounded(const Variable& variable, bool strictly, double from, double to) {
  if (is_inside(variable, to)) return to;
  const double bound = std::clamp(to, variable.min, variable.max);
  if (!strictly) return bound;
  const double halfway = 0.5 * (from + bound);
  return halfway == bound || !std::isnormal(halfway) ? from : halfway;
}

}  // namespace

Kalman::Kalman(const FilterDesign& design, OnWarning on_warning)
    : design_(design),
      simulator_(*design.dynamics,
                 {.follows_asset = true, .linearises = true, .on_warning = std::move(on_warning)}),
      evaluator_(design.dynamics->make_evaluator()),
      saltation_(design, *evaluator_),
      projection_(*design.dynamics, *evaluator_),
      transition_(design.augmented.size(), design.mixing),
      guesses_(design.augmented.size()),
      absolute_(design.model().state_count()),
      outputs_(design.model().output_count()),
      output_gradients_(outputs_.size() * design.augmented.size()) {}

void Kalman::innovation(const Belief& belief, const SignalSettings& sensor, double reading,
                        Innovation& into) {
  into.gradient.resize(guesses_.size());
  into.cross.resize(guesses_.size());
  into.value = reading - evaluator_->read(belief.context, sensor.variable, into.gradient);
  if (sensor.wrap) into.value = std::remainder(into.value, *sensor.wrap);
  into.predicted_variance = belief.covariance.variance_of(into.gradient, into.cross);
  into.noise_variance = sensor.noise * sensor.noise;
}

double Kalman::value_of(const Belief& belief, std::size_t variable) {
  return evaluator_->read(belief.context, variable, {});
}

// Half goes to the states that the variable is made of. The other half moves all states as they
// are known to move with it, which reaches those upstream: uncertainty about a fast state alone,
// such as a motor's current, would be gone by the next reading. Later readings tell the two causes
// apart.
void Kalman::inflate(Belief& belief, Innovation& innovation, double variance) {
  const auto states = static_cast<std::ptrdiff_t>(design_.model().state_count());
  const auto add_along = [&](std::vector<double>& direction, double share) {
    std::fill(direction.begin() + states, direction.end(), 0.0);
    const double effect = dot(direction, innovation.gradient);
    if (!std::isnormal(effect)) return false;
    for (double& entry : direction) entry /= effect;
    belief.covariance.add(direction, share * variance);
    return true;
  };
  direction_ = innovation.gradient;
  std::fill(direction_.begin() + states, direction_.end(), 0.0);
  belief.covariance.variance_of(direction_, innovation.cross);
  for (std::size_t c = 0; c < direction_.size(); ++c) direction_[c] *= belief.covariance(c, c);
  if (add_along(direction_, 0.5)) {
    add_along(innovation.cross, 0.5);
  } else {  // Nothing is uncertain yet.
    add_along(direction_ = innovation.gradient, 1);
  }
  belief.covariance.symmetrise();
  innovation.predicted_variance =
      belief.covariance.variance_of(innovation.gradient, innovation.cross);
}

void Kalman::unlearn(Belief& belief, Innovation& innovation, double factor) const {
  for (std::size_t c = 0; c < design_.augmented.size(); ++c) {
    const AugmentedState& column = design_.augmented[c];
    if (!column.learned || innovation.cross[c] == 0) continue;
    belief.covariance.restart(c, std::max(belief.covariance.sd(c), factor * column.sd));
  }
  innovation.predicted_variance =
      belief.covariance.variance_of(innovation.gradient, innovation.cross);
}

bool Kalman::update(Belief& belief, const Innovation& innovation) {
  std::vector<double>& values = belief.context.values;
  double sum = 0;
  for (std::size_t c = 0; c < guesses_.size(); ++c) {
    const std::size_t v = design_.augmented[c].variable;
    sum += guesses_[c] = values[v] + innovation.cross[c] / innovation.variance() * innovation.value;
  }
  trial_ = belief.covariance;
  trial_.joseph_update(innovation);
  if (!std::isfinite(sum) || !trial_.is_finite()) return false;
  projection_.project(belief.context, trial_, belief.drift, guesses_);
  for (std::size_t c = 0; c < guesses_.size(); ++c) {
    if (is_inside(design_.model().variable(design_.augmented[c].variable), guesses_[c])) continue;
    keep_within_bounds(belief.context);
    break;
  }
  for (std::size_t c = 0; c < guesses_.size(); ++c)
    values[design_.augmented[c].variable] = guesses_[c];
  std::swap(belief.covariance, trial_);
  return true;
}

// Pulling one variable back also moves those that are correlated with it, or they would go on
// explaining the reading by a value that it does not have.
void Kalman::keep_within_bounds(const Context& before) {
  const auto allowed = [&](std::size_t c) {
    const AugmentedState& column = design_.augmented[c];
    const std::size_t v = column.variable;
    return bounded(design_.model().variable(v), column.learned, before.values[v], guesses_[c]);
  };
  for (std::size_t c = 0; c < guesses_.size(); ++c) {
    const double pull = allowed(c) - guesses_[c];
    if (pull == 0 || trial_(c, c) == 0) continue;
    for (std::size_t other = 0; other < guesses_.size(); ++other) {
      guesses_[other] += trial_(other, c) / trial_(c, c) * pull;
    }
  }
  for (std::size_t c = 0; c < guesses_.size(); ++c) guesses_[c] = allowed(c);
}

void Kalman::describe(const Belief& belief, Report& report) {
  const std::size_t first_output = design_.model().first_output();
  const std::size_t size = design_.augmented.size();
  evaluator_->outputs(belief.context, outputs_, output_gradients_);
  report.values.clear();
  report.sd.clear();
  for (const std::size_t v : design_.shown) {
    if (v >= first_output) {
      const auto gradient = std::span(output_gradients_).subspan((v - first_output) * size, size);
      report.values.push_back(outputs_[v - first_output]);
      report.sd.push_back(std::sqrt(belief.covariance.variance_of(gradient)));
    } else {
      const auto column = design_.column_of(v);
      report.values.push_back(belief.context.values[v]);
      report.sd.push_back(column ? belief.covariance.sd(*column) : 0);
    }
  }
}

std::optional<Failure> Kalman::diagnose(const Belief& belief) {
  return evaluator_->diagnose(belief.context);
}

}  // namespace twind::estimation
