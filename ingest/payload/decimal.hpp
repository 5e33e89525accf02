#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace twind::ingest {

/// A number as it was written. A double has too few digits for an epoch in nanoseconds.
struct Decimal {
  bool negative = false;
  std::string_view whole{};     ///< The digits before the point.
  std::string_view fraction{};  ///< The digits after it.
  std::int64_t exponent = 0;

  /// Empty unless all of the text is a number such as 12, -.5 or +9.996E-02.
  static std::optional<Decimal> parse(std::string_view text);

  /// The n for which 10^(n-1) <= |number| < 10^n, or 0 for zero.
  std::int64_t magnitude() const;

  /// The number times 10^power, rounded half away from zero. Empty if that does not fit.
  std::optional<std::int64_t> scaled(int power) const;
};

}  // namespace twind::ingest
