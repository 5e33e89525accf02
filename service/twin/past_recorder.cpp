#include "service/twin/past_recorder.hpp"

#include <algorithm>
#include <iterator>

#include "service/twin/time_grid.hpp"

namespace twind::service {
namespace {

// The rows that wait to be taken hold about this many values at most, within these bounds.
constexpr std::size_t kMostPastValues = 250'000;
constexpr std::size_t kFewestPastRows = 16, kMostPastRows = 2'048;

// After a stop of more than ten weeks, its rows are further apart than kThinStep.
constexpr std::int64_t kMostThinRows = 100'000;

std::vector<Time> row_times(Time from, Time until, Time now) {
  std::vector<Time> times;
  const Time fine = std::clamp(now - kFineSpan, from, until);
  TimeGrid{kThinStep * (1 + (fine - from) / kThinStep / kMostThinRows)}.append(times, from, fine);
  TimeGrid{kFineStep}.append(times, fine, until);
  return times;
}

}  // namespace

PastRecorder::PastRecorder(const TwinSpec& spec)
    : spec_(&spec),
      most_rows_(std::clamp(kMostPastValues / (spec.blueprint->quantities.size() + 1),
                            kFewestPastRows, kMostPastRows)) {}

Time PastRecorder::follow(Timeline& timeline, Time edge, Time now) {
  if (retrace_) {
    PastRows fresh = std::exchange(retrace_->rows, {});
    if (!fresh.times.empty()) recorded_ = fresh.times.back() + Duration(1);
    std::ranges::move(fresh.times, std::back_inserter(rows_.times));
    std::ranges::move(fresh.values, std::back_inserter(rows_.values));
    std::ranges::move(fresh.sd, std::back_inserter(rows_.sd));
    if (!retrace_->done()) return kDawn;
    retrace_.reset();
    recorded_ = planned_;
    return planned_ + Duration(1);
  }
  planned_ = timeline.pin_before(edge);
  const Time from = std::max(recorded_, timeline.oldest());
  std::vector<Time> times = from < planned_ ? row_times(from, planned_, now) : std::vector<Time>();
  if (times.empty()) return edge;
  retrace_ = std::make_shared<Retrace>(*spec_, timeline, std::move(times));
  return kDawn;
}

void PastRecorder::thin_rows() {
  const auto halve = [](auto& items) {
    for (std::size_t i = 1; 2 * i < items.size(); ++i) items[i] = std::move(items[2 * i]);
    items.resize((items.size() + 1) / 2);
  };
  halve(rows_.times);
  halve(rows_.values);
  halve(rows_.sd);
}

}  // namespace twind::service
