#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "sim_core/equations/model/model.hpp"

namespace twind::estimation {

/// What can bear on what in a model, in any branch and at any time: reachability in its graph, in
/// which a state also follows from its rate, its start and the events that set it.
class Influence {
 public:
  /// Is asked of each state that a search comes to: whether it goes on through time there.
  using Carries = std::function<bool(std::size_t state)>;
  static bool never(std::size_t /*state*/) { return false; }
  static bool always(std::size_t /*state*/) { return true; }

  /// The model must outlive it.
  explicit Influence(const Model& model);

  /// That of a variable before the outputs is its own index.
  NodeId node_of(std::size_t variable) const;

  /// For each node, whether it bears on one of the variables, or is one.
  std::vector<bool> upstream(std::span<const std::size_t> variables, const Carries& carries) const;

  /// For each node, whether one of the variables bears on it, or is it.
  std::vector<bool> downstream(std::span<const std::size_t> variables,
                               const Carries& carries) const;

 private:
  using Edges = std::vector<std::pair<NodeId, NodeId>>;  ///< Sorted.

  std::vector<bool> search(const Edges& edges, std::span<const std::size_t> variables,
                           const std::function<bool(NodeId, NodeId)>& passes) const;

  const Model& model_;
  Edges to_effects_, to_causes_;
};

}  // namespace twind::estimation
