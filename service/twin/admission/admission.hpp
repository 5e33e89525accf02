#pragma once

#include <span>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "service/twin/admission/rollback_window.hpp"
#include "service/twin/admission/stamper.hpp"
#include "service/twin/admission/steady_delay.hpp"
#include "service/twin/counts.hpp"
#include "service/twin/usual_gap.hpp"

namespace twind::service {

/// The door to one twin's timeline, and the only place that sees when messages arrive. It fixes
/// each reading's stamp, and accepts it or counts why not.
class Admission {
 public:
  explicit Admission(const TwinSpec& spec);

  /// Takes the readings that one message has for this twin. Those that enter the timeline are
  /// appended to `entered`, and what the user should know of clocks to `news`.
  void admit(std::span<const ingest::Reading> readings, const Arrival& arrival, Timeline& timeline,
             Counts& counts, std::vector<Sample>& entered, Notices& news);

  /// For a twin that starts by itself. Of earlier samples, only each input's newest has any effect,
  /// and that from this time.
  void launch(Time time) { launch_ = time; }

  void limit_window(const WindowLimits& limits) { limits_ = limits; }

  /// As RollbackWindow::edge.
  Time edge(Time now, const Timeline& timeline) { return window_.edge(now, timeline, limits_); }

  /// Until when it is too soon to call the signal silent, going by how its messages arrive: they
  /// may be steadily delayed, or come in batches. kDawn if none has come, or its clock is wrong.
  Time awaited_until(std::uint32_t signal) const;

  /// Whether readings have only just come back after an outage, or are coming far out of order.
  /// Those that are missing may then well explain a mismatch.
  bool expects_backlog(Time now) const;

  /// The stamp of the signal's newest sample to take effect.
  Time newest(std::uint32_t signal) const { return signals_[signal].newest; }

  bool launched() const { return launch_ != kDawn; }
  Time last_heard() const { return last_heard_; }
  const Stamper& stamper() const { return stamper_; }

  /// Takes note of a sample that an earlier process let in after its last serialise().
  void recall(const Sample& sample);

  void serialise(Archive& archive);

 private:
  struct Signal {
    Time newest = kDawn;  ///< Stamp of its newest sample to take effect.
    UsualGap arrivals;    ///< Of samples that were then its newest.
    Duration delay{};     ///< The longest in its latest burst of arrivals.
    Time burst_start = kDawn;
    SteadyDelay wrong_clock;
    int refusals = 0;       ///< For their stamps, in a row.
    Time moved_to = kDawn;  ///< The edge at which its latest too-late inputs took effect,
    std::size_t moved = 0;  ///< and how many did. No sample is a duplicate of those.
  };

  bool is_duplicate(const Sample& sample, const Timeline& timeline) const;
  bool move_to_edge(Sample& sample, Time edge, const Arrival& arrival);
  void accept(const Sample& sample, const Arrival& arrival, Notices& news);
  void note_arrival(const Sample& sample, const Arrival& how);
  void refuse_stamp(const Sample& sample, const Arrival& arrival, Notices& news);
  template <class Words>
  void complain(const Sample& sample, Time now, Notices& news, Words words);

  const TwinSpec* spec_;
  Stamper stamper_;
  RollbackWindow window_;
  WindowLimits limits_;
  std::vector<Signal> signals_;
  Time launch_ = kDawn;
  Time last_complaint_ = kDawn;
  Time last_heard_ = kDawn;
  Time last_disorder_ = kDawn;
};

}  // namespace twind::service
