#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace twind {

/// What a node of a Graph computes, grouped by the number of operands.
enum class Operation : std::uint8_t {
  // None.
  leaf,
  constant,
  // One.
  negate,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  exp,
  log,
  log10,
  sqrt,
  abs,
  sign,
  tanh,
  floor,
  finite_or_zero,
  // Two.
  add,
  subtract,
  multiply,
  divide,
  power,
  atan2,
  min,
  max,
  less,
  less_equal,
  equal,
  not_equal,
  // Three.
  select,
  // Of the table whose index is the second operand. The third is a number of rows to move on.
  table_row,  ///< The row that starts the segment round the first operand.
  table_x,    ///< The entries of the row that the first operand gives.
  table_y,
  pack,   ///< Its first operand is an argument of `solve`, and its second the pack of those before.
  solve,  ///< Of a pack, for the ImplicitSystem whose index is the second operand. 0, or NaN.
  part,   ///< The result of a `solve` whose place is the second operand. `solve` itself sets it.
  /// A remembered variable at another time. Operands: that time and the present one, in seconds
  /// since the start, are first and third; the second is its position in
  /// EquationModel::remembered().
  recall,
  recall_slope,  ///< The same variable's derivative in time there.
};

constexpr int operand_count(Operation operation) {
  if (operation < Operation::negate) return 0;
  if (operation < Operation::add) return 1;
  return operation < Operation::select ? 2 : 3;
}

constexpr bool is_comparison(Operation operation) {
  return operation >= Operation::less && operation <= Operation::not_equal;
}

/// Whether it reads a table, a solution or the past, and so has no arithmetic of its own.
constexpr bool is_lookup(Operation operation) { return operation >= Operation::table_row; }

/// Calls `use` with the function (a, b, c) -> double that `operation` stands for. This is the one
/// definition of the arithmetic, for constant folding and for programs of any lane count.
///
/// Choices and comparisons pass a NaN on, so a fault cannot turn into a plausible number. Only the
/// branch that `select` leaves out is ignored.
template <class Use>
[[gnu::always_inline]] inline void with_arithmetic(Operation operation, const Use& use) {
  using X = double;
  static constexpr X kNan = std::numeric_limits<X>::quiet_NaN();
  const auto ordered = [](X a, X b, X result) { return std::isunordered(a, b) ? kNan : result; };
  // clang-format off
  switch (operation) {
    using enum Operation;
    case leaf:
    case constant:
    case table_row:
    case table_x:
    case table_y:
    case pack:
    case solve:
    case part:
    case recall:
    case recall_slope:   return;
    case negate:         return use([](X a, X, X) { return -a; });
    case sin:            return use([](X a, X, X) { return std::sin(a); });
    case cos:            return use([](X a, X, X) { return std::cos(a); });
    case tan:            return use([](X a, X, X) { return std::tan(a); });
    case asin:           return use([](X a, X, X) { return std::asin(a); });
    case acos:           return use([](X a, X, X) { return std::acos(a); });
    case atan:           return use([](X a, X, X) { return std::atan(a); });
    case exp:            return use([](X a, X, X) { return std::exp(a); });
    case log:            return use([](X a, X, X) { return std::log(a); });
    case log10:          return use([](X a, X, X) { return std::log10(a); });
    case sqrt:           return use([](X a, X, X) { return std::sqrt(a); });
    case abs:            return use([](X a, X, X) { return std::abs(a); });
    case sign:           return use([](X a, X, X) { return a > 0 ? 1 : (a < 0 ? -1 : a); });
    case tanh:           return use([](X a, X, X) { return std::tanh(a); });
    case floor:          return use([](X a, X, X) { return std::floor(a); });
    case finite_or_zero: return use([](X a, X, X) { return std::isfinite(a) ? a : 0; });
    case add:            return use([](X a, X b, X) { return a + b; });
    case subtract:       return use([](X a, X b, X) { return a - b; });
    case multiply:       return use([](X a, X b, X) { return a * b; });
    case divide:         return use([](X a, X b, X) { return a / b; });
    case power:          return use([=](X a, X b, X) { return ordered(a, b, std::pow(a, b)); });
    case atan2:          return use([](X a, X b, X) { return std::atan2(a, b); });
    case min:            return use([=](X a, X b, X) { return ordered(a, b, a <= b ? a : b); });
    case max:            return use([=](X a, X b, X) { return ordered(a, b, b <= a ? a : b); });
    case less:           return use([=](X a, X b, X) { return ordered(a, b, a < b ? 1 : 0); });
    case less_equal:     return use([=](X a, X b, X) { return ordered(a, b, a <= b ? 1 : 0); });
    case equal:          return use([=](X a, X b, X) { return ordered(a, b, a == b ? 1 : 0); });
    case not_equal:      return use([=](X a, X b, X) { return ordered(a, b, a != b ? 1 : 0); });
    case select:         return use([=](X a, X b, X c) { return ordered(a, a, a != 0 ? b : c); });
  }
  // clang-format on
}

}  // namespace twind
