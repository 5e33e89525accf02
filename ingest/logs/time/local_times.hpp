#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/time/time.h>

#include "sim_core/base/time.hpp"

namespace twind::ingest {

/// A log's times in the order of its file. A series is the rows of one asset or tag, which a file
/// keeps in order even where it groups or interleaves them.
struct RowSequence {
  std::vector<Time> times{};
  std::vector<bool> local{};            ///< The time is what a wall clock showed, in no zone yet.
  std::vector<std::uint32_t> series{};  ///< Counted from 0. Empty if there is only one.

  std::uint32_t series_of(std::size_t row) const { return series.empty() ? 0 : series[row]; }
};

/// The steps from each row to the next of its series.
struct TimeSteps {
  std::size_t forward = 0;
  std::size_t back = 0;
  std::size_t still = 0;
  Duration longest{};
  Duration shortest = Duration::max();  ///< Above 0.
};

TimeSteps count_steps(const RowSequence& rows);

/// A local time that stands for no instant, or for either of two.
struct ClockChange {
  Time local{};
  bool skipped = false;
};

/// Turns local times into UTC. In the hour that repeats when summer time ends, the order of the
/// rows tells the first pass from the second. Gives the first time that it cannot place.
std::optional<ClockChange> apply_zone(RowSequence& rows, const absl::TimeZone& zone);

/// For a log that has no zone: a local time at which its rows go through an hour again, as clocks
/// do when summer time ends.
std::optional<Time> find_repeated_hour(const RowSequence& rows);

}  // namespace twind::ingest
