#pragma once

#include <atomic>
#include <cstdint>

#include "tools/demo/experiment.hpp"

namespace twind::tools::demo {

/// Runs the twin and its asset. Meanwhile it prints the page's address and the table, and records
/// the motor's readings. Returns how many messages came from the asset. However it ends, its child
/// processes are gone, and so is what the twin left on a shared broker. Throws InputError if the
/// page cannot be served where it is wanted, and std::runtime_error if a part fails.
std::int64_t run_live(const Experiment& experiment, const std::atomic<bool>& stop);

}  // namespace twind::tools::demo
