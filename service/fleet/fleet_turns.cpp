// The part of Fleet that gives twins their slices in batches, on all the threads of the pool
// (docs/architecture.md). There a twin's own timeline is all that changes. What twins share, and
// all that is published, is left to the loop's thread, which takes the twins in order.

#include <algorithm>

#include "service/fleet/fleet.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

constexpr TimeSlice::Terms kOnTheLoop{
    .length = kSlice, .limit = 20ms, .largest = kLargestOnTheLoop};

}  // namespace

/// False if the work was interrupted, or is not for the loop. It may be on any thread of the pool.
bool Fleet::on_the_loop(Member& member, const std::function<void()>& work) const {
  if (member.jobs_to_return > 0) return false;
  try {
    const TimeSlice slice(host_.work_clock(), kOnTheLoop);
    work();
    return true;
  } catch (const Interrupted&) {
    member.jobs_to_return = kLightJobsToReturn;
    return false;
  }
}

/// Works on the first of them, and on as many more as can begin by `end`. Returns those.
std::span<Fleet::Slice> Fleet::work_on(std::span<Slice> slices, Time now, Time end) {
  const auto work_on_one = [&](std::size_t index) {
    Slice& slice = slices[index];
    Twin& twin = *slice.member->twin;
    const auto work = [&] {
      if (slice.debt > 0) {
        twin.timeline().catch_up(slice.debt_until, slice.debt);
      } else {
        slice.progress = work_towards(twin.timeline(), twin.goal(now), slice.report);
      }
    };
    on_the_loop(*slice.member, std::cref(work));
  };
  const auto in_time = [&] { return host_.now() < end; };
  Duration& usual = slices.front().debt > 0 ? usual_debt_ : usual_turn_;
  return slices.first(
      host_.pool().parallel_for(slices.size(), std::cref(work_on_one), usual, std::cref(in_time)));
}

/// Takes in the slices that came to a state. Unless `at_once`, events wait for the jitter buffer.
void Fleet::review(std::span<Slice> slices, bool at_once) {
  const Time now = host_.now();
  std::vector<Member*> reviewed;
  for (Slice& slice : slices) {
    if (!slice.progress.state) continue;
    Member& member = *reviewed.emplace_back(slice.member);
    Twin& twin = *member.twin;
    const Time time = slice.progress.time;
    twin.review(slice.progress, at_once ? time : time - twin.spec().sync.buffer, slice.report);
    if (time >= member.reported_at || !member.report.started) {
      member.report = slice.report;
      member.reported_at = time;
    }
    member.entered = 0;
    twin.let_go(now);
  }
  record_past(reviewed, now);
  for (Member* member : reviewed) {
    weigh(*member);
    publisher_.publish_events(*member->twin);
  }
}

/// For a store, what leaves the rollback window is first filtered once more, into rows.
void Fleet::record_past(std::vector<Member*> members, Time now) {
  std::erase_if(members, [](Member* member) { return member->twin->recorder() == nullptr; });
  const auto idle = std::ranges::stable_partition(members, [](Member* member) {
    return member->twin->recorder()->work() && member->jobs_to_return == 0;
  });
  const auto record = [&](std::size_t index) {
    Member& member = *members[index];
    PastRecorder& recorder = *member.twin->recorder();
    const auto work = [&] { recorder.work()->run(recorder.most_rows()); };
    if (!on_the_loop(member, std::cref(work))) recorder.drop_work();
    member.twin->let_go(now);
  };
  host_.pool().parallel_for(members.size() - idle.size(), std::cref(record), usual_past_, {});
  for (Member* member : members) {
    if (member->twin->recorder()->is_full()) host_.past_piled_up(*member->twin);
    if (member->twin->recorder()->work()) enqueue(*member);
  }
}

/// The state at `now` with its report in report_, or null if one slice does not get there.
std::unique_ptr<State> Fleet::state_at(Member& member, Time now, bool at_once) {
  Slice slice{.member = &member, .report = std::move(report_)};
  review(work_on({&slice, 1}, now, now), at_once);
  report_ = std::move(slice.report);
  return slice.progress.current ? std::move(slice.progress.state) : nullptr;
}

/// Gives the twins their slices and ends their turns, as far as work_on() gets. Returns how far.
std::size_t Fleet::take_turns(std::span<Slice> slices, Time now, Time end) {
  if (slices.empty()) return 0;
  slices = work_on(slices, now, end);
  review(slices);
  for (Slice& slice : slices) {
    if (slice.debt > 0 || !overrun_.empty()) continue;
    report_ = std::move(slice.report);
    end_turn(*slice.member, slice.progress.current ? slice.progress.state.get() : nullptr, now);
  }
  return slices.size();
}

/// `state` is null if the slice did not get to `now`.
void Fleet::end_turn(Member& member, const State* state, Time now) {
  if (member.arrears) return take_result(member, state, now);
  member.most_waiting = state ? std::min(member.most_waiting + 1, kMostWaiting) : 0;
  state ? carry_on(member, *state, now) : defer(member, now);
}

void Fleet::put_off(Slice slice) {
  slice.member->put_off = true;
  put_off_.push_back(std::move(slice));
  busy_at_ = host_.now();
  if (put_off_.size() >= kBatchOfTwins) work_on_put_off();
}

void Fleet::work_on_put_off() {
  if (put_off_.empty()) return;
  const Time now = busy_at_ = host_.now();
  const auto done =
      put_off_.begin() + static_cast<std::ptrdiff_t>(take_turns(put_off_, now, end_of_turn(now)));
  std::for_each(put_off_.begin(), done, [](Slice& slice) { slice.member->put_off = false; });
  put_off_.erase(put_off_.begin(), done);
}

/// A batch of the twins that were due by `start`.
void Fleet::wake_due(Time start, Time now) {
  std::vector<Member*> due;
  for (const auto& [key, member] : agenda_) {
    if (key.first > start || due.size() == kBatchOfTwins) break;
    due.push_back(member);
  }
  std::vector<Slice> slices;
  slices.reserve(due.size());
  for (Member* member : due) {
    if (!overrun_.empty()) return;
    if (retirement_of(*member) <= now && !member->arrears) {
      retire(*member);
    } else if (begin_turn(*member, now)) {
      slices.push_back({member});
    }
  }
  take_turns(slices, now, end_of_turn(start));
}

/// A batch of the queue, for two turns. Those that it does not get to keep their places.
void Fleet::work_on_queue() {
  const Time now = busy_at_ = host_.now();
  std::vector<Slice> slices;
  for (std::size_t left = std::min(queue_.size(), kBatchOfTwins); left > 0; --left) {
    Member& member = *queue_.front();
    queue_.pop_front();
    member.queued = false;
    if (member.arrears ? goes_on_here(member, now) : begin_turn(member, now))
      slices.push_back({&member});
  }
  // These slices are whole ones, and at the end of a batch threads wait for the last.
  const std::size_t done = take_turns(slices, now, end_of_turn(end_of_turn(now)));
  for (; slices.size() > done; slices.pop_back()) {
    if (!std::exchange(slices.back().member->queued, true)) queue_.push_front(slices.back().member);
  }
}

}  // namespace twind::service
