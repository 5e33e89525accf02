#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim_core/equations/compiled/compiled_model.hpp"

namespace twind {
namespace {

constexpr std::uint8_t kFirstTried = 1, kSecondTried = 2, kThirdTried = 4, kAllTried = 7;

/// The operands that bear on the node's present value. Of a comparison, first for true and second
/// for false.
std::uint8_t in_use(const Instruction& node, std::span<const double> registers) {
  const double a = registers[node.a], b = registers[node.b];
  if (is_comparison(node.operation))
    return registers[node.result] != 0 ? kFirstTried : kSecondTried;
  switch (node.operation) {
    case Operation::select:
      return kFirstTried | (a != 0 ? kSecondTried : kThirdTried);
    case Operation::min:
    case Operation::max:
      return registers[node.result] == a ? kFirstTried : kSecondTried;
    case Operation::multiply:
      return (b != 0 ? kFirstTried : 0) | (a != 0 ? kSecondTried : 0);
    default:
      return kAllTried;
  }
}

/// A choice between a rate and the same rate cut off at 0, which is how a bound holds a state.
bool holds_at_bound(const Graph& graph, const Node& node) {
  if (node.operation != Operation::select) return false;
  const Node& held = graph[node.operands[1]];
  return (held.operation == Operation::min || held.operation == Operation::max) &&
         held.operands[0] == node.operands[2] && graph.is_constant(held.operands[1], 0);
}

/// Branch coverage of the equations that bear on some measured variables.
class BranchCoverage final : public Coverage {
 public:
  BranchCoverage(std::shared_ptr<const CompiledModel> compiled,
                 std::span<const std::size_t> measured, std::span<const std::size_t> changing)
      : compiled_(std::move(compiled)),
        model_(compiled_->model()),
        changing_(changing.begin(), changing.end()),
        influence_(model_.influence()),
        sensed_(influence_.upstream(measured, Influence::always)),
        registers_(make_registers(model_.graph())),
        tried_(model_.graph().size()),
        fired_(model_.events().size()) {
    std::vector<NodeId> nodes;
    for (NodeId id = 0; id < sensed_.size(); ++id) {
      if (sensed_[id]) nodes.push_back(id);
    }
    program_ = compile(model_.graph(), nodes);
  }

  void see(const Context& context, std::span<const std::size_t> fired) override {
    compiled_->load(context, registers_, true);
    run(program_, registers_.data(), &context.past);
    for (const Instruction& node : program_) tried_[node.result] |= in_use(node, registers_);
    for (const std::size_t event : fired) fired_[event] = true;
  }

  bool reach_a_sensor(std::span<const std::size_t> variables) const override {
    return std::ranges::any_of(variables, [&](std::size_t v) -> bool { return sensed_[v]; });
  }

  bool might_differ(std::span<const std::size_t> variables) const override {
    const std::vector<bool> moved = influence_.downstream(variables, Influence::always);
    return waits_on_the_clock() ||
           std::ranges::any_of(untried_branches(), [&](NodeId id) -> bool { return moved[id]; });
  }

 private:
  std::vector<NodeId> untried_branches() const {
    const Graph& graph = model_.graph();
    std::vector<NodeId> leaves{model_.time_node(), model_.hour_node()};
    for (const std::size_t v : changing_) {
      if (v < model_.first_output()) leaves.push_back(static_cast<NodeId>(v));
    }
    const std::vector<bool> changes = graph.affected_by(leaves);
    std::vector<bool> of_a_bound(graph.size());
    for (const Instruction& node : program_) {
      if (holds_at_bound(graph, graph[node.result]))
        of_a_bound[node.result] = of_a_bound[node.b] = true;
    }
    std::vector<NodeId> untried;
    for (const Instruction& node : program_) {
      if (is_comparison(node.operation) || of_a_bound[node.result]) continue;
      const std::span<const NodeId> operands = graph[node.result].used_operands();
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const bool for_good = node.operation == Operation::multiply && !changes[operands[1 - i]];
        if ((tried_[node.result] & (1U << i)) == 0 && !for_good) untried.push_back(operands[i]);
      }
    }
    for (std::size_t i = 0; i < fired_.size(); ++i) {
      const EquationEvent& event = model_.equation_events()[i];
      for (const auto& [state, value] : event.assignments) {
        if (!fired_[i] && sensed_[state]) untried.insert(untried.end(), {value, event.condition});
      }
    }
    return untried;
  }

  /// Whether a comparison with the time, that bears on a sensor, came out the same throughout.
  bool waits_on_the_clock() const {
    const std::vector<bool> timed =
        model_.graph().affected_by(std::array{model_.time_node(), model_.hour_node()});
    return std::ranges::any_of(program_, [&](const Instruction& node) {
      return is_comparison(node.operation) && timed[node.result] &&
             tried_[node.result] != (kFirstTried | kSecondTried);
    });
  }

  std::shared_ptr<const CompiledModel> compiled_;
  const EquationModel& model_;
  std::vector<std::size_t> changing_;
  Influence influence_;
  std::vector<bool> sensed_;  ///< For each node, whether it bears on a measured variable.
  Program program_;
  std::vector<double> registers_;
  std::vector<std::uint8_t> tried_;  ///< For each node, a bit for each operand or truth.
  std::vector<bool> fired_;          ///< For each event.
};

}  // namespace

std::unique_ptr<Coverage> CompiledModel::make_coverage(
    std::span<const std::size_t> measured, std::span<const std::size_t> changing) const {
  const std::shared_ptr<const CompiledModel> self(shared_from_this(), this);
  return std::make_unique<BranchCoverage>(self, measured, changing);
}

}  // namespace twind
