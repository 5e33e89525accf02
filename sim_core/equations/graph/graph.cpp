#include "sim_core/equations/graph/graph.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/equations/graph/implicit_system.hpp"

namespace twind {

std::size_t Graph::Hash::operator()(const Node& node) const {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  auto hash = std::bit_cast<std::uint64_t>(node.value) + static_cast<std::uint64_t>(node.operation);
  for (const NodeId operand : node.operands) hash = (std::rotl(hash, 23) ^ operand) * kMultiplier;
  return hash;
}

NodeId Graph::constant(double value) {
  // 0 and -0 compare equal, so they must be one node.
  return intern({Operation::constant, {}, value == 0 ? 0.0 : value});
}

NodeId Graph::placeholder() {
  nodes_.emplace_back();
  return static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::substitute(NodeId root, NodeId placeholder, NodeId value) {
  std::vector<NodeId> copies{value};  // Of the nodes from the placeholder on.
  const auto copy = [&](NodeId id) { return id < placeholder ? id : copies[id - placeholder]; };
  for (NodeId id = placeholder + 1; id <= root; ++id) {
    const auto [operation, operands, constant] = nodes_[id];
    const std::array copied{copy(operands[0]), copy(operands[1]), copy(operands[2])};
    copies.push_back(copied == operands ? id : make(operation, copied[0], copied[1], copied[2]));
  }
  return copy(root);
}

NodeId Graph::make(Operation operation, NodeId a, NodeId b, NodeId c) {
  if ((operation == Operation::add || operation == Operation::multiply) && a > b) std::swap(a, b);
  const Node node{operation, {a, b, c}};
  if (const auto result = folded(node)) return *result;
  if (const auto result = simplified(node)) return *result;
  return intern(node);
}

std::vector<NodeId> Graph::solve(std::shared_ptr<const ImplicitSystem> system) {
  const NodeId zero = constant(0);
  NodeId pack = zero;
  for (const NodeId argument : system->arguments())
    pack = make(Operation::pack, argument, pack, zero);
  const NodeId solved =
      make(Operation::solve, pack, constant(static_cast<double>(systems_.size())), zero);
  std::vector<NodeId> parts(system->result_count());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = make(Operation::part, solved, constant(static_cast<double>(i)), zero);
  systems_.push_back(std::move(system));
  return parts;
}

std::vector<NodeId> Graph::arguments_of(NodeId solve) const {
  std::vector<NodeId> arguments;
  for (NodeId pack = nodes_[solve].operands[0]; nodes_[pack].operation == Operation::pack;
       pack = nodes_[pack].operands[1]) {
    arguments.push_back(nodes_[pack].operands[0]);
  }
  std::ranges::reverse(arguments);
  return arguments;
}

std::vector<std::pair<std::size_t, NodeId>> Graph::parts_of(NodeId solve) const {
  std::vector<std::pair<std::size_t, NodeId>> parts;
  for (std::size_t i = 0; i < system_of(solve)->result_count(); ++i) {
    const NodeId place = ids_.at({Operation::constant, {}, static_cast<double>(i)});
    const auto part = ids_.find({Operation::part, {solve, place, nodes_[solve].operands[2]}});
    if (part != ids_.end()) parts.emplace_back(i, part->second);
  }
  return parts;
}

std::optional<NodeId> Graph::folded(const Node& node) {
  if (is_lookup(node.operation)) return std::nullopt;
  for (const NodeId operand : node.used_operands()) {
    if (nodes_[operand].operation != Operation::constant) return std::nullopt;
  }
  double result = 0;
  with_arithmetic(node.operation, [&](auto arithmetic) {
    const auto value = [&](std::size_t i) { return nodes_[node.operands[i]].value; };
    result = arithmetic(value(0), value(1), value(2));
  });
  if (!std::isfinite(result)) return std::nullopt;
  return constant(result);
}

std::optional<NodeId> Graph::simplified(const Node& node) {
  const auto [a, b, c] = node.operands;
  switch (node.operation) {
    case Operation::add:
      if (is_constant(a, 0)) return b;
      [[fallthrough]];
    case Operation::subtract:
      if (is_constant(b, 0)) return a;
      break;
    case Operation::multiply:
      if (is_constant(a, 1)) return b;
      [[fallthrough]];
    case Operation::divide:
      if (is_constant(b, 1)) return a;
      break;
    case Operation::power:
      if (is_constant(b, 1)) return a;
      if (is_constant(b, 2)) return intern({Operation::multiply, {a, a}});
      break;
    case Operation::negate:
      if (nodes_[a].operation == Operation::negate) return nodes_[a].operands[0];
      break;
    case Operation::select:
      if (nodes_[a].operation == Operation::constant) return nodes_[a].value != 0 ? b : c;
      break;
    default:
      break;
  }
  return std::nullopt;
}

NodeId Graph::intern(const Node& node) {
  if (nodes_.size() >= kMostNodes) {
    throw InputError(
        place_,
        fmt::format(
            "the equations and their derivatives need more than {} operations; split the model",
            kMostNodes));
  }
  const auto [entry, is_new] = ids_.try_emplace(node, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return entry->second;
}

std::vector<NodeId> Graph::needed_for(std::span<const NodeId> roots,
                                      const std::vector<bool>& unset) const {
  std::vector<bool> seen(nodes_.size());
  std::vector<NodeId> needed;
  const auto need = [&](NodeId id) {
    if (!seen[id]) needed.push_back(id);
    seen[id] = true;
  };
  for (const NodeId root : roots) need(root);
  for (std::size_t next = 0; next < needed.size();) {
    const Node& node = nodes_[needed[next++]];
    const NodeId condition = node.operands[0];
    if (node.operation == Operation::select && condition < unset.size() && unset[condition]) {
      need(node.operands[2]);
      continue;
    }
    for (const NodeId operand : node.used_operands()) need(operand);
  }
  std::ranges::sort(needed);
  return needed;
}

std::vector<bool> Graph::affected_by(std::span<const NodeId> sources) const {
  std::vector<bool> affected(nodes_.size());
  for (const NodeId source : sources) affected[source] = true;
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    for (const NodeId operand : nodes_[id].used_operands()) {
      if (affected[operand]) affected[id] = true;
    }
  }
  return affected;
}

}  // namespace twind
