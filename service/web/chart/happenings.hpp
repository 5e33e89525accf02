#pragma once

#include <string>
#include <vector>

#include "sim_core/kernel/notice.hpp"

namespace twind::service {

/// A stretch of time in which a signal was out.
struct SignalOutage {
  std::string signal;
  Time from{};
  Time to = kNever;  ///< While it lasts.
};

/// A twin's events that are not retracted, and the outages that they tell of, oldest first.
struct Happenings {
  /// Takes in the next event, as it was announced.
  void add(const Notice& notice);

  /// Opens an outage, unless the signal has an open one.
  void begin_outage(const std::string& signal, Time from);

  /// Drops the oldest beyond `most` of each, and says how many events. Routine events go first
  /// while they take over half of the room, so that a flapping link does not push alarms out.
  std::size_t limit_to(std::size_t most);

  Notices events;
  std::vector<SignalOutage> outages;
};

}  // namespace twind::service
