#include "estimation/filter/kalman.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace twind::estimation {
namespace {

// A step's error may be this share of a state's sd: accuracy far below the uncertainty is wasted.
constexpr double kShareOfSd = 1e-4;
constexpr double kRelativeTolerance = 1e-8;
constexpr double kLeastTolerance = 1e-14;

// With more columns than this, a transition costs more than a solver step. It is then made once for
// a run of steps with one Jacobian, and not at all if that run is as long as the one before.
constexpr std::size_t kSmallFilter = 8;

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

Kalman::Kalman(const FilterDesign& design, EventLocator::OnWarning on_warning)
    : design_(design),
      integrator_(design.compiled),
      evaluator_(design.compiled),
      locator_(design.compiled, std::move(on_warning)),
      saltation_(design, evaluator_),
      projection_(design),
      guesses_(design.augmented.size()),
      jacobian_(design.model().state_count() * design.augmented.size()),
      gradient_(design.augmented.size()),
      cross_(design.augmented.size()),
      direction_(design.augmented.size()),
      absolute_(design.model().state_count()),
      outputs_(design.model().output_count()),
      output_gradients_(outputs_.size() * design.augmented.size()) {}

Tolerance Kalman::tolerance_for(const Belief& belief) {
  for (std::size_t s = 0; s < absolute_.size(); ++s) {
    // A vague first guess says nothing of how well the state will soon be known.
    const double sd = belief.covariance.sd(s);
    const double size = std::abs(belief.context.values[design_.augmented[s].variable]);
    absolute_[s] = kShareOfSd * std::min(sd, size + kShareOfSd * sd) + kLeastTolerance;
  }
  return {kRelativeTolerance, absolute_, kMostSteps};
}

std::optional<Failure> Kalman::settle(Belief& belief, Notices& notices) {
  if (locator_.idle()) return std::nullopt;
  const std::optional<std::size_t> crossing = belief.context.crossing;
  bool fired = false;
  auto failure = locator_.settle(belief.context, [&](std::size_t event) {
    if (!std::exchange(fired, true)) {
      catch_up(belief);
      saltation_.begin(belief, crossing);
    }
    saltation_.pass(belief.context, event);
    const std::string& name = design_.model().events()[event].name;
    notices.push_back({belief.context.time, NoticeKind::model, name,
                       fmt::format("the model's event {} has fired", name)});
  });
  if (fired) saltation_.end(belief);
  return failure;
}

std::optional<Failure> Kalman::predict(Belief& belief, Time limit) {
  const Time from = belief.context.time;
  if (auto failure = integrator_.step(belief.context, limit, tolerance_for(belief))) return failure;
  integrator_.midpoint_jacobian(jacobian_);
  const Duration length = belief.context.time - from;
  if (design_.augmented.size() <= kSmallFilter) {
    carry(belief.covariance, jacobian_, length);
    return std::nullopt;
  }
  if (jacobian_ != belief.jacobian) {
    catch_up(belief);
    belief.jacobian = jacobian_;
  }
  belief.behind += length;
  return std::nullopt;
}

void Kalman::catch_up(Belief& belief) {
  if (belief.behind == Duration::zero()) return;
  carry(belief.covariance, belief.jacobian, std::exchange(belief.behind, {}));
}

void Kalman::carry(Covariance& covariance, std::span<const double> jacobian, Duration length) {
  trial_ = covariance;
  transition_.compute(jacobian, to_seconds(length));
  transition_.apply(trial_.entries());
  trial_.symmetrise();
  // Of an unstable model resting on its balance point, the guess is fine and the uncertainty
  // boundless.
  if (trial_.is_finite()) std::swap(covariance, trial_);
}

void Kalman::wait(Belief& belief, Time time) const {
  if (time == belief.context.time) return;
  const std::size_t size = design_.augmented.size();
  const double seconds = to_seconds(time - belief.context.time);
  for (std::size_t c = 0; c < size; ++c) {
    belief.covariance.entries()[c * size + c] += design_.drift[c] * design_.drift[c] * seconds;
  }
  const Duration since = belief.context.time - belief.context.start;
  for (DelayBuffer& buffer : belief.context.past.buffers) {
    buffer.add({since, {buffer.value(to_seconds(since))}});
  }
  belief.context.time = time;
}

Expectation Kalman::expect(const Belief& belief, std::size_t variable) {
  const double value = evaluator_.read(belief.context, variable, gradient_);
  expected_variance_ = belief.covariance.variance_of(gradient_, cross_);
  return {value, expected_variance_};
}

// Half goes to the states that the variable is made of. The other half moves all states as they
// are known to move with it, which reaches those upstream: uncertainty about a fast state alone,
// such as a motor's current, would be gone by the next reading. Later readings tell the two causes
// apart.
void Kalman::inflate(Belief& belief, double variance) {
  const auto states = static_cast<std::ptrdiff_t>(design_.model().state_count());
  const auto add_along = [&](std::vector<double>& direction, double share) {
    std::fill(direction.begin() + states, direction.end(), 0.0);
    const double effect =
        std::inner_product(direction.begin(), direction.end(), gradient_.begin(), 0.0);
    if (!std::isnormal(effect)) return false;
    for (double& entry : direction) entry /= effect;
    belief.covariance.add(direction, share * variance);
    return true;
  };
  direction_ = gradient_;
  std::fill(direction_.begin() + states, direction_.end(), 0.0);
  belief.covariance.variance_of(direction_, cross_);
  for (std::size_t c = 0; c < direction_.size(); ++c) direction_[c] *= belief.covariance(c, c);
  if (add_along(direction_, 0.5)) {
    add_along(cross_, 0.5);
  } else {  // Nothing is uncertain yet.
    add_along(direction_ = gradient_, 1);
  }
  belief.covariance.symmetrise();
  expected_variance_ = belief.covariance.variance_of(gradient_, cross_);
}

void Kalman::unlearn(Belief& belief, double factor) {
  for (std::size_t c = 0; c < design_.augmented.size(); ++c) {
    const AugmentedState& column = design_.augmented[c];
    if (!column.learned || cross_[c] == 0) continue;
    belief.covariance.restart(c, std::max(belief.covariance.sd(c), factor * column.sd));
  }
  expected_variance_ = belief.covariance.variance_of(gradient_, cross_);
}

bool Kalman::correct(Belief& belief, double innovation, double noise_sd) {
  const double noise = noise_sd * noise_sd;
  const double total = expected_variance_ + noise;
  std::vector<double>& values = belief.context.values;
  double sum = 0;
  for (std::size_t c = 0; c < guesses_.size(); ++c) {
    const std::size_t v = design_.augmented[c].variable;
    sum += guesses_[c] = values[v] + cross_[c] / total * innovation;
  }
  trial_ = belief.covariance;
  trial_.joseph_update(gradient_, noise, cross_, total);
  if (!std::isfinite(sum) || !trial_.is_finite()) return false;
  projection_.project(belief.context, trial_, guesses_);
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
  evaluator_.outputs(belief.context, outputs_, output_gradients_);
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
  return evaluator_.diagnose(belief.context);
}

}  // namespace twind::estimation
