#pragma once

#include <string>
#include <vector>

#include "service/forecast/forecast_scheduler.hpp"
#include "service/offline/pass.hpp"

namespace twind::service {

/// About the most times that an alarm is judged between two stamps of a twin.
inline constexpr int kMostForecastsInAGap = 1000;

/// Runs the alarms on the future over a pass, and adds them to its events and final states.
class LogAlarms final : public Observer {
 public:
  /// Both must outlive it. `on_progress` hears of the time of each forecast on the caller's thread.
  LogAlarms(const TwinSpec& spec, const History& history, std::function<void(Time)> on_progress);

  void approach(std::uint32_t twin, const Ending& so_far, Time next) override;
  void amend(PassResult& result) override;

  /// That forecasts were made more seldom than asked, or failed, and which alarms end unjudged.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Own {
    ForecastScheduler scheduler;
    BulletinReplay bulletins;
    Notices news{};
    std::string stretch{}, failure{};  ///< The first warning of each kind.
  };

  void forecast(std::size_t twin, std::size_t index, const State& state, Time now);
  void warn_of_unjudged(const std::vector<Ending>& endings);

  const TwinSpec& spec_;
  const History& history_;
  std::vector<std::size_t> alarms_;  ///< Which of the recurring forecasts are.
  std::function<void(Time)> on_progress_;
  std::vector<Own> twins_;
  std::vector<std::string> warnings_;
};

}  // namespace twind::service
