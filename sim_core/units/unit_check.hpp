#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/equations/parser.hpp"
#include "sim_core/units/unit.hpp"

namespace twind {

/// The units of a user's name. One that is absent is unknown: what it touches goes unchecked.
struct NameUnits {
  std::optional<Unit> value{};

  /// Of its one operand: a table's x, a field's position, or seconds for a variable at a time.
  std::optional<Unit> argument{};

  /// A parameter's default, which tells a temperature in K from a rise in K.
  std::optional<double> typical{};
};

/// Gives nothing for a name that is not the user's. `t`, `hour`, `pi` and the functions are known
/// without it, and any other name is left for lowering to refuse.
using UnitLookup = std::function<std::optional<NameUnits>(const std::string& name)>;

struct CheckedSyntax {
  Syntax syntax;                      ///< With the scalings put in, as numbers and operators.
  std::optional<Unit> unit;           ///< Of its value, if that is known.
  std::vector<std::string> notes;     ///< One line for each scaling, with file and line.
  std::vector<std::string> warnings;  ///< Likewise, for what is probably a mistake.
};

/// Checks the units of an expression, scales them where they meet, and brings its value to
/// `wanted`, if that is given. Throws InputError where two dimensions differ.
CheckedSyntax check_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                          const std::optional<Unit>& wanted);

}  // namespace twind
