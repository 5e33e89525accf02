#pragma once

/// Plots of values against time.
///
///     plot::Figure figure("DC motor", "30 s at 100 Hz", plot::TimeAxis::seconds);
///     plot::Panel& speed = figure.add_panel("speed", "rad/s");
///     plot::Series& twin = speed.add_series(plot::Style::estimate, "twin", "±2 sd");
///     twin.add(time, mean, mean - 2 * sd, mean + 2 * sd);  // any number of times
///     plot::write_svg(figure, "motor.svg");
///
/// Names and labels may hold any bytes. Memory stays bounded however much is added.

#include <cstddef>
#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "service/plot/trace.hpp"
#include "sim_core/base/time.hpp"
#include "sim_core/base/wrap.hpp"

namespace twind::plot {

inline constexpr std::size_t kMostPanels = 24;
inline constexpr std::size_t kMostSeries = 12;  ///< In one panel; levels have the same limit.

/// Of spans, of events and of each kind of mark. Past it, those that crowd each other are thinned
/// or joined, and those that stand alone are kept.
inline constexpr std::size_t kMostNotes = 512;

/// In the order of drawing, from back to front.
enum class Style {
  readings,   ///< Light dots; a fair sample of them if there are too many to see.
  forecast,   ///< A line in a fan. Add one for each band of the fan, the widest first.
  steps,      ///< An input: each value holds until the next, and the last to the figure's end.
  estimate,   ///< A line, in a translucent band if given one. Each has its own colour.
  reference,  ///< The truth: a dashed line.
};

enum class Mark { late, refused };

enum class TimeAxis { seconds, utc };

struct Series {
  Style style = Style::estimate;
  std::string name;       ///< For the legend; a series without one is left out of it.
  std::string band_name;  ///< What the band means: "±2 sd", "5 to 95%".
  Trace values, lows, highs;

  /// Of an angle, which may be added in any turn. A line is kept unwound, taking the short way from
  /// each point to the next, and is cut at the seam when it is drawn.
  std::optional<Wrap> wrap{};
  std::optional<double> latest{};  ///< The end of that line, unless it is broken.

  /// In time order. A value that is not finite breaks the line.
  void add(Time time, double value);

  /// With a band, which NaN at either edge breaks. For a band alone, give NaN as the value. An
  /// angle's edges lie either side of its value, past the seam if need be.
  void add(Time time, double value, double low, double high);
  /// With a band that reaches `margin` to either side.
  void add_within(Time time, double value, double margin) {
    add(time, value, value - margin, value + margin);
  }
};

/// A horizontal line, such as an alarm's threshold.
struct Level {
  double value = 0;
  std::string label;
};

struct Span {
  Time start, end;
  std::string label;
};

struct Event {
  Time time;
  std::string label;
};

/// One y axis. Its range fits the bulk of the data: a wild reading or a band that starts huge runs
/// off the edge. Steps, levels and lines without a band are always shown whole.
class Panel {
 public:
  Panel(std::string name, std::string unit, std::optional<Wrap> wrap = {});

  /// The reference lasts as long as the panel. Throws InputError past kMostSeries.
  Series& add_series(Style style, std::string name, std::string band_name = "");

  /// Throws InputError past kMostSeries. A level that is not finite is not drawn.
  void add_level(double value, std::string label);

  /// Singles out a reading. Marks may come in any order.
  void mark(Mark kind, Time time, double value);

  const std::string& name() const { return name_; }
  const std::string& unit() const { return unit_; }
  const std::optional<Wrap>& wrap() const { return wrap_; }
  const std::deque<Series>& series() const { return series_; }
  const std::vector<Level>& levels() const { return levels_; }
  const std::vector<Point>& marks(Mark kind) const { return kind == Mark::late ? late_ : refused_; }

  /// Relative to the usual height, from 0.5 to 3.
  double height = 1;

  /// The finite low and high ends of the axis, if they should not follow the data.
  std::optional<std::pair<double, double>> fixed_range;

 private:
  std::string name_, unit_;
  std::optional<Wrap> wrap_;
  std::deque<Series> series_;
  std::vector<Level> levels_;
  std::vector<Point> late_, refused_;
};

/// Panels, one above the other, over one time axis that covers all that they hold.
class Figure {
 public:
  explicit Figure(std::string heading, std::string subheading = "",
                  TimeAxis time_axis = TimeAxis::seconds);

  /// The reference lasts as long as the figure. Throws InputError past kMostPanels.
  Panel& add_panel(std::string name, std::string unit = "", std::optional<Wrap> wrap = {});

  /// Shades a stretch of every panel, such as a dropout. An `end` of kNever leaves it open.
  void add_span(Time start, Time end, std::string label);

  /// Marks an instant in every panel. A label that has no room is left out. Any order will do.
  void add_event(Time time, std::string label);

  const std::deque<Panel>& panels() const { return panels_; }
  const std::vector<Span>& spans() const { return spans_; }
  const std::vector<Event>& events() const { return events_; }

  std::string title;
  std::string subtitle;
  TimeAxis axis;

 private:
  std::deque<Panel> panels_;
  std::vector<Span> spans_;
  std::vector<Event> events_;
};

/// A figure that would be larger is drawn in less detail. Extremes are still kept.
inline constexpr std::size_t kLargestSvgBytes = 300'000;

/// A self-contained SVG document with no scripts.
std::string to_svg(const Figure& figure);

/// The same of one or more, each below the last and with its own time axis.
std::string to_svg(std::span<const Figure> figures);

/// Throws InputError if the file cannot be written.
void write_svg(const Figure& figure, const std::filesystem::path& path);

}  // namespace twind::plot
