#include "sim_core/equations/model/equation_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/model_builder.hpp"

namespace twind {
namespace {

void check_bounds(const Variable& variable) {
  const auto& [name, role, unit, value, min, max, place, wrap, interpolated, description,
               is_whole] = variable;
  if (!(min < max)) {
    throw InputError(place, fmt::format("{} has min {} and max {}; make min the smaller",
                                        in_quotes(name), min, max));
  }
  if (value >= min && value <= max) return;
  throw InputError(
      place,
      fmt::format("{} has the value {}, {} {}; give it a value within its bounds", in_quotes(name),
                  value, value < min ? "below its min" : "above its max", value < min ? min : max));
}

[[noreturn]] void refuse_count(const Place& place, std::size_t most, std::string_view what,
                               std::size_t count) {
  throw InputError(place,
                   fmt::format("a model has at most {} {}, not {}; split it", most, what, count));
}

void check_count(std::span<const Variable> variables, std::size_t most, std::string_view what) {
  if (variables.size() > most) refuse_count(variables[most].place, most, what, variables.size());
}

Role role_at(const FieldDeclaration& field, std::size_t point) {
  const bool is_given = (point == 0 && field.left.kind == FieldEnd::Kind::value) ||
                        (point + 1 == field.points && field.right.kind == FieldEnd::Kind::value);
  return is_given ? Role::output : Role::state;
}

}  // namespace

std::string RangeCheck::warning(double value, double seconds) const {
  return place.say(
      fmt::format("at t = {:g} s {} is read at {:g}, outside its range of {}, and holds its "
                  "end value; extend it if that matters",
                  seconds, in_quotes(subject), value, range));
}

EquationModel::EquationModel(ModelSource source) : source_(std::move(source)) {
  if (const auto& fields = source_.fields; fields.size() > kMostFields) {
    refuse_count(fields[kMostFields].state.variable.place, kMostFields, "fields", fields.size());
  }
  if (const auto& events = source_.events; events.size() > kMostModelEvents) {
    refuse_count(events[kMostModelEvents].place, kMostModelEvents, "events", events.size());
  }
  description_ = source_.description;
  adopt_variables();
  lay_leaves();
  ModelBuilder(*this).build();
  for (const EquationEvent& event : equation_events_) {
    ModelEvent& shown = events_.emplace_back(ModelEvent{event.name, event.place, {}, event.stop});
    for (const auto& assignment : event.assignments) shown.assigned.push_back(assignment.variable);
  }
  for (const Variable& variable : variables().first(first_output())) check_bounds(variable);
}

void EquationModel::lay_leaves() {
  leaves_ = disturbance_node(state_count());
  for (const Variable& value : variables().first(value_count())) {
    slope_nodes_.push_back(leaves_);
    if (value.interpolated) leaves_ += 2;
  }
  graph_ = Graph(leaves_, source_.tables);
  for (NodeId id = 0; id < value_count(); ++id) {
    value_nodes_.push_back(id);
    if (!variable(id).interpolated) continue;
    const NodeId elapsed = graph_.make(Operation::subtract, time_node(), slope_node(id) + 1);
    value_nodes_.back() =
        graph_.make(Operation::add, id, graph_.make(Operation::multiply, slope_node(id), elapsed));
  }
}

// `weekday` rests on the hour, so that whoever follows the hour loads it too, and sees it jump.
std::optional<NodeId> EquationModel::clock_node(std::string_view name, Graph& graph) const {
  if (name == "t") return time_node();
  if (name == "hour") return hour_node();
  if (name != "weekday") return std::nullopt;
  const Symbolic days = Symbolic(graph, day_node()) + Symbolic(graph, hour_node()) / 24;
  return days.apply(Operation::floor).node();
}

std::shared_ptr<const Model> EquationModel::with_rules(std::span<const Rule> rules,
                                                       Time start) const {
  ModelSource source = source_;
  for (const Rule& rule : rules) {
    const std::string& name = variable(rule.signal).name;
    source.rules[name].push_back({{rule.expression, {"the rule for " + in_quotes(name)}},
                                  to_seconds(rule.from - start),
                                  rule.to == kNever ? HUGE_VAL : to_seconds(rule.to - start)});
  }
  auto ruled = std::make_shared<const EquationModel>(std::move(source));
  if (ruled->remembered_.size() > remembered_.size()) {
    throw InputError("a rule cannot look into the past; make the delay an output of the model");
  }
  return ruled;
}

bool EquationModel::is_switch(std::size_t variable) const {
  return !events_.empty() && graph_.is_constant(rates_[variable - first_state()], 0);
}

bool EquationModel::takes_disturbance(std::size_t variable) const {
  return disturbed_[variable - first_state()];
}

bool EquationModel::starts_from_a_number(std::size_t index) const {
  return graph_.is_constant(starts_[index - first_state()], variable(index).value);
}

// A state also follows from its rate, its start and the events that set it.
Influence EquationModel::influence() const {
  std::vector<NodeId> nodes(value_count());
  std::iota(nodes.begin(), nodes.end(), 0);
  nodes.insert(nodes.end(), outputs_.begin(), outputs_.end());
  Influence::Edges edges;
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const Node& node = graph_[id];
    for (const NodeId operand : node.used_operands()) edges.emplace_back(operand, id);
    if (node.operation != Operation::recall) continue;
    const auto buffer = static_cast<std::size_t>(graph_[node.operands[1]].value);
    edges.emplace_back(nodes[remembered_[buffer]], id);
  }
  for (std::size_t s = 0; s < state_count(); ++s) {
    edges.emplace_back(rates_[s], nodes[first_state() + s]);
    edges.emplace_back(starts_[s], nodes[first_state() + s]);
  }
  for (const EquationEvent& event : equation_events_) {
    for (const auto& [state, value] : event.assignments) {
      edges.emplace_back(event.condition, nodes[state]);
      edges.emplace_back(value, nodes[state]);
    }
  }
  return {graph_.size(), value_count(), std::move(nodes), std::move(edges)};
}

double EquationModel::history(std::span<const double> values) const {
  if (graph_[history_].operation == Operation::constant) return graph_[history_].value;
  std::vector<double> registers = make_registers(graph_);
  std::ranges::copy(values.first(first_input()), registers.begin());
  run(twind::compile(graph_, std::array{history_}), registers.data());
  return registers[history_];
}

void EquationModel::adopt_variables() {
  for (const FieldDeclaration& field : source_.fields) {
    fields_.push_back({.name = field.state.variable.name,
                       .position = field.position,
                       .position_unit = field.position_unit,
                       .points = std::vector<std::size_t>(field.points)});
  }
  for (const Role role : {Role::parameter, Role::input, Role::state, Role::output}) {
    for (const Declaration& declaration : source_.declarations) {
      if (declaration.variable.role == role) adopt(declaration.variable);
    }
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      Variable point = source_.fields[i].state.variable;
      point.role = role;
      for (std::size_t k = 0; k < fields_[i].points.size(); ++k) {
        if (role_at(source_.fields[i], k) != role) continue;
        point.name = fmt::format("{}.{}", fields_[i].name, k);
        fields_[i].points[k] = variables_.size();
        adopt(point);
      }
    }
  }
  check_count(variables(), kMostVariables, "variables");
  check_count(variables().subspan(first_state(), state_count()), kMostStates, "states");
}

}  // namespace twind
