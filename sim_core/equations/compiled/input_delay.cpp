#include <algorithm>
#include <iterator>

#include "sim_core/equations/compiled/compiled_model.hpp"

namespace twind {
namespace {

/// The nodes that shape the twin's states or its expected readings.
std::vector<NodeId> telling_nodes(const CompiledModel& compiled,
                                  std::span<const std::size_t> measured) {
  const EquationModel& model = compiled.model();
  std::vector<NodeId> nodes = compiled.zero_crossings().remembered;
  nodes.insert(nodes.end(), model.rates().begin(), model.rates().end());
  nodes.insert(nodes.end(), model.starts().begin(), model.starts().end());
  for (const EquationEvent& event : model.equation_events()) {
    nodes.push_back(event.condition);
    std::ranges::transform(event.assignments, std::back_inserter(nodes),
                           &EquationEvent::Assignment::value);
  }
  for (const std::size_t variable : measured) {
    if (variable >= model.first_output()) nodes.push_back(model.node_of(variable));
  }
  return nodes;
}

/// For each node, whether it can change between two samples.
std::vector<bool> moving_nodes(const EquationModel& model) {
  std::vector<NodeId> leaves{model.time_node(), model.hour_node()};
  for (std::size_t state = model.first_state(); state < model.first_output(); ++state) {
    leaves.push_back(static_cast<NodeId>(state));
  }
  return model.graph().affected_by(leaves);
}

}  // namespace

bool CompiledModel::only_delays_inputs(std::size_t parameter,
                                       std::span<const std::size_t> measured) const {
  const Graph& graph = model().graph();
  const std::vector<NodeId>& buffers = zero_crossings().remembered;
  const std::vector<NodeId> telling = telling_nodes(*this, measured);
  const std::vector<bool> moving = moving_nodes(model());

  std::vector<bool> sloped(graph.size());
  sloped[parameter] = true;
  const auto is_sloped = [&](NodeId id) -> bool { return sloped[id]; };
  bool delays = false;
  for (const NodeId id : graph.needed_for(telling)) {
    const Node& node = graph[id];
    if (std::ranges::none_of(node.used_operands(), is_sloped)) continue;
    const bool reads_steps =
        node.operation == Operation::recall &&
        !moving[buffers[static_cast<std::size_t>(graph[node.operands[1]].value)]];
    delays = delays || reads_steps;
    sloped[id] = !reads_steps;
  }
  return delays && std::ranges::none_of(telling, is_sloped);
}

}  // namespace twind
