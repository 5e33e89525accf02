#pragma once

#include "tools/demo/subject.hpp"

// The assets that the demos' twins follow. All but the motor are worked out here, apart from the
// models' equations.

namespace twind::tools::demo {

/// The time between the messages of every asset but the motor.
inline constexpr Duration kSlowTick = std::chrono::milliseconds(100);

TrueAsset true_motor(const Experiment& experiment, Random random);
TrueAsset true_heater(const Experiment& experiment, Random random);
TrueAsset true_line(const Experiment& experiment, Random random);
TrueAsset true_battery(const Experiment& experiment, Random random);
TrueAsset true_building(const Experiment& experiment, Random random);

}  // namespace twind::tools::demo
