#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim_core/equations/compiled/switches.hpp"

namespace twind {

/// For each node, whether it depends on a state that has a rate.
std::vector<bool> moved_by_states(const EquationModel& model, const Graph& graph);

/// Finds the surfaces, with their gaps and leaves, and fills in Switches::held_nodes.
void hold_switches(const EquationModel& model, Graph& graph, Switches& switches);

/// Tells how some nodes change when a switch goes from one side to the other.
class JumpFinder {
 public:
  JumpFinder(Graph& graph, std::span<const NodeId> rows);

  /// By row, each that depends on the leaf: its value at 1 less that at -1. The cost is in the
  /// nodes between the two.
  std::map<std::size_t, NodeId> jumps(NodeId side);

 private:
  Graph& graph_;
  std::vector<std::vector<NodeId>> users_;
  std::multimap<NodeId, std::size_t> rows_;
};

}  // namespace twind
