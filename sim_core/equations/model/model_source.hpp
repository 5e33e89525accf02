#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/input_error.hpp"
#include "sim_core/dynamics/model.hpp"
#include "sim_core/equations/graph/lookup_table.hpp"
#include "sim_core/equations/syntax/tokens.hpp"

namespace twind {

/// A variable and its expressions, before they are compiled.
struct Declaration {
  Variable variable;
  std::optional<Expression> equation;  ///< A state's rate (0 if absent) or what an output equals.
  std::optional<Expression> start;     ///< Takes the place of a state's `value`.
  bool takes_unit = false;  ///< An output gets the unit of its expression, if that has a name.
  bool is_solved = false;  ///< An output makes its equation, `a = b`, true. It starts from `value`.
};

/// What holds at one end of a field. An open end only lets things flow out.
struct FieldEnd {
  enum class Kind { open, value, slope };

  Kind kind = Kind::open;
  Expression given{};
};

struct FieldDeclaration {
  Declaration state{};  ///< The field's name, and what all its points share.
  Expression from{}, to{};
  std::size_t points = 0;
  std::string position = "x", position_unit{};
  FieldEnd left{}, right{};
};

struct EventDeclaration {
  struct Setting {
    std::string state;
    Expression value;
  };

  std::string name{};
  Place place{};
  Expression when{};
  std::vector<Setting> settings{};
  bool stop = false;
};

/// What drives an input for a while. In it, the input's own name is the value that it would have.
struct RuleDeclaration {
  Expression value;
  double from = 0, to = 0;  ///< In `t`. The end may be infinite.
};

/// All that a model file says.
struct ModelSource {
  std::string description{};
  std::vector<Declaration> declarations{};
  std::vector<FieldDeclaration> fields{};
  std::vector<EventDeclaration> events{};
  std::vector<std::shared_ptr<const LookupTable>> tables{};
  std::optional<double> history{};  ///< Seconds.

  /// By the name of an input or a parameter. No file has any: they come from a plan.
  std::map<std::string, std::vector<RuleDeclaration>> rules{};
};

}  // namespace twind
