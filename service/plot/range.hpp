#pragma once

#include "service/plot/figure.hpp"
#include "sim_core/base/time.hpp"

namespace twind::plot {

/// `low` is below `high`, and both are finite.
struct ValueRange {
  double low = 0;
  double high = 1;
};

/// `start` is before `end`.
struct TimeRange {
  Time start, end;
};

/// What a panel shows: the bulk of every series, whatever lies near that, and a margin.
ValueRange value_range(const Panel& panel);

/// From the first thing in the figure to the last.
TimeRange time_range(const Figure& figure);

}  // namespace twind::plot
