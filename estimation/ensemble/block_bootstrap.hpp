#pragma once

#include <span>
#include <vector>

#include "sim_core/base/random.hpp"
#include "sim_core/kernel/series.hpp"

namespace twind::estimation {

/// Futures that are like an input's recent past, by the circular block bootstrap. A few blocks
/// leave their mean and spread in doubt, so each member draws those too, as in Student's prediction
/// interval.
class BlockBootstrap {
 public:
  /// A stretch of the past, moved by a share of the way to the least or the most that the input has
  /// been. So it has the mean that its member wants, and no value beyond those.
  struct Block {
    std::size_t start = 0;
    double towards = 0, share = 0;
  };

  /// The `past` is as InputFuture::series, and has a length.
  BlockBootstrap(std::span<const SeriesPoint> past, Duration horizon);

  /// A future is constant for this long at a time.
  Duration piece() const { return piece_; }

  double mean() const { return mean_of(0, cells_); }

  /// Call it for each piece in turn, with the member's own `block`. Inputs whose pasts have one
  /// length draw the same times with one `luck`, and so stay in step.
  double value(const Random& luck, std::size_t piece, Block& block) const;

 private:
  Block draw_block(const Random& luck, std::size_t index) const;
  double mean_of(std::size_t first, std::size_t count) const;

  double latest_, least_, most_;
  std::size_t cells_;  ///< The past is cut evenly into these.
  std::size_t cells_of_a_block_, cells_of_a_piece_;
  Duration piece_;
  std::vector<double> sums_;  ///< Of the cells' means less `latest_`, twice round the circle.
  double spread_ = 0;         ///< The sd of the blocks' means.
};

}  // namespace twind::estimation
