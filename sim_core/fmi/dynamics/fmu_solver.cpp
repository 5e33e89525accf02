#include "sim_core/fmi/dynamics/fmu_solver.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind::fmi {
namespace {

// A step is short enough for a source if a cubic gives that to this share of its size.
constexpr double kSourceFit = 1e-3;

}  // namespace

FmuSolver::FmuSolver(std::shared_ptr<const FmuDynamics> dynamics, const Stepping& stepping)
    : stepping_(stepping), system_(std::move(dynamics)), trial_(system_, stepping.method) {}

std::optional<Failure> FmuSolver::step(Context& context, Time limit, const Tolerance& tolerance,
                                       std::span<double> jacobian) {
  try {
    system_.load(context);
    const Duration room = std::min(limit - context.time, kLongestDuration);
    if (auto failure = stepping_.method == Method::automatic ? find_step(context, room, tolerance)
                                                             : find_fixed_step(context, room)) {
      return failure;
    }
    const auto [taken, crossing] = locate();
    if (!jacobian.empty()) {
      trial_.visit(taken / 2);
      trial_.jacobian(jacobian);
    }
    accept(context, taken);
    if (crossing) context.crossing = crossing;
  } catch (const FmuError& error) {
    return system_.failure(context, error.what());
  }
  return std::nullopt;
}

std::optional<Failure> FmuSolver::find_step(Context& context, Duration room,
                                            const Tolerance& tolerance) {
  const Duration wanted = std::min(room, context.step);
  const Duration free = system_.room(wanted);
  StepControl control(context, free < wanted ? free : room);
  trial_.begin(control.length());
  // Ends, as each retry is shorter and the shortest is never retried.
  for (StepOutcome outcome = StepOutcome::retry; outcome == StepOutcome::retry;) {
    double error = std::nan("");
    std::size_t worst = 0;
    try {
      trial_.attempt(control.length());
      std::tie(error, worst) = trial_.error(tolerance);
      if (error <= 1) error = std::max(error, time_driven_error());
    } catch (const FmuError&) {
      const bool can_go_on = !system_.instance().is_spoilt() || !system_.state() ||
                             !system_.state()->path.empty() || !system_.state()->saved.empty();
      if (control.length() == kShortestStep || !can_go_on) throw;
      error = std::nan("");
      system_.load(context);
    }
    if (context.steps >= tolerance.most_steps) {
      return blame(context, worst,
                   fmt::format("has taken {} steps, now of {} each; ask for a shorter interval",
                               context.steps, describe(control.length())),
                   Failure::Kind::too_many_steps);
    }
    const bool runs_away = control.length() == kShortestStep && error > 1 && trial_.outgrown(worst);
    outcome = runs_away ? StepOutcome::not_finite : control.judge(context, error);
    if (outcome == StepOutcome::not_finite)
      return blame(context, worst, "has no finite rate, or grows without bound; check its values");
  }
  return std::nullopt;
}

std::optional<Failure> FmuSolver::find_fixed_step(Context& context, Duration room) {
  context.step = stepping_.step;
  const Duration to_grid = stepping_.step - (context.time - context.start) % stepping_.step;
  const Duration length = system_.room(std::min(room, to_grid));
  trial_.begin(length);
  trial_.attempt(length);
  const auto [error, worst] = trial_.error({});
  if (!std::isnan(error)) return std::nullopt;
  return blame(
      context, worst,
      fmt::format("blows up under {} with a step of {}; shorten --step, or use --solver auto",
                  name_of(stepping_.method), describe(stepping_.step)));
}

/// States at rest have no error to warn of a source that rises and falls within one long step.
double FmuSolver::time_driven_error() {
  const std::span<const std::size_t> sources = system_.fmu().traits.time_driven;
  if (sources.empty() || !system_.dynamics().structure().steps_use_time) return 0;
  samples_.resize(sources.size());
  read_.resize(sources.size());
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    trial_.visit(from_seconds(Cubic::kFractions[at] * to_seconds(trial_.length())));
    system_.instance().get(sources, read_);
    for (std::size_t i = 0; i < sources.size(); ++i) samples_[i][at] = read_[i];
  }
  double error = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Cubic cubic(samples_[i]);
    const double nominal = system_.fmu().package.description.scalars[sources[i]].nominal;
    error = std::max(error, cubic.misfit / (kSourceFit * (cubic.size + kSourceFit * nominal)));
  }
  return error;
}

void FmuSolver::accept(Context& context, Duration taken) {
  trial_.visit(taken);
  const bool is_followed = system_.state() != nullptr;
  if (is_followed) system_.instance().indicators();
  const Outcome outcome = system_.instance().complete_step();
  const std::size_t indicators = system_.fmu().package.description.indicators;
  context.discrete = system_.pool().after_step(system_.state(), system_.point());
  if (outcome.wants_event) context.crossing = indicators;
  if (outcome.terminates) context.crossing = indicators + 1;
  std::ranges::copy(system_.states(), system_.model().states_in(context.values).begin());
  context.time += taken;
  ++context.steps;
}

Failure FmuSolver::blame(const Context& context, std::size_t state, std::string_view what,
                         Failure::Kind kind) const {
  const FmuModel& model = system_.model();
  if (model.state_count() == 0) return system_.failure(context, what, kind);
  const std::size_t variable = model.first_state() + state;
  return {kind, variable,
          model.variable(variable).place.say(
              fmt::format("at t = {:g} s {} {}", to_seconds(context.time - context.start),
                          in_quotes(model.names()[variable]), what))};
}

}  // namespace twind::fmi
