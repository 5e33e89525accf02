#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/fleet/shard.hpp"
#include "service/store/batch.hpp"
#include "service/twin/set_aside.hpp"
#include "service/wire/limited_log.hpp"

namespace twind::service {

class WriterThread;
class Twin;

struct StoreOptions {
  std::string path;
  Duration keep = kDefaultKeep;  ///< Of history, events, and twins that nobody follows.
  Shard shard{};
};

/// The store as the thread that owns the twins sees it (docs/reference/store.md). It only gathers:
/// a thread of its own encodes and writes, so between restore() and close() no call waits for the
/// disk.
class StoreWriter {
 public:
  /// How often, in real time, run() is to be called.
  static constexpr Duration kPeriod = std::chrono::milliseconds(200);

  /// Opens or creates the file, locks and checks it. Throws InputError for one that is newer,
  /// damaged, foreign, held or another shard's, and std::runtime_error if its disk is full or
  /// fails. An existing store is not written to before the first run().
  explicit StoreWriter(const StoreOptions& options);

  /// Without close(), what was gathered since the last run() is lost, as in a kill.
  ~StoreWriter();
  StoreWriter(const StoreWriter&) = delete;
  StoreWriter& operator=(const StoreWriter&) = delete;

  /// Where the last daemon stood.
  Resumption resumption() const { return resumption_; }

  /// Shows each stored twin, with `later` filled in. Call it before the first run(). A twin that
  /// is not then followed stays in the file for `keep`.
  void restore(const std::function<void(Snapshot)>& visit);

  /// Keeps a new, restored or reloaded twin from now on. Call it after Twin::recall() and before
  /// the twin is first looked at. The twin must last until forget() or close().
  void follow(Twin& twin);

  /// Call it while the Twin still exists, also for one that a reload is about to replace, or its
  /// newest history is lost. Its snapshot is deleted unless follow() comes before the next run().
  void forget(const std::string& id);

  /// Call it after forget(), and the twin stays in the file for `keep`.
  void shelve(const Snapshot& snapshot) { open_.shelved[snapshot.id] = snapshot; }

  void admitted(const std::string& id, const Sample& sample);
  /// The notice is as published, with the skew in its time. Its twin gets a snapshot out of turn,
  /// so that a restart does not announce it again.
  void announced(const std::string& id, const Notice& notice);
  /// Gives a twin a snapshot out of turn.
  void save_soon(const std::string& id);
  /// Takes the rows of a twin whose recorder is full, if the writer has room for them. While the
  /// store is failing they are thinned instead, so that the twin can go on.
  void relieve(Twin& twin);

  void subscribed(std::vector<std::string> filters);

  /// As MqttLink::heard_until. It tells the next daemon how old its broker's queue may be.
  void heard_until(Time time) { heard_until_ = time; }

  /// Hands what has been gathered to the writer, with a bounded number of snapshots.
  void run(Time now, Duration skew);

  /// Waits until the writer has written all that it was handed, or has failed to.
  void flush();

  /// Snapshots all that has changed, waits for the disk, and lets go of the twins.
  void close(Time now, Duration skew);

  /// From a failed or overdue write until every twin has been saved anew.
  bool failing() const { return failing_; }

  /// The reader also has the rows and events that are not written yet. It may outlive the store
  /// writer.
  PastReader read_past(const PastQuery& query);

 private:
  struct Followed {
    Twin* twin = nullptr;
    bool logging = false;       ///< The store has a snapshot to which its next sample can be added.
    bool changed = true;        ///< Since that snapshot.
    bool urgent = false;        ///< It is in urgent_.
    Time oldest = kNever;       ///< Timeline::oldest() at that snapshot.
    std::uint64_t lessons = 0;  ///< Twin::clock_lessons() then.
    std::size_t logged = 0;     ///< Samples since then.
    std::int64_t batch = 0;     ///< The last batch with samples of it,
    std::size_t slot = 0;       ///< and where in that batch's log they are.
  };

  static bool is_due(const Followed& followed);
  static bool needs_snapshot(const Followed& followed);
  static std::size_t cost_of(const Followed& followed);
  bool has_room() const;
  void hurry(const std::string& id, Followed& followed);
  void take_past(Twin& twin);
  void snapshot(Followed& followed, Time now);
  void snapshot_urgent(Time now);
  void snapshot_unsaved(Time now);
  void continue_round(Time now);
  void hand_over(Time now, Duration skew);
  void drop_log();
  void check_writer();

  std::string path_;
  std::unique_ptr<WriterThread> writer_;
  Resumption resumption_;
  std::map<std::string, Time> dormant_;  ///< Those found so, and since when; until followed.
  LimitedLog log_;
  Duration skew_{};
  Time heard_until_ = kNever;
  Batch open_;  ///< Being gathered.
  std::unordered_map<std::string, Followed> followed_;
  std::deque<std::string> urgent_;   ///< Twins that lose something unless they are saved at once.
  std::deque<std::string> unsaved_;  ///< Twins that are new here, or whose log has a gap.
  std::vector<std::string> round_;
  std::size_t round_runs_ = 0, round_next_ = 0;
  /// Samples of long journals that were written out for the round, and out of turn. The next such
  /// snapshot waits until they are paid off.
  std::size_t round_debt_ = 0, urgent_debt_ = 0;
  std::size_t writer_bytes_ = 0;  ///< As of the last run().
  std::int64_t round_start_ = 0;  ///< The batch in which the round began.
  std::size_t quiet_runs_ = 0;    ///< Since the last batch.
  bool failing_ = false;
  bool resaving_ = false;      ///< Writes succeed again, but not every twin is saved yet.
  std::int64_t whole_at_ = 0;  ///< The batch that completes that; 0 while it is not known.
};

}  // namespace twind::service
