#include "sim_core/dynamics/solvers/integrator.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/solvers/lane.hpp"

namespace twind {
namespace {

constexpr int kFewSteps = 100;

Failure blame_growth(const EquationModel& model, const Context& context, std::size_t state) {
  return blame_state(model, context, Failure::Kind::not_finite, state,
                     "grows without bound; check the signs in its rate, or give it a min or max");
}

}  // namespace

Integrator::Integrator(std::shared_ptr<const CompiledModel> compiled, OnWarning on_warning)
    : compiled_(std::move(compiled)),
      method_(*compiled_),
      locator_(compiled_, std::move(on_warning)),
      guard_(compiled_) {}

std::optional<Failure> Integrator::step(Context& context, Time limit, const Tolerance& tolerance,
                                        std::span<double> jacobian) {
  method_.load(0, context);
  method_.linearise();
  Lane<1> lane(method_, 0, locator_, guard_);
  StepControl control(context, lane.room(context, limit));

  // Ends, as each retry is shorter and the shortest is never retried.
  for (StepOutcome outcome = StepOutcome::retry; outcome == StepOutcome::retry;) {
    method_.attempt({control.length()});
    if (auto failure = check_progress(context, tolerance)) return failure;
    outcome = lane.judge(context, control, tolerance);
    if (outcome == StepOutcome::not_finite) return explain_not_finite(context);
  }
  if (!jacobian.empty()) midpoint_jacobian(context.time - method_.time(0), jacobian);
  return std::nullopt;
}

std::optional<Failure> Integrator::check_progress(const Context& context,
                                                  const Tolerance& tolerance) const {
  const bool spent = context.steps >= tolerance.most_steps;
  if (!spent && method_.length(0) > kShortestStep) return std::nullopt;
  const auto [error, worst] = method_.error(0, tolerance);
  if (spent && !std::isnan(error)) return explain_too_many_steps(context, worst);
  if (error > 1 && method_.outgrown(0, worst)) {
    return blame_growth(compiled_->model(), context, worst);
  }
  return std::nullopt;
}

void Integrator::interpolate(Time time, std::span<double> states) const {
  const double fraction = to_seconds(time - method_.time(0)) / to_seconds(method_.length(0));
  for (std::size_t i = 0; i < states.size(); ++i) states[i] = method_.interpolate(0, i, fraction);
}

// `taken` is less than the whole trial if a switch or an event cut it.
void Integrator::midpoint_jacobian(Duration taken, std::span<double> jacobian) {
  const Program& program = compiled_->stages().jacobian;
  if (!program.empty()) {
    method_.evaluate_within(program, 0.5 * to_seconds(taken) / to_seconds(method_.length(0)));
  }
  scatter(compiled_->jacobian(), method_.registers(), compiled_->columns().size(), jacobian);
}

Failure Integrator::explain_not_finite(const Context& context) {
  const EquationModel& model = compiled_->model();
  const std::span<const NodeId> rates = compiled_->switches().rates;
  const auto first_fault = [&] {
    return std::ranges::find_if(
        rates, [&](NodeId rate) { return !std::isfinite(method_.value(rate, 0)); });
  };
  // Later stages inherit a fault, so the trial is repeated as far as its first.
  method_.load(0, context);
  method_.linearise();
  method_.attempt({kShortestStep}, [&] { return first_fault() == rates.end(); });
  if (const auto rate = first_fault(); rate != rates.end()) {
    const auto state = static_cast<std::size_t>(rate - rates.begin());
    std::vector<double> registers(method_.registers().begin(), method_.registers().end());
    run(compiled_->readings().as_written, registers.data(), &context.past);
    if (model.remembered().empty()) {  // A delay is explained by the very time of its fault.
      registers[model.time_node()] = to_seconds(context.time - context.start);
    }
    return diagnose(model, registers, model.first_state() + state, model.rates()[state]);
  }
  if (!std::isnan(method_.error(0, {}).first)) {
    if (auto failure = locator_.diagnose(context, Lane<1>(method_, 0, locator_, guard_)))
      return *failure;
  }
  std::size_t state = 0;
  while (state + 1 < rates.size() && std::isfinite(method_.result(0, state))) ++state;
  return blame_growth(model, context, state);
}

Failure Integrator::explain_too_many_steps(const Context& context, std::size_t worst) const {
  const EquationModel& model = compiled_->model();
  const std::string effort =
      fmt::format("{} steps, now of {} each", context.steps, describe(method_.length(0)));
  for (std::size_t i = 0; i < context.triggers.size(); ++i) {
    // An event that fires every few steps is what keeps them short.
    const Trigger& trigger = context.triggers[i];
    if (trigger.interval == kLongestDuration || trigger.interval / kFewSteps > method_.length(0) ||
        (context.time - trigger.fired) / 2 > trigger.interval) {
      continue;
    }
    const ModelEvent& event = model.events()[i];
    return {
        Failure::Kind::too_many_steps, event.assigned.empty() ? 0 : event.assigned.front(),
        event.place.say(fmt::format("at t = {:g} s the event {} fires every {}, and the model "
                                    "has taken {}; make it rarer, or ask for a shorter interval",
                                    to_seconds(context.time - context.start), in_quotes(event.name),
                                    describe(trigger.interval), effort))};
  }
  if (model.state_count() == 0) {
    return {Failure::Kind::too_many_steps, 0, "the model has taken " + effort};
  }
  return blame_state(model, context, Failure::Kind::too_many_steps, worst,
                     fmt::format("has taken {}; slow what moves so fast in its rate, or ask for a "
                                 "shorter interval",
                                 effort));
}

}  // namespace twind
