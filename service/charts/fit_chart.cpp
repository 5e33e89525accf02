#include "service/charts/fit_chart.hpp"

#include <fmt/core.h>

#include "service/charts/heights.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::service {
namespace {

constexpr int kLogsPerGap = 50;  // The gap after a log is this many times shorter than the log.

/// Those that a signal lacks, or that have no room, are null.
struct SignalCurves {
  plot::Series *readings = nullptr, *model = nullptr, *residuals = nullptr;
};

std::vector<SignalCurves> add_fit_panels(const estimation::FitTask& task, plot::Figure& figure) {
  const std::vector<estimation::SignalSettings>& signals = task.settings().signals;
  std::vector<SignalCurves> curves(signals.size());
  for (const SampleKind kind : {SampleKind::sensor, SampleKind::input}) {
    for (std::size_t s = 0; s < signals.size(); ++s) {
      if (signals[s].kind != kind || figure.panels().size() + 2 > plot::kMostPanels) continue;
      const std::string& unit = task.model().variable(signals[s].variable).unit;
      std::optional<Wrap> wrap;
      if (signals[s].wrap) wrap = task.settings().wraps.at(signals[s].variable);
      plot::Panel& panel = figure.add_panel(signals[s].name, unit, wrap);
      panel.height = kind == SampleKind::input ? kInputHeight : kMeasuredHeight;
      if (kind == SampleKind::input) {
        curves[s].readings = &panel.add_series(plot::Style::steps, "input");
        continue;
      }
      plot::Panel& below = figure.add_panel(signals[s].name + " less the model", unit);
      below.height = kInputHeight;
      below.add_level(0, "");
      curves[s] = {
          &panel.add_series(plot::Style::readings, signals[s].fuse ? "sensor" : "reference"),
          &panel.add_series(plot::Style::estimate, "fitted model"),
          &below.add_series(plot::Style::readings, "")};
    }
  }
  return curves;
}

}  // namespace

plot::Figure fit_chart(const estimation::FitTask& task, const estimation::Fit& fit,
                       bool plain_seconds) {
  const estimation::FitLog& first = task.logs().front();
  const bool several = task.logs().size() > 1;
  plot::Figure figure(
      "Fit of " + first.asset.id,
      "The model alone, with no correction, over " +
          (several ? fmt::format("{} logs end to end", task.logs().size()) : task.logs()[0].name),
      several || plain_seconds ? plot::TimeAxis::seconds : plot::TimeAxis::utc);
  const std::vector<SignalCurves> curves = add_fit_panels(task, figure);
  Time origin = several ? Time() : first.samples.front().time;
  for (std::size_t k = 0; k < task.logs().size(); ++k) {
    const estimation::FitLog& log = task.logs()[k];
    const Duration shift = origin - log.samples.front().time;
    const Time end = log.samples.back().time + shift;
    if (several) figure.add_event(origin, log.name);
    if (log.training < log.samples.size()) figure.add_span(log.until + shift, end, "held out");
    for (std::size_t i = 0; i < log.samples.size(); ++i) {
      const Sample& sample = log.samples[i];
      if (sample.kind == SampleKind::setting) continue;
      const SignalCurves& curve = curves[sample.signal];
      if (curve.readings) curve.readings->add(sample.time + shift, sample.value);
      if (!curve.model) continue;
      curve.model->add(sample.time + shift, sample.value - fit.runs[k].errors[i]);
      curve.residuals->add(sample.time + shift, fit.runs[k].errors[i]);
    }
    for (const SignalCurves& curve : curves) {
      if (curve.model) curve.model->add(end, kNoValue);
    }
    origin = end + (end - origin) / kLogsPerGap;
  }
  return figure;
}

}  // namespace twind::service
