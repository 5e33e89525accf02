#include "sim_core/dynamics/solvers/block.hpp"

namespace twind {
namespace {

template <Vectors Width>
void run_with(const Program& program, double* registers,
              const std::array<const Past*, kBlockLanes>& pasts) {
  with_vectors(Width, [&]<Vectors> { run_lanes(program, registers, pasts); });
}

}  // namespace

Block make_block(const CompiledModel& compiled, Vectors vectors) {
  if (vectors == Vectors::avx512) return Block(compiled, run_with<Vectors::avx512>);
  return Block(compiled,
               vectors == Vectors::avx2 ? run_with<Vectors::avx2> : run_lanes<kBlockLanes>);
}

void linearise(Block& block, Vectors vectors) {
  with_vectors(vectors, [&]<Vectors> { block.linearise(); });
}

void attempt(Block& block, const BlockLengths& lengths, Vectors vectors) {
  with_vectors(vectors, [&]<Vectors> { block.attempt(lengths); });
}

}  // namespace twind
