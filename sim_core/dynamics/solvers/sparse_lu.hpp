#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim_core/dynamics/sparsity.hpp"

namespace twind {

/// The most multiplications that one factorisation may need: a dense matrix of about 300 states.
inline constexpr std::size_t kMostEliminations = 10'000'000;

/// The plan for factorising matrices of one sparsity pattern as L D U, worked out once so that
/// each factorisation and solution is a flat list of multiplications.
///
/// Pivots are on the diagonal, in an order that keeps fill-in low, whatever the values. That suits
/// I/(gamma h) - J: a zero pivot makes the solution not finite, and a shorter step cures it.
///
/// A matrix is `slot_count()` numbers: the diagonal, then the other entries. Matrices and vectors
/// are laid out [slot][lane].
class SparseLu {
 public:
  SparseLu() = default;

  /// Throws InputError beyond kMostEliminations.
  SparseLu(std::size_t size, std::span<const Entry> pattern);

  std::size_t slot_count() const { return slot_count_; }

  /// Where each entry of the pattern goes.
  std::span<const std::uint32_t> slots() const { return slots_; }

  /// In place. Leaves the reciprocals of the pivots on the diagonal.
  template <std::size_t Lanes>
  void factorise(double* matrix) const {
    const Product* update = updates_.data();
    const Product* lower = lower_.data();
    const Product* upper = upper_.data();
    for (const Pivot& pivot : pivots_) {
      double* inverse = matrix + pivot.index * Lanes;
      for (std::size_t lane = 0; lane < Lanes; ++lane) inverse[lane] = 1 / inverse[lane];
      for (; lower != lower_.data() + pivot.lower_end; ++lower) {
        scale<Lanes>(matrix + lower->slot * Lanes, inverse);
      }
      for (; update != updates_.data() + pivot.updates_end; ++update) {
        subtract<Lanes>(*update, matrix, matrix);
      }
      for (; upper != upper_.data() + pivot.upper_end; ++upper) {
        scale<Lanes>(matrix + upper->slot * Lanes, inverse);
      }
    }
  }

  /// Replaces a right-hand side by the solution.
  template <std::size_t Lanes>
  void solve(const double* factors, double* vector) const {
    for (const Product& product : lower_) subtract<Lanes>(product, factors, vector);
    for (std::size_t i = 0; i < size_; ++i) scale<Lanes>(vector + i * Lanes, factors + i * Lanes);
    for (auto product = upper_.rbegin(); product != upper_.rend(); ++product) {
      subtract<Lanes>(*product, factors, vector);
    }
  }

 private:
  /// x[target] -= matrix[slot] * x[source]
  struct Product {
    std::uint32_t target, slot, source;
  };
  struct Pivot {
    std::size_t index, lower_end, updates_end, upper_end;
  };

  template <std::size_t Lanes>
  static void scale(double* __restrict target, const double* factor) {
    for (std::size_t lane = 0; lane < Lanes; ++lane) target[lane] *= factor[lane];
  }

  template <std::size_t Lanes>
  static void subtract(const Product& product, const double* matrix, double* x) {
    double* __restrict target = x + product.target * Lanes;
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      target[lane] -= matrix[product.slot * Lanes + lane] * x[product.source * Lanes + lane];
    }
  }

  std::size_t size_ = 0, slot_count_ = 0;
  std::vector<std::uint32_t> slots_;
  std::vector<Pivot> pivots_;
  std::vector<Product> lower_, updates_, upper_;
};

}  // namespace twind
