#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim_core/equations/graph/graph.hpp"

namespace twind {

/// An entry of a sparse matrix of derivatives, and the node that computes it.
struct Partial {
  std::uint32_t row, column;
  NodeId node;
};

/// A leaf that moves with a column's variable, `slope` times as fast.
struct Seed {
  NodeId leaf;
  std::uint32_t column;
  double slope = 1;
};

/// Adds to the graph the derivative of each of `rows` in each seeded column. Returns those that are
/// not identically zero, ordered by row and then column.
///
/// Where a function's slope is infinite or undefined (sqrt at 0, a comparison) it counts as 0. A
/// choice has the derivative of the branch that it takes. A recalled value is known, and moves only
/// with the time that is asked for.
std::vector<Partial> differentiate(Graph& graph, std::span<const NodeId> rows,
                                   std::span<const Seed> seeds);

/// The derivative of `root` in a placeholder, at a cost in the nodes made since that.
NodeId differentiate(Graph& graph, NodeId root, NodeId placeholder);

/// `also`, and then the nodes of the partials.
std::vector<NodeId> nodes_of(std::span<const Partial> partials, std::span<const NodeId> also = {});

/// Writes computed partials into a dense row-major matrix, unless that is empty.
void scatter(std::span<const Partial> partials, std::span<const double> registers,
             std::size_t width, std::span<double> matrix);

}  // namespace twind
