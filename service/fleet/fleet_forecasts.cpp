// The part of Fleet that starts each twin's recurring forecasts, and takes their results.

#include <algorithm>

#include <fmt/core.h>

#include "service/fleet/fleet.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

void Fleet::start_forecasts(Member& member, const State& state, Time now) {
  Twin& twin = *member.twin;
  ForecastQueue& queue = forecaster_.queue();
  const auto call = [this, &member] { schedule(member, std::min(member.wake_at, host_.now())); };
  for (const std::size_t index : twin.scheduler().take_due(now)) {
    twin.scheduler().hold(index, queue.join(call));
  }
  counts_.forecasts_skipped += twin.scheduler().take_skipped();
  queue.run(now);
  for (const std::size_t index : twin.scheduler().take_called()) {
    const auto receive = [this, &member, alive = std::weak_ptr(member.twin), index,
                          now](Forecast forecast) {
      if (!alive.expired()) take_forecast(member, index, now, std::move(forecast));
    };
    try {
      forecaster_.start({twin.scheduler().question(index, twin.id(), now, host_.skew()),
                         twin.spec(), state, twin.bulletins()},
                        JobKind::recurring, {}, receive);
    } catch (const InputError& error) {
      receive(failed_forecast({.id = twin.id()}, error.what()));
    }
  }
  twin.scheduler().show(now, report_);  // A host with no workers has answered by now.
}

void Fleet::take_forecast(Member& member, std::size_t index, Time start, Forecast forecast) {
  Twin& twin = *member.twin;
  const RecurringForecast& recurring = twin.scheduler().recurring(index);
  if (!forecast.error.empty()) {
    publisher_.warn("forecast", fmt::format("{}: no forecast for {}: {}", twin.id(),
                                            in_quotes(recurring.name), forecast.error));
  }
  // An alarm has no reply in which to fault an input's future. A silence has its own event.
  if (recurring.alarm && twin.spec().aheads && !forecast.warnings.empty()) {
    publisher_.warn("ahead", fmt::format("{}: for the alarm {}, {}", twin.id(),
                                         in_quotes(recurring.name), forecast.warnings.front()));
  }
  const Time now = host_.now();
  const bool was_judged = twin.scheduler().is_judged(index, now);
  std::optional<Notice> notice = twin.scheduler().finish(index, start, forecast);
  if (notice || twin.scheduler().is_judged(index, now) != was_judged) schedule(member, now);
  if (notice) {
    twin.news().push_back(std::move(*notice));
    publisher_.publish_events(twin);
  }
  forecaster_.queue().run(now);
  if (!recurring.alarm)
    publisher_.publish_forecast(twin, recurring.leaf(), std::move(forecast.reply));
}

}  // namespace twind::service
