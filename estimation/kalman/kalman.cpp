#include "estimation/kalman/kalman.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/base/small_sizes.hpp"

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

/// `vectors` are laid end to end.
void add_to_each(std::span<double> vectors, std::span<const double> move) {
  with_size<kMostFixedColumns>(move.size(), [&](auto size) {
    const double* __restrict from = move.data();
    for (std::size_t at = 0; at < vectors.size(); at += size) {
      double* __restrict to = &vectors[at];
      for_each_index(0, size, [=](std::size_t c) { to[c] += from[c]; });
    }
  });
}

}  // namespace

Kalman::Kalman(const FilterDesign& design, OnWarning on_warning)
    : design_(design),
      simulator_(*design.dynamics,
                 {.follows_asset = true, .linearises = true, .on_warning = std::move(on_warning)}),
      evaluator_(design.dynamics->make_evaluator()),
      saltation_(design, *evaluator_),
      projection_(*design.dynamics, *evaluator_),
      coupling_(design, *evaluator_),
      curved_(*this, *evaluator_),
      transition_(design.mixing),
      lookahead_(design.mixing),
      absolute_(design.model().state_count()),
      outputs_(design.model().output_count()),
      output_gradients_(outputs_.size() * design.augmented.size()),
      rates_(absolute_.size()) {}

void Kalman::innovation(const Belief& belief, std::size_t signal, double reading,
                        Innovation& into) {
  const SignalSettings& sensor = design_.settings.signals[signal];
  into.signal = signal;
  into.is_curved = false;
  if (into.gradient.size() != belief.size()) {
    into.gradient.resize(belief.size());
    into.cross.resize(belief.size());
  }
  into.value = reading - expected(belief, signal, into.gradient);
  if (sensor.wrap) into.value = std::remainder(into.value, *sensor.wrap);
  into.predicted_variance = belief.covariance.variance_of(into.gradient, into.cross);
  into.noise_variance = design_.sources.white_noise(design_, belief, signal);
}

/// What the sensor should read, with its errors.
double Kalman::expected(const Belief& belief, std::size_t signal, std::span<double> gradient) {
  const std::size_t variable = design_.settings.signals[signal].variable;
  const std::size_t first_error = belief.first_error();
  double value = evaluator_->read(belief.context, variable, gradient.first(first_error));
  if (belief.errors.empty()) return value;
  value += add_input_errors(belief, variable, gradient);
  for (std::size_t k = 0; k < belief.errors.size(); ++k) {
    if (!belief.errors[k].is_of_sensor(signal)) continue;
    gradient[first_error + k] = 1;
    value += belief.errors[k].value;
  }
  return value;
}

/// Fills the errors' columns of a variable's gradient, and returns what they add to its value.
double Kalman::add_input_errors(const Belief& belief, std::size_t variable,
                                std::span<double> gradient) {
  double added = 0;
  for (std::size_t k = 0; k < belief.errors.size(); ++k) {
    const SlowError& error = belief.errors[k];
    double& slope = gradient[belief.first_error() + k] = 0;
    if (error.of != SlowError::Of::input || variable < design_.model().first_output()) continue;
    slope = coupling_.slope(belief.context, variable, error);
    added += slope * error.value;
  }
  return added;
}

double Kalman::value_of(const Belief& belief, std::size_t variable) {
  scratch_.resize(belief.size());
  return evaluator_->read(belief.context, variable, {}) +
         add_input_errors(belief, variable, scratch_);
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

bool Kalman::update(Belief& belief, const Innovation& innovation) {
  InnovationSlopes unwanted;
  return update(belief, innovation, unwanted);
}

bool Kalman::update(Belief& belief, const Innovation& innovation, InnovationSlopes& slopes) {
  double* values = belief.context.values.data();
  const std::size_t first_error = belief.first_error();
  const AugmentedState* columns = design_.augmented.data();
  const auto guess = [&](std::size_t c) -> double& {
    return c < first_error ? values[columns[c].variable] : belief.errors[c - first_error].value;
  };
  if (guesses_.size() != belief.size()) guesses_.resize(belief.size());
  const double pull = innovation.value / innovation.variance();
  double sum = 0;
  for (std::size_t c = 0; c < belief.size(); ++c) {
    sum += guesses_[c] = guess(c) + innovation.cross[c] * pull;
  }
  if (!std::isfinite(sum) || !trial_.joseph_update(belief.covariance, innovation, gains_))
    return false;
  projection_.project(belief.context, trial_, belief.drift, guesses_);
  for (std::size_t c = 0; c < first_error; ++c) {
    if (is_inside(design_.model().variable(columns[c].variable), guesses_[c])) continue;
    keep_within_bounds(belief.context);
    break;
  }
  std::vector<double>& moves = guesses_;
  for (std::size_t c = 0; c < belief.size(); ++c) {
    const double before = std::exchange(guess(c), guesses_[c]);
    moves[c] = guesses_[c] - before;
  }
  add_to_each(belief.corrections, moves);
  std::swap(belief.covariance, trial_);
  if (!belief.guess_slopes.empty()) update_slopes(design_, innovation, belief, slopes, scratch_);
  if (!belief.hindsight.cross.empty()) belief.hindsight.update(innovation);
  if (innovation.is_curved) curved_.follow_slopes(belief, innovation);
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
  for (std::size_t c = 0; c < design_.augmented.size(); ++c) {
    const double pull = allowed(c) - guesses_[c];
    if (pull == 0 || trial_(c, c) == 0) continue;
    for (std::size_t other = 0; other < guesses_.size(); ++other) {
      guesses_[other] += trial_(other, c) / trial_(c, c) * pull;
    }
  }
  for (std::size_t c = 0; c < design_.augmented.size(); ++c) guesses_[c] = allowed(c);
}

void Kalman::describe(const Belief& belief, Report& report) {
  const std::size_t first_output = design_.model().first_output();
  const std::size_t size = design_.augmented.size();
  evaluator_->outputs(belief.context, outputs_, output_gradients_);
  report.values.clear();
  report.sd.clear();
  for (const std::size_t v : design_.shown) {
    if (v >= first_output) {
      scratch_.resize(belief.size());
      std::copy_n(output_gradients_.data() + (v - first_output) * size, size, scratch_.data());
      report.values.push_back(outputs_[v - first_output] + add_input_errors(belief, v, scratch_));
      report.sd.push_back(std::sqrt(belief.covariance.variance_of(scratch_)));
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
