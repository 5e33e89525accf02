#include "service/charts/fan_chart.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "ingest/payload/value.hpp"
#include "service/charts/heights.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// The sd either side of a normal's mean that hold 90% of it, as a fan does.
constexpr double kFanInSd = 1.645;

/// As a share of the horizon. The label of a narrower span would crowd out that of its median.
constexpr double kNarrowestSpan = 0.1;

/// A plan with more values than this is a schedule, and marks for them would bury the fan.
constexpr std::size_t kMostMarkedChanges = 12;

}  // namespace

FanChart::FanChart(const TwinSpec& spec, const History& history, const Question& question)
    : blueprint_(*spec.blueprint),
      question_(question),
      from_(question.time - question.forecast_spec.horizon / 2),
      figure_(fmt::format("{}: the next {}", question.id, describe(question.forecast_spec.horizon)),
              spec.description.empty() ? spec.model : spec.description,
              history.plain_seconds ? plot::TimeAxis::seconds : plot::TimeAxis::utc),
      curves_(blueprint_.quantities.size()) {
  for (const Channel& channel : blueprint_.channels) {
    if (channel.kind == SampleKind::sensor && !channel.reference) add_panel(channel.quantity, true);
  }
  for (const bool estimated : {true, false}) {
    for (std::size_t i = 0; i < curves_.size(); ++i) {
      if (blueprint_.quantities[i].estimated == estimated) add_panel(i, false);
    }
  }
  if (curves_.size() > plot::kMostPanels) {
    figure_.subtitle += fmt::format("; {} of {} variables", plot::kMostPanels, curves_.size());
  }
}

void FanChart::add_panel(std::size_t quantity, bool measured) {
  Curve& curve = curves_[quantity];
  if (curve.panel || figure_.panels().size() == plot::kMostPanels) return;
  const Quantity& variable = blueprint_.quantities[quantity];
  curve.panel = &figure_.add_panel(variable.name, variable.unit, variable.wrap);
  if (!variable.estimated) {
    curve.panel->height = kInputHeight;
    curve.twin = &curve.panel->add_series(plot::Style::steps, variable.role);
    return;
  }
  if (measured) {
    curve.panel->height = kMeasuredHeight;
    curve.readings = &curve.panel->add_series(plot::Style::readings, "sensor");
  }
  curve.twin = &curve.panel->add_series(plot::Style::estimate, "twin");
}

void FanChart::see(const Row& row) {
  if (row.time < from_) return;
  for (const Taken& taken : row.samples) {
    if (taken.sample.kind != SampleKind::sensor || taken.verdict.refused) continue;
    const Channel& channel = blueprint_.channels[taken.sample.signal];
    plot::Series* readings = curves_[channel.quantity].readings;
    if (readings && !channel.reference) readings->add(row.time, taken.sample.value);
  }
  for (std::size_t i = 0; i < curves_.size(); ++i) {
    if (!curves_[i].twin) continue;
    const double value = row.report.values[i];
    if (blueprint_.quantities[i].estimated) {
      curves_[i].twin->add_within(row.time, value, kFanInSd * row.report.sd[i]);
    } else {
      curves_[i].twin->add(row.time, value);
    }
  }
}

const plot::Figure& FanChart::complete(const Forecast& forecast) {
  const ForecastSpec& forecast_spec = question_.forecast_spec;
  figure_.subtitle += forecast_spec.members == 1
                          ? "; the mean, with no noise"
                          : fmt::format("; {} members", forecast_spec.members);
  if (forecast.diverged > 0) figure_.subtitle += fmt::format("; {} diverged", forecast.diverged);
  figure_.add_event(question_.time, "now");
  for (const Fan& fan : forecast.fans) draw_fan(fan);
  const std::vector<PlannedChange>& plan = question_.advice ? forecast.advised : question_.changes;
  for (const InputFuture& future : forecast.futures) draw_future(future, plan);
  draw_plan(plan);
  for (std::size_t i = 0; i < forecast_spec.watches.size(); ++i) {
    draw_watch(forecast_spec.watches[i], forecast.crossings[i]);
  }
  return figure_;
}

void FanChart::draw_fan(const Fan& fan) {
  plot::Panel* panel = curves_[fan.quantity].panel;
  if (!panel) return;
  plot::Series& series = panel->add_series(plot::Style::forecast, "median", "5 to 95%");
  for (std::size_t i = 0; i < fan.p50.size(); ++i) {
    double low = fan.p05[i], high = fan.p95[i];
    if (const std::optional<Wrap>& wrap = panel->wrap()) {
      if (low > fan.p50[i]) low -= wrap->period;
      if (high < fan.p50[i]) high += wrap->period;
    }
    series.add(question_.time + question_.forecast_spec.after[i], fan.p50[i], low, high);
  }
}

// One that each member resamples has no one course, so its line ends.
void FanChart::draw_future(const InputFuture& future, const std::vector<PlannedChange>& plan) {
  const std::string& name =
      std::ranges::find(blueprint_.settables, future.signal, &Settable::signal)->name;
  const Curve* curve = curve_of(name);
  if (!curve || curve->twin->style != plot::Style::steps) return;
  if (future.resampled) return curve->twin->add(question_.time, kNoValue);
  const auto step = std::ranges::find(plan, name, &PlannedChange::name);
  const Duration end = step == plan.end() ? question_.forecast_spec.horizon : step->after;
  for (const auto& [time, value] : future.series) {
    const Duration after = std::max(time - question_.start, Duration());
    if (after < end) curve->twin->add(question_.time + after, value);
  }
}

void FanChart::draw_plan(const std::vector<PlannedChange>& changes) {
  for (const auto& [after, name, value, text] : changes) {
    const Time time = question_.time + after;
    const Curve* curve = curve_of(name);
    if (curve && curve->twin->style == plot::Style::steps) curve->twin->add(time, value);
    if (changes.size() > kMostMarkedChanges) continue;
    figure_.add_event(time, std::isnan(value) ? name : fmt::format("{} = {:g}", name, value));
  }
}

void FanChart::draw_watch(const Watch& watch, const Crossing& crossing) {
  // A condition as plain as "speed > 250" is a level in its variable's panel.
  const std::string_view condition = watch.condition;
  if (const std::size_t mark = condition.find_first_of("<>"); mark != std::string_view::npos) {
    const Curve* curve = curve_of(trimmed(condition.substr(0, mark)));
    const ingest::Value level =
        ingest::parse_value(condition.substr(condition.find_last_of("<>=") + 1));
    const bool room = curve && curve->panel->levels().size() < plot::kMostSeries;
    if (room && level.kind == ingest::Value::Kind::number && condition.find_last_of("<>") == mark) {
      curve->panel->add_level(level.number, watch.name);
    }
  }
  if (std::isnan(crossing.probability)) return;
  figure_.subtitle += fmt::format("; {} {:.3g}%", watch.name, 100 * crossing.probability);
  const auto at = [&](double seconds) {
    return std::isfinite(seconds) ? question_.time + from_seconds(seconds) : kNever;
  };
  const double narrowest = kNarrowestSpan * to_seconds(question_.forecast_spec.horizon);
  if (std::isfinite(crossing.p05) && crossing.p95 - crossing.p05 > narrowest) {
    figure_.add_span(at(crossing.p05), at(crossing.p95), watch.name + ", 5 to 95%");
  }
  if (std::isfinite(crossing.p50)) {
    // The mark's label may find no room beside that of the change which brings it about.
    figure_.subtitle += fmt::format(", median {}", describe(from_seconds(crossing.p50)));
    figure_.add_event(at(crossing.p50),
                      fmt::format("{} in {}", watch.name, describe(from_seconds(crossing.p50))));
  }
}

const FanChart::Curve* FanChart::curve_of(std::string_view name) const {
  for (const Curve& curve : curves_) {
    if (curve.panel && curve.panel->name() == name) return &curve;
  }
  return nullptr;
}

}  // namespace twind::service
