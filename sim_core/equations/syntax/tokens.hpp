#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/input_error.hpp"

namespace twind {

inline constexpr std::size_t kLongestExpression = 100'000;  // bytes

/// An expression as a user wrote it.
struct Expression {
  std::string text;
  Place place;

  /// Throws an InputError that quotes the text and gives the column of the byte at `offset`.
  [[noreturn]] void refuse(std::size_t offset, std::string_view complaint) const;
};

struct Token {
  enum class Kind { number, name, symbol, end };

  Kind kind = Kind::end;
  std::string text;  ///< A name comes without its backticks. `and`, `or` and `not` are symbols.
  std::size_t offset = 0;
  double number = 0;
};

/// The last token is of kind `end`. Throws InputError.
std::vector<Token> tokenise(const Expression& source);

}  // namespace twind
