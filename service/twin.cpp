#include "service/twin.hpp"

#include <algorithm>

#include "service/payloads.hpp"
#include "sim_core/input_error.hpp"

namespace twind {
namespace {

std::int64_t refused_in(const Report& report) {
  std::int64_t refused = 0;
  for (const SignalReport& signal : report.signals) {
    refused += static_cast<std::int64_t>(signal.refused);
  }
  return refused;
}

}  // namespace

Twin::Twin(const TwinSpec& spec, const Asset& asset, Counts& counts)
    : spec_(&spec),
      asset_(asset),
      counts_(&counts),
      timeline_(make_state(spec, asset)),
      admission_(spec),
      foresight_(spec, asset.id) {}

void Twin::receive(std::span<const Reading> readings, const Arrival& arrival,
                   std::vector<Sample>& entered) {
  if (recalled_) discount_gated(arrival.time);
  admission_.admit(readings, arrival, timeline_, *counts_, entered, news_);
}

void Twin::set(std::span<const Sample> settings) {
  if (timeline_.journal().size() + settings.size() > kMostJournalSamples) {
    throw InputError("the twin's rollback window is full; ask again later");
  }
  for (const Sample& setting : settings) timeline_.insert(setting);
}

std::unique_ptr<State> Twin::present(Time now, Time horizon, Report& report) {
  if (recalled_) discount_gated(now);
  Notices open;
  std::unique_ptr<State> state = timeline_.present(now, open);
  state->report(report);
  count_gated(report);
  excuse_awaited_signals(now, report, open);
  apply_dropouts(*spec_, report);
  foresight_.show(now, report);
  announcer_.update(open, horizon, news_);
  // Until its first sample a twin has no window, and at another speed the clock is not yet set.
  if (!report.started) return state;
  // Messages that came before `now` may be unread yet, and a wake-up must not make them too late.
  const Time edge = admission_.edge(now - kLongestUnread, timeline_);
  record_past(timeline_.start_reached(edge));
  announcer_.retire(timeline_.forget_before(edge), news_);
  return state;
}

Time Twin::next_timeout(Time now) const {
  Time next = kNever;
  for (std::uint32_t i = 0; i < spec_->silences.size(); ++i) {
    const Time due = admission_.awaited_until(i) + spec_->sync.buffer;
    if (spec_->silences[i].watched && due > now) next = std::min(next, due);
  }
  return next;
}

// The state knows only stamps, so to it a signal that comes in batches drops out between them.
// While its next message is not overdue, that dropout is neither shown nor announced. A sample
// that waits for its stamp excuses nothing: the silence before it was real.
void Twin::excuse_awaited_signals(Time now, Report& report, Notices& open) const {
  for (std::uint32_t i = 0; i < report.signals.size(); ++i) {
    SignalReport& signal = report.signals[i];
    if (!signal.silent || now >= admission_.awaited_until(i) || admission_.newest(i) > now)
      continue;
    signal.silent = false;
    std::erase_if(open, [&](const Notice& notice) {
      return notice.kind == NoticeKind::dropout && notice.time > signal.last &&
             notice.subject == spec_->blueprint->channels[i].name;
    });
  }
}

// The tally is part of the state, so a replay corrects it instead of adding to it.
void Twin::count_gated(const Report& report) {
  const std::int64_t gated = refused_in(report);
  counts_->gated += gated - gated_;
  gated_ = gated;
}

// What the gate refused of recalled samples was counted by the process that received them.
void Twin::discount_gated(Time now) {
  Report report;
  timeline_.start().report(report);
  const std::deque<Sample>& journal = timeline_.journal();
  if (!journal.empty() && journal.front().time <= now) {
    timeline_.catch_up(now);
    timeline_.trace({std::min(now, journal.back().time)},
                    [&](Time, const State& state) { state.report(report); });
  }
  gated_ = refused_in(report);
  recalled_ = false;
}

}  // namespace twind
