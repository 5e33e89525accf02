#include "tools/cli/simulate/step_warning.hpp"

#include "estimation/analysis/step_limits.hpp"
#include "sim_core/dynamics/start.hpp"

namespace twind::tools {
namespace {

using Settings = std::map<std::size_t, double>;

/// The scenario as the default solver runs it, as far as most_steps() reach.
estimation::Trajectory true_trajectory(const std::shared_ptr<const CompiledModel>& compiled,
                                       const Scenario& scenario) {
  const Feed& feed = scenario.feed;
  const Time end = feed.start + scenario.until;
  Settings settings = scenario.settings;
  auto next = feed.changes.begin();
  const auto take_until = [&](Time time) {
    for (; next != feed.changes.end() && next->time <= time; ++next) {
      settings[next->variable] = next->value;
    }
  };
  take_until(feed.start);

  estimation::Driver driver(compiled, start_of(compiled, settings, feed.start));
  estimation::Trajectory trajectory(driver.context());
  while (next != feed.changes.end() && next->time < end) {
    if (!trajectory.follow(driver, next->time)) return trajectory;
    settings.clear();
    take_until(next->time);
    driver.set(std::vector<std::pair<std::size_t, double>>(settings.begin(), settings.end()));
  }
  trajectory.follow(driver, end);
  return trajectory;
}

}  // namespace

std::optional<std::string> step_warning(const Scenario& scenario) {
  if (scenario.method == Method::automatic) return std::nullopt;
  const auto compiled = std::make_shared<const CompiledModel>(
      scenario.model, std::span<const std::size_t>(), scenario.zone);
  const estimation::StepLimits limits = estimation::find_step_limits(
      compiled, true_trajectory(compiled, scenario).contexts(), scenario.method);
  const Duration step = scenario.step > Duration::zero() ? scenario.step : scenario.every;
  if (!limits.invents_instability(step) && !limits.invents_oscillation(step)) return std::nullopt;
  return limits.verdict(step);
}

}  // namespace twind::tools
