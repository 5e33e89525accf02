#pragma once

#include <span>
#include <vector>

#include "sim_core/base/random.hpp"
#include "sim_core/kernel/series.hpp"

namespace twind::estimation {

/// Futures that are like an input's recent past, by the circular block bootstrap. Each member draws
/// a past of its own, and then its future from that, so that the mean is in doubt too.
class BlockBootstrap {
 public:
  /// The `past` is as InputFuture::series, and has a length.
  BlockBootstrap(std::span<const SeriesPoint> past, Duration horizon);

  /// A future is constant for this long at a time.
  Duration piece() const { return piece_; }

  double mean() const { return mean_of(0, cells_); }

  /// Inputs whose pasts have one length draw the same times with one `luck`, and so stay in step.
  double value(const Random& luck, std::size_t piece) const;

 private:
  std::size_t draw_cell(Random stream) const;
  std::size_t matching_start(const Random& luck) const;
  double mean_of(std::size_t first, std::size_t count) const;

  double latest_;
  std::size_t cells_;  ///< The past is cut evenly into these.
  std::size_t cells_of_a_block_, cells_of_a_piece_;
  Duration piece_;
  std::vector<double> sums_;  ///< Of the cells' means less `latest_`, twice round the circle.
};

}  // namespace twind::estimation
