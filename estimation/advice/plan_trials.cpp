#include "estimation/advice/plan_trials.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/advice/chance_constraint.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/random.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kMembersOfASketch = 16;
constexpr std::size_t kCellsOfASketch = 24;
constexpr std::size_t kMostRemembered = 2'000'000;

// What it costs to set up a run, in the operations of a WorkBudget.
constexpr double kOperationsOfASetUp = 5e4;

// A search aims so many standard errors above a probability, so that fresh members mostly bear it
// out. A trial that is a little short of that has not missed: another would only chase its luck.
constexpr double kErrorsInHand = 1.5, kLeastErrorsInHand = 1.25;

// In scales: a slack is no greater, and a wariness starts here and grows by the factor.
constexpr double kMostSlack = 4;
constexpr double kLeastWariness = 5e-4, kWarinessGrowth = 3;

// Two misses that are so alike are one, and the cost decides.
constexpr double kSameMiss = 1e-4;

double aim_for(double probability, std::size_t members, double errors = kErrorsInHand) {
  const double error =
      std::sqrt(2 * probability * (1 - probability) / static_cast<double>(members));
  return std::min(probability + errors * error, 1.0);
}

double squared_shortfall(double slack) { return slack >= 0 ? 0 : slack * slack; }

}  // namespace

bool PlanScore::beats(const PlanScore& other) const {
  const bool alike = std::abs(miss - other.miss) <= kSameMiss * std::min(miss, other.miss);
  return alike ? cost < other.cost : miss < other.miss;
}

PlanTrials::PlanTrials(const State& state, const AdviceSpec& spec, const DecisionSpace& space,
                       const std::atomic<bool>& cancelled)
    : state_(state),
      spec_(spec),
      space_(space),
      cancelled_(cancelled),
      trial_spec_(for_a_trial(spec)),
      sketch_spec_(for_a_sketch(spec)),
      constraints_(spec.probabilities.size()) {}

ForecastSpec PlanTrials::with_plan(ForecastSpec spec, std::span<const PlanStep> chosen) {
  const auto given = std::ssize(spec.plan);
  spec.plan.insert(spec.plan.end(), chosen.begin(), chosen.end());
  std::ranges::inplace_merge(spec.plan, spec.plan.begin() + given, {}, &Sample::time);
  return spec;
}

ForecastSpec PlanTrials::for_a_trial(const AdviceSpec& spec) {
  ForecastSpec trial = spec.forecast;
  trial.after.clear();
  trial.watches.clear();
  trial.seed = Random(~trial.seed).bits();
  return trial;
}

ForecastSpec PlanTrials::for_a_sketch(const AdviceSpec& spec) {
  ForecastSpec sketch = for_a_trial(spec);
  sketch.members = std::min(sketch.members, kMembersOfASketch);
  sketch.cells = kCellsOfASketch;
  return sketch;
}

EnsembleResult PlanTrials::run(const ForecastSpec& base, std::span<const double> point) {
  EnsembleResult result = state_.branch(with_plan(base, space_.plan(point)))->run(cancelled_);
  if (cancelled_) throw InputError("the search was cancelled");
  work_ += result.work + kOperationsOfASetUp;
  for (std::size_t r = 0; r < result.margins.size(); ++r)
    smooth_out(result.margins[r], base.requirements[r].checks.size());
  return result;
}

PlanTrials::Outcome PlanTrials::outcome_of(const EnsembleResult& result,
                                           std::span<const double> point) const {
  Outcome outcome{space_.effort(point), static_cast<double>(result.diverged)};
  if (result.objective.empty()) return outcome;
  double sum = 0, count = 0;
  for (const double value : result.objective) {
    if (!std::isfinite(value)) continue;
    sum += value;
    ++count;
  }
  outcome.cost = count == 0 ? HUGE_VAL : (spec_.maximizes ? -sum : sum) / count;
  outcome.diverged = static_cast<double>(result.objective.size()) - count;
  return outcome;
}

const PlanTrials::Outcome& PlanTrials::remembered_sketch(const Decisions& point) {
  if (const auto known = sketches_.find(point); known != sketches_.end()) return known->second;
  const EnsembleResult result = run(sketch_spec_, point);
  Outcome outcome = outcome_of(result, point);
  if (remembered_ > kMostRemembered) {
    sketches_.clear();
    remembered_ = 0;
  }
  remembered_ += point.size();
  for (const auto& rows : result.margins) {
    remembered_ += outcome.margins.emplace_back(mean_margins(rows)).size();
  }
  return sketches_[point] = std::move(outcome);
}

void PlanTrials::take_scales(std::span<const Decisions> points) {
  struct Span {
    double low = HUGE_VAL, high = -HUGE_VAL;
    void add(double value) {
      if (!(std::abs(value) < kSureMargin / 2)) return;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    double size() const { return high > low ? high - low : 1; }
  };
  Span costs;
  std::vector<std::vector<Span>> parts(constraints_.size());
  const auto rows_of_a_part = [&](std::size_t r) {
    return 2 * spec_.forecast.requirements[r].checks.size();
  };
  for (const Decisions& point : points) {
    const Outcome& outcome = remembered_sketch(point);
    costs.add(outcome.cost);
    for (std::size_t r = 0; r < parts.size(); ++r) {
      const std::vector<double>& margins = outcome.margins[r];
      parts[r].resize(std::max(parts[r].size(), margins.size() / rows_of_a_part(r)));
      for (std::size_t k = 0; k < margins.size(); ++k)
        parts[r][k / rows_of_a_part(r)].add(margins[k]);
    }
  }
  cost_origin_ = std::isfinite(costs.low) ? costs.low : 0;
  cost_scale_ = costs.size();
  for (std::size_t r = 0; r < parts.size(); ++r) {
    Constraint& constraint = constraints_[r];
    for (const Span& part : parts[r])
      constraint.scales.insert(constraint.scales.end(), rows_of_a_part(r), part.size());
    constraint.back_offs.assign(constraint.scales.size(), 0);
  }
}

// A requirement has no rows if every member diverged before it began.
ConstrainedValue PlanTrials::corrected(const Outcome& outcome) const {
  ConstrainedValue value{(outcome.cost - cost_origin_) / cost_scale_};
  for (std::size_t r = 0; r < constraints_.size(); ++r) {
    const auto& [scales, back_offs, wariness, extra, missed] = constraints_[r];
    for (std::size_t k = 0; k < scales.size(); ++k) {
      const double margin = k < outcome.margins[r].size() ? outcome.margins[r][k] : -scales[k];
      value.slacks.push_back(
          std::min((margin - back_offs[k]) / scales[k] - wariness - extra, kMostSlack));
    }
  }
  return value;
}

ConstrainedValue PlanTrials::sketch(std::span<const double> point) {
  return corrected(remembered_sketch({point.begin(), point.end()}));
}

PlanScore PlanTrials::sketched_score(const Decisions& point) {
  const Outcome& outcome = remembered_sketch(point);
  const ConstrainedValue value = corrected(outcome);
  PlanScore score{value.cost, outcome.diverged * kMostSlack};
  for (const double slack : value.slacks) score.miss += squared_shortfall(slack);
  return score;
}

PlanScore PlanTrials::trial(const Decisions& point) {
  const EnsembleResult result = run(trial_spec_, point);
  const Outcome outcome = outcome_of(result, point), &sketched = remembered_sketch(point);
  const double diverged = outcome.diverged / static_cast<double>(trial_spec_.members);
  PlanScore score{(outcome.cost - cost_origin_) / cost_scale_,
                  diverged > 1 - kDefaultProbability ? diverged * kMostSlack : 0};
  for (std::size_t r = 0; r < constraints_.size(); ++r) {
    Constraint& constraint = constraints_[r];
    const double aim = aim_for(spec_.probabilities[r], trial_spec_.members);
    const std::vector<double> margins = backed_off_margins(result.margins[r], aim);
    const std::size_t rows =
        std::min({margins.size(), sketched.margins[r].size(), constraint.scales.size()});
    double miss = 0;
    for (std::size_t k = 0; k < rows; ++k) {
      miss += squared_shortfall(margins[k] / constraint.scales[k] - constraint.extra);
      const double back_off = sketched.margins[r][k] - margins[k];
      if (std::abs(back_off) < kSureMargin / 2) constraint.back_offs[k] = back_off;
    }
    const double enough = aim_for(spec_.probabilities[r], trial_spec_.members, kLeastErrorsInHand);
    const double lacking = std::max(enough - share_that_holds(result.margins[r]) - 1e-9, 0.0);
    constraint.missed = lacking > 0 || (constraint.extra > 0 && miss > 0);
    if (constraint.missed) score.miss += miss + kSameMiss * lacking;
  }
  return score;
}

void PlanTrials::sketch_more_warily() {
  for (Constraint& constraint : constraints_) {
    if (constraint.missed)
      constraint.wariness = std::max(kWarinessGrowth * constraint.wariness, kLeastWariness);
  }
}

void PlanTrials::tighten(const EnsembleResult& fresh) {
  for (std::size_t r = 0; r < constraints_.size(); ++r) {
    if (share_that_holds(fresh.margins[r]) >= spec_.probabilities[r]) continue;
    Constraint& constraint = constraints_[r];
    const std::vector<double> margins =
        backed_off_margins(fresh.margins[r], aim_for(spec_.probabilities[r], trial_spec_.members));
    double shortfall = kLeastWariness;
    for (std::size_t k = 0; k < std::min(margins.size(), constraint.scales.size()); ++k) {
      shortfall = std::max(shortfall, -margins[k] / constraint.scales[k]);
    }
    constraint.extra = 2 * constraint.extra + shortfall;
  }
}

}  // namespace twind::estimation
