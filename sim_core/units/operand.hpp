#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sim_core/units/unit_check.hpp"

namespace twind {

inline constexpr double kIce = 273.15;       ///< K
inline constexpr double kLargestRise = 150;  ///< K. A parameter above this is a temperature.

/// A part of an expression, with what is known of its unit.
struct Operand {
  /// In order of precedence where two meet.
  enum class Kind {
    bare,     ///< Numbers alone, which take the unit of what they meet.
    loose,    ///< Owes its unit to no declaration (`t`, `exp(...)`), so is bare where that differs.
    firm,     ///< Has a declared unit.
    unknown,  ///< Touches a variable that has no unit.
  };

  enum class Heat {
    none,    ///< No temperature, or a difference of two.
    level,   ///< A temperature, or a multiple of one, counted from `unit.offset`.
    moved,   ///< A level less a number: a level still, but as a factor a difference.
    either,  ///< degC less K: a level if it meets one in degC, and else a difference.
  };

  Syntax syntax{};
  Kind kind = Kind::unknown;
  Unit unit{};
  Heat heat = Heat::none;
  std::optional<double> number{};  ///< A bare constant's value, or a parameter's default.
  double coefficient = 1;          ///< The product of its constant factors.

  bool is_bare() const { return kind == Kind::bare; }
  bool is_temperature() const { return heat != Heat::none && unit.is_temperature(); }
  bool is_pure() const { return unit.has_dimension_of({}) && unit.angle == 0; }

  /// Whether its value depends on where degC or degF has its zero.
  bool has_offset() const { return heat != Heat::none && unit.offset != 0; }
};

/// Brings the operands of one expression to common units, and records what it did.
class Scaler {
 public:
  explicit Scaler(const Expression& source) : source_(source) {}

  /// Where in the expression the steps that follow take place.
  void move_to(std::size_t offset) { offset_ = offset; }

  /// Gives the operands of a comparison or a choice one unit, and returns a value of that unit.
  Operand unify(std::span<Operand> operands);

  Operand add(Operand& a, Operand& b, bool subtract);
  Operand multiply(Operand& a, Operand& b, bool divide);
  Operand raise(Operand& base, std::optional<double> power);

  /// Makes a difference of an operand that is Heat::either.
  void settle(Operand& operand);

  /// Brings an operand to `wanted`; `what` names the thing that wants it.
  void assign(Operand& operand, const Unit& wanted, std::string_view what);

  CheckedSyntax finish(Operand whole, const std::optional<Unit>& wanted);

  /// Tells of a variable's unit. Pressures and moles suggest a gas law.
  void notice(const Unit& unit);

 private:
  bool agree(Operand& a, Operand& b);
  void convert(Operand& operand, Unit to, bool with_offset);
  void make_absolute(Operand& operand);
  void add_temperatures(Operand& a, Operand& b, bool subtract);
  void warn_of_offset(const Operand& operand);
  void warn_of_repeats();
  void say(std::vector<std::string>& lines, std::string_view message) const;

  const Expression& source_;
  std::size_t offset_ = 0;
  bool about_gas_ = false;
  bool guessed_ = false;  // Some K were taken for a rise with no value to go by.
  std::vector<double> factors_, coefficients_;  // Those put in, and those the user wrote.
  std::vector<std::string> notes_, warnings_;
};

}  // namespace twind
