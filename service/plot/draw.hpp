#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "service/plot/figure.hpp"
#include "service/plot/range.hpp"

namespace twind::plot {

/// A rectangle of the page, in pixels, and the times and values that it shows.
struct Frame {
  double left = 0, top = 0, right = 0, bottom = 0;
  TimeRange times;
  ValueRange values;

  /// Stops at the frame's sides.
  double x(Time time) const;

  /// Stops far outside the frame, so that a line which leaves it keeps its direction.
  double y(double value) const;
};

/// The series, levels and marks of a panel, for the caller to clip to the frame. No series has more
/// than `detail` dots or slices of time.
std::string draw_data(const Panel& panel, const Frame& frame, std::size_t detail);

/// An entry of a legend. The swatch is drawn from x = 0 to kSwatchWidth, about y = 0.
struct Key {
  std::string swatch;
  std::string label;
};

inline constexpr double kSwatchWidth = 24;

std::vector<Key> legend_keys(const Panel& panel);

}  // namespace twind::plot
