#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "sim_core/state.hpp"

namespace twind {

/// A state with a past that can be corrected: a journal of samples, a few checkpoints, and a head
/// that works through the journal when a result is needed.
///
/// Samples may be inserted in any order. One that lands behind the head sends the head back to a
/// checkpoint, which costs one assignment; the replay waits for the next catch_up(), so a run of
/// late samples is paid for once.
class Timeline {
 public:
  /// `start` has taken every sample stamped up to `reached`, and none may be inserted there.
  explicit Timeline(std::unique_ptr<State> start, Time reached = kDawn);

  /// These two and the journal are all that it takes to make the timeline again.
  const State& start() const { return *checkpoints_.front().state; }
  Time start_reached() const { return checkpoints_.front().reached; }

  /// What start_reached() would be after forget_before(edge).
  Time start_reached(Time edge) const { return checkpoint_before(edge).reached; }

  /// Whether the journal has this very sample, leaving aside the first `skipped` that tie with it.
  bool holds(const Sample& sample, std::size_t skipped = 0) const;

  /// The stamp must not be before any edge given to forget_before().
  void insert(const Sample& sample);

  /// Works through the samples stamped up to `until`, but stops at the first new stamp after
  /// `budget` of them. Returns whether it got through.
  bool catch_up(Time until, std::size_t budget = SIZE_MAX);

  /// A copy of the state, landed on `now`. `notices` gets all that are not final yet, including
  /// those of the last part-step. `now` must not go back from call to call.
  std::unique_ptr<State> present(Time now, Notices& notices);

  /// Gives up the power to take samples stamped before `edge`, and with it their memory.
  /// Returns the notices that no correction can undo any more.
  Notices forget_before(Time edge);

  /// Shows `visit` the state at each of `times`, which ascend and are not before oldest().
  void trace(const std::vector<Time>& times,
             const std::function<void(Time, const State&)>& visit) const;

  /// The earliest time that trace() can show; kNever before the first sample.
  Time oldest() const;

  const std::deque<Sample>& journal() const { return journal_; }

  /// Samples that the head has yet to take.
  std::size_t pending() const { return journal_.size() - head_.samples; }

  /// The stamp of the first of them; kNever if there is none.
  Time next_pending() const { return pending() == 0 ? kNever : journal_[head_.samples].time; }

 private:
  /// A state that has taken every sample stamped up to `reached`, and none after.
  struct Checkpoint {
    std::unique_ptr<State> state;
    Time reached = kDawn;
    std::size_t samples = 0;  ///< How much of journal_ it has taken.
    std::size_t notices = 0;  ///< How much of notices_ it has written.
  };

  const Checkpoint& checkpoint_before(Time time) const;
  bool is_sparing() const;
  void rewind_before(Time time);
  void keep_checkpoint();
  std::size_t least_useful_checkpoint() const;

  std::deque<Sample> journal_;
  Notices notices_;
  std::vector<Checkpoint> checkpoints_;  ///< Oldest first, and never empty.
  Checkpoint head_;
  Time rewound_from_ = kDawn;  ///< The furthest that the head had got when it was sent back.
};

}  // namespace twind
