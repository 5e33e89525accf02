#include "sim_core/equations/compiled/diagnosis.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/delay_buffer.hpp"
#include "sim_core/equations/graph/implicit_system.hpp"

namespace twind {
namespace {

/// The operand that handed a fault to `node`, unless the fault arose there.
std::optional<NodeId> faulty_operand(const Node& node, std::span<const double> registers) {
  const auto [condition, then, otherwise] = node.operands;
  if (node.operation == Operation::select) {
    if (std::isnan(registers[condition])) return condition;
    return registers[condition] != 0 ? then : otherwise;
  }
  for (const NodeId operand : node.used_operands()) {
    if (std::isnan(registers[operand])) return operand;
  }
  for (const NodeId operand : node.used_operands()) {
    if (std::isinf(registers[operand])) return operand;
  }
  return std::nullopt;
}

/// From `node` down to where its fault arose.
std::vector<NodeId> trail(const Graph& graph, std::span<const double> registers, NodeId node) {
  std::vector<NodeId> nodes{node};
  while (const auto operand = faulty_operand(graph[nodes.back()], registers)) {
    nodes.push_back(*operand);
  }
  return nodes;
}

std::string cause(const Graph& graph, NodeId id, std::span<const double> registers) {
  const Node& node = graph[id];
  constexpr std::string_view kGuard = "bound it with a min, or guard it with if() or max()";
  constexpr std::string_view kZero = "divides by zero; check its values, or guard it with if()";
  const double a = registers[node.operands[0]];
  const double b = registers[node.operands[1]];
  switch (node.operation) {
    case Operation::divide:
      if (b == 0) return std::string(kZero);
      break;
    case Operation::sqrt:
      return fmt::format("takes the square root of {:g}; {}", a, kGuard);
    case Operation::log:
    case Operation::log10:
      return fmt::format("takes the logarithm of {:g}; {}", a, kGuard);
    case Operation::asin:
    case Operation::acos:
      return fmt::format("takes the {} of {}; keep it from -1 to 1 with clamp()",
                         node.operation == Operation::asin ? "asin" : "acos", a);
    case Operation::power:
      if (a == 0) return std::string(kZero);
      if (a < 0 && b != std::trunc(b)) {
        return fmt::format("raises {:g} to the fractional power {:g}; {}", a, b, kGuard);
      }
      break;
    case Operation::recall: {
      const double now = registers[node.operands[2]];
      if (Past::is_future(a, now)) {
        return fmt::format("asks for a value {:g} s in the future; look only into the past",
                           a - now);
      }
      return fmt::format(
          "looks {:g} s back, which is more than is kept; put a longer `history` "
          "at the top of the model file",
          now - a);
    }
    case Operation::solve:
      return graph.system_of(id)->complaint();
    case Operation::leaf:
      return "uses a value that is not finite; check its signs and scale";
    default:
      break;
  }
  return "overflows; check its signs and scale";
}

Failure blame(const EquationModel& model, Failure::Kind kind, std::size_t variable, double seconds,
              std::string_view what) {
  return {kind, variable,
          model.variable(variable).place.say(fmt::format("at t = {:g} s {}", seconds, what))};
}

}  // namespace

std::string explain(const Graph& graph, std::span<const double> registers, NodeId node) {
  return cause(graph, trail(graph, registers, node).back(), registers);
}

Failure diagnose(const EquationModel& model, std::span<const double> registers,
                 std::size_t variable, NodeId node) {
  const double seconds = registers[model.time_node()];
  const std::vector<NodeId> nodes = trail(model.graph(), registers, node);
  if (const NodeId origin = nodes.back(); origin < model.value_count()) {
    return blame(model, Failure::Kind::not_finite, origin, seconds,
                 in_quotes(model.variable(origin).name) +
                     " is not finite; check its equation's signs and scale");
  }
  const std::span<const NodeId> outputs = model.outputs();
  for (const NodeId id : nodes) {
    const auto output = std::ranges::find(outputs, id);
    if (output == outputs.end()) continue;
    variable = model.first_output() + static_cast<std::size_t>(output - outputs.begin());
  }
  const Variable& culprit = model.variable(variable);
  return blame(model, Failure::Kind::not_finite, variable, seconds,
               fmt::format("the {} {} {}", culprit.role == Role::state ? "rate of" : "output",
                           in_quotes(culprit.name), cause(model.graph(), nodes.back(), registers)));
}

Failure blame_state(const EquationModel& model, const Context& context, Failure::Kind kind,
                    std::size_t state, std::string_view what) {
  const std::size_t variable = model.first_state() + state;
  return blame(model, kind, variable, to_seconds(context.time - context.start),
               fmt::format("{} {}", in_quotes(model.variable(variable).name), what));
}

}  // namespace twind
