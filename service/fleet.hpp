#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "service/forecast/forecaster.hpp"
#include "service/outlet.hpp"
#include "service/twin.hpp"

namespace twind {

/// The most twins in one process. Readings for any more are counted as overflow.
inline constexpr std::size_t kMostTwins = 100'000;

/// The twins of one process, and when each has to be woken.
class Fleet {
 public:
  /// A twin and its place on the agenda.
  struct Member {
    std::shared_ptr<Twin> twin;  ///< Forecasts under way watch it, to learn if it has gone.
    Time joined{};
    Time heard{};  ///< The arrival of its latest readings.
    Time publish_at = kNever;
    Time wake_at = kNever;
    bool resting = true;                  ///< Has no live signal, so it publishes seldom.
    std::vector<std::string_view> shown;  ///< Each signal's status, as last published.
    std::vector<bool> alarmed;            ///< Likewise, whether each alarm is active.
    std::vector<bool> unjudged;           ///< Likewise. Empty until it has published.
    std::string_view status = "waiting";  ///< Likewise, its own.
    Time newest = kDawn;                  ///< Likewise, the stamp of its newest sample.
    Counts counts;                        ///< Of its own samples.
  };

  using Members = std::map<std::string, Member, std::less<>>;

  /// All four must outlive the fleet.
  Fleet(Host& host, Outlet& outlet, Counts& counts, Forecaster& forecaster);

  /// The id must be new.
  Member& add(const TwinSpec& spec, const Asset& asset);

  /// Null if there is no such twin.
  Member* find(std::string_view id);

  const Members& members() const { return members_; }

  /// Gives up all its members.
  Members disband();

  /// Gives a twin its readings from one message.
  void deliver(Member& member, std::span<const Reading> readings, const Arrival& arrival);

  /// Gives a twin settings that are stamped with the present, and publishes the state they make.
  void set(Member& member, std::span<const Sample> settings);

  /// The twin now, as users are to see it. Its events up to `horizon` are published on the way.
  std::unique_ptr<State> look(Twin& twin, Time now, Time horizon, Report& report);

  /// Publishes a twin's info and state.
  void introduce(Member& member);
  void introduce_all();

  /// As Service::launch.
  void launch_all();

  /// Wakes or retires the twins that are due, for a few milliseconds at most.
  void run();
  Time next_deadline() const { return agenda_.empty() ? kNever : agenda_.begin()->first.first; }

  void stop_waking() { stopped_ = true; }

  /// Whether most of the latest messages were of the present, and not a device's stored past.
  bool traffic_is_live() const { return liveness_ > 0; }

  /// The longest that a result has come after it was due, since the last call.
  Duration take_lag() { return std::exchange(lag_, {}); }

  /// Why a `hard` twin has stopped; empty while all is well.
  const std::string& overrun() const { return overrun_; }

 private:
  void schedule(Member& member, Time time);
  void keep_up(Twin& twin, const Arrival& arrival);
  void retire(Member& member);
  void wake(Member& member, Time now);
  void start_forecasts(Member& member, const State& state, Time now);
  void take_forecast(Member& member, std::size_t index, Time start, Forecast forecast);
  Time next_for_alarms(const Member& member, Time now) const;
  bool catch_up(Twin& twin, Time now, std::size_t budget = SIZE_MAX);
  void publish(Member& member, Time now);
  bool status_changed(const Member& member) const;
  bool may_publish(Twin& twin, Time due);

  Host& host_;
  Outlet& outlet_;
  Counts& counts_;
  Forecaster& forecaster_;
  Members members_;
  std::map<std::pair<Time, std::string_view>, Member*> agenda_;  ///< By wake_at and id.
  Duration lag_{};
  std::string overrun_;
  bool stopped_ = false;
  int liveness_ = 0;             ///< Goes up with each live message, and down with each other.
  std::vector<Sample> entered_;  // Scratch.
  Report report_;                // Scratch.
};

}  // namespace twind
