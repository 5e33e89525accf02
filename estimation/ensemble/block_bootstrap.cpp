#include "estimation/ensemble/block_bootstrap.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/ensemble/gaussian_sampler.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kBlocksOfThePast = 4;
constexpr std::size_t kFewestBootstrapCells = 64;
constexpr double kMostPieces = 5'000;

// A future begins where the past was most like the present, of so many places.
constexpr std::uint64_t kStartsToMatch = 8;

}  // namespace

BlockBootstrap::BlockBootstrap(std::span<const SeriesPoint> past, Duration horizon)
    : latest_(past.back().value),
      least_(std::ranges::min(past, {}, &SeriesPoint::value).value),
      most_(std::ranges::max(past, {}, &SeriesPoint::value).value) {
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
  for (std::size_t k = 0; k < cells_; ++k)
    spread_ += std::pow(mean_of(k, cells_of_a_block_) - mean(), 2);
  spread_ = std::sqrt(spread_ / static_cast<double>(cells_));
}

double BlockBootstrap::mean_of(std::size_t first, std::size_t count) const {
  first %= cells_;
  return latest_ + (sums_[first + count] - sums_[first]) / static_cast<double>(count);
}

BlockBootstrap::Block BlockBootstrap::draw_block(const Random& luck, std::size_t index) const {
  Random own = luck.fork(index + 1);
  const auto draw_cell = [&] {
    return static_cast<std::size_t>(own.uniform() * static_cast<double>(cells_));
  };
  const auto distance = [&](std::size_t cell) { return std::abs(mean_of(cell, 1) - latest_); };
  std::size_t start = draw_cell();
  for (std::uint64_t k = 1; index == 0 && k < kStartsToMatch; ++k) {
    const std::size_t cell = draw_cell();
    if (distance(cell) < distance(start)) start = cell;
  }

  // Overlapping blocks give the spread about four degrees of freedom: a chi-square of two
  // exponentials.
  Random doubt = luck.fork(0);
  constexpr auto kBlocks = static_cast<double>(kBlocksOfThePast);
  const double chi_square = -2 * std::log(doubt.uniform()) - 2 * std::log(doubt.uniform());
  const double scale = std::sqrt(kBlocks / (kBlocks - 1) * 4 / chi_square);
  const double level = mean_of(start, cells_of_a_block_);
  const double shift =
      (scale - 1) * (level - mean()) + scale * spread_ / std::sqrt(kBlocks) * quick_normal(doubt);
  const double towards = shift > 0 ? most_ : least_;
  return {start, towards, towards == level ? 0 : std::clamp(shift / (towards - level), 0.0, 1.0)};
}

double BlockBootstrap::value(const Random& luck, std::size_t piece, Block& block) const {
  const std::size_t cell = piece * cells_of_a_piece_, offset = cell % cells_of_a_block_;
  if (offset < cells_of_a_piece_) block = draw_block(luck, cell / cells_of_a_block_);
  return std::lerp(mean_of(block.start + offset, cells_of_a_piece_), block.towards, block.share);
}

}  // namespace twind::estimation
