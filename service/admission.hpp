#pragma once

#include <span>
#include <vector>

#include "ingest/decoder.hpp"
#include "ingest/jitter_buffer.hpp"
#include "service/counts.hpp"
#include "service/stamper.hpp"
#include "service/twin_spec.hpp"
#include "service/usual_gap.hpp"
#include "sim_core/timeline.hpp"

namespace twind {

/// The most samples that one twin keeps. Past half of it, the rollback window is shortened.
inline constexpr std::size_t kMostJournalSamples = 2'000'000;

/// How far ahead of our clock a stamp may be. Such a sample waits until its time has come.
inline constexpr Duration kMostAhead = std::chrono::seconds(5);

/// The door to one twin's timeline, and the only place that sees when messages arrive. It fixes
/// each reading's stamp, and accepts it or counts why not.
class Admission {
 public:
  explicit Admission(const TwinSpec& spec);

  /// Takes the readings that one message has for this twin. Those that enter the timeline are
  /// appended to `entered`, and what the user should know of clocks to `news`.
  void admit(std::span<const Reading> readings, const Arrival& arrival, Timeline& timeline,
             Counts& counts, std::vector<Sample>& entered, Notices& news);

  /// No sample stamped before this can be accepted any more. It never goes back.
  Time edge(Time now, const Timeline& timeline);

  /// Whether it is too soon to call the signal silent, going by how its messages arrive: they
  /// may be steadily delayed, or come in batches.
  bool awaits(std::uint32_t signal, Time now) const;

 private:
  struct Signal {
    Time newest = kDawn;  ///< Stamp of its newest sample to take effect.
    UsualGap arrivals;    ///< Of samples that were then its newest.
    Duration delay{};     ///< The longest in its latest burst of arrivals.
    Time burst_start = kDawn;
    int refusals = 0;  ///< For their stamps, in a row.
  };

  void note_newest(const Sample& sample, Time arrival);
  void refuse_stamp(const Sample& sample, const Arrival& arrival, Notices& news);

  const TwinSpec* spec_;
  Stamper stamper_;
  JitterBuffer buffer_;
  std::vector<Signal> signals_;
  Time newest_ = kDawn;
  Time edge_ = kDawn;
  Time last_complaint_ = kDawn;
};

}  // namespace twind
