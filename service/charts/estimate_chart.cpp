#include "service/charts/estimate_chart.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "service/charts/heights.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {
namespace {

constexpr int kPixels = 1000;
constexpr double kBandInSd = 2;

/// A reference that travels this many times as far as the twin is noisy. As a line it would bury
/// the twin's, so it is drawn as dots.
constexpr double kNoisyTravel = 2;

std::vector<std::size_t> panel_order(const Blueprint& blueprint) {
  std::vector<std::size_t> order;
  std::vector<bool> taken(blueprint.quantities.size());
  const auto add = [&](std::size_t quantity) {
    if (!taken[quantity]) order.push_back(quantity);
    taken[quantity] = true;
  };
  for (const bool reference : {false, true}) {
    for (const Channel& channel : blueprint.channels) {
      if (channel.kind == SampleKind::sensor && channel.reference == reference)
        add(channel.quantity);
    }
  }
  for (const std::string_view role : {"state", "parameter"}) {
    for (std::size_t i = 0; i < blueprint.quantities.size(); ++i) {
      if (blueprint.quantities[i].role == role && blueprint.quantities[i].estimated) add(i);
    }
  }
  for (const Channel& channel : blueprint.channels) add(channel.quantity);
  return order;
}

plot::Style style_of(const Channel& channel) {
  if (channel.kind == SampleKind::input) return plot::Style::steps;
  return channel.reference ? plot::Style::reference : plot::Style::readings;
}

std::string legend_of(const Channel& channel, const Quantity& quantity) {
  if (channel.name != quantity.name) return channel.name;
  if (channel.kind == SampleKind::input) return "input";
  return channel.reference ? "reference" : "sensor";
}

}  // namespace

EstimateChart::EstimateChart(const TwinSpec& spec, const History& history, bool smoothed)
    : spec_(spec),
      smoothed_(smoothed),
      pixel_((history.last - history.first) / kPixels + Duration(1)),
      figure_(history.twins.front().id,
              fmt::format("{} over {}", spec.description.empty() ? spec.model : spec.description,
                          std::filesystem::path(history.name).filename().string()),
              history.plain_seconds ? plot::TimeAxis::seconds : plot::TimeAxis::utc),
      signals_(spec.blueprint->channels.size()) {
  if (history.twins.size() > 1) {
    figure_.subtitle += fmt::format("; the first of {} twins", history.twins.size());
  }
  std::vector<std::size_t> panels = panel_order(*spec.blueprint);
  if (panels.size() > plot::kMostPanels) {
    figure_.subtitle += fmt::format("; {} of {} variables", plot::kMostPanels, panels.size());
    panels.resize(plot::kMostPanels);
  }
  for (const std::size_t quantity : panels) add_panel(quantity);
}

void EstimateChart::add_panel(std::size_t quantity) {
  const Quantity& variable = spec_.blueprint->quantities[quantity];
  plot::Panel& panel = figure_.add_panel(variable.name, variable.unit, variable.wrap);
  bool fed = false;
  for (std::size_t signal = 0; signal < signals_.size(); ++signal) {
    const Channel& channel = spec_.blueprint->channels[signal];
    if (channel.quantity != quantity) continue;
    signals_[signal] = {&panel, &panel.add_series(style_of(channel), legend_of(channel, variable))};
    fed = fed || channel.kind == SampleKind::input;
    panel.height = fed ? kInputHeight : kMeasuredHeight;
  }
  if (fed) return;  // An input is known exactly.
  estimates_.emplace_back(
      quantity, &panel.add_series(plot::Style::estimate, "twin", fmt::format("±{} sd", kBandInSd)));
}

/// Across a gap that is wide enough to see, draws what the twin would have published meanwhile.
void EstimateChart::approach(std::uint32_t twin, const Ending& so_far, Time next) {
  if (twin != 0 || smoothed_ || next - so_far.time < 3 * pixel_) return;
  const std::unique_ptr<State> scratch = so_far.state->clone();
  Report report;
  Notices ignored;
  for (Time time = so_far.time + pixel_; time < next; time += pixel_) {
    settle(*scratch, time, ignored);
    scratch->report_values(report);
    apply_dropouts(spec_, report);
    draw_estimates(time, report);
  }
}

void EstimateChart::follow(const Row& row) {
  if (row.twin != 0) return;
  const std::vector<Channel>& channels = spec_.blueprint->channels;
  for (const Notice& notice : row.notices) {
    if (notice.kind != NoticeKind::dropout && notice.kind != NoticeKind::recovered) continue;
    for (std::size_t signal = 0; signal < channels.size(); ++signal) {
      if (channels[signal].name != notice.subject) continue;
      end_dropout(signal, notice.time);
      signals_[signal].out = notice.kind == NoticeKind::dropout;
    }
  }
  for (const Taken& taken : row.samples) draw_sample(taken);
  draw_estimates(row.time, row.report);
}

void EstimateChart::finish(const PassResult& result) {
  for (std::size_t signal = 0; signal < signals_.size(); ++signal) end_dropout(signal, kNever);
  for (const Signal& signal : signals_) {
    if (signal.series && signal.series->style == plot::Style::reference &&
        signal.readings.length > kNoisyTravel * signal.estimates.length) {
      signal.series->style = plot::Style::readings;
    }
  }
  for (const auto& [twin, notice] : result.events) {
    if (twin != 0 || notice.kind == NoticeKind::dropout || notice.kind == NoticeKind::recovered) {
      continue;
    }
    figure_.add_event(notice.time, fmt::format("{} {}", name_of(notice.kind), notice.subject));
  }
}

void EstimateChart::draw_estimates(Time time, const Report& report) {
  for (const auto& [quantity, series] : estimates_) {
    series->add_within(time, report.values[quantity], kBandInSd * report.sd[quantity]);
  }
}

void EstimateChart::draw_sample(const Taken& taken) {
  const Time time = taken.sample.time;
  Signal& signal = signals_[taken.sample.signal];
  signal.last = time;
  if (!signal.series) return;
  const Channel& channel = spec_.blueprint->channels[taken.sample.signal];
  const double value = taken.sample.value;
  if (taken.verdict.refused) return signal.panel->mark(plot::Mark::refused, time, value);
  if (taken.late && style_of(channel) == plot::Style::readings) {
    signal.panel->mark(plot::Mark::late, time, value);
  }
  signal.series->add(time, value);
  const Quantity& quantity = spec_.blueprint->quantities[channel.quantity];
  signal.readings.move_to(value, quantity);
  signal.estimates.move_to(taken.estimate, quantity);
}

void EstimateChart::Travel::move_to(double value, const Quantity& quantity) {
  if (!std::isnan(latest + value)) length += std::abs(quantity.difference(value, latest));
  latest = value;
}

void EstimateChart::end_dropout(std::size_t signal, Time end) {
  Signal& track = signals_[signal];
  if (!track.out || track.last == kDawn) return;
  const Channel& channel = spec_.blueprint->channels[signal];
  // A reference is a line, which must not bridge the gap. An input is held across it.
  if (track.series && channel.reference) track.series->add(track.last, kNoValue);
  const std::vector<plot::Span>& spans = figure_.spans();
  const bool shaded = !spans.empty() && spans.back().start == track.last && spans.back().end == end;
  if (!shaded) figure_.add_span(track.last, end, "dropout");
}

}  // namespace twind::service
