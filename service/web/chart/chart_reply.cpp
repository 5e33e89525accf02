// Joins what a chart took from its twin to what the store has, and thins it.

#include <algorithm>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/requests/history.hpp"
#include "service/web/chart/chart.hpp"

namespace twind::service {
namespace {

/// Fewer rows are given of a model with so many variables that they would be more than this.
constexpr std::size_t kMostChartValues = 100'000;

/// The slots that thin `span` to about `points`, at two to a slot.
Duration width_for(Duration span, std::size_t points) {
  return slot_width(2 * (span / static_cast<std::int64_t>(points)));
}

}  // namespace

Json ChartAnswer::reply(std::optional<StoredChart> stored) {
  if (stored) {
    join_rows(std::move(stored->rows));
    join_happenings(std::move(stored->happenings));
  }
  Time first = rows_.empty() ? request_.to : rows_.front().time;
  for (const Readings& own : readings_) {
    if (!own.believed.empty()) first = std::min(first, own.believed.front().time);
  }
  Json chart = thinned_rows(request_.to - first);
  chart["readings"] = thinned_readings(request_.to - first);
  chart["thinned"] = thinned_;
  chart["remembered"] = ingest::format_time(remembered_ + skew_);
  add_happenings(chart);
  chart.update(*present_);
  return chart;
}

std::size_t ChartAnswer::most_rows() const {
  return std::min(request_.points, kMostChartValues / (blueprint_->quantities.size() + 1) + 2);
}

/// The store has what came before the trail. It also stands in for a trail that is too sparse to
/// fill the chart, if it has more.
void ChartAnswer::join_rows(std::vector<ChartRow> stored) {
  const auto at = [](std::vector<ChartRow>& rows, Time time) {
    return std::ranges::lower_bound(rows, time, {}, &ChartRow::time);
  };
  stored.erase(at(stored, replayed_), stored.end());
  if (stored.empty()) return;
  const auto beyond = at(rows_, stored.back().time + Duration(1));
  const auto doubled = at(stored, rows_.empty() ? kNever : rows_.front().time);
  const auto own = beyond - rows_.begin();
  if (std::cmp_less(2 * own, most_rows()) && stored.end() - doubled > own) {
    rows_.erase(rows_.begin(), beyond);
  } else {
    stored.erase(doubled, stored.end());
  }
  thinned_ = thinned_ || (!stored.empty() && stored.front().time < now_ - kFineSpan);
  rows_.insert(rows_.begin(), std::move_iterator(stored.begin()), std::move_iterator(stored.end()));
}

/// The store has every event. Of an outage that both have, the trail knows better when it ended;
/// and one that the trail has never seen open was over when the trail began.
void ChartAnswer::join_happenings(Happenings stored) {
  const Time began = remembered_ + skew_;
  std::erase_if(stored.outages, [&](SignalOutage& old) {
    if (old.to == kNever && old.from < began) old.to = began;
    return std::ranges::any_of(happenings_.outages, [&](const SignalOutage& known) {
      return known.from < old.to && old.from < known.to && known.signal == old.signal;
    });
  });
  happenings_.events = std::move(stored.events);
  happenings_.outages.insert(happenings_.outages.begin(), stored.outages.begin(),
                             stored.outages.end());
}

/// The first and the last row stay as they are.
Json ChartAnswer::thinned_rows(Duration span) {
  const std::vector<Quantity>& quantities = blueprint_->quantities;
  const Duration width = width_for(span, most_rows());
  for (ChartRow& row : rows_) row.time += skew_;
  if (rows_.size() > std::max<std::size_t>(most_rows(), 2)) {
    thinned_ |= thin(
        rows_, 1, rows_.size() - 1, [&](Time) { return width; },
        [&](std::span<ChartRow> slot) { fold_rows(slot, quantities); });
  }
  PastRows kept;
  for (const ChartRow& row : rows_) kept.add(row.time, row.values, row.sd);
  Json chart = rows_payload(id_, quantities, {}, kept, {});
  if (!chart.contains("sd")) chart["sd"] = Json::object();
  chart["slot"] = to_seconds(width);
  return chart;
}

Json ChartAnswer::thinned_readings(Duration span) {
  const auto width = [step = width_for(span, request_.points)](Time) { return step; };
  Json payload = Json::object();
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    const Quantity& quantity = blueprint_->quantities[blueprint_->channels[i].quantity];
    if (!quantity.words.empty()) continue;
    Readings& own = readings_[i];
    for (std::vector<Sample>* samples : {&own.believed, &own.refused}) {
      for (Sample& sample : *samples) sample.time += skew_;
      if (samples->size() <= request_.points) continue;
      thinned_ |= thin(*samples, 0, samples->size(), width, fold_readings);
    }
    std::vector<Sample> all;
    std::ranges::merge(own.believed, own.refused, std::back_inserter(all), comes_before);
    Json times = Json::array(), values = Json::array(), marks = Json::array();
    for (const Sample& sample : all) {
      times.push_back(ingest::format_time(sample.time));
      values.push_back(quantity.shown(sample.value));
      marks.push_back(std::ranges::binary_search(own.refused, sample, comes_before));
    }
    add_member(
        payload, blueprint_->channels[i].name,
        {{"time", std::move(times)}, {"value", std::move(values)}, {"refused", std::move(marks)}});
  }
  return payload;
}

void ChartAnswer::add_happenings(Json& chart) {
  const Time from = request_.from + skew_, to = request_.to + skew_;
  Notices& events = happenings_.events;
  std::ranges::stable_sort(events, {}, &Notice::time);
  events.erase(std::ranges::upper_bound(events, to, {}, &Notice::time), events.end());
  const auto first = std::ranges::lower_bound(events, from, {}, &Notice::time);
  const auto earlier = static_cast<std::ptrdiff_t>(request_.earlier_events);
  events.erase(events.begin(), first - std::min(earlier, first - events.begin()));
  std::erase_if(happenings_.outages,
                [&](const SignalOutage& outage) { return outage.to < from || outage.from > to; });
  chart["events_left_out"] = happenings_.limit_to(kMostChartEvents);
  chart["events"] = Json::array();
  for (const Notice& event : events) chart["events"].push_back(event_payload(id_, event));
  chart["dropouts"] = Json::array();
  for (const SignalOutage& outage : happenings_.outages) {
    chart["dropouts"].push_back(
        {{"signal", outage.signal},
         {"from", ingest::format_time(outage.from)},
         {"to", outage.to == kNever ? Json() : Json(ingest::format_time(outage.to))}});
  }
}

}  // namespace twind::service
