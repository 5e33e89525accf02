#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "service/alarms/latch.hpp"
#include "service/forecast/forecast.hpp"
#include "service/forecast/forecast_queue.hpp"

namespace twind::service {

/// How a forecast is made an alarm. Its first watch is `when`, and any second one `clear`.
struct FutureAlarm {
  std::string text;  ///< `when`, as written.
  Duration within{};
  double probability = 0.5;
  Duration wait{};  ///< Its `for`.
};

/// A forecast that is made again and again: one of [forecasts] or [advice], or an alarm on the
/// future.
struct RecurringForecast {
  std::string name;
  std::string request;  ///< JSON.
  Duration every{};
  std::optional<FutureAlarm> alarm{};
  Verb verb = Verb::forecast;

  /// The last levels of the topic of its replies, unless it is an alarm.
  std::string leaf() const { return (verb == Verb::advise ? "advice/" : "forecasts/") + name; }
};

struct RecurringForecasts {
  std::vector<RecurringForecast> list;
};

/// One twin's recurring forecasts: when each is due, and what its alarms on the future have come
/// to. It is outside the state, so no rollback repeats a forecast.
class ForecastScheduler {
 public:
  /// The spec must outlive it.
  ForecastScheduler(const TwinSpec& spec, const std::string& id);

  const RecurringForecast& recurring(std::size_t index) const {
    return spec_->recurring_forecasts->list[index];
  }

  /// The recurring forecasts whose turn has come, which are under way until finish(). Call it only
  /// once the twin has started. None is given a period shorter than `least_period`.
  std::vector<std::size_t> take_due(Time now, Duration least_period = {});

  /// How many turns have passed, since the last call, while the one before was still under way.
  std::int64_t take_skipped() { return std::exchange(skipped_, 0); }

  /// Holds a due recurring forecast's turn on a queue until finish().
  void hold(std::size_t index, std::shared_ptr<ForecastQueue::Turn> turn) {
    slots_[index].turn = std::move(turn);
  }

  /// The recurring forecasts that the queue has called since the last call. They are to begin now.
  std::vector<std::size_t> take_called();

  /// When a recurring forecast is next due or called, or a verdict runs out. kNever if there is no
  /// recurring forecast, or before the first take_due().
  Time next_due() const;

  /// Throws InputError, as for an `until` that has passed.
  Question question(std::size_t index, const std::string& id, Time now, Duration skew) const;

  /// Takes the forecast that began at `start`. If that changes an alarm, gives the event.
  std::optional<Notice> finish(std::size_t index, Time start, const Forecast& forecast);

  /// Whether the recurring forecast is an alarm that has a verdict, and that is not overdue.
  bool is_judged(std::size_t index, Time now) const { return now < overdue_at(index); }

  /// Puts the alarms on the future after those on the present.
  void show(Time now, Report& report) const;

  void serialise(Archive& archive);

 private:
  struct Slot {
    std::uint64_t hash = 0;  ///< Places its turns within the period.
    Time due = kNever;
    bool under_way = false;
    std::shared_ptr<ForecastQueue::Turn> turn{};
    Latch latch{};
    Time judged_at = kDawn;  ///< The start of the latest forecast that gave a verdict.
    double probability = kNoValue;
    Time expected = kNever;
  };

  Time overdue_at(std::size_t index) const;

  const TwinSpec* spec_;
  std::vector<Slot> slots_;
  Time asked_ = kNever;  ///< Of the latest take_due().
  std::int64_t skipped_ = 0;
};

}  // namespace twind::service
