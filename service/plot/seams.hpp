#pragma once

/// Brings an unwound angle into the one turn that its panel shows.

#include <span>
#include <vector>

#include "service/plot/trace.hpp"
#include "sim_core/base/wrap.hpp"

namespace twind::plot {

/// The pieces of a line. Each runs up to the seam, and the next comes in from the other side. Any
/// whole turns between two points are one piece.
std::vector<std::vector<Point>> cut_at_seams(std::span<const Point> line, const Wrap& wrap);

/// Some slices of a band, to be drawn lower by `shift`.
struct BandPiece {
  std::size_t first = 0, count = 0;
  double shift = 0;
};

/// The pieces that, clipped to the turn, make up a band. Its edges have the same slices.
std::vector<BandPiece> band_pieces(std::span<const Bucket> lows, std::span<const Bucket> highs,
                                   const Wrap& wrap);

}  // namespace twind::plot
