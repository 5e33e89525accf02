#pragma once

#include <optional>
#include <string_view>

#include "sim_core/units/amendments.hpp"
#include "sim_core/units/operand.hpp"

namespace twind {

/// The rules for dimensions and scales. Each leaves its result in the first operand, and throws
/// InputError where the dimensions differ, or where two readings would give different numbers.
class Scaling {
 public:
  explicit Scaling(Amendments& amendments) : amendments_(amendments) {}

  /// Gives two operands one unit.
  void align(Operand& a, Operand& b, Meeting meeting);

  /// Of two that are aligned.
  static void merge(Operand& a, const Operand& b, Meeting meeting);

  static void multiply(Operand& a, const Operand& b, bool divide);

  /// `power` is absent if it is no constant.
  void raise(Operand& base, std::optional<double> power);

  /// Brings an operand to `wanted`; `what` names the thing that wants it.
  void assign(Operand& operand, const Unit& wanted, std::string_view what);

  /// For the value, or the rate, of a variable that has no unit.
  void leave_unlabelled(Operand& operand, bool is_rate);

 private:
  void adopt(Operand& bare, Operand& other, Meeting meeting);
  void match_open(Operand& open, const Unit& to, const Operand* other) const;
  void fold_ratios(Operand& operand);
  void convert(Operand& operand, const Unit& to);
  double factor_between(const Operand& operand, const Unit& to) const;
  void check_angles(const Operand& operand, const Unit& to) const;

  Amendments& amendments_;
};

/// Whether two numbers agree in size, as far as a constant that is typed by hand does.
bool near_in_size(double a, double b);

/// A number as an operand.
Operand constant_operand(double number);

}  // namespace twind
