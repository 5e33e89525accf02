#pragma once

#include <array>
#include <cstddef>

#include "sim_core/base/vectors.hpp"
#include "sim_core/dynamics/solvers/rodas4.hpp"

namespace twind {

/// Enough lanes to spread the cost of interpreting an instruction, and to fill any vector.
inline constexpr std::size_t kBlockLanes = 16;

using Block = Rodas4<kBlockLanes>;
using BlockLengths = std::array<Duration, kBlockLanes>;

/// The constructor, Rodas4::linearise and Rodas4::attempt, for no more than widest_vectors().
Block make_block(const CompiledModel& compiled, Vectors vectors);
void linearise(Block& block, Vectors vectors);
void attempt(Block& block, const BlockLengths& lengths, Vectors vectors);

}  // namespace twind
