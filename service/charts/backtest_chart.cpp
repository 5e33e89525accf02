#include "service/charts/backtest_chart.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/backtest/backtest_scores.hpp"
#include "service/charts/heights.hpp"

namespace twind::service {
namespace {

constexpr std::size_t kMostBacktestSensors = 8;

void add_score_panels(const Backtest& backtest, const Blueprint& blueprint, std::size_t signal,
                      plot::Figure& figure) {
  const Channel& channel = blueprint.channels[signal];
  const LeadScores scores = score_sensor(backtest, blueprint, signal);
  const auto draw = [&](plot::Series& series, const std::vector<double>& values, double factor) {
    for (std::size_t i = 0; i < values.size(); ++i)
      series.add(Time(backtest.after[i]), factor * values[i]);
  };
  plot::Panel& errors =
      figure.add_panel(channel.name + ": error", blueprint.quantities[channel.quantity].unit);
  errors.add_level(0, "");
  draw(errors.add_series(plot::Style::estimate, "RMSE"), scores.rmse, 1);
  draw(errors.add_series(plot::Style::estimate, "half the band"), scores.width, 0.5);
  draw(errors.add_series(plot::Style::reference, "RMSE of no change"), scores.persistence, 1);
  plot::Panel& coverage = figure.add_panel(channel.name + ": inside the band", "%");
  coverage.height = kInputHeight;
  coverage.fixed_range = {0, 105};
  coverage.add_level(90, "90%");
  draw(coverage.add_series(plot::Style::estimate, ""), scores.coverage, 100);
  draw(coverage.add_series(plot::Style::readings, ""), scores.coverage, 100);
}

/// Only fans that do not overlap.
void add_fans(const BacktestRun& run, const Blueprint& blueprint, std::size_t signal,
              plot::Figure& figure) {
  const Channel& channel = blueprint.channels[signal];
  const Quantity& quantity = blueprint.quantities[channel.quantity];
  plot::Panel& panel = figure.add_panel(channel.name, quantity.unit, quantity.wrap);
  panel.height = kMeasuredHeight;
  plot::Series& readings =
      panel.add_series(plot::Style::readings, channel.reference ? "reference" : "sensor");
  for (const LoggedReading& reading : run.readings[signal])
    readings.add(reading.time, reading.value);
  plot::Series& fans = panel.add_series(plot::Style::forecast, "forecasts", "5 to 95%");
  Time drawn_to = kDawn;
  for (const Origin& origin : run.origins) {
    if (origin.time <= drawn_to) continue;
    fans.add_within(origin.time, origin.sensors[signal].latest, 0);
    for (const auto& [time, reading, mean, p05, p95] : origin.sensors[signal].trials) {
      if (time == kNever) continue;
      fans.add(drawn_to = time, mean, mean + quantity.difference(p05, mean),
               mean + quantity.difference(p95, mean));
    }
    fans.add(drawn_to = std::max(drawn_to, origin.time), kNoValue, kNoValue, kNoValue);
  }
}

void add_time_left(const Backtest& backtest, const BacktestRun& run, plot::Figure& figure) {
  plot::Panel& panel = figure.add_panel("until " + backtest.spec.watch.value_or(""), "s");
  panel.height = kMeasuredHeight;
  plot::Series& forecast = panel.add_series(plot::Style::forecast, "median", "5 to 95%");
  plot::Series& truth = panel.add_series(plot::Style::reference, "actual");
  const double horizon = to_seconds(backtest.spec.horizon);
  for (const auto& [own, origin, actual] : score_watch(backtest).forecasts) {
    if (own != &run) continue;
    const Crossing& crossing = origin->crossing;
    forecast.add(origin->time, crossing.p50, std::min(crossing.p05, horizon),
                 std::min(crossing.p95, horizon));
    truth.add(origin->time, actual <= horizon ? actual : kNoValue);
  }
  for (const Spell& spell : run.spells) figure.add_span(spell.from, spell.to, "it holds");
}

}  // namespace

std::vector<plot::Figure> backtest_chart(const Backtest& backtest, const Blueprint& blueprint) {
  const BacktestRun& run = *std::ranges::find_if(
      backtest.runs, [](const BacktestRun& one) { return !one.origins.empty(); });
  std::vector<plot::Figure> figures;
  figures.reserve(2);
  plot::Figure& scores = figures.emplace_back(
      "Backtest of " +
          (backtest.runs.size() > 1 ? fmt::format("{} runs", backtest.runs.size()) : run.id),
      fmt::format("Against how far ahead the forecasts looked, {} the coming inputs",
                  backtest.spec.measured_inputs ? "given" : "not given"));
  plot::Figure& fans =
      figures.emplace_back("Forecasts of " + run.id, "Over the readings of " + run.log,
                           backtest.plain_seconds ? plot::TimeAxis::seconds : plot::TimeAxis::utc);
  for (std::size_t signal = 0; signal < blueprint.channels.size(); ++signal) {
    if (blueprint.channels[signal].kind != SampleKind::sensor) continue;
    if (fans.panels().size() == kMostBacktestSensors) break;
    add_score_panels(backtest, blueprint, signal, scores);
    add_fans(run, blueprint, signal, fans);
  }
  if (backtest.spec.watch) add_time_left(backtest, run, fans);
  return figures;
}

}  // namespace twind::service
