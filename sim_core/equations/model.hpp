#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/equations/graph.hpp"
#include "sim_core/equations/tokens.hpp"
#include "sim_core/input_error.hpp"

namespace twind {

inline constexpr std::size_t kMostStates = 2'000;
inline constexpr std::size_t kMostVariables = 10'000;
inline constexpr std::size_t kLongestName = 100;  // bytes

enum class Role { parameter, input, state, output };

/// "parameter", "input", "state" or "output".
std::string_view role_name(Role role);

struct Variable {
  std::string name;
  Role role = Role::parameter;
  std::string unit;  ///< A label; empty if there is none.
  double value = 0;  ///< The default. Of a state, its start given the default parameters.
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  Place place;
};

/// A variable and its expressions, before they are compiled.
struct Declaration {
  Variable variable;
  std::optional<Expression> equation;  ///< A state's rate (0 if absent) or what an output equals.
  std::optional<Expression> start;     ///< Takes the place of a state's `value`.
};

/// How a kind of asset behaves: variables, and their equations as one graph. Immutable, and shared
/// by every twin of that kind.
///
/// Variables are numbered parameters first, then inputs, states and outputs, each group in the
/// order of declaration. "Values" always means one double for each variable before the outputs.
class Model {
 public:
  /// Throws InputError for a bad name, bound or expression, or an algebraic loop.
  Model(std::string description, std::vector<Declaration> declarations);

  const std::string& description() const { return description_; }
  std::span<const Variable> variables() const { return variables_; }
  const Variable& variable(std::size_t index) const { return variables_[index]; }

  /// The variables' names, in their order.
  std::span<const std::string> names() const { return names_; }
  std::optional<std::size_t> find(std::string_view name) const;

  std::size_t first_input() const { return first_input_; }
  std::size_t first_state() const { return first_state_; }
  std::size_t first_output() const { return first_output_; }
  std::size_t value_count() const { return first_output_; }
  std::size_t state_count() const { return first_output_ - first_state_; }
  std::size_t output_count() const { return variables_.size() - first_output_; }

  /// Each Variable::value before the outputs. After changing a parameter in them, call
  /// Evaluator::start_states.
  std::vector<double> default_values() const;

  /// The graph's leaves are the values, in order, then `t` and `hour`.
  const Graph& graph() const { return graph_; }
  NodeId time_node() const { return static_cast<NodeId>(first_output_); }
  NodeId hour_node() const { return time_node() + 1; }

  /// A node for each state. At a bound, a rate that points outward is zero.
  std::span<const NodeId> rates() const { return rates_; }
  /// A node for each state, computed from parameters only.
  std::span<const NodeId> starts() const { return starts_; }
  /// A node for each output.
  std::span<const NodeId> outputs() const { return outputs_; }

 private:
  void adopt_variables(std::span<const Declaration> declarations);
  void lower_starts(std::span<const Declaration> declarations);
  void lower_equations(std::span<const Declaration> declarations);

  std::string description_;
  std::vector<Variable> variables_;
  std::vector<std::string> names_;
  std::size_t first_input_ = 0, first_state_ = 0, first_output_ = 0;
  Graph graph_;
  std::vector<NodeId> rates_, starts_, outputs_;
};

}  // namespace twind
