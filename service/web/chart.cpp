#include "service/web/chart.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/requests/history.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

/// Fewer rows are given of a model with so many variables that they would be more than this.
constexpr std::size_t kMostChartValues = 100'000;

/// Of a longer rollback window, only about so many samples are gone through again.
constexpr std::size_t kMostReplayedSamples = 50'000;

/// From when the chart shows the corrected past, and not the trail.
Time replayed_from(const Twin& twin) {
  const Timeline& timeline = twin.timeline();
  return std::max(timeline.oldest(), timeline.journal().time_of_newest(kMostReplayedSamples));
}

/// Equal stretches from `from` to `to`, with one point in each. They lie on whole multiples of
/// `step`, so that a chart that is fetched again does not flicker.
struct Slots {
  Time from{}, to{};
  Duration step{};

  std::int64_t of(Time time) const { return time.time_since_epoch() / step; }
};

Slots slots_for(Time from, Time to, std::size_t points) {
  Duration step = 1ms;
  while ((to - from) / step > static_cast<std::int64_t>(points)) step *= 2;
  return {from, to, step};
}

PastRows chart_rows(const Twin& twin, const TwinTrail& trail, const Slots& slots, Time window) {
  PastRows rows;
  for (const TwinTrail::Row& row : trail.rows) {
    if (row.time < slots.from || row.time >= window) continue;
    if (!rows.times.empty() && slots.of(rows.times.back()) == slots.of(row.time)) continue;
    rows.add(row.time, row.values, row.sd);
  }
  if (window > slots.to) return rows;
  std::vector<Time> times;
  for (Time time((slots.of(std::max(window, slots.from)) + 1) * slots.step); time < slots.to;
       time += slots.step) {
    times.push_back(time);
  }
  times.push_back(slots.to);
  Retrace retrace(twin.spec(), twin.timeline(), std::move(times));
  retrace.rows = std::move(rows);
  retrace.run();
  return std::move(retrace.rows);
}

/// For each signal in order of time: the trail's, the journal's, and those that were refused.
std::vector<std::vector<Sample>> all_readings(const Twin& twin, const TwinTrail& trail,
                                              const std::vector<Sample>& refused) {
  std::vector<std::vector<Sample>> readings = trail.readings;
  const std::deque<Sample>& journal = twin.timeline().journal().samples();
  for (auto sample = std::ranges::lower_bound(journal, replayed_from(twin), {}, &Sample::time);
       sample != journal.end(); ++sample) {
    if (sample->kind != SampleKind::setting) readings[sample->signal].push_back(*sample);
  }
  for (const Sample& sample : refused) readings[sample.signal].push_back(sample);
  for (std::vector<Sample>& samples : readings) {
    std::ranges::stable_sort(samples, comes_before);
    samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
  }
  return readings;
}

/// One reading in each slot, and one that was refused.
Json readings_payload(const Twin& twin, const TwinTrail& trail, const Slots& slots, Time window,
                      Duration skew) {
  std::vector<Sample> refused =
      refused_readings(twin.timeline(), std::max(slots.from, window), slots.to);
  std::ranges::copy_if(trail.refused, std::back_inserter(refused),
                       [&](const Sample& old) { return old.time <= window; });
  std::ranges::sort(refused, comes_before);
  const std::vector<std::vector<Sample>> readings = all_readings(twin, trail, refused);
  const Blueprint& blueprint = *twin.spec().blueprint;
  Json payload = Json::object();
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const Quantity& quantity = blueprint.quantities[blueprint.channels[i].quantity];
    if (!quantity.words.empty()) continue;
    Json times = Json::array(), values = Json::array(), marks = Json::array();
    std::array<std::int64_t, 2> taken{-1, -1};
    for (const Sample& sample : readings[i]) {
      if (sample.time < slots.from || sample.time > slots.to) continue;
      const bool mark = std::ranges::binary_search(refused, sample, comes_before);
      const std::int64_t slot = slots.of(sample.time);
      if (std::exchange(taken.at(mark ? 1 : 0), slot) == slot) continue;
      times.push_back(ingest::format_time(sample.time + skew));
      values.push_back(quantity.shown(sample.value));
      marks.push_back(mark);
    }
    payload[blueprint.channels[i].name] = {
        {"time", std::move(times)}, {"value", std::move(values)}, {"refused", std::move(marks)}};
  }
  return payload;
}

void add_events(Json& chart, const std::string& id, const TwinTrail& trail, Time from,
                Duration skew) {
  Json events = Json::array(), dropouts = Json::array();
  for (Notice event : trail.events) {
    if (event.time < from) continue;
    event.time += skew;
    events.push_back(event_payload(id, event));
  }
  for (const SignalOutage& outage : trail.outages) {
    dropouts.push_back(
        {{"signal", outage.signal},
         {"from", ingest::format_time(outage.from + skew)},
         {"to", outage.to == kNever ? Json() : Json(ingest::format_time(outage.to + skew))}});
  }
  chart["events"] = std::move(events);
  chart["dropouts"] = std::move(dropouts);
}

}  // namespace

Json chart_payload(const Fleet::Member& member, const TwinTrail& trail, ChartRequest request,
                   Time now, Duration skew) {
  const Twin& twin = *member.twin;
  const Blueprint& blueprint = *twin.spec().blueprint;
  const Time window = std::min(twin.timeline().oldest(), now);
  const Time first = trail.rows.empty() ? window : std::min(trail.rows.front().time, window);
  const Time from = std::min(std::max(request.since, first), now);
  const std::size_t rows =
      std::min(request.points, kMostChartValues / (blueprint.quantities.size() + 1) + 2);
  const Time replayed = request.corrected ? replayed_from(twin) : kNever;
  Json chart = rows_payload(twin.id(), blueprint.quantities, {},
                            chart_rows(twin, trail, slots_for(from, now, rows), replayed), skew);
  if (!chart.contains("sd")) chart["sd"] = Json::object();
  chart["readings"] =
      readings_payload(twin, trail, slots_for(from, now, request.points), replayed, skew);
  add_events(chart, twin.id(), trail, request.since, skew);
  chart["settled"] = ingest::format_time(window + skew);
  Counts counts = member.counts;
  counts.gated = twin.gated();
  Json& shown = chart["counts"];
  for (const auto& [name, count] : counts.of_samples()) shown[std::string(name)] = count;
  shown["samples"] = counts.samples;
  shown["gated"] = counts.gated;
  return chart;
}

}  // namespace twind::service
