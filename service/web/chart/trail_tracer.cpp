#include "service/web/chart/trail_tracer.hpp"

#include <algorithm>

#include "service/twin/retrace.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTracedTogether = 2s;
constexpr Duration kTracingTurn = 5ms, kLongestTracingTurn = 20ms;
constexpr Duration kSavedTracing = 1s;  ///< The share of this much time may be taken at once.
constexpr std::size_t kMostTracedStamps = 2000, kMostTracedValues = 200'000;
constexpr Duration kFinestTrailSlot = 64ms;

/// The first `most` of the samples' stamps and the trail's times from `from` to `to`.
std::vector<Time> times_to_trace(const Twin& twin, const TwinTrail& trail, Time from, Time to,
                                 std::size_t most) {
  std::vector<Time> times;
  const auto add = [&](const auto& entries, const auto& time_of) {
    const std::size_t full = times.size() + most;
    for (auto entry = std::ranges::lower_bound(entries, from, {}, time_of);
         entry != entries.end() && entry->time <= to && times.size() < full; ++entry) {
      if (times.empty() || times.back() != entry->time) times.push_back(entry->time);
    }
  };
  add(twin.timeline().journal().samples(), &Sample::time);
  add(trail.rows, &ChartRow::time);
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  times.resize(std::min(times.size(), most));
  return times;
}

}  // namespace

void TrailTracer::follow(const Twin& twin, Time now) {
  if (paid_until_ > now) return;
  TwinTrail& trail = recent_.trail_of(twin);
  const Duration wait = std::min(kTracedTogether, twin.spec().sync.rollback / 4);
  if (trail.began == kNever || trail.untraced > now - wait) return;
  if (recent_.size() > kMostUnwatched && trail.charted < now - kAttention) return;
  const Time from = std::max(std::exchange(trail.untraced, kNever), twin.timeline().oldest());
  const TimeSlice::Clock clock = host_.work_clock();
  const Duration start = clock ? clock() : Duration();
  try {
    const TimeSlice slice(
        clock,
        {.length = kTracingTurn, .limit = kLongestTracingTurn, .largest = kLargestOnTheLoop});
    trace(twin, trail, from, now);
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): it stays as it was published.
  }
  if (!clock) return;
  const auto paced = [&](double seconds) { return from_seconds(seconds * host_.speed()); };
  paid_until_ = std::max(paid_until_, now - paced(to_seconds(kSavedTracing))) +
                paced(to_seconds(clock() - start) / kShare);
}

void TrailTracer::trace(const Twin& twin, TwinTrail& trail, Time from, Time now) {
  const std::vector<Quantity>& quantities = twin.spec().blueprint->quantities;
  const std::size_t most =
      std::min(kMostTracedStamps, kMostTracedValues / (quantities.size() + 1) + 1);
  std::vector<Time> times = times_to_trace(twin, trail, from, now, most);
  if (times.empty()) return;
  const bool more = times.size() == most;
  Retrace retrace(twin.spec(), twin.timeline(), std::move(times));
  retrace.run();
  std::vector<ChartRow> rows = chart_rows(std::move(retrace.rows));
  if (rows.empty()) return;
  const std::deque<Sample>& journal = twin.timeline().journal().samples();
  if (more || !retrace.done() || (!journal.empty() && journal.back().time > now)) {
    trail.untraced = rows.back().time + Duration(1);
  }
  const Time last = rows.back().time;
  const bool thinned = thin(
      rows, 0, rows.size(), [](Time) { return kFinestTrailSlot; },
      [&](std::span<ChartRow> slot) { fold_rows(slot, quantities); });
  if (thinned) trail.thinned_to = std::max(trail.thinned_to, last);
  recent_.corrected(twin, std::move(rows));
}

}  // namespace twind::service
