#include "service/offline/step_warning.hpp"

#include "estimation/analysis/step_limits.hpp"

namespace twind::service {
namespace {

/// The scenario as the default solver runs it, as far as most_steps() reach.
estimation::Trajectory true_trajectory(const Dynamics& dynamics, const Scenario& scenario) {
  const Time end = scenario.feed.start + scenario.until;
  std::span<const Feed::Change> changes = scenario.feed.changes;
  estimation::TrialRun trial(dynamics, start_of(scenario, dynamics, changes));
  estimation::Trajectory trajectory(trial.context());
  while (!changes.empty() && changes[0].time < end) {
    const Time time = changes[0].time;
    if (!trajectory.follow(trial, time)) return trajectory;
    std::vector<std::pair<std::size_t, double>> values;
    for (; !changes.empty() && changes[0].time == time; changes = changes.subspan(1)) {
      values.emplace_back(changes[0].variable, changes[0].value);
    }
    trial.set(values);
  }
  trajectory.follow(trial, end);
  return trajectory;
}

}  // namespace

std::optional<std::string> step_warning(const Scenario& scenario) {
  if (scenario.method == Method::automatic) return std::nullopt;
  const auto dynamics = scenario.model->compile({}, scenario.zone);
  const estimation::StepLimits limits = estimation::find_step_limits(
      *dynamics, true_trajectory(*dynamics, scenario).contexts(), scenario.method);
  const Duration step = scenario.step;
  if (!limits.invents_instability(step) && !limits.invents_oscillation(step)) return std::nullopt;
  return limits.verdict(step);
}

}  // namespace twind::service
