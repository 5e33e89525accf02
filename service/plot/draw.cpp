#include "service/plot/draw.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "service/plot/seams.hpp"
#include "service/plot/svg.hpp"
#include "service/plot/theme.hpp"

namespace twind::plot {
namespace {

constexpr double kBandOpacity = 0.2;
constexpr double kMarkRadius = 3.5;

/// Series of one style take its colours in turn.
std::string_view colour_of(const Series& series, const Panel& panel) {
  std::size_t turn = 0;
  for (const Series& earlier : panel.series()) {
    if (&earlier == &series) break;
    if (earlier.style == series.style) ++turn;
  }
  switch (series.style) {
    case Style::readings:
      return kReadingColours[turn % kReadingColours.size()];
    case Style::forecast:
      return kForecastColour;
    case Style::steps:
      return kStepColours[turn % kStepColours.size()];
    case Style::reference:
      return kReferenceColours[turn % kReferenceColours.size()];
    default:
      return kEstimateColours[turn % kEstimateColours.size()];
  }
}

std::string stroke_line(const Path& path, Style style, std::string_view colour) {
  if (style != Style::reference) return path.stroked(colour, style == Style::steps ? 1.5 : 1.8);
  return path.stroked(colour, 1.8, R"(stroke-dasharray="7 7" stroke-linecap="butt")");
}

/// The stretches between breaks.
std::vector<std::span<const Bucket>> unbroken_runs(std::span<const Bucket> buckets) {
  std::vector<std::span<const Bucket>> runs;
  std::size_t start = 0;
  for (std::size_t end = 1; end <= buckets.size(); ++end) {
    if (end < buckets.size() && buckets[end - 1].broken_at == kNever) continue;
    runs.push_back(buckets.subspan(start, end - start));
    start = end;
  }
  return runs;
}

/// The points of a run in time order, without those inside a level stretch.
std::vector<Point> corners(std::span<const Bucket> run) {
  std::vector<Point> points;
  for (const Bucket& bucket : run) {
    std::array four = {bucket.first, bucket.lowest, bucket.highest, bucket.last};
    if (four[1].time > four[2].time) std::swap(four[1], four[2]);
    for (const Point& point : four) {
      const std::size_t n = points.size();
      if (n > 0 && points.back() == point) continue;
      if (n > 1 && points[n - 1].value == point.value && points[n - 2].value == point.value) {
        points.pop_back();
      }
      points.push_back(point);
    }
  }
  return points;
}

std::string draw_line(const Series& series, std::string_view colour, const Frame& frame,
                      std::size_t detail) {
  const std::vector<Bucket> buckets = series.values.buckets(detail);
  const bool holds = series.style == Style::steps;
  Path line, lone;
  for (const auto run : unbroken_runs(buckets)) {
    const std::vector<Point> whole = corners(run);
    double y = 0;
    const auto pieces = series.wrap ? cut_at_seams(whole, *series.wrap) : std::vector(1, whole);
    for (const std::vector<Point>& points : pieces) {
      y = frame.y(points.front().value);
      if (points.size() == 1) lone.dot(frame.x(points.front().time), y);
      line.move(frame.x(points.front().time), y);
      for (const Point& point : points) {
        if (holds) line.line(frame.x(point.time), y);
        y = frame.y(point.value);
        line.line(frame.x(point.time), y);
      }
    }
    if (holds) line.line(frame.x(run.back().broken_at), y);
  }
  return stroke_line(line, series.style, colour) + lone.stroked(colour, 4.5);
}

/// One edge of a band, through the outermost point of each slice.
std::vector<Point> edge(std::span<const Bucket> run, Point Bucket::* outermost) {
  std::vector<Point> points = {run.front().first};
  for (const Bucket& bucket : run) points.push_back(bucket.*outermost);
  points.push_back(run.back().last);
  return points;
}

void outline(Path& band, std::span<const Bucket> lows, std::span<const Bucket> highs,
             const Frame& frame) {
  const std::vector<Point> upper = edge(highs, &Bucket::highest);
  std::vector<Point> lower = edge(lows, &Bucket::lowest);
  const double x = frame.x(upper.front().time);
  if (upper.front().time == upper.back().time) {
    band.box(x - 3, frame.y(upper.back().value), x + 3, frame.y(lower.back().value));
    return;
  }
  std::ranges::reverse(lower);
  band.move(x, frame.y(upper.front().value));
  for (const Point& point : upper) band.line(frame.x(point.time), frame.y(point.value));
  for (const Point& point : lower) band.line(frame.x(point.time), frame.y(point.value));
}

/// Both edges were given at the same times, so they have the same slices and the same breaks.
std::string draw_band(const Series& series, std::string_view colour, const Frame& frame,
                      std::size_t detail) {
  const std::vector<Bucket> lows = series.lows.buckets(detail);
  const std::vector<Bucket> highs = series.highs.buckets(detail);
  const auto low_runs = unbroken_runs(lows);
  const auto high_runs = unbroken_runs(highs);
  Path band;
  for (std::size_t i = 0; i < std::min(low_runs.size(), high_runs.size()); ++i) {
    const std::vector<BandPiece> pieces = series.wrap
                                              ? band_pieces(low_runs[i], high_runs[i], *series.wrap)
                                              : std::vector{BandPiece{0, low_runs[i].size()}};
    for (const auto& [first, count, shift] : pieces) {
      Frame shifted = frame;
      shifted.values = {frame.values.low + shift, frame.values.high + shift};
      outline(band, low_runs[i].subspan(first, count), high_runs[i].subspan(first, count), shifted);
    }
  }
  return band.filled(colour, kBandOpacity);
}

/// Arrowheads at the frame's edge stand for readings beyond it.
std::string draw_readings(const Series& series, std::string_view colour, const Frame& frame,
                          std::size_t detail) {
  Path dots, arrows;
  const auto arrow = [&](const Point& point, double tip, double length) {
    const double x = frame.x(point.time);
    arrows.move(x, tip).line(x + 4, tip + length).line(x - 4, tip + length);
  };
  const std::vector<Bucket> buckets = series.values.buckets(detail);
  for (const Bucket& bucket : buckets) {
    dots.dot(frame.x(bucket.sample.time), frame.y(bucket.sample.value));
    if (bucket.highest.value > frame.values.high) arrow(bucket.highest, frame.top, 7);
    if (bucket.lowest.value < frame.values.low) arrow(bucket.lowest, frame.bottom, -7);
  }
  const bool crowded = buckets.size() > 300;
  return dots.stroked(colour, crowded ? 2.4 : 4, R"(stroke-opacity="0.55")") +
         arrows.filled(colour);
}

void add_mark(Path& path, Mark kind, double x, double y) {
  constexpr double kR = kMarkRadius;
  if (kind == Mark::refused) {
    path.move(x - kR, y - kR).line(x + kR, y + kR).move(x - kR, y + kR).line(x + kR, y - kR);
  } else {
    path.move(x - kR, y).line(x, y - kR).line(x + kR, y).line(x, y + kR).line(x - kR, y);
  }
}

std::string stroke_marks(const Path& path, Mark kind) {
  return path.stroked(kind == Mark::refused ? kInk : kSpanColour, 1.4);
}

std::string draw_marks(const Panel& panel, Mark kind, const Frame& frame, std::size_t most) {
  const std::vector<Point>& points = panel.marks(kind);
  Path path;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / (most + 1)) {
    const double y = frame.y(points[i].value);
    add_mark(path, kind, frame.x(points[i].time),
             std::clamp(y, frame.top + kMarkRadius + 1, frame.bottom - kMarkRadius - 1));
  }
  return stroke_marks(path, kind);
}

std::string draw_level(const Level& level, const Frame& frame) {
  const double y = frame.y(level.value);
  const std::string label = kNoteFont.fitted(level.label, 240);
  const double baseline = y - frame.top > 18 ? y - 6 : y + 14;
  const double end = frame.left + 10 + kNoteFont.width(label);
  Path line, backing;
  line.move(frame.left, y).line(frame.right, y);
  if (!label.empty()) backing.box(frame.left + 3, baseline - 11, end, baseline + 4);
  return line.stroked(kInk, 1, R"(stroke-dasharray="1 3")") + backing.filled(kPaper, 0.8) +
         kNoteFont.write(label, frame.left + 6, baseline);
}

/// `depth` counts the bands that overlap where this series' band lies, itself included.
Key key_of(const Series& series, std::string_view colour, int depth) {
  Key key{"", series.name};
  if (!series.lows.buckets().empty()) {
    const double opacity = std::round(100 * (1 - std::pow(1 - kBandOpacity, depth))) / 100;
    key.swatch = Path().box(0, -6, kSwatchWidth, 6).filled(colour, opacity);
    if (!series.band_name.empty()) key.label += (key.label.empty() ? "" : ", ") + series.band_name;
  }
  if (series.style == Style::readings) {
    key.swatch += Path().dot(8, 2).dot(14, -2).dot(20, 1).stroked(colour, 3.5);
  } else if (series.style == Style::steps) {
    const Path step = Path().move(1, 3).line(12, 3).line(12, -3).line(kSwatchWidth - 1, -3);
    key.swatch += stroke_line(step, series.style, colour);
  } else if (key.swatch.empty() || !series.values.buckets().empty()) {
    const double start = series.style == Style::reference ? 2 : 1;
    key.swatch +=
        stroke_line(Path().move(start, 0).line(kSwatchWidth - 1, 0), series.style, colour);
  }
  return key;
}

}  // namespace

double Frame::x(Time time) const {
  const Duration since_start = std::clamp(time, times.start, times.end) - times.start;
  return left + (right - left) * to_seconds(since_start) / to_seconds(times.end - times.start);
}

double Frame::y(double value) const {
  const double part = (value - values.low) / (values.high - values.low);
  return bottom - (bottom - top) * std::clamp(part, -20.0, 21.0);
}

std::string draw_data(const Panel& panel, const Frame& frame, std::size_t detail) {
  std::string dots, bands, lines;
  for (const Style style :
       {Style::readings, Style::forecast, Style::steps, Style::estimate, Style::reference}) {
    for (const Series& series : panel.series()) {
      if (series.style != style) continue;
      const std::string_view colour = colour_of(series, panel);
      bands += draw_band(series, colour, frame, detail / 4);
      if (style == Style::readings) {
        dots += draw_readings(series, colour, frame, detail);
      } else {
        lines += draw_line(series, colour, frame, detail / 2);
      }
    }
  }
  std::string svg = dots + bands;
  for (const Level& level : panel.levels()) svg += draw_level(level, frame);
  svg += lines;
  for (const Mark kind : {Mark::late, Mark::refused}) svg += draw_marks(panel, kind, frame, detail);
  return svg;
}

std::vector<Key> legend_keys(const Panel& panel) {
  std::vector<Key> keys;
  int fans = 0;
  for (const Series& series : panel.series()) {
    const bool nested = series.style == Style::forecast && !series.lows.buckets().empty();
    Key key = key_of(series, colour_of(series, panel), nested ? ++fans : 1);
    if (!key.label.empty()) keys.push_back(std::move(key));
  }
  for (const Mark kind : {Mark::late, Mark::refused}) {
    if (panel.marks(kind).empty()) continue;
    Path path;
    add_mark(path, kind, kSwatchWidth - 5, 0);
    keys.push_back({stroke_marks(path, kind), kind == Mark::late ? "late" : "refused"});
  }
  return keys;
}

}  // namespace twind::plot
