#pragma once

#include <optional>

#include "sim_core/units/amendments.hpp"
#include "sim_core/units/operand.hpp"

namespace twind {

/// The rules for the zeros of temperature scales. Each leaves its result in the first operand's
/// Heat, and throws InputError where a value depends on a zero that the equation does not name.
class Temperatures {
 public:
  explicit Temperatures(Amendments& amendments) : amendments_(amendments) {}

  /// Of two operands that Scaling has aligned, and not yet merged.
  void meet(Operand& a, Operand& b, Meeting meeting);

  /// Before Scaling does the same.
  void multiply(Operand& a, Operand& b, bool divide) const;
  void raise(Operand& base, std::optional<double> power);

  /// For the argument of a function that is not linear.
  void bend(Operand& operand) const;

  /// After Scaling has brought it to `wanted`, which had the unit `from`.
  void assign(Operand& operand, const Unit& from, const std::optional<Unit>& wanted);

  /// Whether some value has been left to count from the zero of its own scale, as a balance does.
  bool took_as_typed() const { return took_as_typed_; }

 private:
  void rebase(Heat& heat, double zero);
  void take_as_typed(const Heat& heat, bool allowed);
  [[noreturn]] void refuse_zero() const;

  Amendments& amendments_;
  bool took_as_typed_ = false;
};

/// Makes a whole temperature the one place where its zero can be changed.
void anchor(Operand& operand);

}  // namespace twind
