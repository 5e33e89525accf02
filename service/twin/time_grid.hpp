#pragma once

#include <vector>

#include "sim_core/base/time.hpp"

namespace twind::service {

/// The times that are whole steps from an origin, either way.
struct TimeGrid {
  Duration step{};
  Time origin{};

  Time first_after(Time time) const { return time + step - ((time - origin) % step + step) % step; }

  /// Appends those from `from` to before `until`.
  void append(std::vector<Time>& times, Time from, Time until) const {
    for (Time time = first_after(from - Duration(1)); time < until; time += step)
      times.push_back(time);
  }
};

}  // namespace twind::service
