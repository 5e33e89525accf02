#pragma once

#include <map>
#include <span>
#include <string>

#include "sim_core/equations/graph.hpp"
#include "sim_core/equations/parser.hpp"

namespace twind {

/// The names that an expression may use. Each hides a built-in name of the same spelling.
struct Scope {
  std::map<std::string, NodeId> nodes;

  /// Further names to suggest for a misspelling.
  std::span<const std::string> others = {};
};

/// Adds an expression to the graph. Throws InputError for an unknown name or a bad call.
NodeId lower(const Syntax& syntax, const Expression& source, const Scope& scope, Graph& graph);

}  // namespace twind
