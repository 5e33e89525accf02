#pragma once

#include <memory>
#include <span>
#include <vector>

#include "service/admission.hpp"
#include "service/alarms/foresight.hpp"
#include "service/announcer.hpp"

namespace twind {

/// One asset's twin: its timeline, and what has to stay outside it so that a replay does not
/// repeat it.
class Twin {
 public:
  /// `spec` and `counts`, which a whole service shares, must outlive the twin.
  Twin(const TwinSpec& spec, const Asset& asset, Counts& counts);

  const TwinSpec& spec() const { return *spec_; }
  const std::string& id() const { return id_; }
  const Timeline& timeline() const { return timeline_; }
  Foresight& foresight() { return foresight_; }

  /// Takes one message's readings. Those that enter the timeline are appended to `entered`.
  void receive(std::span<const Reading> readings, const Arrival& arrival,
               std::vector<Sample>& entered);

  /// Enters settings, all of them or none. They pass by admission, and count as no sample.
  void set(std::span<const Sample> settings);

  /// Starts a twin that runs by its own events, with the sample that its Blueprint gave for that.
  void launch(const Sample& sample) {
    admission_.launch(sample.time);
    timeline_.insert(sample);
  }

  /// As Timeline::catch_up.
  bool catch_up(Time now, std::size_t budget) { return timeline_.catch_up(now, budget); }

  /// The state at `now`, which never goes back, with `report` as users are to see it. Events up
  /// to `horizon` become news, and what has left the rollback window is let go.
  std::unique_ptr<State> present(Time now, Time horizon, Report& report);

  /// When after `now` a dropout could next be announced, if nothing more arrives.
  Time next_timeout(Time now) const;

  /// Events that are waiting to be published, oldest first. The caller clears them.
  Notices& news() { return news_; }

 private:
  void excuse_awaited_signals(Time now, Report& report, Notices& open) const;
  void count_gated(const Report& report);

  const TwinSpec* spec_;
  std::string id_;
  Counts* counts_;
  Timeline timeline_;
  Admission admission_;
  Announcer announcer_;
  Foresight foresight_;
  Notices news_;
  std::int64_t gated_ = 0;  ///< This twin's share of Counts::gated.
};

}  // namespace twind
