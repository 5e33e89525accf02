#include "service/reports/backtest_report.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/backtest/backtest_scores.hpp"

namespace twind::service {
namespace {

Json watch_json(const Backtest& backtest) {
  const WatchScores scores = score_watch(backtest);
  Json watch{{"condition", backtest.spec.watch.value_or("")},
             {"events", scores.events},
             {"origins", scores.origins},
             {"rmse", scores.rmse},
             {"bias", scores.bias},
             {"relative_rmse", scores.relative_rmse},
             {"coverage", scores.coverage},
             {"width", scores.width},
             {"missed", scores.missed},
             {"false_alarms", scores.false_alarms},
             {"prognostic_horizon", scores.prognostic_horizon},
             {"forecasts", Json::array()}};
  for (const auto& [run, origin, actual] : scores.forecasts) {
    const Crossing& crossing = origin->crossing;
    watch["forecasts"].push_back(
        {{"log", run->log},
         {"id", run->id},
         {"time", backtest.plain_seconds ? Json(to_seconds(origin->time.time_since_epoch()))
                                         : Json(ingest::format_time(origin->time))},
         {"actual", actual},
         {"probability", crossing.probability},
         {"p05", crossing.p05},
         {"p50", crossing.p50},
         {"p95", crossing.p95}});
  }
  return watch;
}

}  // namespace

std::string backtest_json(const Backtest& backtest, const Blueprint& blueprint) {
  std::size_t origins = 0;
  for (const BacktestRun& run : backtest.runs) origins += run.origins.size();
  Json report{{"origins", origins}, {"after", Json::array()}, {"sensors", Json::object()}};
  for (const Duration lead : backtest.after) report["after"].push_back(to_seconds(lead));
  for (std::size_t signal = 0; signal < blueprint.channels.size(); ++signal) {
    if (blueprint.channels[signal].kind != SampleKind::sensor) continue;
    const LeadScores scores = score_sensor(backtest, blueprint, signal);
    add_member(report["sensors"], blueprint.channels[signal].name,
               {{"rmse", scores.rmse},
                {"persistence", scores.persistence},
                {"coverage", scores.coverage},
                {"width", scores.width},
                {"count", scores.count}});
  }
  if (backtest.spec.watch) report["watch"] = watch_json(backtest);
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<std::string> backtest_warnings(const Backtest& backtest) {
  std::vector<std::string> warnings;
  std::ptrdiff_t diverged = 0;
  for (const BacktestRun& run : backtest.runs)
    diverged += std::ranges::count_if(run.origins, &Origin::diverged);
  if (diverged > 0) {
    warnings.push_back(fmt::format(
        "the equations broke down for some members of {} forecasts, which are scored by the rest",
        diverged));
  }
  if (backtest.spec.watch && score_watch(backtest).origins == 0) {
    warnings.emplace_back(
        "the condition never came true within the horizon of an origin, so its time has no score");
  }
  return warnings;
}

}  // namespace twind::service
