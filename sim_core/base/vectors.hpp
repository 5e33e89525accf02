#pragma once

#include <cstddef>

namespace twind {

/// So many doubles, on which arithmetic works lane by lane.
template <std::size_t Lanes>
struct PackOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent size from an alias.
  typedef double Type __attribute__((vector_size(Lanes * sizeof(double))));
};

template <>
struct PackOf<1> {
  using Type = double;
};

/// Instruction sets, narrowest first. No operation is fused or reordered, so all give the same
/// bits.
enum class Vectors { plain, avx2, avx512 };

/// The doubles in one vector.
constexpr int lanes_of(Vectors vectors) { return 2 << static_cast<int>(vectors); }

// Flattening compiles all that `work` calls for the wider target, and leaves no shared function
// that a narrower processor could reach. A sanitizer would take minutes over the flattened copies,
// and learn nothing more from them.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
template <class Work>
void with_plain(const Work& work) {
  work.template operator()<Vectors::plain>();
}
#else
template <class Work>
[[gnu::flatten, gnu::noinline]] void with_plain(const Work& work) {
  work.template operator()<Vectors::plain>();
}
#endif

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

/// The widest that this processor has.
inline Vectors widest_vectors() {
  if (__builtin_cpu_supports("avx512f")) return Vectors::avx512;
  return __builtin_cpu_supports("avx2") ? Vectors::avx2 : Vectors::plain;
}

template <class Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Work& work) {
  work.template operator()<Vectors::avx2>();
}

template <class Work>
[[gnu::target("avx512f"), gnu::flatten]] void with_avx512(const Work& work) {
  work.template operator()<Vectors::avx512>();
}

/// Runs a copy of `work<Width>()` that is compiled for `vectors`, or for `Widest` if that is less.
template <Vectors Widest = Vectors::avx512, class Work>
void with_vectors(Vectors vectors, const Work& work) {
  static_assert(Widest != Vectors::plain);
  if constexpr (Widest == Vectors::avx512) {
    if (vectors == Vectors::avx512) return with_avx512(work);
  }
  if (vectors != Vectors::plain) return with_avx2(work);
  with_plain(work);
}

#else

inline Vectors widest_vectors() { return Vectors::plain; }

template <Vectors Widest = Vectors::avx512, class Work>
void with_vectors(Vectors /*vectors*/, const Work& work) {
  with_plain(work);
}

#endif

}  // namespace twind
