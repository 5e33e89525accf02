#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim_core/equations/graph/lookup_table.hpp"
#include "sim_core/equations/graph/operation.hpp"

namespace twind {

/// A node's position in its Graph, which is also its register when a Program runs.
using NodeId = std::uint32_t;

/// The most nodes that a model and its derivatives may need.
inline constexpr std::size_t kMostNodes = 2'000'000;

struct Node {
  Operation operation = Operation::leaf;
  std::array<NodeId, 3> operands{};
  double value = 0;  ///< Of a constant, which is always finite.

  std::span<const NodeId> used_operands() const {
    return {operands.data(), static_cast<std::size_t>(operand_count(operation))};
  }
  bool operator==(const Node&) const = default;
};

class ImplicitSystem;

using LookupTables = std::vector<std::shared_ptr<const LookupTable>>;

/// Expressions that share their common parts: asking twice for the same computation gives the same
/// node. Operands come before their users, so every walk is a loop and none can overflow the stack.
class Graph {
 public:
  /// Nodes 0 to `leaves` - 1 are the values given from outside.
  explicit Graph(std::size_t leaves = 0, LookupTables tables = {})
      : nodes_(leaves), tables_(std::move(tables)) {}

  const LookupTables& tables() const { return tables_; }

  /// Where an error about the graph's size points.
  const Place& place() const { return place_; }
  void blame(const Place& place) { place_ = place; }

  /// A further leaf, to stand in for a node that is not known yet.
  NodeId placeholder();

  /// `root` with `value` wherever it has the placeholder.
  NodeId substitute(NodeId root, NodeId placeholder, NodeId value);

  NodeId constant(double value);

  /// Folds constants and identities such as x*1, but never away a fault: 1/0 and 0*x stay.
  /// Throws InputError beyond kMostNodes.
  NodeId make(Operation operation, NodeId a, NodeId b = 0, NodeId c = 0);

  /// A node for each result of a system that was made from this graph.
  std::vector<NodeId> solve(std::shared_ptr<const ImplicitSystem> system);

  /// Of an Operation::solve: its system, its arguments, and its parts with their places.
  const std::shared_ptr<const ImplicitSystem>& system_of(NodeId solve) const {
    return systems_[static_cast<std::size_t>(nodes_[nodes_[solve].operands[1]].value)];
  }
  std::vector<NodeId> arguments_of(NodeId solve) const;
  std::vector<std::pair<std::size_t, NodeId>> parts_of(NodeId solve) const;

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }
  bool is_constant(NodeId id, double value) const {
    return nodes_[id].operation == Operation::constant && nodes_[id].value == value;
  }

  /// The roots and all that they are computed from, in ascending order. A choice on one of the
  /// leaves marked in `unset`, which the caller knows to be 0, needs only its second branch.
  std::vector<NodeId> needed_for(std::span<const NodeId> roots,
                                 const std::vector<bool>& unset = {}) const;

  /// For each node, whether it is one of `sources` or is computed from one.
  std::vector<bool> affected_by(std::span<const NodeId> sources) const;

 private:
  struct Hash {
    std::size_t operator()(const Node& node) const;
  };

  std::optional<NodeId> folded(const Node& node);
  std::optional<NodeId> simplified(const Node& node);
  NodeId intern(const Node& node);

  std::vector<Node> nodes_;
  LookupTables tables_;
  std::vector<std::shared_ptr<const ImplicitSystem>> systems_;
  Place place_;
  std::unordered_map<Node, NodeId, Hash> ids_;
};

}  // namespace twind
