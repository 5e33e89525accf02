#include "sim_core/solvers/integrator.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sim_core/solvers/step_control.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

Failure blame_state(const Model& model, const Motion& motion, Failure::Kind kind, std::size_t state,
                    std::string_view what) {
  const std::size_t variable = model.first_state() + state;
  return blame(model, kind, variable, to_seconds(motion.time - motion.start),
               fmt::format("{} {}", in_quotes(model.variable(variable).name), what));
}

Failure blame_growth(const Model& model, const Motion& motion, std::size_t state) {
  return blame_state(model, motion, Failure::Kind::not_finite, state,
                     "grows without bound; check the signs in its rate, or give it a min or max");
}

}  // namespace

Integrator::Integrator(std::shared_ptr<const CompiledModel> compiled)
    : compiled_(std::move(compiled)), method_(*compiled_) {}

std::optional<Failure> Integrator::step(Motion& motion, Time limit, const Tolerance& tolerance) {
  if (limit <= motion.time) return std::nullopt;
  const Model& model = compiled_->model();
  method_.load(0, motion);
  method_.linearise();
  const Duration room = std::min(limit, motion.time + kLongestDuration) - motion.time;
  StepControl control(motion, compiled_->rates_use_time() ? std::min(room, until_switch()) : room);

  // Ends, as each retry is shorter and the shortest is never retried.
  for (StepOutcome verdict = StepOutcome::retry; verdict == StepOutcome::retry;) {
    method_.attempt({control.length()});
    const auto [error, worst] = method_.error(0, tolerance);
    if (motion.steps >= tolerance.most_steps && !std::isnan(error)) {
      return explain_too_many_steps(motion, worst);
    }
    if (control.length() == kShortestStep && error > 1 && method_.outgrown(0, worst)) {
      return blame_growth(model, motion, worst);
    }
    verdict = control.judge(motion, error);
    if (verdict == StepOutcome::not_finite) return explain_not_finite(motion);
  }
  for (std::size_t i = 0; i < model.state_count(); ++i) {
    motion.values[model.first_state() + i] = method_.result(0, i);
  }
  return std::nullopt;
}

std::optional<Failure> Integrator::advance(Motion& motion, Time until, const Tolerance& tolerance) {
  while (motion.time < until) {
    if (auto failure = step(motion, until, tolerance)) return failure;
  }
  return std::nullopt;
}

void Integrator::interpolate(Time time, std::span<double> states) const {
  const double fraction = to_seconds(time - method_.time(0)) / to_seconds(method_.length(0));
  for (std::size_t i = 0; i < states.size(); ++i) states[i] = method_.interpolate(0, i, fraction);
}

void Integrator::midpoint_jacobian(std::span<double> jacobian) {
  const Program& program = compiled_->stages().jacobian;
  if (!program.empty()) method_.evaluate_within(program, 0.5);
  scatter(compiled_->jacobian(), method_.registers(), compiled_->columns().size(), jacobian);
}

Duration Integrator::until_switch() const {
  Duration room = kLongestDuration;
  for (const auto& [gap, slope, curvature] : compiled_->stages().switches) {
    room = std::min(room, room_before_switch(method_.value(gap, 0), method_.value(slope, 0),
                                             method_.value(curvature, 0)));
  }
  if (compiled_->rates_use_hour()) {
    // The hour itself jumps at midnight and when clocks change, which is on a whole hour.
    const double hour = method_.value(compiled_->model().hour_node(), 0);
    room = std::min(room, room_before_switch((std::floor(hour) + 1 - hour) * 3600, -1, 0));
  }
  return room;
}

Failure Integrator::explain_not_finite(const Motion& motion) {
  const Model& model = compiled_->model();
  const std::span<const NodeId> rates = model.rates();
  const auto first_fault = [&] {
    return std::ranges::find_if(
        rates, [&](NodeId rate) { return !std::isfinite(method_.value(rate, 0)); });
  };
  // Later stages inherit a fault, so the trial is repeated as far as its first.
  method_.load(0, motion);
  method_.linearise();
  method_.attempt({kShortestStep}, [&] { return first_fault() == rates.end(); });
  if (const auto rate = first_fault(); rate != rates.end()) {
    const auto state = static_cast<std::size_t>(rate - rates.begin());
    std::vector<double> registers(method_.registers().begin(), method_.registers().end());
    registers[model.time_node()] = to_seconds(motion.time - motion.start);
    return diagnose(model, registers, model.first_state() + state, *rate);
  }
  std::size_t state = 0;
  while (state + 1 < rates.size() && std::isfinite(method_.result(0, state))) ++state;
  return blame_growth(model, motion, state);
}

Failure Integrator::explain_too_many_steps(const Motion& motion, std::size_t worst) const {
  const Model& model = compiled_->model();
  const std::string effort =
      fmt::format("{} steps, now of {} each", motion.steps, describe(method_.length(0)));
  if (model.state_count() == 0) {
    return {Failure::Kind::too_many_steps, 0, "the model has taken " + effort};
  }
  return blame_state(model, motion, Failure::Kind::too_many_steps, worst,
                     fmt::format("has taken {}; if its rate switches back and forth, smooth the "
                                 "switch with tanh(), or else ask for a shorter interval",
                                 effort));
}

}  // namespace twind
