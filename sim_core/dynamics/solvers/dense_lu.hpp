#pragma once

#include <array>
#include <cstddef>

#include "sim_core/base/small_sizes.hpp"

namespace twind {

/// The L D U factors of a matrix so small that they stay in registers. As in SparseLu, the pivots
/// are on the diagonal. A Pack has an entry of each lane.
template <std::size_t Size, class Pack>
class DenseLu {
 public:
  using Vector = std::array<Pack, Size>;
  using Matrix = std::array<Vector, Size>;  ///< Row by row.

  explicit DenseLu(const Matrix& matrix) : factors_(matrix) {
    for_each_index(0, kSize, [&](std::size_t pivot) {
      Vector& upper = factors_[pivot];
      const Pack inverse = upper[pivot] = 1 / upper[pivot];
      for_each_index(pivot + 1, kSize, [&](std::size_t i) {
        const Pack lower = factors_[i][pivot] *= inverse;
        for_each_index(pivot + 1, kSize,
                       [&](std::size_t j) { factors_[i][j] -= lower * upper[j]; });
      });
      for_each_index(pivot + 1, kSize, [&](std::size_t j) { upper[j] *= inverse; });
    });
  }

  /// Replaces a right-hand side by the solution.
  void solve(Vector& x) const {
    for_each_index(0, kSize, [&](std::size_t j) {
      for_each_index(j + 1, kSize, [&](std::size_t i) { x[i] -= factors_[i][j] * x[j]; });
      x[j] *= factors_[j][j];
    });
    for_each_index(0, kSize, [&](std::size_t back) {
      const std::size_t j = Size - 1 - back;
      for_each_index(0, kSize, [&](std::size_t i) {
        if (i < j) x[i] -= factors_[i][j] * x[j];
      });
    });
  }

 private:
  static constexpr Fixed<Size> kSize{};

  Matrix factors_;
};

}  // namespace twind
