#include "service/web/chart/recent.hpp"

#include <algorithm>

namespace twind::service {
namespace {

using namespace std::chrono_literals;

constexpr Duration kClosestSearches = 200ms;

/// Frees a quarter of a full list: what is too old goes, and the older half is thinned in slots
/// that widen with their age. Returns the time before which it is thinned.
template <class Entry, class Fold>
Time make_room(std::vector<Entry>& entries, std::size_t most, const Fold& fold) {
  if (entries.size() < most) return kDawn;
  if (!std::ranges::is_sorted(entries, {}, &Entry::time)) {
    std::ranges::stable_sort(entries, {}, &Entry::time);
  }
  const Time newest = entries.back().time;
  entries.erase(entries.begin(),
                std::ranges::lower_bound(entries, newest - Recent::kLongestSpan, {}, &Entry::time));
  if (entries.size() <= most / 2 + most / 4) return kDawn;
  const std::size_t older = entries.size() - most / 2;
  const Time edge = entries[older].time;
  auto slots = static_cast<std::int64_t>(most);  // To each doubling of age.
  const auto width = [&](Time time) {
    return slot_width(slots > 0 ? (newest - time) / slots : time.time_since_epoch());
  };
  for (; slots > 0; slots = slots * 2 / 3) {
    std::size_t kept = 0;
    for_each_slot(std::span(entries).first(older), width,
                  [&](std::span<Entry> slot) { kept += std::min<std::size_t>(slot.size(), 2); });
    if (kept <= most / 4) break;
  }
  thin(entries, 0, older, width, fold);
  return edge;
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
  if (!report.started || (!trail.rows.empty() && trail.rows.back().time >= now)) return;
  const Blueprint& blueprint = *twin.spec().blueprint;
  if (trail.began == kNever) {
    trail.began = now;
    // A twin that was restored or reloaded does not announce its dropouts again.
    for (std::size_t i = 0; i < report.signals.size(); ++i) {
      const SignalReport& signal = report.signals[i];
      if (!signal.silent) continue;
      trail.happenings.begin_outage(blueprint.channels[i].name,
                                    signal.last == kDawn ? now : signal.last);
    }
  }
  make_room_for_rows(twin, trail);
  trail.rows.push_back({now, report.values, report.sd});
  if (trail.searched <= now - kClosestSearches) find_refused(twin, trail, now, report);
}

void Recent::corrected(const Twin& twin, std::vector<ChartRow> rows) {
  TwinTrail& trail = trail_of(twin);
  const auto gap =
      trail.rows.erase(std::ranges::lower_bound(trail.rows, rows.front().time, {}, &ChartRow::time),
                       std::ranges::upper_bound(trail.rows, rows.back().time, {}, &ChartRow::time));
  trail.rows.insert(gap, std::move_iterator(rows.begin()), std::move_iterator(rows.end()));
  make_room_for_rows(twin, trail);
}

void Recent::make_room_for_rows(const Twin& twin, TwinTrail& trail) const {
  const std::vector<Quantity>& quantities = twin.spec().blueprint->quantities;
  const auto fold = [&](std::span<ChartRow> slot) { fold_rows(slot, quantities); };
  const std::size_t room = room_for(twin);
  trail.thinned_to = std::max(trail.thinned_to, make_room(trail.rows, room, fold));
  if (trail.rows.capacity() > 2 * room) trail.rows.shrink_to_fit();
}

void Recent::find_refused(const Twin& twin, TwinTrail& trail, Time now,
                          const Report& report) const {
  const Time previous = std::exchange(trail.searched, now);
  const Time earliest = std::exchange(trail.unsearched, kNever);
  std::uint64_t refusals = 0;
  for (const SignalReport& signal : report.signals) refusals += signal.refused;
  if (std::exchange(trail.refusals, refusals) == refusals) return;
  const Time from = previous == kDawn ? kDawn : previous - 1s;  // For readings on their way then.
  for (const Sample& sample : refused_readings(twin.timeline(), std::min(from, earliest), now)) {
    std::vector<Sample>& refused = trail.refused[sample.signal];
    if (std::find(refused.rbegin(), refused.rend(), sample) == refused.rend()) {
      keep(twin, trail, refused, sample);
    }
  }
}

void Recent::admitted(const Twin& twin, const Sample& sample) {
  TwinTrail& trail = trail_of(twin);
  trail.untraced = std::min(trail.untraced, sample.time);
  if (sample.kind == SampleKind::setting) return;
  trail.unsearched = std::min(trail.unsearched, sample.time);
  keep(twin, trail, trail.readings[sample.signal], sample);
}

void Recent::keep(const Twin& twin, TwinTrail& trail, std::vector<Sample>& samples,
                  const Sample& sample) const {
  trail.thinned_to = std::max(trail.thinned_to, make_room(samples, room_for(twin), fold_readings));
  samples.push_back(sample);
}

void Recent::announced(const Twin& twin, const Notice& notice) {
  Happenings& happenings = trail_of(twin).happenings;
  happenings.add(notice);
  happenings.limit_to(std::max(kFewestEvents, room_for(twin) / 4));
}

TwinTrail& Recent::trail_of(const Twin& twin) {
  TwinTrail& trail = trails_[twin.id()];
  trail.readings.resize(twin.spec().blueprint->channels.size());
  trail.refused.resize(trail.readings.size());
  return trail;
}

std::size_t Recent::room_for(const Twin& twin) const {
  const Blueprint& blueprint = *twin.spec().blueprint;
  const std::size_t bytes = sizeof(ChartRow) + 2 * sizeof(double) * blueprint.quantities.size() +
                            sizeof(Sample) * blueprint.channels.size();
  return std::clamp(kBudget / trails_.size() / bytes, kFewestEntries, kMostEntries);
}

}  // namespace twind::service
