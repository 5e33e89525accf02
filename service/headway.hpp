#pragma once

#include <memory>

#include "sim_core/timeline.hpp"

namespace twind {

/// How far one slice of work brought a twin.
struct Headway {
  Time time = kDawn;     ///< Where `state` is landed.
  bool current = false;  ///< That is the time asked for. Otherwise samples are still waiting.
  std::unique_ptr<State> state{};
  Notices open{};  ///< As from Timeline::present.
};

/// Works towards `now` for the thread's TimeSlice, taking no sample after `until`. It touches
/// nothing but the timeline.
inline Headway work_towards(Timeline& timeline, Time now, Time until, Report& report) {
  Headway headway{.current = timeline.catch_up(until) && until == now};
  headway.time = headway.current ? now : timeline.reached();
  headway.state = timeline.present(headway.time, headway.open);
  headway.state->report(report);
  return headway;
}

}  // namespace twind
