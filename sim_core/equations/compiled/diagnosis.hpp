#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "sim_core/equations/model/model.hpp"

namespace twind {

/// Why a model could not go on.
struct Failure {
  enum class Kind { not_finite, too_many_steps };

  Kind kind = Kind::not_finite;
  std::size_t variable = 0;  ///< Whose equation is at fault.

  /// "tank.toml:7: at t = 2.5 s the rate of 'level' divides by zero; ..."
  std::string message;
};

/// Follows `node`, which is not finite in `registers`, down the branches that were taken to the
/// operation that went wrong. Gives cause and remedy: "divides by zero; ...".
std::string explain(const Graph& graph, std::span<const double> registers, NodeId node);

/// The same for a node of the equation of `variable`. The blame moves to any output on the way.
Failure diagnose(const Model& model, std::span<const double> registers, std::size_t variable,
                 NodeId node);

/// A failure that says "PLACE: at t = TIME s " and then `what`.
Failure blame(const Model& model, Failure::Kind kind, std::size_t variable, double seconds,
              std::string_view what);

}  // namespace twind
