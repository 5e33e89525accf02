#pragma once

#include "sim_core/equations/model/equation_model.hpp"
#include "sim_core/equations/syntax/parser.hpp"

namespace twind {

/// Throws InputError if `condition`, a node of the model's graph or of a copy, tests with == two
/// values that glide past each other. That would hold only between two nanoseconds.
void refuse_instants(const EquationModel& model, const Graph& graph, NodeId condition,
                     const Expression& source);

/// The syntax of an alarm's or a watch's condition on a model's variables, scaled as the model's
/// own equations are. Throws InputError as they do.
Syntax parse_condition(const Expression& source, const EquationModel& model);

}  // namespace twind
