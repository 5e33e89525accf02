#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim_core/kernel/notice.hpp"

namespace twind {

/// What one look at the evidence makes of a mismatch.
struct Finding {
  Notice notice{};     ///< A diagnosis.
  bool clear = false;  ///< Its first cause is all but certain, and its size is known.
  int change = 0;      ///< How many earlier changes of this episode it takes as settled.
};

/// The findings of an episode so far, and all that the next look needs of them.
struct Findings {
  virtual ~Findings() = default;

  std::vector<Finding> list{};  ///< Oldest first.
};

/// The readings round a mismatch. It never changes, so any thread may weigh it, while its Blueprint
/// lives.
struct Evidence {
  virtual ~Evidence() = default;

  /// `earlier` may be null, or of any evidence from the same state. It only saves work. Throws
  /// Interrupted if a TimeSlice says so. Null if there is nothing to weigh.
  virtual std::shared_ptr<const Findings> weigh(const Findings* /*earlier*/) const {
    return nullptr;
  }

  int episode = 0;        ///< They are counted from 1, since the state was made or restored.
  Time mismatch = kDawn;  ///< Its first.
  Time time = kDawn;      ///< Of its newest reading; kDawn if there is nothing to weigh.
  std::uint64_t fingerprint = 0;  ///< Other readings give another.
};

}  // namespace twind
