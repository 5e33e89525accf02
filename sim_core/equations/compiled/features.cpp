#include "sim_core/equations/compiled/features.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "sim_core/equations/compiled/surfaces.hpp"
#include "sim_core/equations/graph/symbolic.hpp"

namespace twind {
namespace {

/// The method follows a polynomial of this degree unaided.
constexpr double kLowPower = 4;

/// For each node, whether it bends as the states and the time move. One that does not cannot dip.
std::vector<bool> bending(const EquationModel& model, const std::vector<bool>& moves) {
  const Graph& graph = model.graph();
  std::vector<bool> bends(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto [operation, operands, value] = graph[id];
    const auto [a, b, c] = operands;
    if (!moves[id] || operation == Operation::leaf) continue;
    using enum Operation;
    const bool is_bound = (operation == min || operation == max) && !model.is_written(id);
    const bool is_linear = operation == add || operation == subtract || operation == negate ||
                           is_bound || (operation == multiply && !(moves[a] && moves[b])) ||
                           (operation == divide && !moves[b]);
    bends[id] = !is_linear || std::ranges::any_of(graph[id].used_operands(),
                                                  [&](NodeId each) { return bends[each]; });
  }
  return bends;
}

}  // namespace

Features::Features(const EquationModel& model, Graph& graph, const Switches& switches,
                   std::span<const NodeId> followed) {
  std::vector<Seed> seeds;
  std::vector<NodeId> moving{model.time_node(), model.hour_node()};
  const std::vector<bool> on_states = moved_by_states(model, model.graph());
  for (std::uint32_t state = 0; state < model.state_count(); ++state) {
    seeds.push_back({static_cast<NodeId>(model.first_state() + state), state});
    if (on_states[seeds.back().leaf]) moving.push_back(seeds.back().leaf);
  }
  const std::vector<bool> moves = model.graph().affected_by(moving);
  const std::vector<bool> bends = bending(model, moves);

  for (const auto& surface : switches.surfaces) all.push_back({Kind::surface, surface.margin});
  std::set<std::pair<Kind, NodeId>> known;
  const auto follow = [&](Kind kind, Symbolic value) {
    if (known.emplace(kind, value.node()).second) all.push_back({kind, value.node()});
  };
  const auto held = [&](NodeId id) { return Symbolic(graph, switches.held(id)); };
  for (const NodeId id : model.graph().needed_for(followed)) {
    const auto [operation, operands, value] = model.graph()[id];
    const auto [a, b, c] = operands;
    using enum Operation;
    // Kinks and rows of time alone are seen coming, as TimeSwitch.
    if (operation == table_row && on_states[id]) follow(Kind::row, held(id));
    if (operation == floor && moves[id]) follow(Kind::row, held(id));
    if (!model.is_written(id) || !moves[id]) continue;
    if (operation == abs && on_states[id]) follow(Kind::kink, held(a));
    if ((operation == min || operation == max) && on_states[id])
      follow(Kind::kink, held(a) - held(b));
    if (operation == exp || operation == tanh || operation == atan) follow(Kind::argument, held(a));
    if (operation == divide && bends[b]) follow(Kind::divisor, held(b));
    if (operation != power) continue;
    const bool is_number = model.graph()[b].operation == constant;
    const double exponent = model.graph()[b].value;
    if (moves[b]) {
      follow(Kind::argument, held(b) * held(a).apply(log));
    } else if (!is_number || exponent > kLowPower) {
      follow(Kind::argument, held(b) * (held(a) * held(a) - held(a).number(1)) / 2);
    }
    if (bends[a] && is_number && exponent < 0) follow(Kind::divisor, held(a));
  }
  if (all.empty()) return;
  gradients = differentiate(graph, nodes(), seeds);
  values = compile(graph, nodes());
  with_gradients = compile(graph, nodes_of(gradients, nodes()));
}

std::vector<NodeId> Features::nodes() const {
  std::vector<NodeId> nodes(all.size());
  std::ranges::transform(all, nodes.begin(), &Feature::node);
  return nodes;
}

}  // namespace twind
