#include "sim_core/dynamics/influence.hpp"

#include <algorithm>

namespace twind {

Influence::Influence(std::size_t size, std::size_t values, std::vector<std::uint32_t> nodes,
                     Edges edges)
    : size_(size), values_(values), nodes_(std::move(nodes)), to_effects_(std::move(edges)) {
  to_causes_.reserve(to_effects_.size());
  for (const auto& [cause, effect] : to_effects_) to_causes_.emplace_back(effect, cause);
  std::ranges::sort(to_effects_);
  std::ranges::sort(to_causes_);
}

// The only values that have causes are the states.
std::vector<bool> Influence::upstream(std::span<const std::size_t> variables,
                                      const Carries& carries) const {
  return search(to_causes_, variables, [&](std::size_t effect, std::size_t /*cause*/) {
    return effect >= values_ || carries(effect);
  });
}

std::vector<bool> Influence::downstream(std::span<const std::size_t> variables,
                                        const Carries& carries) const {
  return search(to_effects_, variables, [&](std::size_t /*cause*/, std::size_t effect) {
    return effect >= values_ || carries(effect);
  });
}

std::vector<bool> Influence::search(
    const Edges& edges, std::span<const std::size_t> variables,
    const std::function<bool(std::size_t, std::size_t)>& passes) const {
  std::vector<bool> reached(size_);
  std::vector<std::size_t> open;
  const auto reach = [&](std::size_t id) {
    if (!reached[id]) open.push_back(id);
    reached[id] = true;
  };
  for (const std::size_t variable : variables) reach(node_of(variable));
  while (!open.empty()) {
    const std::size_t from = open.back();
    open.pop_back();
    auto edge = std::ranges::lower_bound(edges, from, {}, &Edges::value_type::first);
    for (; edge != edges.end() && edge->first == from; ++edge) {
      if (passes(from, edge->second)) reach(edge->second);
    }
  }
  return reached;
}

}  // namespace twind
