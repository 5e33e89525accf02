#pragma once

#include <span>
#include <vector>

#include "sim_core/kernel/sample.hpp"

namespace twind::estimation {

/// The places of one signal's spikes among the samples of a whole log, found with no model: runs of
/// up to three that lie further outside the middle four fifths of its values than five times their
/// span.
std::vector<std::size_t> spikes_of(std::span<const Sample> samples, std::size_t signal);

}  // namespace twind::estimation
