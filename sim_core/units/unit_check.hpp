#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/equations/syntax/parser.hpp"
#include "sim_core/units/operand.hpp"
#include "sim_core/units/unit.hpp"

namespace twind {

/// The units of a user's name.
struct NameUnits {
  std::optional<Unit> value{};

  /// Of its one operand: a table's x, a field's position, or seconds for a variable at a time.
  std::optional<Unit> argument{};

  /// A parameter's default, which can tell a temperature in K from a rise in K.
  std::optional<double> typical{};

  /// Of an output with no unit: CheckedSyntax::result of its equation.
  std::optional<Operand> implied{};

  std::optional<Unit> second_argument{};  ///< Of a table that has two.
};

/// Gives null for a name that is not the user's. The clocks, `pi` and the functions are known
/// without it, and any other name is left for lowering to refuse.
using UnitLookup = std::function<const NameUnits*(const std::string& name)>;

/// What an expression gives.
struct Wanted {
  std::optional<Unit> unit{};  ///< Of the variable, if it has one.
  bool is_rate = false;        ///< It gives that variable's rate.

  /// It is an alarm or a watch, which has no parameters of its own to make dimensions agree. Terms
  /// that cannot be converted meet there as plain numbers.
  bool is_condition = false;
};

struct CheckedSyntax {
  Syntax syntax;                   ///< With the scalings put in, as numbers and operators.
  Operand result;                  ///< What is known of its value.
  std::vector<std::string> notes;  ///< One line for each scaling, with file and line.
};

/// Checks the units of an expression, scales them where they meet, and brings its value to
/// `wanted`. Throws InputError where two dimensions differ, and where it can be read in two ways
/// that give different numbers. docs/reference/units.md has the rules.
CheckedSyntax check_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                          const Wanted& wanted);

}  // namespace twind
