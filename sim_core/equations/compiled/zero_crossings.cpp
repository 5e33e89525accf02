#include "sim_core/equations/compiled/zero_crossings.hpp"

#include <algorithm>
#include <utility>

namespace twind {
namespace {

ZeroCrossings::Gradients with_gradients(Graph& graph, std::span<const NodeId> roots,
                                        std::span<const Seed> seeds) {
  if (roots.empty()) return {};
  std::vector<Partial> partials = differentiate(graph, roots, seeds);
  return {compile(graph, nodes_of(partials, roots)), std::move(partials)};
}

std::vector<NodeId> recalls_in(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<NodeId> nodes = graph.needed_for(roots);
  std::erase_if(nodes, [&](NodeId id) { return graph[id].operation != Operation::recall; });
  return nodes;
}

}  // namespace

ZeroCrossings::ZeroCrossings(const EquationModel& model, Graph& graph, std::span<const Seed> seeds,
                             std::span<const Seed> time_seeds) {
  std::vector<Seed> all_seeds(seeds.begin(), seeds.end());
  all_seeds.insert(all_seeds.end(), time_seeds.begin(), time_seeds.end());
  for (const std::size_t variable : model.remembered())
    remembered.push_back(model.node_of(variable));
  for (const EquationEvent& event : model.equation_events()) {
    conditions.push_back(event.condition);
    std::vector<NodeId> values;
    values.reserve(event.assignments.size());
    for (const auto& assignment : event.assignments) values.push_back(assignment.value);
    effects.push_back(with_gradients(graph, values, all_seeds));
  }
  std::vector<NodeId> differences;
  for (const NodeId id : graph.needed_for(conditions)) {
    const auto [operation, operands, value] = graph[id];
    if (!is_comparison(operation)) continue;
    comparisons.push_back({id, operands[0], operands[1]});
    differences.push_back(graph.make(Operation::subtract, operands[0], operands[1]));
  }
  gaps = with_gradients(graph, differences, all_seeds);

  std::vector<NodeId> roots = conditions;
  if (!remembered.empty()) {
    find_delays(model, graph, time_seeds);
    roots.insert(roots.end(), remembered.begin(), remembered.end());
    roots.push_back(model.history_node());
  }
  for (const Delay& delay : delays) roots.insert(roots.end(), {delay.value, delay.pace});
  for (const std::size_t output : delayed_outputs) roots.push_back(model.node_of(output));
  for (const RangeCheck& check : model.range_checks()) {
    roots.insert(roots.end(), {check.outside, check.argument});
  }
  program = compile(graph, roots);
  for (const EquationEvent& event : model.equation_events()) {
    for (const auto& assignment : event.assignments) roots.push_back(assignment.value);
  }
  uses_hour = std::ranges::binary_search(graph.needed_for(roots), model.hour_node());
}

void ZeroCrossings::find_delays(const EquationModel& model, Graph& graph,
                                std::span<const Seed> time_seeds) {
  std::vector<NodeId> steering(model.rates().begin(), model.rates().end());
  steering.insert(steering.end(), remembered.begin(), remembered.end());
  steering.insert(steering.end(), conditions.begin(), conditions.end());
  std::vector<NodeId> whens;
  for (const NodeId id : recalls_in(graph, steering)) {
    const auto [when, buffer, now] = graph[id].operands;
    whens.push_back(when);
    delays.push_back({id, when, graph.constant(0), static_cast<std::size_t>(graph[buffer].value)});
  }
  for (const Partial& pace : differentiate(graph, whens, time_seeds)) {
    delays[pace.row].pace = pace.node;
  }
  const std::vector<bool> delayed = graph.affected_by(recalls_in(graph, model.outputs()));
  for (std::size_t i = 0; i < model.output_count(); ++i) {
    if (delayed[model.outputs()[i]]) delayed_outputs.push_back(model.first_output() + i);
  }
}

}  // namespace twind
