#pragma once

#include <string>
#include <vector>

#include "service/plot/figure.hpp"
#include "service/plot/range.hpp"

namespace twind::plot {

struct ValueTick {
  double value = 0;
  std::string label;
};

struct TimeTick {
  Time time;
  std::string label;
};

/// The closest multiples of 1, 2 or 5 times a power of ten that cut the range into at most
/// `parts`. Labels share their decimals and their exponent: "4.98e-4", "5.00e-4".
std::vector<ValueTick> value_ticks(ValueRange range, int parts);

/// The same for time. On a UTC axis, ticks fall on round clock times, days, months or years.
std::vector<TimeTick> time_ticks(TimeRange range, TimeAxis axis, int parts);

/// What stands under the axis: its unit, or the dates that it covers.
std::string time_caption(TimeRange range, TimeAxis axis);

}  // namespace twind::plot
