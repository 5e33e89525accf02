#pragma once

#include <vector>

#include "sim_core/base/time.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::ingest {

/// Decides how long the order of samples stays open. Each sample is held for a fixed time from
/// its arrival, so a steady delay costs nothing; then it is released, with all stamped before it.
///
/// The samples themselves wait in the timeline, which keeps them in order and can already use
/// them for the present. So the buffer adds no lag, and only has to remember stamps.
class JitterBuffer {
 public:
  explicit JitterBuffer(Duration hold) : hold_(hold) {}

  /// A sample from a clock that is a little ahead is held until its stamp at least.
  void add(Time stamp, Time arrival);

  /// The newest stamp released by `now`; kDawn if none is. An older sample has missed the buffer.
  Time released(Time now);

  void serialise(Archive& archive);

 private:
  struct Held {
    Time stamp;
    Time until;
  };

  Duration hold_;
  std::vector<Held> held_;  ///< From `first_` on, ascending in both stamp and until.
  std::size_t first_ = 0;
  Time released_ = kDawn;
};

}  // namespace twind::ingest
