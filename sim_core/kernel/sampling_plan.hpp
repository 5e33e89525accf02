#pragma once

#include <cstddef>
#include <vector>

namespace twind {

/// The first `members` of an ensemble settle the question if no more than `most_hits` meet a watch.
struct SamplingStage {
  std::size_t members = 0, most_hits = 0;
};

/// The chance that a stage accepts an ensemble of which just the share of interest meets the watch.
inline constexpr double kSamplingRisk = 1e-5;

/// Acceptance sampling in stages, by the hypergeometric distribution: how to tell that less than
/// `share` of all `members` meet a watch, whatever the model. So many `alike` members count as one.
///
/// Empty for a share of 0. Else the first stage may be all members, and the rest are at most half.
std::vector<SamplingStage> sampling_plan(std::size_t members, double share, std::size_t alike = 1);

}  // namespace twind
