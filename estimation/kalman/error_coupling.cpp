#include "estimation/kalman/error_coupling.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

// Slopes in an input are central differences over this share of its size, or of 1 if it is 0.
constexpr double kNudge = 1e-6;

double finite_or_zero(double value) { return std::isfinite(value) ? value : 0; }

}  // namespace

void ErrorCoupling::disturb(Context& context, std::span<const SlowError> errors) {
  errors_ = errors.size();
  if (errors.empty()) return;
  const Model& model = design_.model();
  const std::size_t states = model.state_count();
  slopes_.assign(errors.size() * states, 0);
  context.disturbance.assign(states, 0);
  for (std::size_t k = 0; k < errors.size(); ++k) {
    const std::span<double> slopes = std::span(slopes_).subspan(k * states, states);
    if (errors[k].of == SlowError::Of::input) find_rate_slopes(context, errors[k], slopes);
    if (errors[k].of == SlowError::Of::rate) {
      const Part& part = design_.sources.parts[errors[k].subject];
      for (std::size_t s = part.first; s < part.first + part.count; ++s) {
        const bool acts = part.count == 1 || (design_.sources.adapts[s] &&
                                              model.takes_disturbance(model.first_state() + s));
        slopes[s] = acts ? 1 : 0;
      }
    }
    for (std::size_t s = 0; s < states; ++s) context.disturbance[s] += slopes[s] * errors[k].value;
  }
}

std::span<double> ErrorCoupling::augment(std::span<const double> jacobian) {
  const std::size_t states = design_.model().state_count(), narrow = design_.augmented.size();
  wide_.resize(states * (narrow + errors_));
  double* next = wide_.data();
  for (std::size_t s = 0; s < states; ++s) {
    for (std::size_t c = 0; c < narrow; ++c) *next++ = jacobian[s * narrow + c];
    for (std::size_t k = 0; k < errors_; ++k) *next++ = slopes_[k * states + s];
  }
  return wide_;
}

/// Makes `nudged_` the context with the input moved a little to one side, and returns how far.
double ErrorCoupling::nudge(const Context& context, const SlowError& error, double side) {
  if (side > 0) nudged_ = context;
  const std::size_t input = design_.settings.signals[error.subject].variable;
  const double held = context.values[input];
  const double step = kNudge * (held == 0 ? 1 : std::abs(held));
  nudged_.values[input] = held + side * step;
  return step;
}

void ErrorCoupling::find_rate_slopes(const Context& context, const SlowError& error,
                                     std::span<double> slopes) {
  rates_.resize(slopes.size());
  nudge(context, error, 1);
  evaluator_.rates(nudged_, slopes, {});
  const double step = nudge(context, error, -1);
  evaluator_.rates(nudged_, rates_, {});
  for (std::size_t s = 0; s < slopes.size(); ++s) {
    slopes[s] = finite_or_zero((slopes[s] - rates_[s]) / (2 * step));
  }
}

double ErrorCoupling::slope(const Context& context, std::size_t output, const SlowError& error) {
  nudge(context, error, 1);
  const double above = evaluator_.read(nudged_, output, {});
  const double step = nudge(context, error, -1);
  return finite_or_zero((above - evaluator_.read(nudged_, output, {})) / (2 * step));
}

}  // namespace twind::estimation
