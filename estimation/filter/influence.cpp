#include "estimation/filter/influence.hpp"

#include <algorithm>

namespace twind::estimation {

Influence::Influence(const Model& model) : model_(model) {
  const auto link = [this](NodeId cause, std::size_t effect) {
    to_effects_.emplace_back(cause, static_cast<NodeId>(effect));
    to_causes_.emplace_back(static_cast<NodeId>(effect), cause);
  };
  const Graph& graph = model.graph();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (const NodeId operand : node.used_operands()) link(operand, id);
    if (node.operation != Operation::recall) continue;
    const auto buffer = static_cast<std::size_t>(graph[node.operands[1]].value);
    link(node_of(model.remembered()[buffer]), id);
  }
  for (std::size_t s = 0; s < model.state_count(); ++s) {
    link(model.rates()[s], model.first_state() + s);
    link(model.starts()[s], model.first_state() + s);
  }
  for (const ModelEvent& event : model.events()) {
    for (const ModelEvent::Assignment& assignment : event.assignments) {
      link(event.condition, assignment.variable);
      link(assignment.value, assignment.variable);
    }
  }
  std::ranges::sort(to_effects_);
  std::ranges::sort(to_causes_);
}

NodeId Influence::node_of(std::size_t variable) const {
  if (variable < model_.first_output()) return static_cast<NodeId>(variable);
  return model_.outputs()[variable - model_.first_output()];
}

// The only values that have causes are the states.
std::vector<bool> Influence::upstream(std::span<const std::size_t> variables,
                                      const Carries& carries) const {
  return search(to_causes_, variables, [&](NodeId effect, NodeId /*cause*/) {
    return effect >= model_.value_count() || carries(effect);
  });
}

std::vector<bool> Influence::downstream(std::span<const std::size_t> variables,
                                        const Carries& carries) const {
  return search(to_effects_, variables, [&](NodeId /*cause*/, NodeId effect) {
    return effect >= model_.value_count() || carries(effect);
  });
}

std::vector<bool> Influence::search(const Edges& edges, std::span<const std::size_t> variables,
                                    const std::function<bool(NodeId, NodeId)>& passes) const {
  std::vector<bool> reached(model_.graph().size());
  std::vector<NodeId> open;
  const auto reach = [&](NodeId id) {
    if (!reached[id]) open.push_back(id);
    reached[id] = true;
  };
  for (const std::size_t variable : variables) reach(node_of(variable));
  while (!open.empty()) {
    const NodeId from = open.back();
    open.pop_back();
    auto edge = std::ranges::lower_bound(edges, from, {}, &Edges::value_type::first);
    for (; edge != edges.end() && edge->first == from; ++edge) {
      if (passes(from, edge->second)) reach(edge->second);
    }
  }
  return reached;
}

}  // namespace twind::estimation
