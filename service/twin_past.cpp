// What a twin keeps of its past for a store, as that leaves the rollback window.

#include <algorithm>

#include "service/payloads.hpp"
#include "service/twin.hpp"

namespace twind {
namespace {

// The rows that wait for take_past() hold about this many values at most, within these bounds.
constexpr std::size_t kMostPastValues = 500'000;
constexpr std::size_t kFewestPastRows = 16, kMostPastRows = 4'096;

void drop_every_other_row(PastRows& rows) {
  const auto halve = [](auto& items) {
    for (std::size_t i = 1; 2 * i < items.size(); ++i) items[i] = std::move(items[2 * i]);
    items.resize((items.size() + 1) / 2);
  };
  halve(rows.times);
  halve(rows.values);
  halve(rows.sd);
}

}  // namespace

// The rows end where the timeline is about to begin, so between them the two leave no gap.
void Twin::record_past(Time until) {
  const Time from = timeline_.oldest();
  if (past_step_ <= Duration() || until <= from) return;
  const std::vector<Quantity>& quantities = spec_->blueprint->quantities;
  const std::size_t most =
      std::clamp(kMostPastValues / (quantities.size() + 1), kFewestPastRows, kMostPastRows);
  const Duration step =
      past_step_ * (1 + (until - from) / past_step_ / static_cast<std::int64_t>(most));
  std::vector<Time> times;
  for (Time time = from + (step - from.time_since_epoch() % step) % step; time < until;
       time += step) {
    times.push_back(time);
  }
  Report report;
  timeline_.trace(times, [&](Time time, const State& state) {
    state.report(report);
    apply_dropouts(*spec_, report);
    if (past_.times.size() >= most) drop_every_other_row(past_);
    past_.times.push_back(time);
    past_.values.push_back(report.values);
    past_.sd.push_back(report.sd);
  });
}

}  // namespace twind
