#pragma once

#include <string_view>

namespace twind::ingest {

/// What a cell of a log or a field of a payload says.
struct Value {
  enum class Kind {
    number,
    missing,     ///< The device says that it has no reading.
    not_a_value  ///< Any other text: someone has to be told.
  };

  Kind kind = Kind::missing;
  double number = 0;  ///< Finite; 0 unless the kind is number.

  bool operator==(const Value&) const = default;
};

/// Reads text in any letter case, ignoring white space around it.
///
/// Numbers: decimal ones with a point, sign and exponent; true, on and yes (1); false, off and
/// no (0). Missing: nothing at all, a number too large for a double, and words such as null, nan,
/// None, inf, N/A and unavailable.
Value parse_value(std::string_view text);

}  // namespace twind::ingest
