#include "sim_core/equations/graph/derivatives.hpp"

#include <algorithm>
#include <numbers>
#include <optional>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind {
namespace {

/// The most derivatives of intermediate results. A sum of n states has n*n/2.
constexpr std::size_t kMostDerivatives = 20'000'000;

struct Entry {
  std::uint32_t column;
  NodeId node;
};

/// Ordered by column, with no entries that are identically zero.
using Gradient = std::vector<Entry>;

/// The rules of differentiation, for one column of one node at a time.
class Rules {
 public:
  explicit Rules(Graph& graph) : graph_(graph), zero_(graph.constant(0)), one_(graph.constant(1)) {}

  NodeId zero() const { return zero_; }

  /// The derivative of node `id`, given those of its operands.
  NodeId derive(NodeId id, const std::array<NodeId, 3>& inner) {
    const Node node = graph_[id];
    const auto [a, b, c] = node.operands;
    const auto [da, db, dc] = inner;
    switch (node.operation) {
      case negate:
        return make(negate, da);
      case add:
        return make(add, da, db);
      case subtract:
        return da == zero_ ? make(negate, db) : make(subtract, da, db);
      case min:
        return choose(make(less_equal, a, b), da, db);
      case max:
        return choose(make(less_equal, b, a), da, db);
      case select:
        return choose(a, db, dc);
      case finite_or_zero:
        return make(finite_or_zero, da);
      case divide:
        // In this order nothing overflows with a huge divisor, as far out on a logistic curve.
        if (db != zero_) {
          return make(subtract, da == zero_ ? zero_ : ratio(da, b),
                      finite(times(id, ratio(db, b))));
        }
        [[fallthrough]];
      default:
        return make(add, da == zero_ ? zero_ : times(first_slope(id, node), da),
                    db == zero_ ? zero_ : times(second_slope(id, node), db));
    }
  }

 private:
  using enum Operation;

  NodeId make(Operation operation, NodeId a, NodeId b = 0) { return graph_.make(operation, a, b); }
  NodeId square(NodeId a) { return make(multiply, a, a); }
  NodeId finite(NodeId a) { return make(finite_or_zero, a); }
  NodeId ratio(NodeId a, NodeId b) { return finite(make(divide, a, b)); }
  NodeId times(NodeId a, NodeId b) { return a == zero_ ? zero_ : make(multiply, a, b); }
  NodeId choose(NodeId condition, NodeId a, NodeId b) {
    return a == b ? a : graph_.make(select, condition, a, b);
  }

  /// The partial derivative of node `id` in its first operand.
  NodeId first_slope(NodeId id, const Node& node) {
    const auto [a, b, c] = node.operands;
    switch (node.operation) {
      case sin:
        return make(cos, a);
      case cos:
        return make(negate, make(sin, a));
      case tan:
        return make(add, one_, square(id));
      case asin:
        return ratio(one_, make(sqrt, make(subtract, one_, square(a))));
      case acos:
        return ratio(graph_.constant(-1), make(sqrt, make(subtract, one_, square(a))));
      case atan:
        return ratio(one_, make(add, one_, square(a)));
      case exp:
        return finite(id);
      case log:
        return ratio(one_, a);
      case log10:
        return ratio(graph_.constant(std::numbers::log10e), a);
      case sqrt:
        return ratio(graph_.constant(0.5), id);
      case abs:
        return make(sign, a);
      case tanh:
        return make(subtract, one_, square(id));
      case multiply:
        return b;
      case divide:
        return ratio(one_, b);
      case power:
        return finite(make(multiply, b, make(power, a, make(subtract, b, one_))));
      case atan2:
        return ratio(b, make(add, square(a), square(b)));
      case recall:
        return finite(graph_.make(recall_slope, a, b, c));
      default:
        return zero_;
    }
  }

  NodeId second_slope(NodeId id, const Node& node) {
    const auto [a, b, c] = node.operands;
    switch (node.operation) {
      case multiply:
        return a;
      case power:
        return finite(make(multiply, id, make(log, a)));
      case atan2:
        return make(negate, ratio(a, make(add, square(a), square(b))));
      default:
        return zero_;
    }
  }

  Graph& graph_;
  NodeId zero_, one_;
};

/// Merges the operands' gradients, column by column.
Gradient chain(Rules& rules, NodeId id, std::array<std::span<const Entry>, 3> operands) {
  Gradient gradient;
  while (true) {
    std::optional<std::uint32_t> column;
    for (const auto& rest : operands) {
      if (!rest.empty() && (!column || rest.front().column < *column)) column = rest.front().column;
    }
    if (!column) return gradient;
    std::array<NodeId, 3> inner{rules.zero(), rules.zero(), rules.zero()};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].empty() || operands[i].front().column != *column) continue;
      inner[i] = operands[i].front().node;
      operands[i] = operands[i].subspan(1);
    }
    const NodeId derivative = rules.derive(id, inner);
    if (derivative != rules.zero()) gradient.push_back({*column, derivative});
  }
}

}  // namespace

std::vector<Partial> differentiate(Graph& graph, std::span<const NodeId> rows,
                                   std::span<const Seed> seeds) {
  std::vector<Gradient> gradients(graph.size());
  for (const Seed& seed : seeds) gradients[seed.leaf] = {{seed.column, graph.constant(seed.slope)}};
  Rules rules(graph);
  std::size_t count = 0;
  for (const NodeId id : graph.needed_for(rows)) {
    const Node node = graph[id];
    if (node.used_operands().empty()) continue;
    std::array<std::span<const Entry>, 3> operands;
    std::ranges::transform(node.used_operands(), operands.begin(),
                           [&](NodeId operand) { return std::span(gradients[operand]); });
    gradients[id] = chain(rules, id, operands);
    count += gradients[id].size();
    if (count > kMostDerivatives) {
      throw InputError(graph.place(),
                       fmt::format("the equations have more than {} derivatives; split the model",
                                   kMostDerivatives));
    }
  }
  std::vector<Partial> partials;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    for (const Entry& entry : gradients[rows[row]])
      partials.push_back({row, entry.column, entry.node});
  }
  return partials;
}

NodeId differentiate(Graph& graph, NodeId root, NodeId placeholder) {
  Rules rules(graph);
  std::vector<NodeId> slopes{graph.constant(1)};  // Of the nodes from the placeholder on.
  const auto slope = [&](NodeId id) {
    return id < placeholder ? rules.zero() : slopes[id - placeholder];
  };
  for (NodeId id = placeholder + 1; id <= root; ++id) {
    const auto [a, b, c] = graph[id].operands;
    slopes.push_back(rules.derive(id, {slope(a), slope(b), slope(c)}));
  }
  return slope(root);
}

std::vector<NodeId> nodes_of(std::span<const Partial> partials, std::span<const NodeId> also) {
  std::vector<NodeId> nodes(also.begin(), also.end());
  for (const Partial& partial : partials) nodes.push_back(partial.node);
  return nodes;
}

void scatter(std::span<const Partial> partials, std::span<const double> registers,
             std::size_t width, std::span<double> matrix) {
  if (matrix.empty()) return;
  std::ranges::fill(matrix, 0);
  for (const auto& [row, column, node] : partials) matrix[row * width + column] = registers[node];
}

}  // namespace twind
