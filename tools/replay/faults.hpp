#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/random.hpp"
#include "sim_core/base/time.hpp"

namespace twind::tools {

/// Gaussian noise on a column, or on a field of a recording's payloads.
struct Noise {
  std::string field{};
  double sd = 0;
};

struct Outage {
  Duration start{};  ///< From the first message.
  Duration length{};
};

/// What a replay does to a clean log. Durations are in the log's own time, whatever the speed.
struct Faults {
  std::vector<Noise> noise{};
  Duration jitter{};      ///< Each message is delayed by up to this much.
  double drop = 0;        ///< The chance that a message is lost.
  double duplicate = 0;   ///< The chance that a message is sent twice.
  double late_share = 0;  ///< The chance that a message is delayed by up to `late_by` more.
  Duration late_by{};
  std::vector<Outage> outages{};
  bool backlog = false;     ///< An outage's messages are sent at its end, not lost.
  Duration clock_offset{};  ///< Added to the stamps.
  std::uint64_t seed = 1;

  /// Each fault draws from a stream of its own, so that turning one on leaves the rest as they
  /// were.
  Random stream(std::string_view name) const { return Random(seed).fork(stable_hash(name)); }
};

}  // namespace twind::tools
