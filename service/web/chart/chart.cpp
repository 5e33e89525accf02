// What a chart takes from its twin, on the loop. chart_reply.cpp makes the reply of it.

#include "service/web/chart/chart.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/twin/retrace.hpp"
#include "service/twin/time_grid.hpp"

namespace twind::service {
namespace {

/// Of a longer rollback window, only about so many samples are gone through again.
constexpr std::size_t kMostReplayedSamples = 50'000;

/// Peaks are looked for at the stamps of samples, in rows with at most about so many values.
constexpr std::size_t kMostReplayedValues = 200'000;

/// From when the chart shows the corrected past, and not the trail.
Time replayed_from(const Twin& twin) {
  const Timeline& timeline = twin.timeline();
  return std::max(timeline.oldest(), timeline.journal().time_of_newest(kMostReplayedSamples));
}

/// Even steps from `from` to `to`, and the stamps of the samples between them.
std::vector<Time> replay_times(const Twin& twin, Time from, Time to, Duration step) {
  const std::deque<Sample>& journal = twin.timeline().journal().samples();
  std::vector<Time> stamps;
  for (auto sample = std::ranges::lower_bound(journal, from, {}, &Sample::time);
       sample != journal.end() && sample->time < to; ++sample) {
    if (stamps.empty() || stamps.back() != sample->time) stamps.push_back(sample->time);
  }
  const std::size_t values = stamps.size() * twin.spec().blueprint->quantities.size();
  std::vector<Time> times{to};
  for (std::size_t i = 0; i < stamps.size(); i += values / kMostReplayedValues + 1) {
    times.push_back(stamps[i]);
  }
  TimeGrid{step}.append(times, from, to);
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

Notice with_skew(Notice notice, Duration skew) {
  notice.time += skew;
  for (Cause& cause : notice.causes) {
    if (cause.change) cause.change->since += skew;
  }
  return notice;
}

Json present_payload(const Fleet::Member& member, Time now, Duration skew) {
  const Twin& twin = *member.twin;
  const Notice* diagnosis = twin.diagnoser().latest();
  Json present{
      {"now", ingest::format_time(now + skew)},
      {"settled", ingest::format_time(std::min(twin.timeline().oldest(), now) + skew)},
      {"diagnosis", diagnosis ? event_payload(twin.id(), with_skew(*diagnosis, skew)) : Json()}};
  Counts counts = member.counts;
  counts.gated = twin.gated();
  Json& shown = present["counts"];
  for (const auto& [name, count] : counts.of_samples()) shown[std::string(name)] = count;
  shown["samples"] = counts.samples;
  shown["gated"] = counts.gated;
  return present;
}

}  // namespace

ChartAnswer::ChartAnswer(const Fleet::Member& member, const TwinTrail& trail,
                         const ChartRequest& request, Time now, Duration skew)
    : id_(member.twin->id()),
      blueprint_(member.twin->spec().blueprint),
      request_(request),
      now_(now),
      skew_(skew),
      replayed_(request.corrected ? replayed_from(*member.twin) : kNever),
      remembered_(std::min(trail.began, now)),
      happenings_(trail.happenings),
      thinned_(request.from < std::min(trail.thinned_to, replayed_)),
      present_(std::make_shared<Json>(present_payload(member, now, skew))) {
  gather_rows(*member.twin, trail);
  gather_readings(*member.twin, trail);
  for (Notice& event : happenings_.events) event.time += skew;
  for (SignalOutage& outage : happenings_.outages) {
    outage.from += skew;
    if (outage.to != kNever) outage.to += skew;
  }
}

void ChartAnswer::gather_rows(const Twin& twin, const TwinTrail& trail) {
  std::ranges::copy_if(trail.rows, std::back_inserter(rows_), [&](const ChartRow& row) {
    return row.time >= request_.from && row.time <= request_.to && row.time < replayed_;
  });
  if (replayed_ > request_.to) return;
  const Time from = std::max(replayed_, request_.from);
  const Duration span = request_.to - (rows_.empty() ? from : rows_.front().time);
  const Duration step = slot_width(span / static_cast<std::int64_t>(most_rows()));
  Retrace retrace(twin.spec(), twin.timeline(), replay_times(twin, from, request_.to, 2 * step));
  retrace.run();
  std::ranges::move(chart_rows(std::move(retrace.rows)), std::back_inserter(rows_));
}

void ChartAnswer::gather_readings(const Twin& twin, const TwinTrail& trail) {
  readings_.resize(trail.readings.size());
  const auto take = [&](const Sample& sample, std::vector<Sample> Readings::* kind) {
    if (sample.kind == SampleKind::setting) return;
    if (sample.time < request_.from || sample.time > request_.to) return;
    (readings_[sample.signal].*kind).push_back(sample);
  };
  const Timeline& timeline = twin.timeline();
  const std::deque<Sample>& journal = timeline.journal().samples();
  std::for_each(std::ranges::lower_bound(journal, replayed_from(twin), {}, &Sample::time),
                journal.end(), [&](const Sample& sample) { take(sample, &Readings::believed); });
  for (const Sample& sample :
       refused_readings(timeline, std::max(request_.from, replayed_), request_.to)) {
    take(sample, &Readings::refused);
  }
  for (std::size_t signal = 0; signal < readings_.size(); ++signal) {
    for (const Sample& sample : trail.readings[signal]) take(sample, &Readings::believed);
    for (const Sample& sample : trail.refused[signal]) {
      if (sample.time <= replayed_) take(sample, &Readings::refused);
    }
    Readings& own = readings_[signal];
    for (std::vector<Sample>* samples : {&own.believed, &own.refused}) {
      std::ranges::stable_sort(*samples, comes_before);
      samples->erase(std::unique(samples->begin(), samples->end()), samples->end());
    }
    std::erase_if(own.believed, [&](const Sample& sample) {
      return std::ranges::binary_search(own.refused, sample, comes_before);
    });
  }
}

}  // namespace twind::service
