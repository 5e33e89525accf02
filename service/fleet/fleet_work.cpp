// The part of Fleet that shares out processor time, so that no twin holds up another
// (docs/architecture.md). A twin gets one slice when it is due. What is left waits in a queue for
// more, and a twin whose work cannot be cut so fine is forked to a worker.

#include <algorithm>

#include <fmt/core.h>

#include "service/fleet/fleet.hpp"
#include "service/twin/time_grid.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

constexpr Duration kOnAWorker = 250ms;

// A fork has about this many samples at most.
constexpr std::size_t kMostForked = 8192;

constexpr Duration kLeastPatience = 1s;
constexpr std::size_t kMostViewers = 64;

/// What a worker has to itself until it is done.
struct ForkedWork {
  std::shared_ptr<const TwinSpec> spec;  ///< A reload may have let go of it meanwhile.
  Timeline timeline;
  Goal goal;
  std::shared_ptr<Retrace> past;
  std::size_t most_rows;
  SliceProgress progress{};
  Report report{};
  Duration cost{};

  void run(TimeSlice::Clock clock, const std::atomic<bool>& cancelled) try {
    const Duration start = clock == nullptr ? Duration() : clock();
    const TimeSlice::Terms terms{.length = kOnAWorker, .cancelled = &cancelled};
    const TimeSlice for_the_present(clock, terms);
    progress = work_towards(timeline, goal, report);
    const TimeSlice for_the_past(clock, terms);
    if (past) past->run(most_rows);
    cost = clock == nullptr ? Duration() : clock() - start;
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): nobody waits for it any more.
  }
};

}  // namespace

void Fleet::weigh(Member& member) {
  const std::size_t load = WindowLimits::load_of(member.twin->timeline());
  load_ = load_ - std::exchange(member.load, load) + load;
  member.twin->limit_window(WindowLimits::of_fleet(members_.size(), load_));
}

void Fleet::look(Member& member, Viewer viewer) {
  const Time now = host_.now();
  if (member.behind || (member.arrears && member.arrears->viewers.size() >= kMostViewers)) {
    return viewer(last_sight(member, now));
  }
  if (!member.arrears) {
    if (const auto state = state_at(member, now)) {
      return viewer({now, &report_, state.get()});
    }
    defer(member, now);
  }
  member.arrears->viewers.push_back(std::move(viewer));
}

void Fleet::defer(Member& member, Time now) {
  member.arrears = std::make_unique<Arrears>(Arrears{.since = now});
  enqueue(member);
  wait_on(member, now);
}

void Fleet::enqueue(Member& member) {
  if (stopped_ || std::exchange(member.queued, true)) return;
  queue_.push_back(&member);
  busy_at_ = host_.now();
}

/// For a twin in arrears: whether its next slice is on the loop. If not, a worker has it.
bool Fleet::goes_on_here(Member& member, Time now) {
  if (member.arrears->job) return false;
  member.arrears->covered = member.arrears->viewers.size();
  if (member.jobs_to_return == 0) return true;
  fork(member, now);
  return false;
}

void Fleet::fork(Member& member, Time now) {
  Twin& twin = *member.twin;
  Timeline& timeline = twin.timeline();
  const std::deque<Sample>& samples = timeline.journal().samples();
  const std::size_t last = samples.size() - timeline.pending() + kMostForked;
  Goal goal = twin.goal(now);
  if (last < samples.size()) goal.until = std::min(now, samples[last].time);
  PastRecorder* recorder = twin.recorder();
  const auto work = std::make_shared<ForkedWork>(
      ForkedWork{twin.spec().shared_from_this(), timeline.fork(goal.until), goal,
                 recorder ? recorder->work() : nullptr, recorder ? recorder->most_rows() : 0});
  Job job{JobKind::twin};
  member.arrears->job = job.cancelled;
  job.work = [work, clock = host_.work_clock(), stop = job.cancelled] { work->run(clock, *stop); };
  job.done = [this, &member, work, stop = job.cancelled] {
    if (*stop) return;
    member.arrears->job.reset();
    member.twin->timeline().join(std::move(work->timeline));
    const bool light = work->cost < kSlice;
    member.jobs_to_return = light ? member.jobs_to_return - 1 : kLightJobsToReturn;
    Slice slice{.member = &member, .progress = std::move(work->progress), .report = work->report};
    review({&slice, 1});
    report_ = std::move(slice.report);
    const SliceProgress& progress = slice.progress;
    take_result(member, progress.current ? progress.state.get() : nullptr, progress.time);
  };
  if (host_.submit(job)) return;
  member.arrears->job.reset();
  enqueue(member);
}

/// `state` is null if there is more to do.
void Fleet::take_result(Member& member, const State* state, Time time) {
  if (state == nullptr) return enqueue(member);
  const std::unique_ptr<Arrears> arrears = std::move(member.arrears);
  const Time now = host_.now();
  if (member.behind && now - time <= patience_with(member) / 2) {
    member.behind = false;
    member.owed = true;
    member.twin->news().push_back({now, NoticeKind::caught_up, "state", "it is up to date again"});
    publisher_.publish_events(*member.twin);
  }
  carry_on(member, *state, time);
  if (arrears->woken || member.behind) schedule(member, std::min(member.wake_at, now));
  for (std::size_t i = 0; i < arrears->viewers.size(); ++i) {
    Viewer& viewer = arrears->viewers[i];
    i < arrears->covered ? viewer({time, &report_, state}) : look(member, std::move(viewer));
  }
}

Duration Fleet::patience_with(const Member& member) const {
  return std::max(member.twin->spec().sync.deadline,
                  from_seconds(to_seconds(kLeastPatience) * host_.speed()));
}

/// The turn of a twin that is in arrears. Once those last, it says so with what it last knew.
void Fleet::wait_on(Member& member, Time now) {
  Twin& twin = *member.twin;
  const Time overdue = member.arrears->since + patience_with(member) + Duration(1);
  if (!member.behind && now < overdue) return schedule(member, overdue);
  if (!std::exchange(member.behind, true)) {
    member.owed = true;
    twin.news().push_back(
        {now, NoticeKind::behind, "state",
         fmt::format("it cannot keep up, so its state is out of date and its alarms are unjudged; "
                     "{} samples are waiting",
                     twin.timeline().pending())});
    publisher_.publish_events(twin);
  }
  if (member.publish_at == kNever) member.publish_at = now;
  if (member.publish_at <= now) {
    member.owed = may_publish(twin, member.publish_at) || member.owed;
    member.publish_at = TimeGrid{twin.spec().sync.publish, member.publish_at}.first_after(now);
  }
  if (member.owed && overrun_.empty()) publish(member, last_sight(member, now).time);
  dismiss_viewers(member);
  schedule(member, member.publish_at);
}

/// What the twin last knew, in report_, marked as out of date.
Fleet::Sight Fleet::last_sight(const Member& member, Time now) {
  report_ = member.report;
  if (member.reported_at == kDawn) {
    member.twin->timeline().start().report(report_);
    member.twin->scheduler().show(now, report_);
    report_.started = false;
    std::ranges::fill(report_.values, kNoValue);
    std::ranges::fill(report_.sd, kNoValue);
  }
  const Time time = report_.started ? member.reported_at : now;
  mark_behind(report_, now - (report_.started || !member.arrears ? time : member.arrears->since));
  return {time, &report_, nullptr};
}

void Fleet::mark_behind(Report& report, Duration behind) {
  report.behind = to_seconds(std::max<Duration>(behind, 1ms));
  for (AlarmReport& alarm : report.alarms) alarm.judged = false;
}

void Fleet::dismiss_viewers(Member& member) {
  member.arrears->covered = 0;
  for (const Viewer& viewer : std::exchange(member.arrears->viewers, {})) {
    viewer(last_sight(member, host_.now()));
  }
}

void Fleet::abandon_work() {
  for (auto& [id, member] : members_) {
    member.queued = member.put_off = false;
    if (!member.arrears) continue;
    if (member.arrears->job) *member.arrears->job = true;
    dismiss_viewers(member);
  }
  queue_.clear();
  put_off_.clear();
  unintroduced_.clear();
}

}  // namespace twind::service
