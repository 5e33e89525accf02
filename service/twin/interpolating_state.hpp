#pragma once

#include <memory>

#include "sim_core/kernel/blueprint.hpp"

namespace twind::service {

/// An input with more samples of all signals than this between two of its own is held there.
inline constexpr std::size_t kMostSamplesInAGap = 100'000;

/// `state`, with the blueprint's interpolated inputs. Each is held until its next sample comes, and
/// the stretch since the last is then worked through again. What that takes is a part of the state,
/// so a twin at time t still follows from the samples up to t. The blueprint must outlive it.
std::unique_ptr<State> with_interpolation(const Blueprint& blueprint, std::unique_ptr<State> state);

}  // namespace twind::service
