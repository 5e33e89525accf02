#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/failure.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind {

/// Follows `node`, which is not finite in `registers`, down the branches that were taken to the
/// operation that went wrong. Gives cause and remedy: "divides by zero; ...".
std::string explain(const Graph& graph, std::span<const double> registers, NodeId node);

/// The same for a node of the equation of `variable`. The blame moves to any output on the way.
Failure diagnose(const EquationModel& model, std::span<const double> registers,
                 std::size_t variable, NodeId node);

/// A failure that says "PLACE: at t = TIME s 'STATE' " and then `what`. The first state is 0.
Failure blame_state(const EquationModel& model, const Context& context, Failure::Kind kind,
                    std::size_t state, std::string_view what);

}  // namespace twind
