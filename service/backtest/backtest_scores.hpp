#pragma once

/// What a backtest comes to. A score with nothing to go on is NaN.

#include <vector>

#include "service/backtest/backtest.hpp"
#include "sim_core/kernel/blueprint.hpp"

namespace twind::service {

/// Of one sensor, with an entry for each lead time.
struct LeadScores {
  std::vector<double> rmse{}, persistence{}, coverage{}, width{};
  std::vector<std::size_t> count{};
};

LeadScores score_sensor(const Backtest& backtest, const Blueprint& blueprint, std::size_t signal);

/// A forecast of the seconds until the watch's condition.
struct Prognosis {
  const BacktestRun* run = nullptr;
  const Origin* origin = nullptr;
  double actual = kNoValue;  ///< NaN if the log ended first.
};

struct WatchScores {
  /// A median is good if it is off by at most this share of the whole wait, which began with the
  /// log or when the condition last held.
  static constexpr double kGood = 0.1;

  std::vector<Prognosis> forecasts{};
  std::size_t events = 0;  ///< The times that the condition came true after an origin.

  /// Of the origins that had it within the horizon. A time that is not reached counts as the
  /// horizon.
  std::size_t origins = 0;
  double rmse = kNoValue, bias = kNoValue, relative_rmse = kNoValue, coverage = kNoValue,
         width = kNoValue;

  /// Of those, the ones that gave it under even odds; and of the others that the log saw out, those
  /// that gave it even odds or more.
  std::size_t missed = 0, false_alarms = 0;

  /// The median, over the events, of the time before each from which all medians were good.
  double prognostic_horizon = kNoValue;
};

/// The backtest must outlive the result.
WatchScores score_watch(const Backtest& backtest);

}  // namespace twind::service
