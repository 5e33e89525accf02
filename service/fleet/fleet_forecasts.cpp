// The part of Fleet that starts each twin's recurring forecasts, and takes their results.

#include <algorithm>

#include <fmt/core.h>

#include "service/fleet/fleet.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind {

void Fleet::start_forecasts(Member& member, const State& state, Time now) {
  Twin& twin = *member.twin;
  Rota& rota = forecaster_.rota();
  const auto call = [this, &member] { schedule(member, std::min(member.wake_at, host_.now())); };
  for (const std::size_t index : twin.foresight().take_due(now)) {
    twin.foresight().hold(index, rota.join(call));
  }
  counts_.forecasts_skipped += twin.foresight().take_skipped();
  rota.run(now);
  for (const std::size_t index : twin.foresight().take_called()) {
    const auto receive = [this, &member, alive = std::weak_ptr(member.twin), index,
                          now](Forecast forecast) {
      if (!alive.expired()) take_forecast(member, index, now, std::move(forecast));
    };
    try {
      forecaster_.start(state, twin.foresight().question(index, twin.id(), now, host_.skew()),
                        twin.spec().blueprint, Errand::recurring, {}, receive);
    } catch (const InputError& error) {
      receive(failed_forecast({.id = twin.id()}, error.what()));
    }
  }
  twin.foresight().show(now, report_);  // A host with no workers has answered by now.
}

void Fleet::take_forecast(Member& member, std::size_t index, Time start, Forecast forecast) {
  Twin& twin = *member.twin;
  const Routine& routine = twin.foresight().routine(index);
  if (!forecast.error.empty()) {
    outlet_.warn("forecast", fmt::format("{}: no forecast for {}: {}", twin.id(),
                                         in_quotes(routine.name), forecast.error));
  }
  const Time now = host_.now();
  const bool was_judged = twin.foresight().is_judged(index, now);
  std::optional<Notice> notice = twin.foresight().finish(index, start, forecast);
  if (notice || twin.foresight().is_judged(index, now) != was_judged) schedule(member, now);
  if (notice) {
    twin.news().push_back(std::move(*notice));
    outlet_.publish_events(twin);
  }
  forecaster_.rota().run(now);
  if (!routine.alarm) outlet_.publish_forecast(twin, routine.name, std::move(forecast.reply));
}

}  // namespace twind
