#include "tools/simulate/step_warning.hpp"

#include <cmath>

#include "sim_core/equations/start.hpp"
#include "tools/check/step_limits.hpp"

namespace twind {
namespace {

using Settings = std::map<std::size_t, double>;

void take_row(const Feed& feed, std::size_t row, Settings& settings) {
  for (std::size_t column = 0; column < feed.variables.size(); ++column) {
    const double value = feed.log.columns[column][row];
    if (!std::isnan(value)) settings[feed.variables[column]] = value;
  }
}

/// The scenario as the default solver runs it, as far as most_steps() reach.
Trail true_trail(const std::shared_ptr<const CompiledModel>& compiled, const Scenario& scenario) {
  const Feed& feed = scenario.feed;
  const Time end = feed.start + scenario.until;
  Settings settings = scenario.settings;
  std::size_t row = 0;
  for (; row < feed.log.rows() && feed.log.times[row] <= feed.start; ++row)
    take_row(feed, row, settings);

  Driver driver(compiled, start_of(compiled, settings, feed.start));
  Trail trail(driver.motion());
  for (; row < feed.log.rows() && feed.log.times[row] < end; ++row) {
    if (!trail.follow(driver, feed.log.times[row])) return trail;
    settings.clear();
    take_row(feed, row, settings);
    driver.set(std::vector<std::pair<std::size_t, double>>(settings.begin(), settings.end()));
  }
  trail.follow(driver, end);
  return trail;
}

}  // namespace

std::optional<std::string> step_warning(const Scenario& scenario) {
  if (scenario.method == Method::automatic) return std::nullopt;
  const auto compiled = std::make_shared<const CompiledModel>(scenario.model);
  const StepLimits limits =
      find_step_limits(compiled, true_trail(compiled, scenario).motions(), scenario.method);
  const Duration step = scenario.step > Duration::zero() ? scenario.step : scenario.every;
  if (!limits.invents_instability(step) && !limits.invents_oscillation(step)) return std::nullopt;
  return limits.verdict(step);
}

}  // namespace twind
