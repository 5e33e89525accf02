#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "service/ahead/stand_ins.hpp"
#include "service/diagnosis/diagnoser.hpp"
#include "service/forecast/forecast_scheduler.hpp"
#include "service/twin/admission/admission.hpp"
#include "service/twin/admission/standing_values.hpp"
#include "service/twin/announcer.hpp"
#include "service/twin/outages.hpp"
#include "service/twin/past_recorder.hpp"
#include "service/twin/set_aside.hpp"
#include "service/twin/slice_progress.hpp"

namespace twind {
struct Losses;
}  // namespace twind

namespace twind::service {

/// One asset's twin: its timeline, and what has to stay outside it so that a replay does not
/// repeat it.
class Twin {
 public:
  /// `spec` and `counts`, which a whole service shares, must outlive the twin.
  Twin(const TwinSpec& spec, const Asset& asset, Counts& counts);

  const TwinSpec& spec() const { return *spec_; }
  const std::string& id() const { return asset_.id; }
  const Timeline& timeline() const { return timeline_; }
  Timeline& timeline() { return timeline_; }  ///< For working on it; samples enter by receive().
  ForecastScheduler& scheduler() { return scheduler_; }
  Diagnoser& diagnoser() { return diagnoser_; }
  const Diagnoser& diagnoser() const { return diagnoser_; }
  Bulletins& bulletins() { return bulletins_; }
  const Bulletins& bulletins() const { return bulletins_; }

  /// Takes one message's readings. Those that enter the timeline are appended to `entered`.
  void receive(std::span<const ingest::Reading> readings, const Arrival& arrival,
               std::vector<Sample>& entered);

  bool has_standing() const { return !standing_.empty(); }

  /// Enters again the values that stand through a silence, and appends them to `entered`.
  void repeat_standing(Time now, std::vector<Sample>& entered);

  /// The signal's sender has died.
  void lose(std::uint32_t signal, Time now);

  /// Signals that are sent by exception are out, unless they are heard from by the deadline.
  void expect_by(Time deadline);

  /// Enters settings, all of them or none. They pass by admission, and count as no sample.
  void set(std::span<const Sample> settings);

  /// Starts a twin that runs by its own events, with the sample that its Blueprint gave for that.
  void launch(const Sample& sample) {
    admission_.launch(sample.time);
    timeline_.insert(sample);
  }

  void limit_window(const WindowLimits& limits) { admission_.limit_window(limits); }

  /// What there is to do on its timeline.
  Goal goal(Time now) const { return {now, now, std::min(recalled_until_, now)}; }

  /// Takes in work on its timeline: `report` becomes what users are to see, and events up to
  /// `horizon` become news.
  void review(SliceProgress& progress, Time horizon, Report& report);

  /// After review(), lets go of what has left the rollback window and is recorded.
  void let_go(Time now);

  /// All the work there is, at once: the state at `now`, which never goes back, then review(),
  /// and as much of let_go() as the recorder has room for.
  std::unique_ptr<State> present(Time now, Time horizon, Report& report);

  /// Whether the signal's next message is not overdue yet.
  bool awaits(std::uint32_t signal, Time now) const {
    return now < admission_.awaited_until(signal);
  }

  /// Whether stored messages may be about to fill a gap, and so undo a mismatch.
  bool expects_backlog(Time now) const { return admission_.expects_backlog(now); }

  /// When after `now` a dropout could next be announced, if nothing more arrives.
  Time next_timeout(Time now) const;

  /// Events that are waiting to be published, oldest first. The caller clears them.
  Notices& news() { return news_; }

  /// Its readings that the gates have refused, as of the last present().
  std::int64_t gated() const { return gated_; }

  /// Whether launch() has been called, in this process or before a recall(). Once is enough.
  bool launched() const { return admission_.launched(); }

  /// When its latest accepted sample arrived; kDawn if none has.
  Time last_heard() const { return admission_.last_heard(); }

  /// All that it knows. It costs a copy of one state and of the journal.
  Snapshot remember(Time now) const;

  /// Has a fresh twin go on from a snapshot, with all that still applies under its own files.
  /// Returns a line for each thing dropped. A snapshot that makes no sense leaves the twin fresh.
  /// A snapshot that loses something is set aside for `keep` from `now`, and a later recall under
  /// files that undo the edit takes that up again.
  std::vector<std::string> recall(const Snapshot& snapshot, Time now = kDawn, Duration keep = {});

  /// Rises whenever a device clock's offset is learned anew. Snapshot::later cannot carry that, so
  /// a twin whose count has risen is worth remembering before its turn.
  std::uint64_t clock_lessons() const { return admission_.stamper().lessons(); }

  /// From now on, what the timeline is about to forget is recorded. After a recall(), rows since
  /// the snapshot's checkpoint come again.
  void record_past() { recorder_ = std::make_unique<PastRecorder>(*spec_); }

  /// Null until then.
  PastRecorder* recorder() { return recorder_.get(); }

 private:
  void take_over(const Snapshot& snapshot, Archive& archive);
  std::optional<Twin> recalled_from(const Snapshot& snapshot, Losses& losses) const;
  void add_samples_of(const Twin& later);
  void graft(Twin& earlier, const std::function<bool(const std::string&, bool)>& wanted);
  std::vector<ingest::Reading> restamp_revivals(std::span<const ingest::Reading> readings) const;
  void note_standing(const ingest::Reading& reading, Time arrival);
  void excuse_awaited_signals(Time now, Report& report, Notices& open) const;
  void count_gated(const Report& report);

  const TwinSpec* spec_;
  Asset asset_;
  Counts* counts_;
  Timeline timeline_;
  Admission admission_;
  Announcer announcer_;
  ForecastScheduler scheduler_;
  Diagnoser diagnoser_;
  Bulletins bulletins_;
  StandIns stand_ins_;
  Outages outages_;
  StandingValues standing_;
  Time forgotten_before_ = kDawn;
  Notices news_;
  std::int64_t gated_ = 0;       ///< This twin's share of Counts::gated.
  Time recalled_until_ = kDawn;  ///< Of the samples that earlier processes counted.
  std::unique_ptr<PastRecorder> recorder_;
  std::vector<SetAside> set_aside_;
};

}  // namespace twind::service
