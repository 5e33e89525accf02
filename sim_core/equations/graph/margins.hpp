#pragma once

#include <span>
#include <vector>

#include "sim_core/equations/graph/graph.hpp"

namespace twind {

/// How far a condition is from failing: the robustness degree of signal temporal logic. There is a
/// node for each part that `and` joins, which is at least 0 exactly when that part is true.
///
/// Beside a comparison that rests on one of the `moving` leaves, one that does not only says when
/// it applies. While it does not, the margin is kSureMargin.
std::vector<NodeId> margins_of(Graph& graph, NodeId condition, std::span<const NodeId> moving);

}  // namespace twind
