#include "sim_core/kernel/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "sim_core/base/time_slice.hpp"

namespace twind {
namespace {

// A copy costs about as much as a sample, so this keeps checkpoints to a few percent of the work.
constexpr std::size_t kSamplesBetweenCheckpoints = 16;
constexpr std::size_t kMostCheckpoints = 6;

// A small state takes as much memory as hundreds of packed samples. So a journal that is quick to
// replay, and has not needed it of late, is packed, and has only the two checkpoints that it takes
// to let go of it. A silence may add two more.
constexpr std::size_t kShortJournal = 1000;
constexpr std::size_t kFewCheckpoints = 4;

// In a silence the head follows the present at this distance, so that the silence is simulated
// once, and yet a sample with an ordinary delay lands ahead of it.
constexpr Duration kHeadLag = std::chrono::seconds(2);

template <class Container>
auto at(Container& container, std::size_t index) {
  return container.begin() + static_cast<std::ptrdiff_t>(index);
}

}  // namespace

Timeline::Timeline(std::unique_ptr<State> start, Time reached) : head_{std::move(start), reached} {
  checkpoints_.push_back({head_.state->clone(), reached});
}

void Timeline::insert(const Sample& sample) {
  if (sample.time <= head_.reached) rewind_before(sample.time);
  oldest_inserted_ = std::min(oldest_inserted_, sample.time);
  journal_.insert(sample);
}

template <class Work>
void Timeline::move_head(Time to, Work work) {
  head_.reached = to;
  try {
    work();
  } catch (const Interrupted&) {
    rewind_before(to);
    throw;
  }
}

bool Timeline::catch_up(Time until, std::size_t budget) {
  const std::size_t first = head_.samples;
  const auto samples = journal_.from(first);
  const bool sparing = is_sparing();
  auto next = samples.begin();
  while (next != samples.end() && next->time <= until) {
    const std::size_t taken = head_.samples - first;
    if (taken >= budget || (taken > 0 && TimeSlice::is_over())) return false;
    const bool spaced = head_.samples - checkpoints_.back().samples >= kSamplesBetweenCheckpoints;
    if (spaced && (!sparing || checkpoints_.back().samples == 0)) keep_checkpoint();
    move_head(next->time, [&] {
      for (; next != samples.end() && next->time == head_.reached; ++next, ++head_.samples) {
        TimeSlice::interruption_point(kOperationsOfASmallStep);
        feed(*head_.state, *next, notices_);
      }
    });
  }
  return true;
}

std::unique_ptr<State> Timeline::present(Time now, Notices& notices) {
  while (!catch_up(now)) continue;
  if (head_.reached != kDawn && head_.reached < now - 2 * kHeadLag) {
    keep_checkpoint();
    move_head(now - kHeadLag, [&] { head_.state->advance(head_.reached, notices_); });
  }
  notices = notices_;
  std::unique_ptr<State> copy = head_.state->clone();
  settle(*copy, now, notices);
  return copy;
}

Timeline Timeline::fork(Time until) {
  Timeline fork(head_.state->clone(), head_.reached);
  fork.rewound_from_ = kNever;  // So it is not sparing: join() may have to stop at any checkpoint.
  fork.notices_ = notices_;
  fork.checkpoints_.front().notices = notices_.size();
  for (const Sample& sample : journal_.from(head_.samples)) {
    if (sample.time > until) break;
    fork.journal_.insert(sample);
  }
  oldest_inserted_ = kNever;
  return fork;
}

void Timeline::join(Timeline fork) {
  const std::size_t base = head_.samples;
  fork.head_.notices = fork.notices_.size();
  fork.checkpoints_.push_back(std::move(fork.head_));
  for (Checkpoint& next : fork.checkpoints_) {
    if (next.reached >= oldest_inserted_) break;
    if (next.reached == head_.reached) continue;
    keep_checkpoint();
    notices_.insert(notices_.end(), at(fork.notices_, notices_.size()),
                    at(fork.notices_, next.notices));
    head_ = {std::move(next.state), next.reached, base + next.samples};
  }
}

Notices Timeline::forget_before(Time edge) {
  if (is_sparing()) journal_.pack_first(head_.samples);
  const auto base = checkpoints_.begin() + (&checkpoint_before(edge) - checkpoints_.data());
  if (base == checkpoints_.begin()) return {};
  const std::size_t samples = base->samples;
  const std::size_t notices = base->notices;
  checkpoints_.erase(checkpoints_.begin(), base);
  for (Checkpoint& checkpoint : checkpoints_) {
    checkpoint.samples -= samples;
    checkpoint.notices -= notices;
  }
  head_.samples -= samples;
  journal_.drop_first(samples);
  Notices final(notices_.begin(), at(notices_, notices));
  notices_.erase(notices_.begin(), at(notices_, notices));
  return final;
}

Trace Timeline::trace(std::vector<Time> times) const {
  if (times.empty()) return {nullptr, {}, {}};
  const Checkpoint& from = checkpoint_before(times.front());
  const std::deque<Sample>& samples = journal_.samples();
  const auto end = std::ranges::upper_bound(samples, times.back(), {}, &Sample::time);
  return {from.state->clone(), {at(samples, from.samples), end}, std::move(times)};
}

Time Timeline::oldest() const {
  return start_reached() != kDawn ? start_reached() : journal_.time_at(0);
}

const Timeline::Checkpoint& Timeline::checkpoint_before(Time time) const {
  const auto later = std::ranges::lower_bound(checkpoints_, time, {}, &Checkpoint::reached);
  return later == checkpoints_.begin() ? *later : *std::prev(later);
}

bool Timeline::is_sparing() const {
  return journal_.size() < kShortJournal && rewound_from_ <= start_reached();
}

void Timeline::rewind_before(Time time) {
  rewound_from_ = std::max(rewound_from_, head_.reached);
  const Checkpoint& kept = checkpoint_before(time);
  head_.state->assign(*kept.state);
  head_.reached = kept.reached;
  head_.samples = kept.samples;
  notices_.resize(kept.notices);
  checkpoints_.resize(static_cast<std::size_t>(&kept - checkpoints_.data()) + 1);
}

void Timeline::keep_checkpoint() {
  if (checkpoints_.back().reached == head_.reached) return;
  std::unique_ptr<State> state;
  if (checkpoints_.size() < (is_sparing() ? kFewCheckpoints : kMostCheckpoints)) {
    state = head_.state->clone();
  } else {
    const auto spare = at(checkpoints_, least_useful_checkpoint());
    state = std::move(spare->state);
    checkpoints_.erase(spare);
    state->assign(*head_.state);
  }
  checkpoints_.push_back({std::move(state), head_.reached, head_.samples, notices_.size()});
}

// The one whose loss leaves the smallest gap, for its age: most late samples are only a little
// late. The oldest always stays, and so does the pinned one.
std::size_t Timeline::least_useful_checkpoint() const {
  const auto loss = [&](std::size_t i) {
    if (checkpoints_[i].reached == pinned_) return std::numeric_limits<double>::infinity();
    const Time before = checkpoints_[i - 1].reached;
    const Time from = before == kDawn ? oldest() : before;
    const Time to = i + 1 < checkpoints_.size() ? checkpoints_[i + 1].reached : head_.reached;
    return to_seconds(to - from) / std::sqrt(to_seconds(head_.reached - checkpoints_[i].reached));
  };
  std::size_t least = 1;
  for (std::size_t i = 2; i < checkpoints_.size(); ++i) {
    if (loss(i) < loss(least)) least = i;
  }
  return least;
}

}  // namespace twind
