#include "sim_core/equations/graph/formula.hpp"

#include <algorithm>
#include <map>

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>

#include "sim_core/equations/graph/conditions.hpp"
#include "sim_core/equations/graph/lowering.hpp"
#include "sim_core/equations/graph/margins.hpp"

namespace twind {
namespace {

/// Puts backticks round each whole name such as M-05.failed, which can be no subtraction.
std::string with_backticks(std::string text, std::span<const std::string> names) {
  const auto joins = [&](std::size_t at) {
    return at < text.size() && (absl::ascii_isalnum(static_cast<unsigned char>(text[at])) ||
                                text[at] == '_' || text[at] == '.');
  };
  for (const std::string& name : names) {
    if (name.find('-') == std::string::npos || name.find('.') == std::string::npos) continue;
    for (auto at = text.find(name); at != std::string::npos;
         at = text.find(name, at + name.size())) {
      const bool quoted = std::ranges::count(std::string_view(text).substr(0, at), '`') % 2 == 1;
      if (quoted || joins(at - 1) || joins(at + name.size())) continue;
      text.replace(at, name.size(), '`' + name + '`');
    }
  }
  return text;
}

}  // namespace

Formula::Formula(std::string_view text, std::span<const std::string> names, const Place& place,
                 const EquationModel* model) {
  const Graph graph = lower_text(text, names, place, model);
  program_ = compile(graph, {&result_, 1});
  registers_ = make_registers(graph);
}

Formula Formula::margins(std::string_view text, std::span<const std::string> names,
                         const Place& place, std::size_t moving) {
  Formula formula;
  Graph graph = formula.lower_text(text, names, place, nullptr);
  std::vector<NodeId> leaves;
  for (NodeId leaf = 0; leaf < formula.uses_.size(); ++leaf) {
    if (formula.uses_[leaf] < moving) leaves.push_back(leaf);
  }
  formula.parts_ = margins_of(graph, formula.result_, leaves);
  formula.program_ = compile(graph, formula.parts_);
  formula.registers_ = make_registers(graph);
  return formula;
}

Graph Formula::lower_text(std::string_view text, std::span<const std::string> names,
                          const Place& place, const EquationModel* model) {
  const Expression source{with_backticks(std::string(text), names), place};
  const Syntax syntax = model ? parse_condition(source, *model) : parse_expression(source);
  std::map<std::string, NodeId> leaves;
  for (const Term& term : syntax) {
    if (!term.is_variable()) continue;
    const auto name = std::ranges::find(names, term.token.text);
    if (name == names.end() || leaves.contains(*name)) continue;
    leaves[*name] = static_cast<NodeId>(uses_.size());
    uses_.push_back(static_cast<std::size_t>(name - names.begin()));
  }
  Graph graph(uses_.size());
  const auto resolve = [&](const Term& term, std::span<const NodeId>) -> std::optional<NodeId> {
    const auto leaf = leaves.find(term.token.text);
    if (leaf == leaves.end() || !term.is_variable()) return std::nullopt;
    return leaf->second;
  };
  result_ = lower(syntax, source, {resolve, names}, graph);
  return graph;
}

void Formula::evaluate_parts(std::span<const double> values, std::vector<double>& parts) const {
  absl::InlinedVector<double, 128> registers(registers_.begin(), registers_.end());
  for (std::size_t i = 0; i < uses_.size(); ++i) registers[i] = values[uses_[i]];
  run(program_, registers.data());
  parts.clear();
  for (const NodeId part : parts_) parts.push_back(registers[part]);
}

double Formula::operator()(std::span<const double> values) const {
  absl::InlinedVector<double, 128> registers(registers_.begin(), registers_.end());
  for (std::size_t i = 0; i < uses_.size(); ++i) registers[i] = values[uses_[i]];
  run(program_, registers.data());
  return registers[result_];
}

// `and` and `or` are choices, so it is enough that an unknown choice between equals is known.
double Formula::decide(std::span<const double> values) const {
  absl::InlinedVector<double, 128> registers(registers_.begin(), registers_.end());
  for (std::size_t i = 0; i < uses_.size(); ++i) registers[i] = values[uses_[i]];
  for (const Instruction& step : program_) {
    const double a = registers[step.a], b = registers[step.b], c = registers[step.c];
    double& result = registers[step.result];
    with_arithmetic(step.operation, [&](auto arithmetic) { result = arithmetic(a, b, c); });
    if (step.operation == Operation::select && b == c) result = b;
  }
  return registers[result_];
}

}  // namespace twind
