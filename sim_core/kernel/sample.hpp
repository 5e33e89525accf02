#pragma once

#include <cstdint>
#include <tuple>

#include "sim_core/base/time.hpp"

namespace twind {

/// In the order in which samples with one stamp take effect.
enum class SampleKind : std::uint8_t {
  input,    ///< Holds until the next one.
  sensor,   ///< Evidence about the state.
  setting,  ///< Makes a value so. Its `signal` is no channel: only its Blueprint can read it.
};

/// One reading of one signal: the only way in which the outside world changes a state.
struct Sample {
  Time time{};
  SampleKind kind = SampleKind::input;
  std::uint32_t signal = 0;
  double value = 0;  ///< Finite.

  bool is_of(std::size_t channel) const { return kind != SampleKind::setting && signal == channel; }

  bool operator==(const Sample&) const = default;
};

/// The order of the journal: time, kind, signal and, for sensors, value. Two values of one input
/// with one stamp are tied, and keep their order of arrival: the later is the one in force.
/// So are all settings with one stamp.
inline bool comes_before(const Sample& a, const Sample& b) {
  const auto key = [](const Sample& s) {
    return std::tuple(s.time, s.kind, s.kind == SampleKind::setting ? 0 : s.signal,
                      s.kind == SampleKind::sensor ? s.value : 0.0);
  };
  return a.time != b.time ? a.time < b.time : key(a) < key(b);
}

}  // namespace twind
