#pragma once

#include <vector>

#include "ingest/clocks/jitter_buffer.hpp"
#include "service/twin/twin_spec.hpp"
#include "sim_core/kernel/timeline.hpp"

namespace twind::service {

/// The most samples that one twin keeps. Past half of it, any rollback window is shortened.
inline constexpr std::size_t kMostJournalSamples = 2'000'000;

/// How many samples a twin with no stated `rollback` may keep. As given here, for a small fleet.
struct WindowLimits {
  std::size_t waiting = 250'000;                  ///< For the sake of readings that may yet come.
  std::size_t filling = kMostJournalSamples / 2;  ///< While a backlog is coming in.
  std::size_t most = kMostJournalSamples;         ///< Taken or not. Any more are overflow.

  /// Each limit falls to an equal share once the fleet as a whole holds too much.
  static WindowLimits of_fleet(std::size_t twins, std::size_t load);

  /// What a timeline adds to that load, in samples.
  static std::size_t load_of(const Timeline& timeline);
};

/// How far back a twin still takes samples (docs/reference/timing.md). Unless its file states
/// `rollback`, the window stays open over every gap in which readings may yet turn up.
class RollbackWindow {
 public:
  explicit RollbackWindow(const TwinSpec& spec);

  /// Takes note of a reading that was accepted.
  void add(const Sample& sample, Time arrival);

  /// No sample that arrives from `now` on is accepted if stamped before this. It never goes back.
  Time edge(Time now, const Timeline& timeline, const WindowLimits& limits);

  /// As JitterBuffer::released.
  Time released(Time now) { return buffer_.released(now); }

  void serialise(Archive& archive);

 private:
  /// A stretch between two stamps of a signal, or several that lie close together.
  struct Gap {
    Time from = kDawn, to = kDawn;
    Time until = kDawn;  ///< It is given up on once a sample has this stamp.
  };

  bool is_expected(std::size_t signal) const;
  void open_gap(Time from, Time to, Time arrival);
  Time oldest_wanted();

  const TwinSpec* spec_;
  ingest::JitterBuffer buffer_;
  std::vector<Time> newest_of_;  ///< Each signal's newest stamp.
  std::vector<Gap> gaps_;
  Time newest_ = kDawn;
  Time edge_ = kDawn;
  Time last_backlog_ = kDawn;  ///< When a reading last came long after its stamp.
  Time laggard_ = kDawn;   ///< The least of newest_of_ among expected signals, or a little less.
  std::size_t added_ = 0;  ///< Since that was worked out.
};

}  // namespace twind::service
