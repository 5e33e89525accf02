#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/input_error.hpp"
#include "sim_core/dynamics/context.hpp"
#include "sim_core/equations/graph/graph.hpp"
#include "sim_core/equations/model/model_source.hpp"

namespace twind {

class ModelNames;

inline constexpr std::size_t kMostFields = 100;
inline constexpr std::size_t kFewestPoints = 4;
inline constexpr std::size_t kMostModelEvents = 1'000;
inline constexpr std::size_t kLongestName = 250;  // bytes

/// Fires when `condition` turns true.
struct EquationEvent {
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

/// A model that is written as equations, which it holds as one graph. Within each role, variables
/// are in the order of their declaration.
class EquationModel final : public Model {
 public:
  /// Throws InputError for a bad name, bound or expression, or an algebraic loop.
  explicit EquationModel(ModelSource source);

  std::shared_ptr<const Dynamics> compile(std::span<const std::size_t> extra_columns,
                                          absl::TimeZone zone) const override;
  std::shared_ptr<const Model> with_rules(std::span<const Rule> rules, Time start) const override;
  std::shared_ptr<const EquationModel> equations() const override;
  std::shared_ptr<const Model> with_equations(ModelSource source) const override;
  bool is_switch(std::size_t variable) const override;
  bool takes_disturbance(std::size_t variable) const override;
  bool starts_from_a_number(std::size_t index) const override;
  bool has_delays() const override { return !remembered_.empty(); }
  Influence influence() const override;

  const ModelSource& source() const { return source_; }
  const ModelNames& meanings() const { return *meanings_; }

  /// The graph's leaves are the values, in order, then `t`, `hour` and the day, the disturbance of
  /// each state, and then the slope and the `t` of each possible Ramp.
  const Graph& graph() const { return graph_; }
  NodeId time_node() const { return static_cast<NodeId>(first_output()); }
  NodeId hour_node() const { return time_node() + 1; }
  NodeId day_node() const { return hour_node() + 1; }
  NodeId disturbance_node(std::size_t row) const {
    return day_node() + 1 + static_cast<NodeId>(row);
  }

  /// What one of kClockNames is, in this graph or a copy. Empty for any other name.
  std::optional<NodeId> clock_node(std::string_view name, Graph& graph) const;

  NodeId slope_node(std::size_t variable) const { return slope_nodes_[variable]; }

  /// Fills the leaves of the ramps, among registers that are `stride` apart.
  void load_ramps(const Context& context, double* registers, std::size_t stride) const {
    for (NodeId id = disturbance_node(state_count()); id < leaves_; ++id)
      registers[id * stride] = 0;
    for (const Ramp& ramp : context.ramps) {
      registers[slope_node(ramp.variable) * stride] = ramp.slope;
      registers[(slope_node(ramp.variable) + 1) * stride] = to_seconds(ramp.since - context.start);
    }
  }

  /// A node for each state. At a bound, a rate that points outward is zero.
  std::span<const NodeId> rates() const { return rates_; }
  /// The same, with no regard to the bounds.
  std::span<const NodeId> free_rates() const { return free_rates_; }
  /// A node for each state, computed from parameters only.
  std::span<const NodeId> starts() const { return starts_; }
  /// A node for each output.
  std::span<const NodeId> outputs() const { return outputs_; }
  /// A value's leaf with any ramp, or an output's node.
  NodeId node_of(std::size_t index) const {
    return index < first_output() ? value_nodes_[index] : outputs_[index - first_output()];
  }

  /// Whether a node is an operator or a function of the user's, and not part of a bound, a table or
  /// a field's differences.
  bool is_written(NodeId node) const { return node < written_.size() && written_[node]; }

  /// One for each of events().
  std::span<const EquationEvent> equation_events() const { return equation_events_; }

  /// A table of time needs no care from a solver: the ends of the segment in use are operands of a
  /// `min` and a `max`, and so show as switches.
  std::span<const RangeCheck> range_checks() const { return range_checks_; }

  /// The variables that are read at other times. Operation::recall names one by its position here.
  std::span<const std::size_t> remembered() const { return remembered_; }

  /// Seconds of the past to keep, given the parameters in `values`. The node depends on no others.
  double history(std::span<const double> values) const;
  NodeId history_node() const { return history_; }

 private:
  friend class ModelBuilder;

  void adopt_variables();
  void lay_leaves();

  ModelSource source_;
  std::shared_ptr<const ModelNames> meanings_;
  Graph graph_;
  NodeId leaves_ = 0;
  std::vector<NodeId> value_nodes_, slope_nodes_;  ///< For each value.
  std::vector<NodeId> rates_, free_rates_, starts_, outputs_;
  std::vector<bool> written_, disturbed_;
  std::vector<EquationEvent> equation_events_;
  std::vector<RangeCheck> range_checks_;
  std::vector<std::size_t> remembered_;
  NodeId history_ = 0;
};

}  // namespace twind
