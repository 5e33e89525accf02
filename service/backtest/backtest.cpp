#include "service/backtest/backtest.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <mutex>

#include <fmt/core.h>

#include "estimation/filter/filter_design.hpp"
#include "service/ahead/input_futures.hpp"
#include "service/backtest/measured_plan.hpp"
#include "service/backtest/spell_finder.hpp"
#include "service/offline/pass.hpp"
#include "sim_core/base/thread_pool.hpp"

namespace twind::service {
namespace {

using LogSegments = std::vector<std::vector<LogSegment>>;  // Of each twin of each log.

/// The median gap between the readings of the sensor that has the most. 0 if there is none.
Duration usual_gap(const LogSegments& logs, std::size_t channels) {
  std::vector<std::vector<Duration>> gaps(channels);
  for (const std::vector<LogSegment>& twins : logs) {
    for (const LogSegment& twin : twins) {
      std::vector<Time> last(channels, kNever);
      for (const Sample& sample : twin.samples) {
        if (sample.kind != SampleKind::sensor) continue;
        const Time before = std::exchange(last[sample.signal], sample.time);
        if (before < sample.time) gaps[sample.signal].push_back(sample.time - before);
      }
    }
  }
  std::vector<Duration>& most = *std::ranges::max_element(gaps, {}, &std::vector<Duration>::size);
  if (most.empty()) return {};
  const auto median = most.begin() + std::ssize(most) / 2;
  std::ranges::nth_element(most, median);
  return *median;
}

/// Whole numbers of gaps apart, so that evenly spaced readings fall on them, and then the horizon.
std::vector<Duration> lead_times(Duration horizon, Duration gap) {
  const double gaps = to_seconds(horizon) / to_seconds(gap);
  const Duration step =
      gap * std::max<std::int64_t>(std::llround(std::ceil(gaps / kMostLeads - 1e-3)), 1);
  std::vector<Duration> after;
  for (Duration lead = step; lead <= horizon - step / 2; lead += step) after.push_back(lead);
  after.push_back(horizon);
  return after;
}

/// The reading that is nearest to `time`, if it is within `reach`.
const LoggedReading* nearest(const std::vector<LoggedReading>& readings, Time time,
                             Duration reach) {
  auto found = std::ranges::lower_bound(readings, time, {}, &LoggedReading::time);
  if (found != readings.begin() &&
      (found == readings.end() || time - found[-1].time < found->time - time))
    --found;
  return found != readings.end() && std::chrono::abs(found->time - time) <= reach ? &*found
                                                                                  : nullptr;
}

/// Branches from the twins of one log as the pass goes by, and runs the forecasts on other threads.
class Brancher final : public Observer {
 public:
  Brancher(const TwinSpec& twin, const History& history, std::span<const LogSegment> segments,
           Backtest& backtest, std::size_t origins_of_each)
      : twin_(twin), backtest_(backtest), first_run_(backtest.runs.size()) {
    for (const LogSegment& segment : segments) {
      BacktestRun& run = backtest.runs.emplace_back(BacktestRun{history.name, segment.asset.id});
      run.readings.resize(twin.blueprint->channels.size());
      Own& own =
          own_.emplace_back(Own{MeasuredPlan(filter_of(twin).settings, segment.samples),
                                BulletinReplay(twin, history, segment.asset.id), run.readings});
      if (segment.samples.empty()) continue;
      for (const Sample& sample : segment.samples) {
        if (sample.kind == SampleKind::sensor)
          own.logged[sample.signal].push_back({sample.time, sample.value});
      }
      run.first = segment.samples.front().time;
      run.last = segment.samples.back().time;
      own.latest = backtest.spec.watch ? run.last : run.last - backtest.spec.horizon;
      own.every = std::max(backtest.spec.every.value_or((own.latest - run.first) /
                                                        static_cast<std::int64_t>(origins_of_each)),
                           Duration(1));
      own.due = run.first + own.every;
      if (backtest.spec.watch) own.spells.emplace(twin, *backtest.spec.watch, segment.asset);
    }
  }

  std::function<void(Time)> on_origin;  ///< On the caller's thread.

  // An origin is the last stamp up to its due time.
  void approach(std::uint32_t index, const Ending& so_far, Time next) override {
    Own& own = own_[index];
    if (next <= own.due || own.due > own.latest) return;
    own.due += ((next - Duration(1) - own.due) / own.every + 1) * own.every;
    if (own.spells && own.spells->holds()) return;
    if (++origins_ > kMostOrigins) {
      throw InputError({"--every"}, fmt::format("a log has at most {} origins; give a longer time",
                                                kMostOrigins));
    }
    branch(index, so_far);
    if (!ThreadPool::owns_this_thread()) on_origin(so_far.time);
  }

  void follow(const Row& row) override {
    for (const Taken& taken : row.samples) {
      if (taken.sample.kind != SampleKind::sensor || taken.verdict.refused) continue;
      run_of(row.twin).readings[taken.sample.signal].push_back({row.time, taken.sample.value});
    }
    if (auto& spells = own_[row.twin].spells) spells->see(row);
  }

  void finish(const PassResult& /*result*/) override {
    while (!under_way_.empty()) collect();
    for (std::uint32_t index = 0; index < own_.size(); ++index) {
      BacktestRun& run = run_of(index);
      if (const auto& spells = own_[index].spells) run.spells = spells->spells();
      for (Origin& origin : run.origins) fill_in_readings(run, origin);
    }
  }

 private:
  struct Own {
    MeasuredPlan plan;
    BulletinReplay bulletins;
    std::vector<std::vector<LoggedReading>> logged;  ///< For each channel, believed or not.
    Time due = kNever, latest{};                     ///< Of the next origin, and of any.
    Duration every{};
    std::uint64_t origins = 0;
    std::optional<SpellFinder> spells{};
  };

  struct UnderWay {
    std::uint32_t twin = 0;
    std::future<Origin> origin;
  };

  BacktestRun& run_of(std::uint32_t twin) { return backtest_.runs[first_run_ + twin]; }

  /// With the time of each trial: that of the reading nearest to its lead time, or kNever.
  Origin origin_at(const Own& own, Time now) const {
    const std::vector<Duration>& after = backtest_.after;
    Origin origin{now, std::vector<SensorForecast>(own.logged.size())};
    for (std::size_t signal = 0; signal < own.logged.size(); ++signal) {
      if (twin_.blueprint->channels[signal].kind != SampleKind::sensor) continue;
      for (const Duration lead : after) {
        const LoggedReading* reading = nearest(own.logged[signal], now + lead, after.front() / 2);
        const bool counts = reading && reading->time > now;
        origin.sensors[signal].trials.push_back({counts ? reading->time : kNever});
      }
    }
    return origin;
  }

  void branch(std::uint32_t index, const Ending& so_far) {
    Origin origin = origin_at(own_[index], so_far.time);
    Question question{.id = run_of(index).id, .time = so_far.time, .start = so_far.time};
    ForecastSpec& asked = question.forecast_spec;
    asked.after = {Duration()};
    for (const SensorForecast& outlook : origin.sensors) {
      for (const Trial& trial : outlook.trials) {
        if (trial.time != kNever) asked.after.push_back(trial.time - origin.time);
      }
    }
    std::ranges::sort(asked.after);
    asked.after.erase(std::unique(asked.after.begin(), asked.after.end()), asked.after.end());
    asked.horizon = std::max(asked.after.back(), backtest_.spec.horizon);
    asked.seed = std::uint64_t{index} * kMostOrigins + ++own_[index].origins;
    asked.for_backtest = true;
    if (backtest_.spec.watch) asked.watches = {{"--watch", *backtest_.spec.watch}};
    if (backtest_.spec.measured_inputs) {
      asked.plan = own_[index].plan.from(origin.time, asked.horizon);
    } else {
      look_ahead(question, twin_, *so_far.state, own_[index].bulletins.at(origin.time));
    }
    std::unique_ptr<Branch> branch = so_far.state->branch(asked);
    const std::scoped_lock lock(mutex_);
    if (under_way_.size() > threads_) collect();
    under_way_.push_back(
        {index, std::async(std::launch::async, forecast, std::move(branch), std::move(question),
                           twin_.blueprint.get(), std::move(origin))});
  }

  static Origin forecast(const std::unique_ptr<Branch>& branch, const Question& question,
                         const Blueprint* blueprint, Origin origin) {
    const Forecast found = run_forecast(*branch, question, *blueprint, std::atomic<bool>());
    if (!found.error.empty()) throw InputError(found.error);
    const std::vector<Duration>& after = question.forecast_spec.after;
    for (std::size_t signal = 0; signal < origin.sensors.size(); ++signal) {
      for (Trial& trial : origin.sensors[signal].trials) {
        if (trial.time == kNever) continue;
        const auto at = static_cast<std::size_t>(
            std::ranges::lower_bound(after, trial.time - origin.time) - after.begin());
        const Fan& fan = found.readings[signal];
        trial = {trial.time, kNoValue, fan.mean[at], fan.p05[at], fan.p95[at]};
      }
    }
    if (!found.crossings.empty()) origin.crossing = found.crossings.front();
    origin.diverged = found.diverged > 0;
    return origin;
  }

  void collect() {
    UnderWay oldest = std::move(under_way_.front());
    under_way_.pop_front();
    run_of(oldest.twin).origins.push_back(oldest.origin.get());
  }

  static void fill_in_readings(const BacktestRun& run, Origin& origin) {
    for (std::size_t signal = 0; signal < origin.sensors.size(); ++signal) {
      const std::vector<LoggedReading>& readings = run.readings[signal];
      const auto later = std::ranges::upper_bound(readings, origin.time, {}, &LoggedReading::time);
      if (later != readings.begin()) origin.sensors[signal].latest = later[-1].value;
      for (Trial& trial : origin.sensors[signal].trials) {
        const LoggedReading* believed =
            trial.time == kNever ? nullptr : nearest(readings, trial.time, {});
        if (believed) trial.reading = believed->value;
      }
    }
  }

  const TwinSpec& twin_;
  Backtest& backtest_;
  std::size_t first_run_, threads_ = usable_cores();
  std::atomic<std::size_t> origins_ = 0;
  std::vector<Own> own_;  ///< For each twin.
  std::mutex mutex_;      ///< For the forecasts under way, and the runs' origins.
  std::deque<UnderWay> under_way_;
};

}  // namespace

Backtest run_backtest(const TwinSpec& twin, std::span<const std::unique_ptr<History>> logs,
                      const BacktestSpec& spec, const std::function<void(double)>& on_progress) {
  filter_of(twin, "a production line cannot be backtested; give the twin of a model of equations");
  LogSegments segments;
  std::size_t twins = 0;
  Duration longest{};
  for (const std::unique_ptr<History>& log : logs) {
    twins += segments.emplace_back(log->segments()).size();
    longest = std::max(longest, log->last - log->first);
  }
  const Duration gap = usual_gap(segments, twin.blueprint->channels.size());
  if (gap == Duration())
    throw InputError("no sensor has two readings, so there is nothing to score");
  if (spec.horizon <= gap / 2) {
    throw InputError(
        {"--horizon"},
        fmt::format("readings are {} apart; look at least that far ahead", describe(gap)));
  }
  Backtest backtest{spec, lead_times(spec.horizon, gap), {}, logs.front()->plain_seconds};
  for (std::size_t k = 0; k < logs.size(); ++k) {
    const History& log = *logs[k];
    Brancher brancher(twin, log, segments[k], backtest,
                      std::max(kDefaultOrigins / twins, kFewestDefaultOrigins));
    brancher.on_origin = [&](Time time) {
      const double share = to_seconds(time - log.first) / to_seconds(log.last - log.first);
      on_progress((static_cast<double>(k) + share) / static_cast<double>(logs.size()));
    };
    run_pass(twin, log, {&brancher});
  }
  if (std::ranges::all_of(backtest.runs,
                          [](const BacktestRun& run) { return run.origins.empty(); })) {
    throw InputError(spec.watch
                         ? "there is no origin at which the condition is still false; give a "
                           "shorter --every, or another --watch"
                         : fmt::format("the longest log lasts {}, which leaves no origin with {} "
                                       "after it; give a shorter --horizon or --every",
                                       describe(longest), describe(spec.horizon)));
  }
  return backtest;
}

}  // namespace twind::service
