#include "service/backtest/backtest_scores.hpp"

#include <algorithm>
#include <cmath>

namespace twind::service {
namespace {

/// Leaves out what is NaN.
class Mean {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    sum_ += value;
    ++count_;
  }
  double value() const { return count_ > 0 ? sum_ / static_cast<double>(count_) : kNoValue; }
  std::size_t count() const { return count_; }

 private:
  double sum_ = 0;
  std::size_t count_ = 0;
};

/// How far it is from `low` up to `high`. An angle's goes round the circle.
double upward(const Quantity& quantity, double low, double high) {
  return quantity.wrap ? Wrap{quantity.wrap->period}(high - low) : high - low;
}

/// Adds the forecasts of one run, and returns the prognostic horizon of each of its events.
std::vector<double> follow(const BacktestRun& run, double horizon,
                           std::vector<Prognosis>& forecasts) {
  std::vector<double> good_from;
  const Spell* awaited = nullptr;
  for (const Origin& origin : run.origins) {
    const auto next = std::ranges::upper_bound(run.spells, origin.time, {}, &Spell::from);
    const Time calm_since = next == run.spells.begin() ? run.first : next[-1].to;
    if (calm_since > origin.time || std::isnan(origin.crossing.probability)) continue;
    Prognosis& prognosis = forecasts.emplace_back(Prognosis{&run, &origin});
    if (next == run.spells.end()) continue;
    prognosis.actual = to_seconds(next->from - origin.time);
    if (std::exchange(awaited, &*next) != &*next) good_from.push_back(0);
    const double error = std::abs(origin.crossing.p50 - prognosis.actual);
    const bool good = prognosis.actual <= horizon &&
                      error <= WatchScores::kGood * to_seconds(next->from - calm_since);
    good_from.back() = good ? std::max(good_from.back(), prognosis.actual) : 0;
  }
  return good_from;
}

}  // namespace

LeadScores score_sensor(const Backtest& backtest, const Blueprint& blueprint, std::size_t signal) {
  const Quantity& quantity = blueprint.quantities[blueprint.channels[signal].quantity];
  LeadScores scores;
  for (std::size_t lead = 0; lead < backtest.after.size(); ++lead) {
    Mean squares, persistence, held, widths;
    for (const BacktestRun& run : backtest.runs) {
      for (const Origin& origin : run.origins) {
        const auto [time, reading, mean, p05, p95] = origin.sensors[signal].trials[lead];
        if (std::isnan(reading + mean)) continue;
        squares.add(std::pow(quantity.difference(reading, mean), 2));
        persistence.add(std::pow(quantity.difference(reading, origin.sensors[signal].latest), 2));
        const double width = upward(quantity, p05, p95), above = upward(quantity, p05, reading);
        held.add(above >= 0 && above <= width ? 1 : 0);
        widths.add(width);
      }
    }
    scores.rmse.push_back(std::sqrt(squares.value()));
    scores.persistence.push_back(std::sqrt(persistence.value()));
    scores.coverage.push_back(held.value());
    scores.width.push_back(widths.value());
    scores.count.push_back(squares.count());
  }
  return scores;
}

WatchScores score_watch(const Backtest& backtest) {
  WatchScores scores;
  const double horizon = to_seconds(backtest.spec.horizon);
  std::vector<double> good_from;
  for (const BacktestRun& run : backtest.runs) {
    std::ranges::copy(follow(run, horizon, scores.forecasts), std::back_inserter(good_from));
  }
  scores.events = good_from.size();
  std::ranges::sort(good_from);
  if (!good_from.empty()) scores.prognostic_horizon = good_from[good_from.size() / 2];

  Mean squares, errors, relative, held, widths;
  for (const auto& [run, origin, actual] : scores.forecasts) {
    const Crossing& crossing = origin->crossing;
    const bool expected = crossing.p50 <= horizon;
    if (!(actual <= horizon)) {
      if (expected && origin->time + backtest.spec.horizon <= run->last) ++scores.false_alarms;
      continue;
    }
    if (!expected) ++scores.missed;
    const double error = std::min(crossing.p50, horizon) - actual;
    errors.add(error);
    squares.add(error * error);
    relative.add(std::pow(error / actual, 2));
    held.add(crossing.p05 <= actual && actual <= crossing.p95 ? 1 : 0);
    widths.add(std::min(crossing.p95, horizon) - std::min(crossing.p05, horizon));
  }
  scores.origins = errors.count();
  scores.rmse = std::sqrt(squares.value());
  scores.bias = errors.value();
  scores.relative_rmse = std::sqrt(relative.value());
  scores.coverage = held.value();
  scores.width = widths.value();
  return scores;
}

}  // namespace twind::service
