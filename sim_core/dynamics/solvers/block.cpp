#include "sim_core/dynamics/solvers/block.hpp"

namespace twind {
namespace {

// A sanitizer would take minutes over the flattened copies, and learn nothing more from them.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

// Flattening compiles all that `work` calls for the wider target, and leaves no shared function
// that a narrower processor could reach.
template <class Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Work& work) {
  work();
}

template <class Work>
[[gnu::target("avx512f"), gnu::flatten]] void with_avx512(const Work& work) {
  work();
}

template <class Work>
void with(Vectors vectors, const Work& work) {
  if (vectors == Vectors::avx512) return with_avx512(work);
  if (vectors == Vectors::avx2) return with_avx2(work);
  work();
}

Vectors detect() {
  if (__builtin_cpu_supports("avx512f")) return Vectors::avx512;
  return __builtin_cpu_supports("avx2") ? Vectors::avx2 : Vectors::plain;
}

#else

template <class Work>
void with(Vectors /*vectors*/, const Work& work) {
  work();
}

Vectors detect() { return Vectors::plain; }

#endif

/// As run(), but by way of a local result: the compiler then needs no proof that registers differ.
void run_lanes(const Program& program, double* registers,
               const std::array<const Past*, kBlockLanes>& pasts) {
  for (const Instruction& instruction : program) {
    const double* a = registers + instruction.a * kBlockLanes;
    const double* b = registers + instruction.b * kBlockLanes;
    const double* c = registers + instruction.c * kBlockLanes;
    const auto compute = [&](const auto& in_lane) {
      std::array<double, kBlockLanes> result;
      for (std::size_t i = 0; i < kBlockLanes; ++i) result[i] = in_lane(i);
      double* target = registers + instruction.result * kBlockLanes;
      for (std::size_t i = 0; i < kBlockLanes; ++i) target[i] = result[i];
    };
    if (instruction.operation == Operation::solve) {
      compute([&](std::size_t i) {
        return solve_in(program.solvings[instruction.c], registers + i, kBlockLanes);
      });
    } else if (is_lookup(instruction.operation)) {
      compute([&](std::size_t i) {
        return look_up(instruction.operation, a[i], b[i], c[i], program.tables, pasts[i]);
      });
    }
    with_arithmetic(instruction.operation, [&](auto arithmetic) {
      compute([&](std::size_t i) { return arithmetic(a[i], b[i], c[i]); });
    });
  }
}

template <Vectors Width>
void run_with(const Program& program, double* registers,
              const std::array<const Past*, kBlockLanes>& pasts) {
  with(Width, [&] { run_lanes(program, registers, pasts); });
}

}  // namespace

Block make_block(const CompiledModel& compiled, Vectors vectors) {
  if (vectors == Vectors::avx512) return Block(compiled, run_with<Vectors::avx512>);
  return Block(compiled, vectors == Vectors::avx2 ? run_with<Vectors::avx2> : run_lanes);
}

Vectors widest_vectors() { return detect(); }

void linearise(Block& block, Vectors vectors) {
  with(vectors, [&] { block.linearise(); });
}

void attempt(Block& block, const BlockLengths& lengths, Vectors vectors) {
  with(vectors, [&] { block.attempt(lengths); });
}

}  // namespace twind
