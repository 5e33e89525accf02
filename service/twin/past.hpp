#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "service/twin/snapshot.hpp"
#include "sim_core/kernel/blueprint.hpp"
#include "sim_core/kernel/notice.hpp"

namespace twind::service {

/// The most rows in a reply to `history`, and the most events.
inline constexpr std::size_t kMostHistoryRows = 10'000;

/// Rows of a twin's past, with what their columns meant when they were made.
struct PastChunk {
  std::shared_ptr<const std::vector<Quantity>> quantities;
  PastRows rows;
};

/// What a `history` request needs from a store. Times are on the paced clock, and ends included.
struct PastQuery {
  std::string id;
  Time from{};
  Time to{};             ///< Of events.
  Time rows_to = kDawn;  ///< Of rows, which end where the rollback window begins.
  /// Asks for the first row of each step after `from`, and stops at one more than `most_rows`.
  /// Without it, the newest `most_rows` are wanted.
  std::optional<Duration> step{};
  std::size_t most_rows = kMostHistoryRows;
};

/// The answer to a PastQuery, oldest first.
struct StoredPast {
  std::vector<PastChunk> chunks;
  Notices events;
};

/// Reads the disk, so it belongs in a Job's `work`. Throws if the store cannot be read.
using PastReader = std::function<StoredPast()>;

}  // namespace twind::service
