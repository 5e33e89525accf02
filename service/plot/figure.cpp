#include "service/plot/figure.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::plot {
namespace {

constexpr double kBreak = std::numeric_limits<double>::quiet_NaN();

/// The distance at which no more than half of kMostNotes fit between two times.
Duration elbow_room(Time first, Time last) {
  constexpr auto kParts = static_cast<Duration::rep>(kMostNotes / 2);
  return last.time_since_epoch() / kParts - first.time_since_epoch() / kParts + Duration(1);
}

template <typename Note>
void add_thinning(std::vector<Note>& notes, Note note) {
  notes.push_back(std::move(note));
  if (notes.size() <= kMostNotes) return;
  std::ranges::stable_sort(notes, {}, &Note::time);
  const Duration room = elbow_room(notes.front().time, notes.back().time);
  std::vector<Note> kept;
  for (Note& next : notes) {
    if (kept.empty() || next.time > kept.back().time + room) kept.push_back(std::move(next));
  }
  notes = std::move(kept);
}

void join_neighbours(std::vector<Span>& spans) {
  std::ranges::stable_sort(spans, {}, &Span::start);
  const Duration room = elbow_room(spans.front().start, spans.back().start);
  std::vector<Span> kept;
  for (Span& next : spans) {
    if (kept.empty() || next.start - room > kept.back().end) {
      kept.push_back(std::move(next));
    } else {
      kept.back().end = std::max(kept.back().end, next.end);
    }
  }
  spans = std::move(kept);
}

void check_room(std::size_t count, std::size_t most, std::string_view name, std::string_view what) {
  if (count < most) return;
  throw InputError(fmt::format("cannot plot {}: the limit is {} {}; plot fewer variables",
                               in_quotes(name), most, what));
}

}  // namespace

void Series::add(Time time, double value) {
  if (wrap)
    value = latest && style != Style::readings ? wrap->nearest(value, *latest) : (*wrap)(value);
  latest = std::isfinite(value) ? std::optional(value) : std::nullopt;
  values.add(time, latest.value_or(kBreak));
}

void Series::add(Time time, double value, double low, double high) {
  add(time, value);
  if (wrap && latest) {
    low = *latest - std::min(value - low, wrap->period);
    high = *latest + std::min(high - value, wrap->period);
  }
  const bool broken = std::isnan(low) || std::isnan(high);
  lows.add(time, broken ? kBreak : low);
  highs.add(time, broken ? kBreak : high);
}

Panel::Panel(std::string name, std::string unit, std::optional<Wrap> wrap)
    : name_(std::move(name)), unit_(std::move(unit)), wrap_(wrap) {}

Series& Panel::add_series(Style style, std::string name, std::string band_name) {
  check_room(series_.size(), kMostSeries, name, "series in a panel");
  return series_.emplace_back(
      Series{style, std::move(name), std::move(band_name), {}, {}, {}, wrap_});
}

void Panel::add_level(double value, std::string label) {
  check_room(levels_.size(), kMostSeries, label, "levels in a panel");
  if (std::abs(value) <= kLargestValue) levels_.push_back({value, std::move(label)});
}

void Panel::mark(Mark kind, Time time, double value) {
  if (wrap_) value = (*wrap_)(value);
  if (!std::isnan(value)) add_thinning(kind == Mark::late ? late_ : refused_, {time, value});
}

Figure::Figure(std::string heading, std::string subheading, TimeAxis time_axis)
    : title(std::move(heading)), subtitle(std::move(subheading)), axis(time_axis) {}

Panel& Figure::add_panel(std::string name, std::string unit, std::optional<Wrap> wrap) {
  check_room(panels_.size(), kMostPanels, name, "panels in a plot");
  return panels_.emplace_back(std::move(name), std::move(unit), wrap);
}

void Figure::add_span(Time start, Time end, std::string label) {
  spans_.push_back({start, std::max(start, end), std::move(label)});
  if (spans_.size() > kMostNotes) join_neighbours(spans_);
}

void Figure::add_event(Time time, std::string label) {
  add_thinning(events_, {time, std::move(label)});
}

}  // namespace twind::plot
