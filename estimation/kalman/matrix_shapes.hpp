#pragma once

// The arithmetic of a Transition. Parameters have no rates and slow errors only decay, so below its
// top rows F is diagonal, and only the *top* of any matrix is ever computed. A top is held column
// by column, each in whole packs of lanes. Every entry of a product is summed in its own lane and
// in one order, so the number of lanes changes no bit.

#include <array>
#include <cstddef>
#include <utility>

#include "sim_core/base/small_sizes.hpp"
#include "sim_core/base/time_slice.hpp"
#include "sim_core/base/vectors.hpp"

namespace twind::estimation {

/// From `first` up to `end`.
template <class End>
struct Indices {
  std::size_t first;
  End end;
};
template <class End>
Indices(std::size_t, End) -> Indices<End>;

/// What a product does to the entries in its place. The last is for a square that will be
/// symmetric.
enum class Into { replace, add, add_symmetric };

/// For small twins, which are the common ones. Its matrices can stay in registers.
template <std::size_t Rows, std::size_t Size, std::size_t Lanes>
struct FixedShape {
  using Pack = typename PackOf<Lanes>::Type;

  static constexpr Fixed<Rows> rows{};
  static constexpr Fixed<Size> size{};
  static constexpr Fixed<Lanes> lanes{};
  static constexpr Fixed<(Rows + Lanes - 1) / Lanes> packs{};  ///< In a column.
  static constexpr Fixed<packs * Size> all_packs{};
  static constexpr Fixed<1> vectors_at_once{};

  static std::array<Pack, all_packs> spare_top() { return {}; }
  static std::array<double, Size> spare_diagonal() { return {}; }

  static double entry(const auto& top, std::size_t i, std::size_t j) {
    return top[j * packs + i / Lanes][i % Lanes];
  }
  static void set(auto& top, std::size_t i, std::size_t j, double value) {
    top[j * packs + i / Lanes][i % Lanes] = value;
  }

  /// Some `columns` of X Y, summed over some `inner` columns of X. Y is `y(k, j)`.
  template <Into Mode>
  static void multiply(const auto& x, const auto& y, auto inner, auto columns, auto& result) {
    for_each_index(columns.first, columns.end, [&](std::size_t j) {
      for_each_index(0, packs, [&](std::size_t p) {
        Pack sum = -Pack{};  // Adding to -0 takes no instruction.
        for_each_index(inner.first, inner.end,
                       [&](std::size_t k) { sum += x[k * packs + p] * y(k, j); });
        if constexpr (Mode != Into::replace) sum += result[j * packs + p];
        result[j * packs + p] = sum;
      });
    });
  }
};

/// The same for any size, in scratch memory that is aligned for a Pack.
template <std::size_t Lanes>
class AnyShape {
 public:
  using Pack = typename PackOf<Lanes>::Type;

  AnyShape(std::size_t top_rows, std::size_t columns, double* scratch)
      : rows(top_rows),
        size(columns),
        packs((rows + Lanes - 1) / Lanes),
        all_packs(packs * size),
        vectors_at_once(size),
        unused_(reinterpret_cast<Pack*>(scratch)) {}

  static constexpr Fixed<Lanes> lanes{};
  const std::size_t rows, size, packs, all_packs, vectors_at_once;

  Pack* spare_top() { return std::exchange(unused_, unused_ + all_packs); }
  double* spare_diagonal() {
    return reinterpret_cast<double*>(std::exchange(unused_, unused_ + size / Lanes + 1));
  }

  double entry(const Pack* top, std::size_t i, std::size_t j) const {
    return reinterpret_cast<const double*>(top)[j * packs * Lanes + i];
  }
  void set(Pack* top, std::size_t i, std::size_t j, double value) const {
    reinterpret_cast<double*>(top)[j * packs * Lanes + i] = value;
  }

  template <Into Mode>
  void multiply(const Pack* x, const auto& y, auto inner, auto columns, Pack* result) const {
    if (columns.first >= columns.end) return;
    TimeSlice::interruption_point(
        static_cast<double>(rows * (inner.end - inner.first) * (columns.end - columns.first)));
    std::size_t j = columns.first;
    for (; j + 4 <= columns.end; j += 4) strip<Mode, 4>(x, y, inner.first, inner.end, j, result);
    if (j + 2 <= columns.end) {
      strip<Mode, 2>(x, y, inner.first, inner.end, std::exchange(j, j + 2), result);
    }
    if (j < columns.end) strip<Mode, 1>(x, y, inner.first, inner.end, j, result);
    if (!takes_half<Mode>()) return;
    for (j = 1; j < rows; ++j) {
      for (std::size_t i = 0; i < j; ++i) set(result, i, j, entry(result, j, i));
    }
  }

 private:
  /// In a shorter sum, looking for zeros or copying entries costs more than it saves.
  static constexpr std::size_t kShortSum = 16;

  /// Whether the upper triangle is a copy of the lower.
  template <Into Mode>
  bool takes_half() const {
    return Mode == Into::add_symmetric && rows > kShortSum;
  }

  /// A few columns from `j` on. Only Y's band counts, which for a field or a chain is narrow.
  template <Into Mode, std::size_t Columns>
  void strip(const Pack* x, const auto& y, std::size_t first, std::size_t end, std::size_t j,
             Pack* result) const {
    const auto is_zero = [&](std::size_t k) {
      bool zero = true;
      for_each_index(0, Fixed<Columns>(), [&](std::size_t c) { zero = zero && y(k, j + c) == 0; });
      return zero;
    };
    if (end - first > kShortSum) {
      while (first < end && is_zero(first)) ++first;
      while (first < end && is_zero(end - 1)) --end;
    }
    std::size_t p = takes_half<Mode>() ? j / Lanes : 0;
    for (; p + 2 <= packs; p += 2) tile<Mode, Columns, 2>(x + p, y, first, end, j, result + p);
    if (p < packs) tile<Mode, Columns, 1>(x + p, y, first, end, j, result + p);
  }

  /// As many sums at once as stay in registers.
  template <Into Mode, std::size_t Columns, std::size_t Packs>
  void tile(const Pack* x, const auto& y, std::size_t first, std::size_t end, std::size_t j,
            Pack* result) const {
    constexpr Fixed<Columns * Packs> kSums;
    std::array<Pack, kSums> sums{};
    for (std::size_t k = first; k < end; ++k) {
      for_each_index(0, kSums, [&](std::size_t s) {
        sums[s] += x[k * packs + s % Packs] * y(k, j + s / Packs);
      });
    }
    for_each_index(0, kSums, [&](std::size_t s) {
      Pack& target = result[(j + s / Packs) * packs + s % Packs];
      if constexpr (Mode != Into::replace) sums[s] += target;
      target = sums[s];
    });
  }

  Pack* unused_;
};

}  // namespace twind::estimation
