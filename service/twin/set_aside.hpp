#pragma once

#include <string>
#include <vector>

#include "service/twin/snapshot.hpp"

namespace twind::service {

/// How long the store keeps what nobody uses, and a twin what an edit has dropped.
inline constexpr Duration kDefaultKeep = std::chrono::days(7);

/// Beyond this many, the latest makes way: the oldest knows what was there before the trouble.
inline constexpr std::size_t kMostSetAside = 4;

/// A twin as it was before an edit that dropped something, in case the edit is undone.
struct SetAside {
  Snapshot snapshot{};
  Time until{};
  std::vector<std::string> dropped{};  ///< What Twin::recall says of it under the present files.
};

/// Adds to a snapshot those whose time has not run out.
void attach_set_aside(Snapshot& snapshot, const std::vector<SetAside>& all);

/// Those of a snapshot that last beyond `now`, oldest first. Throws InputError if they make no
/// sense.
std::vector<SetAside> set_aside_in(const Snapshot& snapshot, Time now);

}  // namespace twind::service
