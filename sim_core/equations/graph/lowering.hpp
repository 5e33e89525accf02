#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim_core/equations/graph/graph.hpp"
#include "sim_core/equations/syntax/parser.hpp"

namespace twind {

struct RangeCheck;

/// The names that an expression may use. Each hides a built-in name of the same spelling.
struct Scope {
  /// The node for a name with its operands, or nothing if it has no such use.
  std::function<std::optional<NodeId>(const Term&, std::span<const NodeId>)> resolve;

  /// To suggest for a misspelling.
  std::span<const std::string> names;

  /// Where `resolve` adds checks. Lowering confines each to the branch that it stands in.
  std::vector<RangeCheck>* checks = nullptr;

  /// Where to mark the nodes of operators and functions.
  std::vector<bool>* written = nullptr;
};

/// Adds an expression to the graph. Throws InputError for an unknown name or a bad call.
NodeId lower(const Syntax& syntax, const Expression& source, const Scope& scope, Graph& graph);

}  // namespace twind
