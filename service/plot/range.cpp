#include "service/plot/range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace twind::plot {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kHeadroom = 0.06;

/// Values that differ by less than this part of their size differ only by rounding.
constexpr double kFinestDetail = 1e-11;

/// How a kind of data shapes the range.
struct Weight {
  double tail;   ///< The part at either end that is not of the bulk.
  double reach;  ///< How far outside the bulk a value is still shown, in heights of the bulk.
};

constexpr Weight kWhole{0, 0};
constexpr Weight kLine{0.02, 30};
constexpr Weight kReadings{0.02, 1};
constexpr Weight kBand{0.1, 0.75};

struct Extent {
  double low = kInfinity;
  double high = -kInfinity;

  void cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

struct Layer {
  const Trace* trace;
  Weight weight;
};

std::vector<Layer> layers_of(const Panel& panel) {
  std::vector<Layer> layers;
  for (const Series& series : panel.series()) {
    const bool measured = series.style == Style::reference || !series.lows.buckets().empty();
    const Weight line = measured ? kLine : kWhole;
    const Weight band = series.style == Style::forecast ? Weight{0.02, 1} : kBand;
    layers.push_back({&series.values, series.style == Style::readings ? kReadings : line});
    layers.push_back({&series.lows, band});
    layers.push_back({&series.highs, band});
  }
  return layers;
}

void cover_bulk(Extent& extent, const Layer& layer) {
  std::vector<double> lows, highs;
  for (const Bucket& bucket : layer.trace->buckets()) {
    if (bucket.lowest.value > -kLargestValue) lows.push_back(bucket.lowest.value);
    if (bucket.highest.value < kLargestValue) highs.push_back(bucket.highest.value);
  }
  if (lows.empty() || highs.empty()) return;
  std::ranges::sort(lows);
  std::ranges::sort(highs, std::greater());
  constexpr std::size_t kFewestToTrim = 8;
  const std::size_t count = std::min(lows.size(), highs.size());
  const double tail = count < kFewestToTrim ? 0 : layer.weight.tail * static_cast<double>(count);
  const auto skipped = static_cast<std::size_t>(std::ceil(tail));
  extent.cover(lows[skipped]);
  extent.cover(highs[skipped]);
}

/// A bulk with no height gives no scale to judge by, and nothing that could be flattened.
void cover_if_near(Extent& extent, const Extent& bulk, double reach, double value) {
  const double room = bulk.high > bulk.low ? reach * (bulk.high - bulk.low) : kInfinity;
  const bool near = bulk.low > bulk.high || (value >= bulk.low - room && value <= bulk.high + room);
  if (near && std::abs(value) < kLargestValue) extent.cover(value);
}

/// An excursion, such as a parameter's way from its first guess, lasts. A lone spike is a wild
/// reading, even in a line, and gets no more room than one.
void cover_near_values(Extent& extent, const Extent& bulk, const Layer& layer) {
  const std::vector<Bucket>& buckets = layer.trace->buckets();
  const auto outside = [&bulk](const Point& point) {
    return point.value < bulk.low || point.value > bulk.high;
  };
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    const bool lasts = i == 0 || outside(buckets[i - 1].last) ||
                       (i + 1 < buckets.size() && outside(buckets[i + 1].first));
    const double reach = lasts ? layer.weight.reach : std::min(layer.weight.reach, kReadings.reach);
    cover_if_near(extent, bulk, reach, buckets[i].lowest.value);
    cover_if_near(extent, bulk, reach, buckets[i].highest.value);
  }
}

ValueRange with_margin(const Extent& extent) {
  if (extent.low > extent.high) return {};
  const double size = std::max(std::abs(extent.low), std::abs(extent.high));
  if (size < 1 / kLargestValue) return {-1, 1};
  const double height = extent.high - extent.low;
  const double margin = height > kFinestDetail * size ? kHeadroom * height : 0.1 * size;
  return {extent.low - margin, extent.high + margin};
}

bool crosses_seam(const Series& series, const Wrap& wrap) {
  return std::ranges::any_of(series.values.buckets(), [&](const Bucket& bucket) {
    return wrap.turns(bucket.lowest.value) != 0 || wrap.turns(bucket.highest.value) != 0;
  });
}

}  // namespace

ValueRange value_range(const Panel& panel) {
  if (panel.fixed_range) return {panel.fixed_range->first, panel.fixed_range->second};
  const std::vector<Layer> layers = layers_of(panel);
  Extent bulk;
  for (const Layer& layer : layers) cover_bulk(bulk, layer);
  for (const Level& level : panel.levels()) bulk.cover(level.value);

  Extent shown = bulk;
  for (const Layer& layer : layers) cover_near_values(shown, bulk, layer);
  for (const Mark kind : {Mark::late, Mark::refused}) {
    for (const Point& point : panel.marks(kind)) {
      cover_if_near(shown, bulk, kReadings.reach, point.value);
    }
  }
  const ValueRange range = with_margin(shown);
  const std::optional<Wrap>& wrap = panel.wrap();
  if (!wrap) return range;
  const auto crosses = [&](const Series& series) { return crosses_seam(series, *wrap); };
  if (std::ranges::any_of(panel.series(), crosses) || range.high <= wrap->low ||
      range.low >= wrap->high()) {
    return {wrap->low, wrap->high()};
  }
  return {std::max(range.low, wrap->low), std::min(range.high, wrap->high())};
}

TimeRange time_range(const Figure& figure) {
  TimeRange range{kNever, kDawn};
  const auto cover = [&range](Time time) {
    if (time == kNever || time == kDawn) return;
    time = std::clamp(time, Time(-kLongestDuration), kLatestTime);
    range = {std::min(range.start, time), std::max(range.end, time)};
  };
  for (const Panel& panel : figure.panels()) {
    for (const Layer& layer : layers_of(panel)) {
      if (layer.trace->buckets().empty()) continue;
      cover(layer.trace->buckets().front().first.time);
      cover(layer.trace->buckets().back().last.time);
    }
    for (const Point& point : panel.marks(Mark::late)) cover(point.time);
    for (const Point& point : panel.marks(Mark::refused)) cover(point.time);
  }
  for (const Event& event : figure.events()) cover(event.time);
  for (const Span& span : figure.spans()) {
    cover(span.start);
    cover(span.end);
  }
  constexpr std::chrono::seconds kSecond(1);
  if (range.start > range.end) return {Time(), Time(kSecond)};
  if (range.start == range.end) return {range.start - kSecond, range.end + kSecond};
  return range;
}

}  // namespace twind::plot
