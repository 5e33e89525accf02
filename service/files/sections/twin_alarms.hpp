#pragma once

#include <absl/time/time.h>

#include "service/files/sections/twin_values.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind {
class EquationModel;
}  // namespace twind

namespace twind::service {

inline constexpr std::size_t kMostAlarms = 1000;  ///< And as many [forecasts].
inline constexpr Duration kShortestEvery = std::chrono::milliseconds(100);

/// Reads [alarms] and [forecasts] into a spec that has its blueprint. Conditions take their
/// units from `model` unless that is null, and `hour` is told in `zone`.
void read_alarms(const TomlValue& file, const EquationModel* model, absl::TimeZone zone,
                 TwinSpec& spec);

}  // namespace twind::service
