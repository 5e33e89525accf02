#include "sim_core/equations/program.hpp"

#include <algorithm>

namespace twind {

Program compile(const Graph& graph, std::span<const NodeId> roots, const std::vector<bool>& known) {
  Program program;
  for (const NodeId id : graph.needed_for(roots)) {
    const Node& node = graph[id];
    if (node.used_operands().empty() || (id < known.size() && known[id])) continue;
    program.push_back({node.operation, id, node.operands[0], node.operands[1], node.operands[2]});
  }
  return program;
}

std::vector<double> make_registers(const Graph& graph, std::size_t lanes) {
  std::vector<double> registers(graph.size() * lanes);
  for (NodeId id = 0; id < graph.size(); ++id) {
    std::fill_n(registers.data() + id * lanes, lanes, graph[id].value);
  }
  return registers;
}

}  // namespace twind
