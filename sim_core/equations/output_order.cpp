#include "sim_core/equations/output_order.hpp"

#include <algorithm>
#include <map>

#include "sim_core/text.hpp"

namespace twind {
namespace {

constexpr std::size_t kMostNamesInLoop = 20;

/// An output on the search's path, and how many terms of its equation have been looked at.
struct Visit {
  std::size_t output, terms_done;
};

[[noreturn]] void refuse_loop(std::span<const Variable> outputs, std::span<const Visit> cycle) {
  const Variable& first = outputs[cycle.front().output];
  std::string names;
  for (const Visit& visit : cycle.first(std::min(cycle.size(), kMostNamesInLoop))) {
    names += in_quotes(outputs[visit.output].name) + " -> ";
  }
  if (cycle.size() > kMostNamesInLoop) names += "... -> ";
  throw InputError(first.place, "algebraic loop " + names + in_quotes(first.name) +
                                    "; solve it for one of them, or make one a state");
}

}  // namespace

std::vector<std::size_t> order_outputs(std::span<const Variable> outputs,
                                       std::span<const Syntax> equations) {
  std::map<std::string_view, std::size_t> indices;
  for (std::size_t i = 0; i < outputs.size(); ++i) indices[outputs[i].name] = i;

  enum class Mark { unseen, on_path, ordered };
  std::vector<Mark> marks(outputs.size(), Mark::unseen);
  std::vector<Visit> path;
  const auto visit = [&](std::size_t output) {
    if (marks[output] == Mark::on_path) {
      refuse_loop(outputs, {std::ranges::find(path, output, &Visit::output), path.end()});
    }
    if (marks[output] == Mark::ordered) return;
    marks[output] = Mark::on_path;
    path.push_back({output, 0});
  };

  std::vector<std::size_t> order;
  for (std::size_t root = 0; root < outputs.size(); ++root) {
    for (visit(root); !path.empty();) {
      const std::size_t output = path.back().output;
      if (path.back().terms_done == equations[output].size()) {
        marks[output] = Mark::ordered;
        order.push_back(output);
        path.pop_back();
        continue;
      }
      const Term& term = equations[output][path.back().terms_done++];
      const auto used = term.is_variable() ? indices.find(term.token.text) : indices.end();
      if (used != indices.end()) visit(used->second);
    }
  }
  return order;
}

}  // namespace twind
