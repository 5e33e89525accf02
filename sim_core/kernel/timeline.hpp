#pragma once

#include <memory>
#include <vector>

#include "sim_core/kernel/journal.hpp"
#include "sim_core/kernel/state.hpp"
#include "sim_core/kernel/trace.hpp"

namespace twind {

/// A state with a past that can be corrected: a journal of samples, a few checkpoints, and a head
/// that works through the journal when a result is needed.
///
/// Samples may be inserted in any order. One that lands behind the head sends the head back to a
/// checkpoint, which costs one assignment; the replay waits for the next catch_up(), so a run of
/// late samples is paid for once. Work that is Interrupted sends the head back in the same way.
class Timeline {
 public:
  /// `start` has taken every sample stamped up to `reached`, and none may be inserted there.
  explicit Timeline(std::unique_ptr<State> start, Time reached = kDawn);

  /// These two and the journal are all that it takes to make the timeline again.
  const State& start() const { return *checkpoints_.front().state; }
  Time start_reached() const { return checkpoints_.front().reached; }

  const Journal& journal() const { return journal_; }

  /// The stamp must not be before any edge given to forget_before().
  void insert(const Sample& sample);

  /// Works through the samples stamped up to `until`, but stops at the first new stamp after
  /// `budget` of them, or after the thread's TimeSlice. Returns whether it got through.
  bool catch_up(Time until, std::size_t budget = SIZE_MAX);

  /// How far the head has got.
  Time reached() const { return head_.reached; }

  /// A copy of the state, landed on `now`, which is not before reached(). `notices` gets all that
  /// are not final yet, including those of the last part-step.
  std::unique_ptr<State> present(Time now, Notices& notices);

  /// Those that the head has written, and that are not final.
  const Notices& notices() const { return notices_; }

  /// A timeline for another thread to work on: the head, and the samples up to `until`.
  Timeline fork(Time until);

  /// Takes over the work of the latest fork, as far as no sample has since been inserted behind
  /// it. Nothing but insert() may have changed this timeline meanwhile.
  void join(Timeline fork);

  /// What start_reached() would be after forget_before(edge). That checkpoint then stays until
  /// the next call.
  Time pin_before(Time edge) { return pinned_ = checkpoint_before(edge).reached; }

  /// Gives up the power to take samples stamped before `edge`, and with it their memory.
  /// Returns the notices that no correction can undo any more.
  Notices forget_before(Time edge);

  /// The past at each of `times`, which ascend and are not before oldest().
  Trace trace(std::vector<Time> times) const;

  /// The earliest time that trace() can show; kNever before the first sample.
  Time oldest() const;

  /// Samples that the head has yet to take.
  std::size_t pending() const { return journal_.size() - head_.samples; }

  /// The stamp of the first of them; kNever if there is none.
  Time next_pending() const { return journal_.time_at(head_.samples); }

 private:
  /// A state that has taken every sample stamped up to `reached`, and none after.
  struct Checkpoint {
    std::unique_ptr<State> state;
    Time reached = kDawn;
    std::size_t samples = 0;  ///< How much of journal_ it has taken.
    std::size_t notices = 0;  ///< How much of notices_ it has written.
  };

  template <class Work>
  void move_head(Time to, Work work);
  const Checkpoint& checkpoint_before(Time time) const;
  bool is_sparing() const;
  void rewind_before(Time time);
  void keep_checkpoint();
  std::size_t least_useful_checkpoint() const;

  Journal journal_;
  Notices notices_;
  std::vector<Checkpoint> checkpoints_;  ///< Oldest first, and never empty.
  Checkpoint head_;
  Time rewound_from_ = kDawn;      ///< The furthest that the head had got when it was sent back.
  Time oldest_inserted_ = kNever;  ///< Since the latest fork().
  Time pinned_ = kDawn;
};

}  // namespace twind
