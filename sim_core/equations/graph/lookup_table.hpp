#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "sim_core/base/input_error.hpp"

namespace twind {

inline constexpr std::size_t kMostTableRows = 1'000'000;  // in all tables of a model

/// A function given by points: at least two, all finite, with `x` strictly rising.
struct LookupTable {
  std::string name{};
  Place place{};
  std::string x_unit{}, y_unit{};
  std::vector<double> x{}, y{};

  /// Of a table of two arguments, `y` has a row of this many values for each `x`. The next table
  /// has no name, and its `x` is the second argument.
  std::size_t columns = 0;

  /// The row that starts the segment round `value`, or the nearest segment.
  std::size_t segment(double value) const {
    const auto inner = x.begin() + 1;
    return static_cast<std::size_t>(std::upper_bound(inner, x.end() - 1, value) - inner);
  }
};

}  // namespace twind
