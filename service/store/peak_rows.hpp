#pragma once

#include <vector>

#include "service/twin/past.hpp"

namespace twind::service {

/// Besides its first row, a thinned minute keeps at most so many for their peaks.
inline constexpr std::size_t kMostPeakRows = 4;

/// The rows that thinned history keeps of `fine`: the first of each minute, and those with the
/// most prominent peaks and troughs between them. `previous` is the time of the row before these.
PastRows thinned_to_minutes(const PastChunk& fine, Time previous);

}  // namespace twind::service
