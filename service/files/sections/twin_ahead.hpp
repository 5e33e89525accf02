#pragma once

#include "estimation/filter/filter_settings.hpp"
#include "service/files/sections/twin_signals.hpp"

namespace twind::service {

inline constexpr std::size_t kMostAheads = 100;

/// Whether an input names no place for its readings, and has a file or a topic to stand in for
/// them.
bool has_stand_in(const TomlValue& input);

/// Reads each input's `ahead` into a spec that has its assets. Throws InputError.
void read_aheads(const TomlValue& file, const estimation::FilterSettings& settings,
                 const SignalCollector& signals, TwinSpec& spec);

}  // namespace twind::service
