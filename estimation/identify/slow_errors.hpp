#pragma once

/// The sizes of slow errors, where the model is not right. The likelihood then spends every size on
/// what is quick, of which a log has so much more, but it is what lasts that an sd must cover.

#include <span>

#include "estimation/identify/likelihood.hpp"

namespace twind::estimation {

/// For each signal, the RMS of the open-loop errors, the part of it that is not new with each
/// reading, and the RMS of their means over a thirtieth of a log. NaN if the model fails.
struct OpenLoopSizes {
  Numbers all, lasting, slow;
};
OpenLoopSizes open_loop_sizes(const FitTask& task, std::span<const LogSegment> segments,
                              const Numbers& values);

/// No reading can tell a lasting error in an output's equation from the states behind it, and the
/// fit has hidden what it could of one in its values. So a sensor of an output whose errors are
/// slow gets a fixed bias as large as they are, and as long as a log.
void bias_slow_outputs(const FitTask& task, std::span<const LogSegment> segments, Candidate& found);

/// Fixes the drift of each parameter by its Allan variance: by how far its smoothed mean moves from
/// one long part of a log to the next. It is never raised.
void measure_wanders(const FitTask& task, std::span<const LogSegment> segments, Candidate& found);

}  // namespace twind::estimation
