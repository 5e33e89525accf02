#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <functional>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind {

/// The events that a state has scheduled for itself. They are plain data, so a copy of the
/// calendar holds the same future.
///
/// The order is total: by time, then by `Kind`'s own order, then by subject. It does not depend
/// on the order of scheduling.
template <class Kind>
class Calendar {
 public:
  struct Event {
    Time time;
    Kind kind;
    std::uint32_t subject = 0;  ///< Which signal, machine or alarm.

    auto operator<=>(const Event&) const = default;
  };

  void schedule(const Event& event) {
    events_.insert(std::ranges::upper_bound(events_, event, std::greater()), event);
  }

  void cancel(Kind kind, std::uint32_t subject) {
    std::erase_if(events_, [&](const Event& e) { return e.kind == kind && e.subject == subject; });
  }

  /// kNever if nothing is scheduled.
  Time next_time() const { return events_.empty() ? kNever : events_.back().time; }

  /// Hands each event up to and including `until` to `handle`, which may schedule and cancel more.
  template <class Handler>
  void run(Time until, Handler&& handle) {
    while (!events_.empty() && events_.back().time <= until) {
      const Event event = events_.back();
      events_.pop_back();
      handle(event);
    }
  }

  /// Latest first.
  const std::vector<Event>& events() const { return events_; }

  bool operator==(const Calendar&) const = default;

 private:
  // A state has about one event for each of its parts, so a sorted array beats a heap.
  std::vector<Event> events_;
};

}  // namespace twind
