#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/units/unit.hpp"

namespace twind {

/// How a value depends on where the scale of temperature has its zero. It is found by forward
/// differentiation at a generic point, so no rearrangement of the terms changes it.
struct Heat {
  /// A temperature within the value, where a change of zero can be put in.
  struct Anchor {
    std::size_t term;
    double scale;  ///< Of that term's unit.
  };

  double sample = 0;  ///< The value at the generic point, in base units.
  double weight = 0;  ///< Its derivative in the zero: 1 for a temperature, 0 for a difference.
  double zero = 0;    ///< In K: what its temperatures count from.
  std::vector<Anchor> anchors{};

  bool warm = false;      ///< It has a temperature in it.
  bool pinned = false;    ///< A number in it says that the scale's own zero is meant.
  bool lowered = false;   ///< A temperature less a number, so a temperature or a difference.
  bool rebased = false;   ///< Its temperatures came with different zeros.
  bool absolute = false;  ///< It stems from a law that needs kelvin, as of gases or radiation.
  bool divided = false;   ///< It is divided by a temperature, so is no balance.
  bool stray = false;     ///< It has a name in K that is read as a rise, and added to nothing.
};

/// A part of an expression, with what is known of its unit.
struct Operand {
  /// In order of precedence in a product.
  enum class Kind {
    bare,   ///< Numbers and variables with no unit, which take the unit of what they meet.
    loose,  ///< Owes its unit to no declaration (`t`, `exp(...)`), so is bare where that differs.
    firm,   ///< Has a declared unit.
    open,   ///< Has one, times a variable that has none.
  };

  Kind kind = Kind::bare;
  Unit unit{};
  std::size_t term = 0;          ///< The position of its last term.
  std::vector<Unit> declared{};  ///< The first few different units of its variables.
  std::string unitless{};        ///< A variable in it that has no unit.

  std::optional<double> number{};  ///< A constant's value, or a parameter's default.
  double coefficient = 1;          ///< The product of its constant factors.
  std::vector<double> factors{};   ///< The last few of those, alone and multiplied.
  double pi_power = 0;             ///< Of π among them.

  bool mixed = false;     ///< A sum or choice whose terms came in different units.
  bool numbered = false;  ///< A sum with a number in it.

  /// What has taken a unit that it could have been given differently. It may not be scaled again.
  std::string guess{};

  Heat heat{};

  bool is_bare() const { return kind == Kind::bare; }
};

/// Where operands meet as equals.
enum class Meeting { sum, difference, choice, comparison };

}  // namespace twind
