#pragma once

#include <array>
#include <string_view>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/random.hpp"

namespace twind::line {

/// The range of a mean time, in seconds. The lower end bounds the events in a second of a line.
inline constexpr double kShortestMean = 1e-3;
inline constexpr double kLongestMean = 1e9;

/// How long something takes, in seconds. A normal one is cut off at 0.
struct Distribution {
  enum class Shape { fixed, exponential, normal, lognormal, uniform, triangular };

  Shape shape = Shape::fixed;
  std::array<double, 3> arguments{};  ///< As a user writes them, so all are in seconds.

  /// Reads "12", "5min" or "lognormal(300, 60)". Throws InputError.
  static Distribution parse(std::string_view text, const Place& place);

  double mean() const;
  double draw(Random& random) const;

  /// The chance of taking longer than this.
  double survival(double seconds) const;

  /// A draw of the time that is left, given that `elapsed` has passed. Of something that should
  /// long have ended nothing is known, so it is drawn afresh.
  double draw_rest(double elapsed, Random& random) const;

  /// The same shape with another mean.
  Distribution with_mean(double seconds) const;
};

}  // namespace twind::line
