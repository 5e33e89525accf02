#pragma once

/// Forecasts from many origins in logs, beside what was then read (docs/reference/backtest.md).

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/forecast/forecast.hpp"
#include "service/offline/history.hpp"

namespace twind::service {

inline constexpr std::size_t kDefaultOrigins = 50;        ///< Of all twins together,
inline constexpr std::size_t kFewestDefaultOrigins = 10;  ///< but at least these of each.
inline constexpr std::size_t kMostOrigins = 100'000;
inline constexpr std::size_t kMostLeads = 20;

struct BacktestSpec {
  Duration horizon{};
  std::optional<Duration> every{};
  bool measured_inputs = true;  ///< Otherwise a forecast knows no more of them than a live one.
  std::optional<std::string> watch{};
};

struct LoggedReading {
  Time time{};
  double value = 0;
};

/// A forecast of one reading. `reading` is NaN if there was none, or the twin refused it.
struct Trial {
  Time time{};
  double reading = kNoValue;
  double mean = kNoValue, p05 = kNoValue, p95 = kNoValue;
};

/// One sensor, as forecast from one origin.
struct SensorForecast {
  double latest = kNoValue;     ///< Its last reading that was believed by then.
  std::vector<Trial> trials{};  ///< One for each of Backtest::after.
};

struct Origin {
  Time time{};
  std::vector<SensorForecast> sensors{};  ///< One for each channel. An input's has no trials.
  Crossing crossing{};                    ///< Of the watch.
  bool diverged = false;                  ///< Some of its members did.
};

/// A stretch of time in which the watch's condition held.
struct Spell {
  Time from{}, to = kNever;
};

/// One twin in one log.
struct BacktestRun {
  std::string log, id;
  Time first{}, last{};
  std::vector<std::vector<LoggedReading>>
      readings{};  ///< For each channel, those that were believed.
  std::vector<Origin> origins{};
  std::vector<Spell> spells{};
};

struct Backtest {
  BacktestSpec spec;
  std::vector<Duration> after{};  ///< The lead times, the last of which is the horizon.
  std::vector<BacktestRun> runs{};
  bool plain_seconds = false;
};

/// Runs each twin of each log once, and branches from it. `on_progress` hears of the share that is
/// done, on the caller's thread. Throws InputError, also if there is no origin.
Backtest run_backtest(const TwinSpec& twin, std::span<const std::unique_ptr<History>> logs,
                      const BacktestSpec& spec, const std::function<void(double)>& on_progress);

}  // namespace twind::service
