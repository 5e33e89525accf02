#include "sim_core/equations/model.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "sim_core/equations/diagnosis.hpp"
#include "sim_core/equations/lowering.hpp"
#include "sim_core/equations/output_order.hpp"
#include "sim_core/equations/program.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

void check_name(const Variable& variable) {
  const auto is_barred = [](unsigned char c) { return c == '`' || absl::ascii_iscntrl(c); };
  const std::string& name = variable.name;
  if (!name.empty() && name.size() <= kLongestName && std::ranges::none_of(name, is_barred)) return;
  throw InputError(variable.place, fmt::format("{} cannot be a name; use 1 to {} bytes, with no "
                                               "backtick or control character",
                                               in_quotes(name), kLongestName));
}

void check_bounds(const Variable& variable) {
  const auto& [name, role, unit, value, min, max, place] = variable;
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

void check_count(std::span<const Variable> variables, std::size_t most, std::string_view what) {
  if (variables.size() <= most) return;
  throw InputError(variables[most].place, fmt::format("a model has at most {} {}, not {}; split it",
                                                      most, what, variables.size()));
}

NodeId clamped(Graph& graph, NodeId state, const Variable& bounds) {
  if (std::isfinite(bounds.min))
    state = graph.make(Operation::max, state, graph.constant(bounds.min));
  if (std::isfinite(bounds.max))
    state = graph.make(Operation::min, state, graph.constant(bounds.max));
  return state;
}

NodeId held_at_bounds(Graph& graph, NodeId rate, NodeId state, const Variable& bounds) {
  const auto hold = [&](NodeId lesser, NodeId greater, Operation inward) {
    const NodeId at_bound = graph.make(Operation::less_equal, lesser, greater);
    rate =
        graph.make(Operation::select, at_bound, graph.make(inward, rate, graph.constant(0)), rate);
  };
  if (std::isfinite(bounds.min)) hold(state, graph.constant(bounds.min), Operation::max);
  if (std::isfinite(bounds.max)) hold(graph.constant(bounds.max), state, Operation::min);
  return rate;
}

}  // namespace

std::string_view role_name(Role role) {
  constexpr std::array kNames{"parameter", "input", "state", "output"};
  return kNames[static_cast<std::size_t>(role)];
}

Model::Model(std::string description, std::vector<Declaration> declarations)
    : description_(std::move(description)) {
  std::ranges::stable_sort(declarations, {}, [](const auto& each) { return each.variable.role; });
  adopt_variables(declarations);
  graph_ = Graph(hour_node() + std::size_t{1});
  lower_starts(declarations);
  for (const Variable& variable : variables_) check_bounds(variable);
  lower_equations(declarations);
}

std::optional<std::size_t> Model::find(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names_.begin());
}

std::vector<double> Model::default_values() const {
  std::vector<double> values(value_count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = variables_[i].value;
  return values;
}

void Model::adopt_variables(std::span<const Declaration> declarations) {
  std::map<std::string_view, Role> roles;
  for (const Declaration& declaration : declarations) {
    const Variable& variable = declaration.variable;
    check_name(variable);
    if (const auto [first, is_new] = roles.emplace(variable.name, variable.role); !is_new) {
      throw InputError(variable.place,
                       fmt::format("{} is among the {}s already; rename one of the two",
                                   in_quotes(variable.name), role_name(first->second)));
    }
    variables_.push_back(variable);
    names_.push_back(variable.name);
    if (variable.role < Role::input) ++first_input_;
    if (variable.role < Role::state) ++first_state_;
    if (variable.role < Role::output) ++first_output_;
  }
  check_count(variables(), kMostVariables, "variables");
  check_count(variables().subspan(first_state_, state_count()), kMostStates, "states");
}

void Model::lower_starts(std::span<const Declaration> declarations) {
  Scope scope;
  for (NodeId i = 0; i < first_input_; ++i) scope.nodes[names_[i]] = i;
  for (const Declaration& state : declarations.subspan(first_state_, state_count())) {
    if (!state.start) {
      starts_.push_back(graph_.constant(state.variable.value));
      continue;
    }
    const Syntax syntax = parse_expression(*state.start);
    for (const Term& term : syntax) {
      const std::string& name = term.token.text;
      if (!term.is_variable() || scope.nodes.contains(name) || !find(name)) continue;
      state.start->refuse(term.token.offset,
                          in_quotes(name) + " is not a parameter; a start may use only parameters");
    }
    starts_.push_back(lower(syntax, *state.start, scope, graph_));
  }

  std::vector<double> registers = make_registers(graph_);
  std::ranges::copy(default_values(), registers.begin());
  run(compile(graph_, starts_), registers.data());
  for (std::size_t i = 0; i < starts_.size(); ++i) {
    Variable& state = variables_[first_state_ + i];
    state.value = registers[starts_[i]];
    if (std::isfinite(state.value)) continue;
    throw InputError(state.place, fmt::format("the start of {} {}", in_quotes(state.name),
                                              explain(graph_, registers, starts_[i])));
  }
}

void Model::lower_equations(std::span<const Declaration> declarations) {
  Scope scope{.nodes = {{"t", time_node()}, {"hour", hour_node()}}, .others = names_};
  for (NodeId i = 0; i < first_output_; ++i) {
    scope.nodes[names_[i]] = i < first_state_ ? i : clamped(graph_, i, variables_[i]);
  }

  const std::span<const Declaration> outputs = declarations.subspan(first_output_);
  std::vector<Syntax> equations;
  for (const auto& [variable, equation, start] : outputs) {
    if (!equation) {
      throw InputError(variable.place, fmt::format("the output {} has no equation; add equals = "
                                                   "\"...\"",
                                                   in_quotes(variable.name)));
    }
    equations.push_back(parse_expression(*equation));
  }
  outputs_.resize(outputs.size());
  for (const std::size_t i : order_outputs(variables().subspan(first_output_), equations)) {
    outputs_[i] = lower(equations[i], *outputs[i].equation, scope, graph_);
    scope.nodes[outputs[i].variable.name] = outputs_[i];
  }

  for (auto i = static_cast<NodeId>(first_state_); i < first_output_; ++i) {
    const std::optional<Expression>& source = declarations[i].equation;
    rates_.push_back(graph_.constant(0));
    if (!source) continue;
    const NodeId rate = lower(parse_expression(*source), *source, scope, graph_);
    rates_.back() = held_at_bounds(graph_, rate, i, variables_[i]);
  }
}

}  // namespace twind
