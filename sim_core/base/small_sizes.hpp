#pragma once

#include <cstddef>
#include <type_traits>

namespace twind {

/// A size that the compiler knows. Code that takes its sizes as `auto` serves these and others.
template <std::size_t Size>
using Fixed = std::integral_constant<std::size_t, Size>;

/// Calls `work(size)`, with a Fixed size if it is from 1 to `Most`.
template <std::size_t Most, class Work>
[[gnu::always_inline]] inline auto with_size(std::size_t size, const Work& work) {
  if constexpr (Most == 0) {
    return work(size);
  } else {
    return size == Most ? work(Fixed<Most>()) : with_size<Most - 1>(size, work);
  }
}

/// Calls `visit(i)` for each i from `first` up to `end`. With a Fixed end the loop is unrolled, so
/// that small arrays can stay in registers.
template <class End, class Visit>
[[gnu::always_inline]] inline void for_each_index(std::size_t first, End end, const Visit& visit) {
  if constexpr (std::is_integral_v<End>) {
    for (std::size_t i = first; i < end; ++i) visit(i);
  } else {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < End::value; ++i) {
      if (i >= first) visit(i);
    }
  }
}

}  // namespace twind
