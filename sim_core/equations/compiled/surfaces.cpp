#include "sim_core/equations/compiled/surfaces.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace twind {
namespace {

/// The gap of a surface, and whether it has the sign of what a switch tests or the opposite.
struct Orientation {
  NodeId left, right;
  double sign = 1;
};

/// So that `v > 0`, `0 > v`, `sign(-v)` and `sign(2*v)` share one surface.
Orientation orient(Graph& graph, NodeId left, NodeId right) {
  const NodeId zero = graph.constant(0);
  Orientation gap{left, right};
  while (true) {
    if (gap.left == zero || (gap.right != zero && gap.left > gap.right)) {
      gap = {gap.right, gap.left, -gap.sign};
    }
    if (gap.right != zero) return gap;
    const auto [operation, operands, value] = graph[gap.left];
    const auto [a, b, c] = operands;
    const bool scales = operation == Operation::multiply || operation == Operation::divide;
    if (operation == Operation::subtract) {
      gap = {a, b, gap.sign};
    } else if (operation == Operation::negate) {
      gap = {a, zero, -gap.sign};
    } else if (scales && graph[b].value != 0) {
      gap = {a, zero, graph[b].value > 0 ? gap.sign : -gap.sign};
    } else if (operation == Operation::multiply && graph[a].value != 0) {
      gap = {b, zero, graph[a].value > 0 ? gap.sign : -gap.sign};
    } else {
      return gap;
    }
  }
}

/// A gap that has another switch in it must answer to that one's sides, or a model could not slide
/// along that.
NodeId side_in_step(Graph& graph, const Switches& switches, std::size_t index, NodeId held_gap) {
  const Switches::Surface& surface = switches.surfaces[index];
  if (held_gap == surface.gap) return surface.side;
  const NodeId live = graph.make(Operation::sign, held_gap);
  const NodeId as_chosen = graph.make(Operation::equal, held_gap, surface.gap);
  NodeId side = graph.make(Operation::select, as_chosen, surface.side, live);
  const std::vector<NodeId> within = graph.needed_for(std::array{held_gap});
  for (const Switches::Surface& inner : switches.surfaces) {
    if (!std::ranges::binary_search(within, inner.side)) continue;
    side = graph.make(Operation::select, inner.sliding, live, side);
  }
  return graph.make(Operation::select, surface.sliding, surface.side, side);
}

}  // namespace

std::vector<bool> moved_by_states(const EquationModel& model, const Graph& graph) {
  std::vector<bool> moved(graph.size());
  for (std::size_t state = 0; state < model.state_count(); ++state) {
    moved[model.first_state() + state] = !graph.is_constant(model.free_rates()[state], 0);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Operation operation = graph[id].operation;
    // These only jump, and with a switch of their own.
    if (is_comparison(operation) || operation == Operation::sign) continue;
    const auto operands = graph[id].used_operands().subspan(operation == Operation::select ? 1 : 0);
    if (std::ranges::any_of(operands, [&](NodeId each) { return moved[each]; })) moved[id] = true;
  }
  return moved;
}

void hold_switches(const EquationModel& model, Graph& graph, Switches& switches) {
  const std::vector<bool> moved = moved_by_states(model, graph);
  std::vector<NodeId>& held = switches.held_nodes;
  held.resize(model.graph().size());
  std::iota(held.begin(), held.end(), 0);
  std::map<std::pair<NodeId, NodeId>, std::size_t> found;
  std::vector<NodeId> roots(model.rates().begin(), model.rates().end());
  const std::vector<NodeId> in_rates = graph.needed_for(roots);
  roots.insert(roots.end(), model.outputs().begin(), model.outputs().end());
  const NodeId zero = graph.constant(0);
  const auto is_switch = [&](NodeId id) {
    const Node& node = graph[id];
    const bool jumps = node.operation == Operation::less ||
                       node.operation == Operation::less_equal || node.operation == Operation::sign;
    return jumps && model.is_written(id) &&
           std::ranges::any_of(node.used_operands(), [&](NodeId each) { return moved[each]; });
  };
  const auto gap_of = [&](const Node node) {
    const bool is_sign = node.operation == Operation::sign;
    return orient(graph, node.operands[0], is_sign ? zero : node.operands[1]);
  };
  for (const NodeId id : in_rates) {
    if (!is_switch(id)) continue;
    const auto [left, right, sign] = gap_of(graph[id]);
    if (!found.try_emplace({left, right}, switches.surfaces.size()).second) continue;
    const NodeId gap = graph.make(Operation::subtract, left, right);
    switches.surfaces.push_back({gap, graph.placeholder(), graph.placeholder(), zero, gap});
  }
  if (found.empty()) return;
  const auto copy = [&](const Node node) {
    const auto [a, b, c] = node.operands;
    const int count = operand_count(node.operation);
    return graph.make(node.operation, switches.held(a), count > 1 ? switches.held(b) : 0,
                      count > 2 ? switches.held(c) : 0);
  };
  for (const NodeId id : graph.needed_for(roots)) {
    const Node node = graph[id];
    if (node.used_operands().empty()) continue;
    held[id] = copy(node);
    if (!is_switch(id)) continue;
    const auto [left, right, sign] = gap_of(node);
    const auto surface = found.find({left, right});
    if (surface == found.end()) continue;
    NodeId side =
        side_in_step(graph, switches, surface->second,
                     graph.make(Operation::subtract, switches.held(left), switches.held(right)));
    if (sign < 0) side = graph.make(Operation::negate, side);
    held[id] = node.operation == Operation::sign ? side : graph.make(node.operation, side, zero);
  }
  for (const auto& [sides, index] : found) {
    switches.surfaces[index].margin =
        graph.make(Operation::subtract, switches.held(sides.first), switches.held(sides.second));
  }
}

JumpFinder::JumpFinder(Graph& graph, std::span<const NodeId> rows)
    : graph_(graph), users_(graph.size()) {
  for (const NodeId id : graph.needed_for(rows)) {
    for (const NodeId operand : graph[id].used_operands()) users_[operand].push_back(id);
  }
  for (std::size_t row = 0; row < rows.size(); ++row) rows_.emplace(rows[row], row);
}

std::map<std::size_t, NodeId> JumpFinder::jumps(NodeId side) {
  std::map<NodeId, std::array<NodeId, 2>> copies{{side, {graph_.constant(1), graph_.constant(-1)}}};
  std::map<std::size_t, NodeId> result;
  // Users come after their operands, so each is reached later in this walk, and only once.
  for (auto& [id, sides] : copies) {
    const Node node = graph_[id];
    for (std::size_t which = 0; id != side && which < sides.size(); ++which) {
      std::array<NodeId, 3> operands{};
      std::ranges::transform(node.used_operands(), operands.begin(), [&](NodeId operand) {
        const auto copy = copies.find(operand);
        return copy == copies.end() ? operand : copy->second[which];
      });
      sides[which] = graph_.make(node.operation, operands[0], operands[1], operands[2]);
    }
    for (const NodeId user : users_[id]) copies.try_emplace(user);
    for (auto [row, end] = rows_.equal_range(id); row != end && sides[0] != sides[1]; ++row) {
      result[row->second] = graph_.make(Operation::subtract, sides[0], sides[1]);
    }
  }
  return result;
}

}  // namespace twind
