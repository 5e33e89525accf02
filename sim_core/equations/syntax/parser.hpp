#pragma once

#include <cstddef>
#include <vector>

#include "sim_core/equations/syntax/tokens.hpp"

namespace twind {

/// How deep brackets, calls, signs and powers may nest.
inline constexpr int kDeepestExpression = 200;

/// A node of a syntax tree: a number, a name, an operator (a symbol with operands) or a call (a
/// name with operands).
struct Term {
  Token token;
  std::size_t operand_count = 0;
  bool at_position = false;  ///< A field with its one operand in square brackets.
  bool as_shown = false;     ///< It is compared or looked up, so an angle is within its turn.

  bool is_variable() const { return token.kind == Token::Kind::name && operand_count == 0; }
};

/// A syntax tree in postfix order: each term follows its operands.
using Syntax = std::vector<Term>;

/// From loosest to tightest: or, and, not, comparisons, + -, * /, signs, ^. Throws InputError.
Syntax parse_expression(const Expression& source);

}  // namespace twind
