#include "service/twin/twin.hpp"

#include <algorithm>
#include <map>

#include "service/wire/payloads.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {
Twin::Twin(const TwinSpec& spec, const Asset& asset, Counts& counts)
    : spec_(&spec),
      asset_(asset),
      counts_(&counts),
      timeline_(make_state(spec, asset)),
      admission_(spec),
      scheduler_(spec, asset.id),
      bulletins_(spec),
      stand_ins_(spec),
      outages_(spec) {}

void Twin::receive(std::span<const ingest::Reading> readings, const Arrival& arrival,
                   std::vector<Sample>& entered) {
  const std::vector<ingest::Reading> completed =
      stand_ins_.complete(readings, arrival.time + arrival.skew, bulletins_);
  if (!completed.empty()) readings = completed;
  const std::vector<ingest::Reading> restamped = restamp_revivals(readings);
  if (!restamped.empty()) readings = restamped;
  admission_.admit(readings, arrival, timeline_, *counts_, entered, news_);
  for (const ingest::Reading& reading : readings) {
    if (reading.stands) note_standing(reading, arrival.time);
  }
}

// What a sender says as it comes back holds now, even if its clock has been set back meanwhile.
std::vector<ingest::Reading> Twin::restamp_revivals(
    std::span<const ingest::Reading> readings) const {
  const auto is_behind = [&](const ingest::Reading& reading) {
    return reading.stands && reading.stamp && outages_.is_out(reading.signal) &&
           !reading.stamp->plain && !spec_->sources[reading.signal].time.device_clock &&
           reading.stamp->time < admission_.newest(reading.signal);
  };
  if (std::ranges::none_of(readings, is_behind)) return {};
  std::vector<ingest::Reading> all(readings.begin(), readings.end());
  for (ingest::Reading& reading : all) {
    if (is_behind(reading)) reading.stamp.reset();
  }
  return all;
}

void Twin::note_standing(const ingest::Reading& reading, Time arrival) {
  const std::uint32_t signal = reading.signal;
  if (admission_.newest(signal) == kDawn) return;
  if (reading.value) {
    outages_.end(signal, arrival, news_);
  } else {
    outages_.begin(signal, arrival, "it is null, or its quality is bad", news_);
  }
  if (spec_->blueprint->channels[signal].filtered && !spec_->silences[signal].times_out) {
    standing_.hear(reading, admission_.newest(signal), arrival);
  }
}

void Twin::repeat_standing(Time now, std::vector<Sample>& entered) {
  const std::size_t first = entered.size();
  standing_.repeat(now, forgotten_before_, entered);
  if (timeline_.journal().size() + entered.size() > kMostJournalSamples) entered.resize(first);
  for (const Sample& sample : std::span(entered).subspan(first)) timeline_.insert(sample);
}

void Twin::lose(std::uint32_t signal, Time now) {
  if (admission_.newest(signal) == kDawn) return;
  standing_.drop(signal);
  outages_.begin(signal, now, "its node or device has died, or has it no more", news_);
}

void Twin::expect_by(Time deadline) {
  for (std::uint32_t signal = 0; signal < spec_->sources.size(); ++signal) {
    if (spec_->sources[signal].is_by_exception() && admission_.newest(signal) != kDawn) {
      outages_.expect_by(signal, deadline);
      standing_.drop(signal);
    }
  }
}

void Twin::set(std::span<const Sample> settings) {
  if (timeline_.journal().size() + settings.size() > kMostJournalSamples) {
    throw InputError("the twin's rollback window is full; ask again later");
  }
  for (const Sample& setting : settings) timeline_.insert(setting);
}

void Twin::review(SliceProgress& progress, Time horizon, Report& report) {
  report.behind = 0;
  if (progress.refused_at_tally) {
    gated_ = *progress.refused_at_tally;
    recalled_until_ = kDawn;
  }
  if (progress.current) count_gated(report);
  excuse_awaited_signals(progress.time, report, progress.open);
  outages_.show(progress.time, report, news_);
  apply_dropouts(*spec_, report);
  scheduler_.show(progress.time, report);
  announcer_.update(std::move(progress.open),
                    {.reached = progress.current ? kNever : progress.time,
                     .all = horizon,
                     .mismatches = admission_.expects_backlog(progress.time) ? kDawn : horizon},
                    news_);
  diagnoser_.hear(news_);
}

void Twin::let_go(Time now) {
  // Until its first sample a twin has no window, and at another speed the clock is not yet set.
  if (timeline_.oldest() > now) return;
  // Messages that came before `now` may be unread yet, and a wake-up must not make them too late.
  Time edge = admission_.edge(now - kLongestUnread, timeline_);
  if (recorder_) edge = recorder_->follow(timeline_, edge, now);
  forgotten_before_ = std::max(forgotten_before_, edge);
  announcer_.retire(timeline_.forget_before(edge), news_);
}

std::unique_ptr<State> Twin::present(Time now, Time horizon, Report& report) {
  SliceProgress progress = work_towards(timeline_, goal(now), report);
  review(progress, horizon, report);
  let_go(now);
  if (const std::shared_ptr<Retrace> work = recorder_ ? recorder_->work() : nullptr) {
    work->run(recorder_->most_rows());
    let_go(now);
  }
  return std::move(progress.state);
}

Time Twin::next_timeout(Time now) const {
  Time next = kNever;
  for (std::uint32_t i = 0; i < spec_->silences.size(); ++i) {
    const Time due = admission_.awaited_until(i) + spec_->sync.buffer;
    if (spec_->silences[i].times_out && due > now) next = std::min(next, due);
  }
  return next;
}

// The state knows only stamps, so to it a signal that comes in batches drops out between them.
// While its next message is not overdue, that dropout is neither shown nor announced. A sample
// that waits for its stamp excuses nothing: the silence before it was real.
void Twin::excuse_awaited_signals(Time now, Report& report, Notices& open) const {
  std::map<std::string_view, Time> excused;  // Each with its newest stamp.
  for (std::uint32_t i = 0; i < report.signals.size(); ++i) {
    SignalReport& signal = report.signals[i];
    if (!signal.silent || !awaits(i, now) || admission_.newest(i) > now) continue;
    signal.silent = false;
    excused[spec_->blueprint->channels[i].name] = signal.last;
  }
  if (excused.empty()) return;
  std::erase_if(open, [&](const Notice& notice) {
    const auto signal = excused.find(notice.subject);
    return notice.kind == NoticeKind::dropout && signal != excused.end() &&
           notice.time > signal->second;
  });
}

// The tally is part of the state, so a replay corrects it instead of adding to it.
void Twin::count_gated(const Report& report) {
  const std::int64_t gated = report.refused();
  counts_->gated += gated - gated_;
  gated_ = gated;
}

}  // namespace twind::service
