#include "estimation/ensemble/block_bootstrap.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

// A member's own past has one block fewer than the real one, which makes the variance of its mean
// an unbiased estimate (the n - 1 bootstrap of McCarthy and Snowden).
constexpr std::size_t kBlocksOfThePast = 4;

constexpr std::size_t kFewestBootstrapCells = 64;
constexpr double kMostPieces = 5'000;

// A future begins where the past was most like the present, of so many places.
constexpr std::uint64_t kStartsToMatch = 8;

}  // namespace

BlockBootstrap::BlockBootstrap(std::span<const SeriesPoint> past, Duration horizon)
    : latest_(past.back().value) {
  // With samples that are evenly spaced, no cell then mixes two.
  const std::size_t gaps = past.size() - 1;
  cells_ = gaps * ((kFewestBootstrapCells + gaps - 1) / gaps);
  cells_of_a_block_ = cells_ / kBlocksOfThePast;
  const auto seconds = [&](std::size_t i) { return to_seconds(past[i].time - past[0].time); };
  const double cell = seconds(gaps) / static_cast<double>(cells_);
  const double cells_of_a_piece = std::ceil(to_seconds(horizon) / kMostPieces / cell);
  piece_ = std::max(from_seconds(cells_of_a_piece * cell), Duration(1));
  cells_of_a_piece_ = static_cast<std::size_t>(
      std::clamp(cells_of_a_piece, 1.0, static_cast<double>(cells_of_a_block_)));

  double area = 0;  // Up to the point `at`.
  for (std::size_t k = 0, at = 0; k <= cells_; ++k) {
    const double end = cell * static_cast<double>(k);
    for (; at + 1 < gaps && seconds(at + 1) <= end; ++at) {
      area += (past[at].value - latest_) * (seconds(at + 1) - seconds(at));
    }
    sums_.push_back((area + (past[at].value - latest_) * (end - seconds(at))) / cell);
  }
  for (std::size_t k = 1; k <= cells_; ++k) sums_.push_back(sums_[cells_] + sums_[k]);
}

double BlockBootstrap::mean_of(std::size_t first, std::size_t count) const {
  first %= cells_;
  return latest_ + (sums_[first + count] - sums_[first]) / static_cast<double>(count);
}

std::size_t BlockBootstrap::draw_cell(Random stream) const {
  return static_cast<std::size_t>(stream.uniform() * static_cast<double>(cells_));
}

std::size_t BlockBootstrap::matching_start(const Random& luck) const {
  const auto distance = [&](std::size_t cell) { return std::abs(mean_of(cell, 1) - latest_); };
  std::size_t best = draw_cell(luck.fork(0));
  for (std::uint64_t k = 1; k < kStartsToMatch; ++k) {
    const std::size_t cell = draw_cell(luck.fork(k));
    if (distance(cell) < distance(best)) best = cell;
  }
  return best;
}

double BlockBootstrap::value(const Random& luck, std::size_t piece) const {
  const std::size_t cell = piece * cells_of_a_piece_, block = cell / cells_of_a_block_;
  const Random own = luck.fork(block);
  const std::size_t start =
      block == 0 ? matching_start(own)
                 : draw_cell(luck.fork(~(Random(own).bits() % (kBlocksOfThePast - 1))));
  return mean_of(start + cell % cells_of_a_block_, cells_of_a_piece_);
}

}  // namespace twind::estimation
