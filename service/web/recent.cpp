#include "service/web/recent.hpp"

#include <algorithm>

namespace twind::service {
namespace {

using namespace std::chrono_literals;

constexpr Duration kClosestRows = 200ms;

/// Makes room by dropping what is too old, and every other one of the older half.
template <class Entry>
void thin_out(std::vector<Entry>& entries, std::size_t most, Time now) {
  if (entries.size() < most) return;
  std::vector<Entry> kept;
  kept.reserve(most);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const bool spared = i % 2 == 0 || i >= entries.size() / 2;
    if (spared && entries[i].time >= now - Recent::kLongestSpan)
      kept.push_back(std::move(entries[i]));
  }
  entries = std::move(kept);
}

template <class Entry>
void keep_newest(std::vector<Entry>& entries, Entry entry) {
  if (entries.size() == Recent::kMostEvents) entries.erase(entries.begin());
  entries.push_back(std::move(entry));
}

/// A dropout is announced when its timeout runs out, but it began with the last reading.
Time silent_since(const Twin& twin, const TwinTrail& trail, const Notice& dropout) {
  const std::vector<Channel>& channels = twin.spec().blueprint->channels;
  const auto channel = std::ranges::find(channels, dropout.subject, &Channel::name);
  if (channel == channels.end()) return dropout.time;
  Time last = kDawn;
  for (const Sample& sample :
       trail.readings[static_cast<std::size_t>(channel - channels.begin())]) {
    if (sample.time <= dropout.time) last = std::max(last, sample.time);
  }
  return last == kDawn ? dropout.time : last;
}

void retract(TwinTrail& trail, const Notice& retraction) {
  std::erase_if(trail.events, [&](const Notice& event) {
    return event.kind == retraction.undoes && event.subject == retraction.subject &&
           event.time == retraction.time;
  });
  if (retraction.undoes != NoticeKind::dropout) return;
  const auto outage =
      std::find_if(trail.outages.rbegin(), trail.outages.rend(), [&](const SignalOutage& each) {
        return each.signal == retraction.subject && each.from <= retraction.time;
      });
  if (outage != trail.outages.rend()) trail.outages.erase(std::next(outage).base());
}

}  // namespace

// A report counts refusals, so they are found by stepping from stamp to stamp.
std::vector<Sample> refused_readings(const Timeline& timeline, Time from, Time to) {
  const auto& journal = timeline.journal().samples();
  auto next = std::ranges::lower_bound(journal, from, {}, &Sample::time);
  const auto end = std::ranges::upper_bound(journal, to, {}, &Sample::time);
  if (next >= end) return {};
  std::vector<Time> times;
  if (next != journal.begin()) times.push_back(std::prev(next)->time);
  for (auto sample = next; sample != end; ++sample) {
    if (times.empty() || times.back() != sample->time) times.push_back(sample->time);
  }
  std::vector<Sample> refused;
  Report before, after;
  timeline.start().report(before);
  timeline.trace(std::move(times)).run([&](Time time, const State& state) {
    state.report(after);
    for (; next != end && next->time == time; ++next) {
      if (next->kind != SampleKind::sensor) continue;
      if (after.signals[next->signal].refused > before.signals[next->signal].refused) {
        refused.push_back(*next);
      }
    }
    std::swap(before, after);
    return true;
  });
  return refused;
}

void Recent::published(const Twin& twin, Time now, const Report& report) {
  TwinTrail& trail = trail_of(twin);
  const Time previous = trail.rows.empty() ? kDawn : trail.rows.back().time;
  if (!report.started || previous > now - kClosestRows) return;
  thin_out(trail.rows, room_for(twin), now);
  trail.rows.push_back({now, report.values, report.sd});

  std::uint64_t refusals = 0;
  for (const SignalReport& signal : report.signals) refusals += signal.refused;
  if (std::exchange(trail.refusals, refusals) == refusals) return;
  const Time from = previous == kDawn ? kDawn : previous - 1s;  // For readings on their way then.
  for (const Sample& sample : refused_readings(twin.timeline(), from, now)) {
    if (std::ranges::count(trail.refused, sample) == 0) keep_newest(trail.refused, sample);
  }
}

void Recent::admitted(const Twin& twin, const Sample& sample) {
  if (sample.kind == SampleKind::setting) return;
  std::vector<Sample>& readings = trail_of(twin).readings[sample.signal];
  thin_out(readings, room_for(twin), sample.time);
  readings.push_back(sample);
}

void Recent::announced(const Twin& twin, const Notice& notice) {
  TwinTrail& trail = trail_of(twin);
  if (notice.kind == NoticeKind::retracted) return retract(trail, notice);
  keep_newest(trail.events, notice);
  if (notice.kind == NoticeKind::dropout) {
    keep_newest(trail.outages, {notice.subject, silent_since(twin, trail, notice)});
  }
  if (notice.kind != NoticeKind::recovered) return;
  for (SignalOutage& outage : trail.outages) {
    if (outage.signal == notice.subject && outage.to == kNever) outage.to = notice.time;
  }
}

TwinTrail& Recent::trail_of(const Twin& twin) {
  TwinTrail& trail = trails_[twin.id()];
  trail.readings.resize(twin.spec().blueprint->channels.size());
  return trail;
}

std::size_t Recent::room_for(const Twin& twin) const {
  const Blueprint& blueprint = *twin.spec().blueprint;
  const std::size_t bytes = sizeof(TwinTrail::Row) +
                            2 * sizeof(double) * blueprint.quantities.size() +
                            sizeof(Sample) * blueprint.channels.size();
  return std::clamp(kBudget / trails_.size() / bytes, kFewestEntries, kMostEntries);
}

}  // namespace twind::service
