#pragma once

#include <cmath>

namespace twind {

/// The period of a variable such as an angle, and the one turn in which it is shown.
struct Wrap {
  double period = 0;
  double low = 0;  ///< It is shown from here to below high().

  double high() const { return low + period; }

  /// The whole turns by which a value lies above the one that is shown.
  double turns(double value) const { return std::floor((value - low) / period + kRounding); }

  /// As it is shown.
  double operator()(double value) const {
    const double shown = value - period * turns(value);
    return shown < low || shown >= high() ? low : shown;
  }

  /// The value, moved by whole turns to lie as close to `near` as it can.
  double nearest(double value, double near) const {
    return value - period * std::round((value - near) / period);
  }

  bool operator==(const Wrap&) const = default;

  /// A value this share of a turn below high() counts as `low`: a whole turn, less rounding.
  static constexpr double kRounding = 1e-9;
};

}  // namespace twind
