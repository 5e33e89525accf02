#pragma once

#include <cstdint>
#include <vector>

#include "sim_core/time.hpp"

namespace twind {

/// Where a model is and how it will go on: all that shapes its future, as plain data. A caller may
/// change `values` between steps.
struct Motion {
  Time start;                  ///< Where `t` is 0.
  Time time;                   ///< The instant that `values` describe.
  std::vector<double> values;  ///< Parameters, inputs and states, numbered as in the Model.
  Duration step = std::chrono::milliseconds(1);  ///< What the solver will try next.
  std::int64_t steps = 0;                        ///< Accepted since the caller last set it to 0.
  std::int64_t rejections = 0;                   ///< Trials that had to be repeated shorter.

  bool operator==(const Motion&) const = default;
};

}  // namespace twind
