#pragma once

#include <atomic>
#include <cstdint>

#include "tools/demo/experiment.hpp"

namespace twind::demo {

/// Runs the motor, then the twin and the publisher, as child processes. Meanwhile it prints the
/// table and records the readings, whose number it returns. However it ends, the children are gone,
/// and so is what the twin left on a shared broker. Throws std::runtime_error if a part fails.
std::int64_t run_live(const Experiment& experiment, const std::atomic<bool>& stop);

}  // namespace twind::demo
