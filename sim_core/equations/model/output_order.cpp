#include "sim_core/equations/model/output_order.hpp"

#include <algorithm>

#include "sim_core/base/text.hpp"

namespace twind {
namespace {

constexpr std::size_t kMostNamesInLoop = 20;

/// A definition on the search's path, and what it still waits for.
struct Visit {
  std::size_t definition;
  std::vector<std::size_t> needs;
};

[[noreturn]] void refuse_loop(std::span<const Definition> all, std::span<const Visit> cycle) {
  const Definition& first = all[cycle.front().definition];
  std::string names;
  for (const Visit& visit : cycle.first(std::min(cycle.size(), kMostNamesInLoop))) {
    names += in_quotes(all[visit.definition].name) + " -> ";
  }
  if (cycle.size() > kMostNamesInLoop) names += "... -> ";
  throw InputError(first.place, "algebraic loop " + names + in_quotes(first.name) +
                                    "; solve it for one of them, or make one a state");
}

}  // namespace

void define_in_order(std::span<Definition> definitions, const Attempt& attempt) {
  using enum Definition::Progress;
  std::vector<Visit> path;
  const auto visit = [&](std::size_t index) {
    if (definitions[index].progress == underway) {
      refuse_loop(definitions, {std::ranges::find(path, index, &Visit::definition), path.end()});
    }
    if (definitions[index].progress == done) return;
    definitions[index].progress = underway;
    path.push_back({index, {}});
  };

  for (std::size_t root = 0; root < definitions.size(); ++root) {
    for (visit(root); !path.empty();) {
      auto& [index, needs] = path.back();
      if (needs.empty()) {
        needs = attempt(index);
        std::ranges::reverse(needs);
      }
      if (needs.empty()) {
        definitions[index].progress = done;
        path.pop_back();
        continue;
      }
      const std::size_t next = needs.back();
      needs.pop_back();
      visit(next);
    }
  }
}

}  // namespace twind
