#include "sim_core/equations/formula.hpp"

#include <algorithm>

#include <absl/container/inlined_vector.h>

#include "sim_core/equations/lowering.hpp"

namespace twind {

Formula::Formula(std::string_view text, std::span<const std::string> names, const Place& place) {
  const Expression source{std::string(text), place};
  const Syntax syntax = parse_expression(source);
  Scope scope{.nodes = {}, .others = names};
  for (const Term& term : syntax) {
    if (!term.is_variable()) continue;
    const auto name = std::ranges::find(names, term.token.text);
    if (name == names.end() || scope.nodes.contains(*name)) continue;
    scope.nodes[*name] = static_cast<NodeId>(uses_.size());
    uses_.push_back(static_cast<std::size_t>(name - names.begin()));
  }
  Graph graph(uses_.size());
  result_ = lower(syntax, source, scope, graph);
  program_ = compile(graph, {&result_, 1});
  registers_ = make_registers(graph);
}

double Formula::operator()(std::span<const double> values) const {
  absl::InlinedVector<double, 128> registers(registers_.begin(), registers_.end());
  for (std::size_t i = 0; i < uses_.size(); ++i) registers[i] = values[uses_[i]];
  run(program_, registers.data());
  return registers[result_];
}

}  // namespace twind
