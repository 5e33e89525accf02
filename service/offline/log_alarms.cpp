#include "service/offline/log_alarms.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

LogAlarms::LogAlarms(const TwinSpec& spec, const History& history)
    : spec_(spec), history_(history) {
  if (!spec.recurring_forecasts) return;
  const std::vector<RecurringForecast>& recurring_forecasts = spec.recurring_forecasts->list;
  for (std::size_t i = 0; i < recurring_forecasts.size(); ++i) {
    if (recurring_forecasts[i].alarm) alarms_.push_back(i);
  }
  if (alarms_.empty()) return;
  for (const Asset& asset : history.twins) twins_.emplace_back(spec, asset.id);
  const auto series = static_cast<double>(alarms_.size() * twins_.size());
  least_period_ =
      from_seconds(to_seconds(history.last - history.first) * series / kMostLogForecasts);
  for (const std::size_t index : alarms_) {
    if (recurring_forecasts[index].every >= least_period_) continue;
    warnings_.push_back(fmt::format(
        "the alarm {} is forecast every {} of this log, not every {}; a shorter log gets more",
        in_quotes(recurring_forecasts[index].name), describe(least_period_),
        describe(recurring_forecasts[index].every)));
  }
}

void LogAlarms::approach(std::uint32_t twin, const Ending& so_far, Time /*next*/) {
  if (alarms_.empty()) return;
  for (const std::size_t index : twins_[twin].take_due(so_far.time, least_period_)) {
    if (twins_[twin].recurring(index).alarm) forecast(twin, index, so_far);
  }
}

void LogAlarms::amend(PassResult& result) {
  for (std::uint32_t twin = 0; twin < twins_.size(); ++twin) {
    Ending& ending = result.endings[twin];
    if (!ending.state) continue;
    for (const std::size_t index : alarms_) forecast(twin, index, ending);
    twins_[twin].show(ending.time, ending.report);
  }
  warn_of_unjudged(result.endings);
  const auto time_of = [](const TwinEvent& event) { return event.notice.time; };
  std::ranges::stable_sort(events_, {}, time_of);
  // A recording's events are in the order of their announcement, which is kept.
  std::vector<TwinEvent> merged;
  auto ours = events_.begin();
  for (TwinEvent& event : result.events) {
    while (ours != events_.end() && time_of(*ours) < time_of(event)) merged.push_back(*ours++);
    merged.push_back(std::move(event));
  }
  merged.insert(merged.end(), ours, events_.end());
  result.events = std::move(merged);
}

// A plot has only an alarm's events, so there one that nothing could judge would pass for clear.
void LogAlarms::warn_of_unjudged(const std::vector<Ending>& endings) {
  for (std::size_t i = 0; i < spec_.alarm_names.size(); ++i) {
    const auto count = std::ranges::count_if(endings, [&](const Ending& ending) {
      return ending.state && !ending.report.alarms[i].judged;
    });
    if (count == 0) continue;
    warnings_.push_back(fmt::format(
        "the alarm {} is unjudged at the end of the log{}: a value that it needs is not known, "
        "or its forecasts fail",
        in_quotes(spec_.alarm_names[i]),
        endings.size() > 1 ? fmt::format(", for {} of {} twins", count, endings.size()) : ""));
  }
}

void LogAlarms::forecast(std::uint32_t twin, std::size_t index, const Ending& ending) {
  ForecastScheduler& scheduler = twins_[twin];
  Forecast forecast;
  try {
    const Question question = scheduler.question(index, history_.twins[twin].id, ending.time, {});
    forecast = run_forecast(*ending.state->branch(question.forecast_spec), question,
                            *spec_.blueprint, std::atomic<bool>());
  } catch (const InputError& error) {
    forecast.error = error.what();
  }
  if (!forecast.error.empty() && !std::exchange(failed_, true)) {
    warnings_.push_back(fmt::format("no forecast for the alarm {}: {}",
                                    in_quotes(scheduler.recurring(index).name), forecast.error));
  }
  if (auto notice = scheduler.finish(index, ending.time, forecast)) {
    events_.push_back({twin, std::move(*notice)});
  }
}

}  // namespace twind::service
