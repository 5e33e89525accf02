#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "sim_core/kernel/timeline.hpp"

namespace twind::service {

/// Where a twin's timeline is to get to.
struct Goal {
  Time now{};
  Time until{};        ///< No later sample is taken. At most `now`.
  Time tally = kDawn;  ///< Where to count the gates' refusals on the way, if anywhere.
};

/// How far one slice of work brought a twin.
struct SliceProgress {
  Time time = kDawn;     ///< Where `state` is landed.
  bool current = false;  ///< That is the time asked for. Otherwise samples are still waiting.
  std::unique_ptr<State> state{};
  Notices open{};  ///< As from Timeline::present.
  std::optional<std::int64_t> refused_at_tally{};
};

/// Works for the thread's TimeSlice. It touches nothing but the timeline and the report.
inline SliceProgress work_towards(Timeline& timeline, const Goal& goal, Report& report) {
  SliceProgress progress;
  const bool tallies = goal.tally != kDawn;
  if (tallies && timeline.catch_up(std::min(goal.tally, goal.until)) && goal.tally <= goal.until) {
    timeline.present(std::max(goal.tally, timeline.reached()), progress.open)->report(report);
    progress.refused_at_tally = report.refused();
  }
  progress.current = (!tallies || progress.refused_at_tally) && timeline.catch_up(goal.until) &&
                     goal.until == goal.now;
  progress.time = progress.current ? goal.now : timeline.reached();
  progress.state = timeline.present(progress.time, progress.open);
  progress.state->report(report);
  return progress;
}

}  // namespace twind::service
