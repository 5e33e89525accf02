#include "sim_core/equations/graph/margins.hpp"

#include <array>
#include <map>

#include "sim_core/equations/graph/symbolic.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind {
namespace {

/// Makes a tie count against a strict comparison, and changes no other gap.
constexpr double kTie = 1e-100;

/// For each node, the margins of its being true and of its being false.
class MarginBuilder {
 public:
  MarginBuilder(Graph& graph, std::span<const NodeId> moving)
      : graph_(graph), moves_(graph.affected_by(moving)) {}

  void add(NodeId id) { margins_[id] = {margin(id, true).node(), margin(id, false).node()}; }
  Symbolic of(NodeId id, bool truth) const { return node(margins_.at(id)[truth ? 0 : 1]); }

 private:
  Symbolic node(NodeId id) const { return {graph_, id}; }
  Symbolic sure(bool holds) const {
    return node(graph_.constant(holds ? kSureMargin : -kSureMargin));
  }
  Symbolic crisp(NodeId id, bool truth) const { return node(id).select(sure(truth), sure(!truth)); }

  Symbolic margin(NodeId id, bool truth) const {
    const auto [operation, operands, value] = graph_[id];
    const auto [a, b, c] = operands;
    if (operation == Operation::less || operation == Operation::less_equal) {
      const Symbolic gap = truth ? node(b) - node(a) : node(a) - node(b);
      return (operation == Operation::less) == truth ? gap - gap.number(kTie) : gap;
    }
    if (is_comparison(operation) && graph_.is_constant(b, 0)) {
      return of(a, (operation == Operation::not_equal) == truth);
    }
    if (operation != Operation::select) return crisp(id, truth);
    const auto branch = [&](NodeId each) {
      return moves_[each] ? of(each, truth) : crisp(each, truth);
    };
    const bool is_and = graph_.is_constant(c, 0), is_or = graph_.is_constant(b, 1);
    if (!moves_[a] || is_and == is_or) return node(a).select(branch(b), branch(c));
    const Symbolic first = of(a, truth), second = branch(is_and ? b : c);
    return is_and == truth ? first.at_most(second) : first.at_least(second);
  }

  Graph& graph_;
  std::vector<bool> moves_;
  std::map<NodeId, std::array<NodeId, 2>> margins_;
};

}  // namespace

std::vector<NodeId> margins_of(Graph& graph, NodeId condition, std::span<const NodeId> moving) {
  MarginBuilder builder(graph, moving);
  for (const NodeId id : graph.needed_for({&condition, 1})) builder.add(id);
  std::vector<NodeId> margins, parts{condition};
  while (!parts.empty()) {
    const NodeId part = parts.back();
    parts.pop_back();
    const auto [operation, operands, value] = graph[part];
    if (operation == Operation::select && graph.is_constant(operands[2], 0)) {
      parts.insert(parts.end(), {operands[1], operands[0]});
    } else if (operation == Operation::not_equal && graph.is_constant(operands[1], 0)) {
      parts.push_back(operands[0]);
    } else {
      // What is simply false has no distance from being true, and must not outweigh what has.
      const Symbolic margin = builder.of(part, true);
      margins.push_back(
          (margin < margin.number(-kSureMargin / 2)).select(margin.number(-1), margin).node());
    }
  }
  return margins;
}

}  // namespace twind
