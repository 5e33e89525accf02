#pragma once

#include "ingest/clocks/stamp.hpp"
#include "tools/replay/faults.hpp"
#include "tools/replay/replay.hpp"

namespace twind::tools {

inline constexpr int kMostReplayAssets = 1'000'000;

// Each of these throws an InputError that names the flag.

/// Checks the flags that mean the same for every kind of log, and gives the faults they ask for.
Faults read_faults(const ReplayOptions& options);

/// Checks --topic against --assets, for a CSV log.
void check_topic(const ReplayOptions& options);

ingest::DateOrder read_date_order(const ReplayOptions& options);

}  // namespace twind::tools
