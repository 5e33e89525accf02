#include <algorithm>
#include <cmath>
#include <utility>

#include "estimation/ensemble/ensemble.hpp"
#include "estimation/ensemble/screening.hpp"
#include "sim_core/base/text.hpp"

namespace twind::estimation {
namespace {

// The most numbers in the members and their record: 200 MB.
constexpr double kMostNumbers = 25e6;

// The numbers that a member holds beyond its model's.
constexpr std::size_t kOverhead = 20;

// Each rule is compiled into the model.
constexpr std::size_t kMostRules = 100;

std::vector<Duration> noise_grid(const ForecastSpec& spec, bool drifts) {
  // A search with no noise and no watch needs no more stops than its own.
  const bool is_quiet = !drifts && spec.watches.empty() && !spec.requirements.empty();
  const double least = is_quiet ? 1 : static_cast<double>(spec.cells);
  std::vector<Duration> ends = spec.after;
  ends.push_back(spec.horizon);
  for (const Requirement& each : spec.requirements)
    ends.insert(ends.end(), each.checks.begin(), each.checks.end());
  std::ranges::sort(ends);
  std::vector<Duration> cells(1);
  for (const Duration end : ends) {
    const Duration from = cells.back(), length = end - from;
    if (length <= Duration::zero()) continue;
    const double share = to_seconds(length) / to_seconds(std::max(spec.horizon, end));
    const auto count =
        std::clamp<Duration::rep>(std::llround(std::ceil(least * share - 1e-6)), 1, length.count());
    for (Duration::rep i = 1; i <= count; ++i) {
      cells.push_back(from + length / count * i + length % count * i / count);
    }
  }
  return cells;
}

/// Throws InputError for a plan that this filter cannot follow.
FilterDesign with_plan(FilterDesign filter, const ForecastSpec& spec, Time start) {
  for (const Sample& sample : spec.plan) {
    if (sample.kind == SampleKind::setting && sample.signal < filter.model().value_count())
      continue;
    throw InputError("a plan can only set inputs, parameters and states");
  }
  if (spec.rules.empty()) return filter;
  if (spec.rules.size() > kMostRules) {
    throw InputError(
        fmt::format("a plan has at most {} rules; put `hour` or `t` in one", kMostRules));
  }
  const std::span<const std::size_t> extra =
      filter.dynamics->columns().subspan(filter.model().state_count());
  filter.dynamics =
      filter.model().with_rules(spec.rules, start)->compile(extra, filter.settings.zone);
  return filter;
}

void check_size(const EnsembleDesign& design) {
  const ForecastSpec& spec = design.spec;
  const auto members = static_cast<double>(spec.members);
  const auto estimated = std::ranges::count_if(design.filter.shown, [&](std::size_t variable) {
    return design.filter.role_of(variable) != Role::input;
  });
  std::size_t margins = 0;
  for (std::size_t r = 0; r < spec.requirements.size(); ++r) {
    margins += 2 * spec.requirements[r].checks.size() *
               design.batch->margins(r, design.belief.context).size();
  }
  const double numbers =
      members *
      static_cast<double>(margins + spec.after.size() * static_cast<std::size_t>(estimated) +
                          design.belief.context.values.size() + 3 * design.belief.errors.size() +
                          3 * spec.watches.size() + kOverhead);
  if (numbers > kMostNumbers) {
    throw InputError(fmt::format(
        "the forecast would hold {:.3g} numbers, and the limit is {:g}; ask for fewer members or a "
        "longer step",
        numbers, kMostNumbers));
  }
  const double operations = design.least_work(), most = most_operations(spec.plan.size());
  if (operations > most) {
    throw InputError(fmt::format(
        "the forecast would take at least {:.3g} operations, and the limit is {:g}; ask for fewer "
        "members or a longer step",
        operations, most));
  }
}

class EnsembleBranch : public Branch {
 public:
  EnsembleBranch(EnsembleDesign design, std::vector<Awaited> awaited)
      : design_(std::move(design)), awaited_(std::move(awaited)) {}

  EnsembleResult run(const std::atomic<bool>& cancelled) override {
    std::optional<EnsembleResult> found = screen(design_, cancelled);
    if (!found) found = Ensemble(design_, cancelled).run();
    EnsembleResult result = std::move(found).value_or(EnsembleResult{});
    if (!awaited_.empty()) blank_the_unknown(result);
    result.track_record = design_.track.summary();
    return result;
  }

  double least_work() const override { return design_.least_work(); }

 private:
  void blank_the_unknown(EnsembleResult& result) const {
    const std::vector<Footing> footings = design_.filter.first_samples->footings(awaited_);
    for (std::size_t q = 0; q < result.values.size(); ++q) {
      if (footings[design_.filter.shown[q]] != Footing::unknown) continue;
      std::ranges::fill(result.values[q], kNoValue);
    }
    for (std::size_t signal = 0; signal < result.readings.size(); ++signal) {
      if (footings[design_.filter.settings.signals[signal].variable] != Footing::unknown) continue;
      std::ranges::fill(result.readings[signal], kNoValue);
    }
    for (const std::size_t variable : design_.batch->goal_variables()) {
      if (footings[variable] != Footing::unknown) continue;
      throw InputError(
          fmt::format("nothing is known of {} yet; ask again once it has had a reading",
                      in_quotes(design_.filter.model().variable(variable).name)));
    }
    const Footing too_weak = design_.spec.for_alarm ? Footing::assumed : Footing::unknown;
    const auto is_too_weak = [&](std::size_t variable) { return footings[variable] >= too_weak; };
    for (std::size_t watch = 0; watch < result.first.size(); ++watch) {
      if (std::ranges::none_of(design_.batch->variables(watch), is_too_weak)) continue;
      std::ranges::fill(result.first[watch], kNoValue);
      std::ranges::fill(result.at_end[watch], kNoValue);
    }
  }

  EnsembleDesign design_;
  std::vector<Awaited> awaited_;
};

}  // namespace

EnsembleDesign::EnsembleDesign(FilterDesign of, Belief from, TrackRecord so_far, ForecastSpec asked)
    : filter(with_plan(std::move(of), asked, from.context.start)),
      belief(std::move(from)),
      track(std::move(so_far)),
      spec(std::move(asked)),
      batch(filter.dynamics->make_batch(spec, filter.wraps)),
      plans(filter, spec, belief.context.time),
      drifts(spec.members > 1 && std::ranges::any_of(belief.drift, [](double d) { return d > 0; })),
      cells(noise_grid(spec, drifts)) {
  if (spec.members == 0) throw InputError("a forecast needs members; ask for 1 or more");
  belief.context.steps = 0;
  check_size(*this);
}

double EnsembleDesign::least_work() const {
  const auto lanes = static_cast<double>(batch->lanes());
  std::size_t stops = cells.size();
  Time last = kDawn;
  for (const MemberPlans::Change& change : plans.changes()) {
    if (std::exchange(last, change.time) != change.time) ++stops;
  }
  return std::ceil(static_cast<double>(spec.members) / lanes) * lanes * batch->step_cost() *
             static_cast<double>(stops) +
         (drifts ? ProcessNoise::matrix_cost(belief.size()) : 0);
}

std::unique_ptr<Branch> make_ensemble(EnsembleDesign design, std::vector<Awaited> awaited) {
  for (const MemberPlans::Change& change : design.plans.changes()) {
    if (change.time > design.belief.context.time) break;
    std::erase_if(awaited, [&](const Awaited& one) { return one.variable == change.variable; });
  }
  return std::make_unique<EnsembleBranch>(std::move(design), std::move(awaited));
}

}  // namespace twind::estimation
