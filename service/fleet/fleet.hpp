#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "service/forecast/forecaster.hpp"
#include "service/twin/twin.hpp"
#include "service/wire/publisher.hpp"

namespace twind::service {

/// The most twins in one process. Readings for any more are counted as overflow.
inline constexpr std::size_t kMostTwins = 100'000;

/// The largest piece of work that the loop takes on: a product of matrices of about 200 rows.
inline constexpr double kLargestOnTheLoop = 1e7;

/// How long the loop works on a twin before it turns to the next.
inline constexpr Duration kSlice = std::chrono::milliseconds(2);

/// The most twins that get their slices together. No result may depend on the number of threads,
/// so neither does this.
inline constexpr std::size_t kBatchOfTwins = 128;

/// Of live traffic at QoS 0, a twin lets only this many samples wait for its turn.
inline constexpr std::size_t kMostWaiting = 64;

/// A twin comes back to the loop after so many jobs in a row that would have fitted its slice.
inline constexpr int kLightJobsToReturn = 8;

/// The twins of one process, and when each has to be woken.
class Fleet {
 public:
  /// A twin as users are to see it, for the length of one call.
  struct Sight {
    Time time{};
    const Report* report = nullptr;
    const State* state = nullptr;  ///< Null if the twin is behind, and the report its last.
  };
  using Viewer = std::function<void(const Sight&)>;

  /// Work that a twin's turn has left undone.
  struct Arrears {
    Time since{};
    bool woken = false;                        ///< Another turn has come meanwhile.
    std::shared_ptr<std::atomic<bool>> job{};  ///< While a worker has a fork: cancels that.
    std::vector<Viewer> viewers{};
    std::size_t covered = 0;  ///< How many of them came before the slice under way began.
  };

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
    Time newest = kDawn;                  ///< The stamp of its newest sample, published or not.
    bool owed = false;                    ///< Its next state is published, due or not.
    Counts counts;                        ///< Of its own samples.

    Report report;             ///< The newest that has been worked out,
    Time reported_at = kDawn;  ///< and its time.
    std::unique_ptr<Arrears> arrears;
    bool behind = false;      ///< It has said that it cannot keep up.
    bool queued = false;      ///< For another slice.
    bool put_off = false;     ///< Its latest message has called for a slice that is yet to come.
    int jobs_to_return = 0;   ///< While above 0, its work is done by workers.
    std::size_t entered = 0;  ///< Samples since it was last worked on.
    std::size_t most_waiting = kMostWaiting;  ///< Fewer for a while, once a slice was not enough.
    std::size_t load = 0;                     ///< As WindowLimits::load_of.
  };

  using Members = std::map<std::string, Member, std::less<>>;

  /// All four must outlive the fleet.
  Fleet(Host& host, Publisher& publisher, Counts& counts, Forecaster& forecaster);

  /// The id must be new.
  Member& add(const TwinSpec& spec, const Asset& asset);

  /// Null if there is no such twin.
  Member* find(std::string_view id);

  const Members& members() const { return members_; }

  /// Gives up all its members.
  Members disband();

  /// As Twin::lose.
  void lose(Member& member, std::uint32_t signal);

  /// Gives a twin its readings from one message. Any work that they call for may wait for run().
  void deliver(Member& member, std::span<const ingest::Reading> readings, const Arrival& arrival);

  /// Gives a twin settings that are stamped with the present, and publishes the state they make.
  void set(Member& member, std::span<const Sample> settings);

  /// Shows the twin as it is now, having taken all that it was given: at once, or when the work is
  /// done. Its events are published on the way. `viewer` is called once, on this thread.
  void look(Member& member, Viewer viewer);

  /// Publishes every twin's info and state. What takes long is left to run().
  void introduce_all();

  /// Announces every event up to now, of the twins that can get there within a second.
  void flush();

  /// As Service::launch.
  void launch_all();

  /// Wakes or retires the twins that are due, for a few milliseconds at most.
  void run();
  Time next_deadline() const;

  /// Whether it has work in hand that waits for no time.
  bool is_busy() const { return !queue_.empty() || !unintroduced_.empty() || !put_off_.empty(); }

  /// Cancels the work on every twin, and starts no more. Viewers see what the twins last knew.
  void stop();

  /// Whether most of the latest messages were of the present, and not a device's stored past,
  /// nor the first of many new twins. Only such traffic can be a lasting flood.
  bool traffic_is_live() const { return liveness_ > 0 && host_.now() >= growing_until_; }

  /// The longest that a result has come after it was due, since the last call.
  Duration take_lag() { return std::exchange(lag_, {}); }

  /// Why a `hard` twin has stopped; empty while all is well.
  const std::string& overrun() const { return overrun_; }

 private:
  /// One slice of work on one twin: towards the present, unless it is only to work off a debt.
  struct Slice {
    Member* member = nullptr;
    std::size_t debt = 0;  ///< So many samples,
    Time debt_until{};     ///< of those stamped up to then.
    SliceProgress progress{};
    Report report{};
  };

  static Time retirement_of(const Member& member);
  Time end_of_turn(Time start) const;
  void schedule(Member& member, Time time);
  void repeat_standing(Member& member, Time now);
  void tell_news(Member& member);
  void keep_up(Member& member, const Arrival& arrival);
  void introduce_until(Time end);
  void introduce(Member& member);
  void retire(Member& member);
  bool begin_turn(Member& member, Time now);
  void carry_on(Member& member, const State& state, Time now);
  void start_forecasts(Member& member, const State& state, Time now);
  void take_forecast(Member& member, std::size_t index, Time start, Forecast forecast);
  Time next_for_alarms(const Member& member, Time now) const;
  void publish(Member& member, Time now);
  bool status_changed(const Member& member) const;
  bool may_publish(Twin& twin, Time due);

  // In fleet_diagnoses.cpp.
  void diagnose(Member& member, const State& state, Time now);

  // In fleet_turns.cpp.
  bool on_the_loop(Member& member, const std::function<void()>& work) const;
  std::span<Slice> work_on(std::span<Slice> slices, Time now, Time end);
  void review(std::span<Slice> slices, bool at_once = false);
  void record_past(std::vector<Member*> members, Time now);
  std::unique_ptr<State> state_at(Member& member, Time now, bool at_once = false);
  std::size_t take_turns(std::span<Slice> slices, Time now, Time end);
  void end_turn(Member& member, const State* state, Time now);
  void put_off(Slice slice);
  void work_on_put_off();
  void wake_due(Time start, Time now);
  void work_on_queue();

  // In fleet_work.cpp.
  void weigh(Member& member);
  void defer(Member& member, Time now);
  void enqueue(Member& member);
  bool goes_on_here(Member& member, Time now);
  void fork(Member& member, Time now);
  void take_result(Member& member, const State* state, Time time);
  Duration patience_with(const Member& member) const;
  void wait_on(Member& member, Time now);
  Sight last_sight(const Member& member, Time now);
  static void mark_behind(Report& report, Duration behind);
  void dismiss_viewers(Member& member);
  void abandon_work();

  Host& host_;
  Publisher& publisher_;
  Counts& counts_;
  Forecaster& forecaster_;
  Members members_;
  std::map<std::pair<Time, std::string_view>, Member*> agenda_;  ///< By wake_at and id.
  std::deque<Member*> queue_;             ///< Those that want another slice, in turn.
  std::deque<std::string> unintroduced_;  ///< By id.
  std::vector<Slice> put_off_;            ///< Until there is a batch of them, or the next run().
  Time busy_at_{};                        ///< When any of the three was last seen to.
  Duration usual_turn_{}, usual_debt_{}, usual_past_{};  ///< What a slice of each kind takes.
  std::size_t load_ = 0;                                 ///< Of all members.
  Duration lag_{};
  std::string overrun_;
  bool stopped_ = false;
  Time growing_until_ = kDawn;
  int liveness_ = 0;             ///< Goes up with each live message, and down with each other.
  std::vector<Sample> entered_;  // Scratch.
  Report report_;                // Scratch.
};

}  // namespace twind::service
