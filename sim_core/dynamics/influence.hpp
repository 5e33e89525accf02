#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace twind {

/// What can bear on what in a model, in any branch and at any time: reachability in a graph whose
/// first nodes are the model's values.
class Influence {
 public:
  using Edges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

  /// Is asked of each state that a search comes to: whether it goes on through time there.
  using Carries = std::function<bool(std::size_t state)>;
  static bool never(std::size_t /*state*/) { return false; }
  static bool always(std::size_t /*state*/) { return true; }

  /// `nodes` has the node of each variable, and `edges` run from cause to effect.
  Influence(std::size_t size, std::size_t values, std::vector<std::uint32_t> nodes, Edges edges);

  std::uint32_t node_of(std::size_t variable) const { return nodes_[variable]; }

  /// For each node, whether it bears on one of the variables, or is one.
  std::vector<bool> upstream(std::span<const std::size_t> variables, const Carries& carries) const;

  /// For each node, whether one of the variables bears on it, or is it.
  std::vector<bool> downstream(std::span<const std::size_t> variables,
                               const Carries& carries) const;

 private:
  std::vector<bool> search(const Edges& edges, std::span<const std::size_t> variables,
                           const std::function<bool(std::size_t, std::size_t)>& passes) const;

  std::size_t size_, values_;
  std::vector<std::uint32_t> nodes_;
  Edges to_effects_, to_causes_;  ///< Sorted.
};

}  // namespace twind
