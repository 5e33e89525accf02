#include "sim_core/dynamics/solvers/fixed_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace twind {
namespace {

// Beyond any physical value, yet with a square that is still finite.
constexpr double kBlownUp = 1e150;

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

FixedStepper::FixedStepper(std::shared_ptr<const CompiledModel> compiled, const Stepping& stepping,
                           OnWarning on_warning)
    : compiled_(std::move(compiled)),
      method_(stepping.method),
      stages_(stage_count(method_)),
      step_(stepping.step),
      evaluator_(compiled_),
      locator_(compiled_, std::move(on_warning)),
      from_(compiled_->model().state_count()),
      to_(from_.size()) {
  rates_.fill(from_);
}

std::optional<Failure> FixedStepper::step(Context& context, Time limit,
                                          const Tolerance& /*tolerance*/,
                                          std::span<double> jacobian) {
  if (!jacobian.empty()) evaluator_.rates(context, rates_[0], jacobian);
  context.step = step_;
  length_ = std::min({step_ - (context.time - context.start) % step_, limit - context.time,
                      locator_.room(context)});
  std::ranges::copy(std::span(context.values).last(from_.size()), from_.begin());
  for (std::size_t stage = 0; stage < stages_; ++stage) {
    if (auto failure = find_rates(context, stage)) {
      failure->message += fmt::format("; or try a shorter --step than {}", describe(step_));
      return failure;
    }
  }
  states_at(1, to_);
  for (std::size_t i = 0; i < to_.size(); ++i) {
    if (std::abs(to_[i]) < kBlownUp) continue;
    return blame_state(compiled_->model(), context, Failure::Kind::not_finite, i,
                       fmt::format("blows up under {} with a step of {}; shorten --step, or use "
                                   "--solver auto",
                                   name_of(method_), describe(step_)));
  }
  if (auto failure = locator_.diagnose(context, *this)) return failure;
  locator_.accept(context, *this);
  return std::nullopt;
}

/// Takes the context to the stage's point, and back again.
std::optional<Failure> FixedStepper::find_rates(Context& context, std::size_t stage) {
  const Time time = context.time;
  const std::span<double> states = std::span(context.values).last(from_.size());
  if (stage > 0) {
    // The last stage stays inside the step, or a switch at its end would act too early.
    context.time +=
        stage < 3 ? length_ / 2 : length_ - Duration(compiled_->jumps_in_time() ? 1 : 0);
    const double seconds = to_seconds(length_) * (stage < 3 ? 0.5 : 1);
    for (std::size_t i = 0; i < states.size(); ++i) states[i] += seconds * rates_[stage - 1][i];
  }
  evaluator_.rates(context, rates_[stage], {});
  std::optional<Failure> failure;
  if (!all_finite(rates_[stage])) failure = evaluator_.diagnose(context);
  context.time = time;
  std::ranges::copy(from_, states.begin());
  return failure;
}

void FixedStepper::states_at(double fraction, std::span<double> states) const {
  const EquationModel& model = compiled_->model();
  const double seconds = to_seconds(length_);
  for (std::size_t i = 0; i < states.size(); ++i) {
    const double rise =
        dense_rise(method_, fraction, {rates_[0][i], rates_[1][i], rates_[2][i], rates_[3][i]});
    const Variable& state = model.variable(model.first_state() + i);
    states[i] = std::clamp(from_[i] + seconds * rise, state.min, state.max);
  }
}

}  // namespace twind
