#pragma once

/// A lossless code for a run of samples that are kept and seldom read. Stamps are differences, and
/// a value that is a short decimal or a float is stored as one, so a sample usually takes from 2 to
/// 8 bytes, not 24. It is for memory alone, and no format of any file.

#include <cstddef>
#include <cstdint>

#include "sim_core/kernel/sample.hpp"

namespace twind {

inline constexpr std::size_t kLongestPackedSample = 24;

/// `before` is the stamp of the sample before in the run, or any that unpack() will be given too.
/// The kind may be any number below 4. Returns the end of what it wrote.
std::uint8_t* pack(const Sample& sample, Time before, std::uint8_t* bytes);

/// Turns `sample` from the one before into the next. Returns the end of what it read.
const std::uint8_t* unpack(const std::uint8_t* bytes, Sample& sample);

}  // namespace twind
