#pragma once

#include <memory>

#include "estimation/diagnosis/episode_log.hpp"
#include "sim_core/kernel/evidence.hpp"

namespace twind::estimation {

/// The most operations for all the looks at one episode.
inline constexpr double kMostTestingWork = 5e9;

/// Weighs every hypothesis at each look of an episode, as Evidence::weigh. Each look starts from
/// the one before, so the findings depend on the samples alone.
std::shared_ptr<const Findings> test_hypotheses(const EpisodeLog& episode_log,
                                                const Findings* earlier);

}  // namespace twind::estimation
