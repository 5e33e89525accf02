#include "service/fleet/fleet.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "service/twin/time_grid.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

// How long one turn of the loop may keep messages waiting, give or take a twin's slice.
constexpr Duration kTurn = 5ms;

// A small fleet is introduced, and at a stop flushed, in one go.
constexpr Duration kLongestIntroduction = 200ms;
constexpr Duration kLongestFlush = 1s;

// A twin is woken this often to announce events, even if it publishes its state more seldom.
constexpr Duration kEventPeriod = 1s;

// It is woken at once when this many samples have entered, so that a backlog is let go as it is
// taken.
constexpr std::size_t kMostPending = 4096;

constexpr int kSignalsInAMillisecond = 32;

// A message is live if its newest reading is no older than this. So many messages decide for all.
constexpr Duration kOldestLive = 2s;
constexpr int kLivenessMemory = 100;

// Making twins holds up messages once, so each excuses a wait this long, up to a limit.
constexpr Duration kToMakeATwin = 1ms, kLongestGrowth = 3s;

// A twin whose signals have all been out this long publishes this often.
constexpr Duration kRest = 60s;

// After a long stop every twin seems silent, so each gets this long to be heard from.
constexpr Duration kGrace = 1h;

bool is_resting(const Blueprint& blueprint, const Report& report, Time now) {
  if (!report.started) return true;
  if (blueprint.runs_by_itself()) return false;
  return !report.signals.empty() && std::ranges::all_of(report.signals, [&](const auto& signal) {
    return signal.last == kDawn || (signal.silent && now - signal.last >= kRest);
  });
}

}  // namespace

Fleet::Fleet(Host& host, Publisher& publisher, Counts& counts, Forecaster& forecaster)
    : host_(host), publisher_(publisher), counts_(counts), forecaster_(forecaster) {}

Time Fleet::retirement_of(const Member& member) {
  const TwinSpec& spec = member.twin->spec();
  if (!spec.assets.empty() || !spec.sync.retire) return kNever;
  const Duration silence = *spec.sync.retire;
  return std::max(member.heard + silence, member.joined + std::min(silence, kGrace));
}

Time Fleet::end_of_turn(Time start) const {
  return start + from_seconds(to_seconds(kTurn) * host_.speed());
}

Fleet::Member& Fleet::add(const TwinSpec& spec, const Asset& asset) {
  Member& member = members_[asset.id];
  member.twin = std::make_shared<Twin>(spec, asset, counts_);
  member.joined = member.heard = host_.now();
  if (members_.size() > kBatchOfTwins) {
    growing_until_ = std::min(std::max(growing_until_, member.joined) + kToMakeATwin,
                              member.joined + kLongestGrowth);
  }
  member.shown.assign(spec.sources.size(), "waiting");
  member.alarmed.resize(spec.alarm_names.size());
  return member;
}

Fleet::Members Fleet::disband() {
  abandon_work();
  agenda_.clear();
  load_ = 0;
  return std::exchange(members_, {});
}

Fleet::Member* Fleet::find(std::string_view id) {
  const auto found = members_.find(id);
  return found == members_.end() ? nullptr : &found->second;
}

void Fleet::lose(Member& member, std::uint32_t signal) {
  member.twin->lose(signal, host_.now());
  tell_news(member);
}

/// What is news may also change the state that is shown.
void Fleet::tell_news(Member& member) {
  if (!member.twin->news().empty()) schedule(member, std::min(member.wake_at, host_.now()));
  publisher_.publish_events(*member.twin);
}

void Fleet::deliver(Member& member, std::span<const ingest::Reading> readings,
                    const Arrival& arrival) {
  while (member.put_off) work_on_put_off();
  Twin& twin = *member.twin;
  entered_.clear();
  const Counts before = counts_;
  twin.receive(readings, arrival, entered_);
  member.counts.add_samples(before, counts_);
  tell_news(member);
  member.heard = arrival.time;
  if (entered_.empty()) return schedule(member, std::min(member.wake_at, retirement_of(member)));
  weigh(member);
  Time ready = arrival.time;
  bool urgent = (member.entered += entered_.size()) > kMostPending;
  for (const Sample& sample : entered_) {
    host_.admitted(twin.id(), sample);
    member.newest = std::max(member.newest, sample.time);
    ready = std::max(ready, sample.time);
    const std::string_view status = member.shown[sample.signal];
    const bool out = status != "ok" && status != "faulty";
    urgent = urgent || (out && twin.awaits(sample.signal, arrival.time));  // It ends a silence.
  }
  if ((member.resting && !member.arrears) || twin.spec().sync.publish_each) {
    member.publish_at = std::min(member.publish_at, ready);
  }
  const Time judged = twin.spec().present_alarms ? ready + twin.spec().sync.buffer : kNever;
  // A state holds every signal, so those of a wide twin do not each get one as they come back.
  const Time spaced =
      member.reported_at + 1ms * (std::ssize(member.shown) / kSignalsInAMillisecond);
  schedule(member, std::min({member.wake_at, member.publish_at, judged,
                             urgent ? std::max(ready, spaced) : kNever}));
  if (twin.spec().sync.publish_each && ready <= host_.now() && begin_turn(member, host_.now()))
    put_off({&member});
  keep_up(member, arrival);
}

// Working off more samples than have just entered makes a flood pile up in front of the service,
// where it can be dropped unread, and not in the journals.
void Fleet::keep_up(Member& member, const Arrival& arrival) {
  const Time newest = std::ranges::max(entered_, {}, &Sample::time).time;
  const bool live = newest > arrival.time - kOldestLive;
  liveness_ = std::clamp(liveness_ + (live ? 1 : -1), -kLivenessMemory, kLivenessMemory);
  const Timeline& timeline = member.twin->timeline();
  const std::size_t waiting = timeline.pending();
  if (!live || !arrival.expendable || stopped_ || member.put_off || waiting <= member.most_waiting)
    return;
  // More may come with the newest stamp, and each would make all of that stamp be replayed. So may
  // others within the jitter buffer, which is heeded while few are waiting.
  const Duration buffer = waiting > kMostWaiting ? Duration() : member.twin->spec().sync.buffer;
  const Time until = std::min(host_.now() - buffer, newest - Duration(1));
  if (timeline.next_pending() > until) return;
  put_off({&member, std::min(2 * entered_.size(), waiting - member.most_waiting), until});
}

void Fleet::set(Member& member, std::span<const Sample> settings) {
  member.twin->set(settings);
  for (const Sample& setting : settings) host_.admitted(member.twin->id(), setting);
  const Time now = host_.now();
  member.publish_at = std::min(member.publish_at, now);
  if (begin_turn(member, now)) end_turn(member, state_at(member, now).get(), now);
}

void Fleet::introduce(Member& member) {
  Twin& twin = *member.twin;
  const Time now = host_.now();
  const bool current = !member.arrears && state_at(member, now);
  publisher_.publish_info(twin);
  if (!current) {
    member.owed = true;
    return member.arrears ? wait_on(member, now) : defer(member, now);
  }
  publish(member, now);
  if (member.wake_at != kNever) return;
  if (report_.started) member.publish_at = now + twin.spec().sync.publish;
  const Time next = report_.started ? now + kEventPeriod : retirement_of(member);
  schedule(member, std::min({member.publish_at, next, twin.timeline().next_pending()}));
}

void Fleet::launch_all() {
  for (auto& [id, member] : members_) {
    host_.enlisted(*member.twin);
    const std::optional<Sample> launch = member.twin->spec().blueprint->launch(host_.now());
    if (!launch || member.twin->launched()) continue;
    member.twin->launch(*launch);
    host_.admitted(id, *launch);
  }
}

void Fleet::introduce_all() {
  unintroduced_.clear();
  for (const auto& [id, member] : members_) unintroduced_.push_back(id);
  introduce_until(host_.now() + kLongestIntroduction);
}

void Fleet::introduce_until(Time end) {
  while (!unintroduced_.empty()) {
    Member* member = find(unintroduced_.front());
    unintroduced_.pop_front();
    if (member != nullptr) introduce(*member);
    busy_at_ = host_.now();
    if (busy_at_ >= end) return;
  }
}

void Fleet::flush() {
  while (!put_off_.empty()) work_on_put_off();
  const Time now = host_.now();
  const Time end = now + from_seconds(to_seconds(kLongestFlush) * host_.speed());
  for (auto& [id, member] : members_) {
    while (member.jobs_to_return == 0 && host_.now() < end && !state_at(member, now, true))
      continue;
  }
}

void Fleet::stop() {
  stopped_ = true;
  abandon_work();
}

Time Fleet::next_deadline() const {
  const Time due = agenda_.empty() ? kNever : agenda_.begin()->first.first;
  return is_busy() ? std::min(due, busy_at_) : due;
}

// The twins that are due go first, and the queue then has time of its own.
void Fleet::run() {
  work_on_put_off();
  const Time start = host_.now(), end = end_of_turn(start);
  const auto some_are_due = [&] {
    return !agenda_.empty() && agenda_.begin()->first.first <= start;
  };
  for (Time now = start; some_are_due() && now < end && overrun_.empty(); now = host_.now())
    wake_due(start, now);
  introduce_until(end);
  if (!queue_.empty() && overrun_.empty()) work_on_queue();
}

void Fleet::retire(Member& member) {
  const std::string id = member.twin->id();
  publisher_.inform("retired", fmt::format("{}: retired, after no message for {}", id,
                                           describe(*member.twin->spec().sync.retire)));
  publisher_.clear_retained(*member.twin);
  host_.dismissed(id);
  ++counts_.retired;
  agenda_.erase({member.wake_at, id});
  if (member.queued) std::erase(queue_, &member);
  std::erase_if(put_off_, [&](const Slice& slice) { return slice.member == &member; });
  load_ -= member.load;
  members_.erase(id);
}

void Fleet::schedule(Member& member, Time time) {
  if (time == member.wake_at) return;
  agenda_.erase({member.wake_at, member.twin->id()});
  agenda_[{time, member.twin->id()}] = &member;
  member.wake_at = time;
}

// With no broker, a silence is ours and not the sender's.
void Fleet::repeat_standing(Member& member, Time now) {
  std::vector<Sample> repeats;
  if (member.twin->has_standing() && host_.is_listening())
    member.twin->repeat_standing(now, repeats);
  for (const Sample& sample : repeats) {
    host_.admitted(member.twin->id(), sample);
    member.newest = std::max(member.newest, sample.time);
  }
}

/// Whether the twin is to have a slice now. If not, its turn is over.
bool Fleet::begin_turn(Member& member, Time now) {
  if (stopped_) return false;
  repeat_standing(member, now);
  if (!member.arrears) return true;
  member.arrears->woken = true;
  wait_on(member, now);
  return false;
}

/// The rest of a twin's turn, once it has its state at `now`, with the report in report_.
void Fleet::carry_on(Member& member, const State& state, Time now) {
  Twin& twin = *member.twin;
  const Sync& sync = twin.spec().sync;
  if (report_.started) start_forecasts(member, state, now);
  if (twin.spec().diagnoses) diagnose(member, state, now);
  if (member.behind) mark_behind(report_, host_.now() - now);
  const Time alarms_due = next_for_alarms(member, now);
  member.resting = is_resting(*twin.spec().blueprint, report_, now);

  // With `each`, only messages call for a state, except while a dropout is changing it.
  const bool periodic =
      !sync.publish_each || std::ranges::any_of(report_.signals, &SignalReport::silent);
  const Duration period = member.resting ? std::max(kRest, sync.publish) : sync.publish;
  if (periodic && member.publish_at == kNever) member.publish_at = now;
  if (member.publish_at <= now) {
    if (may_publish(twin, member.publish_at)) publish(member, now);
    // Missed turns are not made up for.
    member.publish_at = periodic ? TimeGrid{period, member.publish_at}.first_after(now) : kNever;
  } else if (member.owed || status_changed(member)) {
    publish(member, now);
  }
  const Time waiting = twin.timeline().next_pending();  // From a clock that is a little ahead.
  if (sync.publish_each || member.resting) member.publish_at = std::min(member.publish_at, waiting);
  const bool idle = member.resting && !(twin.recorder() && twin.recorder()->is_behind());
  schedule(member, std::min({member.publish_at, twin.next_timeout(now), alarms_due,
                             retirement_of(member), now + (idle ? kRest : kEventPeriod)}));
}

/// When a recurring forecast is due, a `for` runs out, or the buffer lets the event of a change go.
Time Fleet::next_for_alarms(const Member& member, Time now) const {
  const TwinSpec& spec = member.twin->spec();
  Time next = member.twin->scheduler().next_due();
  if (!spec.present_alarms || !report_.started) return next;
  for (std::size_t i = 0; i < report_.alarms.size(); ++i) {
    const AlarmReport& alarm = report_.alarms[i];
    const bool waits = std::isnan(alarm.probability) && alarm.in > 0;
    if (waits) next = std::min(next, now + from_seconds(alarm.in));
    if (alarm.active != member.alarmed[i])
      next = std::min(next, now + std::max<Duration>(spec.sync.buffer, 1ms));
  }
  return std::min(next, now + kEventPeriod);
}

void Fleet::publish(Member& member, Time now) {
  publisher_.publish_state(*member.twin, now, report_);
  member.owed = false;
  member.status = twin_status(member.twin->spec(), report_);
  for (std::size_t i = 0; i < member.shown.size(); ++i) {
    member.newest = std::max(member.newest, report_.signals[i].last);
    member.shown[i] = signal_status(member.twin->spec(), report_, i);
  }
  for (std::size_t i = 0; i < report_.alarms.size(); ++i)
    member.alarmed[i] = report_.alarms[i].active;
  member.unjudged.clear();
  for (const AlarmReport& alarm : report_.alarms) member.unjudged.push_back(!alarm.judged);
}

// The twin's own status follows from those of its signals.
bool Fleet::status_changed(const Member& member) const {
  for (std::size_t i = 0; i < member.shown.size(); ++i) {
    if (member.shown[i] != signal_status(member.twin->spec(), report_, i)) return true;
  }
  return !std::ranges::equal(report_.alarms, member.alarmed, {}, &AlarmReport::active) ||
         !std::ranges::equal(report_.alarms, member.unjudged, std::not_equal_to(),
                             &AlarmReport::judged);
}

bool Fleet::may_publish(Twin& twin, Time due) {
  const Sync& sync = twin.spec().sync;
  const Time now = host_.now();
  lag_ = std::max(lag_, now - due);
  if (now - due <= sync.deadline) return true;
  ++(sync.realtime == RealTime::soft ? counts_.late : counts_.dropped);
  if (sync.realtime == RealTime::hard) {
    const std::string why = fmt::format(
        "a state was ready {} after it was due, past the hard "
        "deadline of {}",
        describe(now - due), describe(sync.deadline));
    overrun_ = fmt::format("{}: {}", twin.id(), why);
    twin.news().push_back({now, NoticeKind::overrun, "state", why});
    publisher_.publish_events(twin);
  }
  return sync.realtime == RealTime::soft;
}

}  // namespace twind::service
