#include "service/offline/log_alarms.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "service/forecast/inquiry.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/base/thread_pool.hpp"

namespace twind::service {

LogAlarms::LogAlarms(const TwinSpec& spec, const History& history,
                     std::function<void(Time)> on_progress)
    : spec_(spec), history_(history), on_progress_(std::move(on_progress)) {
  if (!spec.recurring_forecasts) return;
  const std::vector<RecurringForecast>& recurring_forecasts = spec.recurring_forecasts->list;
  for (std::size_t i = 0; i < recurring_forecasts.size(); ++i) {
    if (recurring_forecasts[i].alarm) alarms_.push_back(i);
  }
  if (alarms_.empty()) return;
  for (const Asset& asset : history.twins)
    twins_.push_back({{spec, asset.id}, {spec, history, asset.id}});
}

void LogAlarms::approach(std::uint32_t twin, const Ending& so_far, Time next) {
  if (alarms_.empty()) return;
  Own& own = twins_[twin];
  ForecastScheduler& scheduler = own.scheduler;
  const Duration least_period = (next - so_far.time) / kMostForecastsInAGap;
  std::unique_ptr<State> ahead;
  for (Time now = so_far.time; now < next; now = scheduler.next_due()) {
    for (const std::size_t index : scheduler.take_due(now, least_period)) {
      const RecurringForecast& recurring = scheduler.recurring(index);
      if (!recurring.alarm) continue;
      if (recurring.every < least_period && own.stretch.empty()) {
        own.stretch =
            fmt::format("in a gap of {} in the log, the alarm {} is judged every {}, not every {}",
                        describe(next - so_far.time), in_quotes(recurring.name),
                        describe(least_period), describe(recurring.every));
      }
      if (!ahead) ahead = so_far.state->clone();
      Notices ignored;
      settle(*ahead, now, ignored);
      forecast(twin, index, *ahead, now);
    }
  }
}

void LogAlarms::amend(PassResult& result) {
  ThreadPool(usable_cores()).parallel_for(twins_.size(), [&](std::size_t twin) {
    Ending& ending = result.endings[twin];
    if (!ending.state) return;
    for (const std::size_t index : alarms_) forecast(twin, index, *ending.state, ending.time);
    twins_[twin].scheduler.show(ending.time, ending.report);
  });
  for (const auto warning : {&Own::stretch, &Own::failure}) {
    const auto first = std::ranges::find_if_not(twins_, &std::string::empty, warning);
    if (first != twins_.end()) warnings_.push_back((*first).*warning);
  }
  warn_of_unjudged(result.endings);
  std::vector<TwinEvent> events;
  for (std::uint32_t twin = 0; twin < twins_.size(); ++twin) {
    for (Notice& notice : twins_[twin].news) events.push_back({twin, std::move(notice)});
  }
  result.add_events(std::move(events));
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

void LogAlarms::forecast(std::size_t twin, std::size_t index, const State& state, Time now) {
  if (!ThreadPool::owns_this_thread()) on_progress_(now);
  Own& own = twins_[twin];
  ForecastScheduler& scheduler = own.scheduler;
  Forecast forecast;
  try {
    forecast = Inquiry(scheduler.question(index, history_.twins[twin].id, now, {}), spec_, state,
                       own.bulletins.at(now))
                   .run(std::atomic<bool>());
  } catch (const InputError& error) {
    forecast.error = error.what();
  }
  if (!forecast.error.empty() && own.failure.empty()) {
    own.failure = fmt::format("no forecast for the alarm {}: {}",
                              in_quotes(scheduler.recurring(index).name), forecast.error);
  }
  if (auto notice = scheduler.finish(index, now, forecast)) own.news.push_back(std::move(*notice));
}

}  // namespace twind::service
