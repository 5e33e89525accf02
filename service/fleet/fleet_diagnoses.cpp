// The part of Fleet that has each twin's evidence weighed by a worker, and publishes the result.

#include "service/fleet/fleet.hpp"

namespace twind::service {

void Fleet::diagnose(Member& member, const State& state, Time now) {
  Twin& twin = *member.twin;
  Diagnoser& diagnoser = twin.diagnoser();
  diagnoser.see(state.evidence(false));
  if (stopped_ || twin.expects_backlog(now)) return;
  auto due = diagnoser.start(now - twin.spec().sync.buffer);
  if (!due) return;

  const auto task = std::make_shared<Diagnoser::Task>(std::move(*due));
  const std::weak_ptr<Twin> alive = member.twin;
  Job job{JobKind::diagnosis};
  job.work = [task, alive, spec = twin.spec().shared_from_this(), clock = host_.work_clock(),
              stop = job.cancelled] {
    try {
      const TimeSlice slice(clock, {.length = kLongestDuration, .cancelled = stop.get()});
      if (!alive.expired()) task->run();
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): nobody waits for it any more.
    }
  };
  job.done = [this, task, alive] {
    const std::shared_ptr<Twin> own = alive.lock();
    if (!own) return;
    own->diagnoser().finish(*task, own->news());
    publisher_.publish_events(*own);
  };
  if (!host_.submit(job)) diagnoser.give_up();
}

}  // namespace twind::service
