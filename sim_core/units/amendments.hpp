#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/equations/syntax/parser.hpp"

namespace twind {

/// The scalings that one reading of an expression needs.
class Amendments {
 public:
  explicit Amendments(const Expression& source) : source_(source) {}

  /// Where in the text the steps that follow take place.
  void move_to(std::size_t offset) { offset_ = offset; }
  [[noreturn]] void refuse(std::string_view complaint) const { source_.refuse(offset_, complaint); }

  /// Changes the value of a term. Its shifts all come before its factors.
  void shift(std::size_t term, double by) { changes_[term].shift += by; }
  void scale(std::size_t term, double by) { changes_[term].factor *= by; }

  /// Adds a line for the log.
  void note(std::string_view message);
  const std::vector<std::string>& notes() const { return notes_; }

  /// The syntax with the changes put in, as numbers and operators.
  Syntax applied_to(const Syntax& syntax) const;

 private:
  struct Change {
    double shift = 0, factor = 1;
  };

  const Expression& source_;
  std::size_t offset_ = 0;
  std::map<std::size_t, Change> changes_;
  std::vector<std::string> notes_;
};

}  // namespace twind
