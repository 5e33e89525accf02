#pragma once

#include <optional>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::ingest {

/// A clock that has the right rate and the wrong time: an uptime, or a device with no NTP.
///
/// Its offset is the least that has been seen of arrival minus stamp, since a message cannot
/// arrive before it is sent. A newly learned offset holds only for stamps newer than all before
/// it, so a stamp is always placed at the same time, and a repeat is seen to be one.
class DeviceClock {
 public:
  /// Learns from a message's newest stamp. If the clock has jumped, returns by how much.
  std::optional<Duration> observe(Time stamp, Time arrival);

  /// Where a stamp lies on our clock. Needs one observe() first.
  Time place(Time stamp) const;

  /// What the next new stamp would be moved by. Empty before the first observe().
  std::optional<Duration> offset() const;

  /// Takes note of a sample that an earlier process placed at `time`.
  void recall(Time time);

  void serialise(Archive& archive);

 private:
  struct Stretch {
    Time from;  ///< On the device's clock.
    Duration offset;
  };

  /// Messages that are all late by about the same time, as after a jump back.
  struct Suspicion {
    Duration offset{};
    Time since{};
    int messages = 0;
  };

  bool has_jumped(Time stamp, Time arrival);
  void follow(Time stamp, Time arrival);
  void adopt(Duration offset);

  std::vector<Stretch> stretches_;  ///< Oldest first.
  Time newest_{};                   ///< Stamp.
  Time heard_{};                    ///< Arrival of the last message that was about on time.
  Time review_at_{};
  Duration least_delay_{};  ///< Since the last review.
  Suspicion suspicion_;
};

}  // namespace twind::ingest
