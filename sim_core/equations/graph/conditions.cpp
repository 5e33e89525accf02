#include "sim_core/equations/graph/conditions.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/model/model_names.hpp"

namespace twind {
namespace {

/// Whether the two sides of a comparison glide past each other. They do not if they only jump, or
/// if one comes to rest on the other, as a state does on its bound.
bool sides_glide(const EquationModel& model, const Graph& graph, NodeId comparison) {
  const std::span<const NodeId> sides = graph[comparison].used_operands();
  std::set<NodeId> gliding{model.time_node(), model.hour_node()};
  for (std::size_t state = 0; state < model.state_count(); ++state) {
    if (graph.is_constant(model.rates()[state], 0)) continue;
    gliding.insert(static_cast<NodeId>(model.first_state() + state));
  }
  const auto glides = [&](NodeId id) { return gliding.contains(id); };
  const auto is_stop = [&](NodeId id) { return !glides(id) && std::ranges::count(sides, id) > 0; };
  for (const NodeId id : graph.needed_for(sides)) {
    const Operation operation = graph[id].operation;
    const std::span<const NodeId> operands = graph[id].used_operands();
    const bool may_jump = is_comparison(operation) || is_lookup(operation) ||
                          operation == Operation::sign || operation == Operation::floor ||
                          operation == Operation::select;
    const bool rests = (operation == Operation::min || operation == Operation::max) &&
                       std::ranges::any_of(operands, is_stop);
    if (!may_jump && !rests && std::ranges::any_of(operands, glides)) gliding.insert(id);
  }
  return std::ranges::any_of(sides, glides);
}

/// Of `NAME == NUMBER`, either way round. A value may come to rest on 0, as by dry friction.
void refuse_instant_of(const EquationModel& model, const Term& first, const Term& second,
                       const Expression& source) {
  const auto& [name, number] =
      first.is_variable() ? std::tie(first, second) : std::tie(second, first);
  const auto variable = name.is_variable() ? model.find(name.token.text) : std::nullopt;
  if (!variable || number.token.kind != Token::Kind::number || number.token.number == 0) return;
  const Variable& declared = model.variable(*variable);
  if (number.token.number == declared.min || number.token.number == declared.max) return;
  Graph graph = model.graph();
  const NodeId value = model.node_of(*variable);
  const NodeId test = graph.make(Operation::equal, value, graph.constant(number.token.number));
  refuse_instants(model, graph, test, source);
}

}  // namespace

void refuse_instants(const EquationModel& model, const Graph& graph, NodeId condition,
                     const Expression& source) {
  for (const NodeId id : graph.needed_for(std::array{condition})) {
    if (graph[id].operation != Operation::equal || !sides_glide(model, graph, id)) continue;
    throw InputError(source.place,
                     fmt::format("in {}: == tests a moving value, and would hold only for an "
                                 "instant; write >= to fire as it rises, or <= as it falls",
                                 in_quotes(source.text)));
  }
}

Syntax parse_condition(const Expression& source, const EquationModel& model) {
  const Syntax syntax = parse_expression(source);
  for (std::size_t i = 2; i < syntax.size(); ++i) {
    if (syntax[i].token.text != "==" || syntax[i].token.kind != Token::Kind::symbol) continue;
    if (syntax[i - 1].operand_count > 0) continue;
    refuse_instant_of(model, syntax[i - 2], syntax[i - 1], source);
  }
  NameUnits derived;
  const auto units_of = [&](const std::string& name) -> const NameUnits* {
    if (const Meaning* meaning = model.meanings().find(name)) return &meaning->units;
    for (const std::string_view suffix : {"_sd", ".residual", ".reading", ".nis"}) {
      if (!name.ends_with(suffix)) continue;
      const Meaning* of = model.meanings().find(name.substr(0, name.size() - suffix.size()));
      derived.value = of && suffix != ".nis" ? of->units.value : std::nullopt;
      if (derived.value && suffix != ".reading") derived.value->is_difference = true;
      return &derived;
    }
    return nullptr;
  };
  return check_units(syntax, source, units_of, {.is_condition = true}).syntax;
}

}  // namespace twind
