#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/input_error.hpp"
#include "sim_core/equations/graph/graph.hpp"
#include "sim_core/equations/model/model_source.hpp"

namespace twind {

class ModelNames;

inline constexpr std::size_t kMostStates = 2'000;
inline constexpr std::size_t kMostVariables = 10'000;
inline constexpr std::size_t kMostFields = 100;
inline constexpr std::size_t kFewestPoints = 4;
inline constexpr std::size_t kMostModelEvents = 1'000;
inline constexpr std::size_t kLongestName = 100;  // bytes

/// Fires when `condition` turns true.
struct ModelEvent {
  struct Assignment {
    std::size_t variable;  ///< A state.
    NodeId value;          ///< Within its bounds. Compute all values before assigning any.
  };

  std::string name{};
  Place place{};
  NodeId condition = 0;  ///< 1 or 0, or NaN.
  std::vector<Assignment> assignments{};
  bool stop = false;
};

/// One use of a table, or one reading of a field at a position that may change.
struct RangeCheck {
  NodeId outside = 0;  ///< 1 while `argument` is out of range in a branch that is taken.
  NodeId argument = 0;
  std::string subject{};  ///< The table's or field's name. Warn once for each.
  Place place{};          ///< Of the expression.
  std::string range{};    ///< "0 to 12"

  /// The warning, for the value of `argument` at a time.
  std::string warning(double value, double seconds) const;
};

/// A state on an even grid.
struct ModelField {
  std::string name{}, position{}, position_unit{};
  NodeId from = 0, to = 0;  ///< Computed from parameters only.

  /// The variable at each point, from left to right: a state, or an output at an end whose value
  /// is given. The states are consecutive.
  std::vector<std::size_t> points{};
};

/// How a kind of asset behaves: variables, and their equations as one graph. Immutable, and shared
/// by every twin of that kind.
///
/// Variables are numbered parameters first, then inputs, states and outputs, each group in the
/// order of declaration. "Values" always means one double for each variable before the outputs.
class Model {
 public:
  /// Throws InputError for a bad name, bound or expression, or an algebraic loop.
  explicit Model(ModelSource source);

  const ModelSource& source() const { return source_; }
  const std::string& description() const { return source_.description; }
  std::span<const Variable> variables() const { return variables_; }
  const Variable& variable(std::size_t index) const { return variables_[index]; }

  /// The variables' names, in their order.
  std::span<const std::string> names() const { return names_; }
  std::optional<std::size_t> find(std::string_view name) const;
  const ModelNames& meanings() const { return *meanings_; }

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
  /// The same, with no regard to the bounds.
  std::span<const NodeId> free_rates() const { return free_rates_; }
  /// A node for each state, computed from parameters only.
  std::span<const NodeId> starts() const { return starts_; }
  /// A node for each output.
  std::span<const NodeId> outputs() const { return outputs_; }

  /// Whether a node is an operator or a function of the user's, and not part of a bound, a table or
  /// a field's differences.
  bool is_written(NodeId node) const { return node < written_.size() && written_[node]; }

  std::span<const ModelEvent> events() const { return events_; }
  std::span<const ModelField> fields() const { return fields_; }
  const ModelField* find_field(std::string_view name) const;
  /// The field that has this variable as a point, if any does.
  const ModelField* field_of(std::size_t variable) const;
  /// Whether this variable, a state, has no rate and so is there for events to set.
  bool is_switch(std::size_t variable) const;

  /// A table of time needs no care from a solver: the ends of the segment in use are operands of a
  /// `min` and a `max`, and so show as switches.
  std::span<const RangeCheck> range_checks() const { return range_checks_; }

  /// The variables that are read at other times. Operation::recall names one by its position here.
  std::span<const std::size_t> remembered() const { return remembered_; }

  /// Seconds of the past to keep, given the parameters in `values`. The node depends on no others.
  double history(std::span<const double> values) const;
  NodeId history_node() const { return history_; }

  /// Lines to log at load, each with its place: what was done unasked, and what looks wrong.
  std::span<const std::string> notes() const { return notes_; }
  std::span<const std::string> warnings() const { return warnings_; }

 private:
  friend class ModelBuilder;

  void adopt_variables();
  void adopt(const Variable& variable);

  ModelSource source_;
  std::vector<Variable> variables_;
  std::vector<std::string> names_;
  std::vector<std::size_t> by_name_;  ///< The variables, in the order of their names.
  std::shared_ptr<const ModelNames> meanings_;
  std::size_t first_input_ = 0, first_state_ = 0, first_output_ = 0;
  Graph graph_;
  std::vector<NodeId> rates_, free_rates_, starts_, outputs_;
  std::vector<bool> written_;
  std::vector<ModelEvent> events_;
  std::vector<ModelField> fields_;
  std::vector<RangeCheck> range_checks_;
  std::vector<std::size_t> remembered_;
  NodeId history_ = 0;
  std::vector<std::string> notes_, warnings_;
};

}  // namespace twind
