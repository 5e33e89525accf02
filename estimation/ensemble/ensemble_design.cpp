#include <algorithm>
#include <cmath>
#include <utility>

#include "estimation/ensemble/ensemble.hpp"

namespace twind::estimation {
namespace {

// The noise grid has at least this many cells, if the horizon has as many nanoseconds.
constexpr double kCells = 300;

// The most numbers in the members and their record: 200 MB.
constexpr double kMostNumbers = 25e6;

// The numbers that a member holds beyond its model's.
constexpr std::size_t kOverhead = 20;

std::vector<NoiseCell> noise_grid(const ForecastSpec& spec) {
  std::vector<NoiseCell> cells(1);
  const auto cut_until = [&](Duration end) {
    const NoiseCell from = cells.back();
    const Duration length = end - from.after;
    if (length <= Duration::zero()) return;
    const double share = to_seconds(length) / to_seconds(std::max(spec.horizon, end));
    const auto count = std::clamp<Duration::rep>(std::llround(std::ceil(kCells * share - 1e-6)), 1,
                                                 length.count());
    for (Duration::rep i = 1; i <= count; ++i) {
      cells.push_back({from.after + length / count * i + length % count * i / count, from.outputs});
    }
  };
  for (const Duration after : spec.after) {
    cut_until(after);
    ++cells.back().outputs;
  }
  cut_until(spec.horizon);
  return cells;
}

void check_size(const EnsembleDesign& design) {
  const ForecastSpec& spec = design.spec;
  const auto members = static_cast<double>(spec.members);
  const auto estimated = std::ranges::count_if(design.filter.shown, [&](std::size_t variable) {
    return design.filter.role_of(variable) != Role::input;
  });
  const double numbers =
      members *
      static_cast<double>(spec.after.size() * static_cast<std::size_t>(estimated) +
                          design.belief.context.values.size() + 3 * design.belief.errors.size() +
                          3 * spec.watches.size() + kOverhead);
  if (numbers > kMostNumbers) {
    throw InputError(fmt::format(
        "the forecast would hold {:.3g} numbers, and the limit is {:g}; ask for fewer members or a "
        "longer step",
        numbers, kMostNumbers));
  }
  const auto lanes = static_cast<double>(design.batch->lanes());
  double operations = std::ceil(members / lanes) * lanes * design.batch->step_cost() *
                      static_cast<double>(design.cells.size() + spec.plan.size());
  if (design.drifts) operations += ProcessNoise::matrix_cost(design.belief.size());
  if (operations > kMostOperations) {
    throw InputError(fmt::format(
        "the forecast would take at least {:.3g} operations, and the limit is {:g}; ask for fewer "
        "members or a longer step",
        operations, kMostOperations));
  }
}

class EnsembleBranch : public Branch {
 public:
  EnsembleBranch(EnsembleDesign design, std::vector<Awaited> awaited)
      : design_(std::move(design)), awaited_(std::move(awaited)) {}

  EnsembleResult run(const std::atomic<bool>& cancelled) override {
    EnsembleResult result = Ensemble(design_, cancelled).run();
    if (!awaited_.empty()) blank_the_unknown(result);
    result.track_record = design_.track.summary();
    return result;
  }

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
    : filter(std::move(of)),
      belief(std::move(from)),
      track(std::move(so_far)),
      spec(std::move(asked)),
      batch(filter.dynamics->make_batch(spec.watches, filter.wraps)),
      cells(noise_grid(spec)) {
  if (spec.members == 0) throw InputError("a forecast needs members; ask for 1 or more");
  for (const Sample& sample : spec.plan) {
    if (sample.kind == SampleKind::setting && sample.signal < filter.model().value_count())
      continue;
    throw InputError("a plan can only set inputs, parameters and states");
  }
  belief.context.steps = 0;
  drifts = spec.members > 1 && std::ranges::any_of(belief.drift, [](double d) { return d > 0; });

  check_size(*this);
}

std::unique_ptr<Branch> make_ensemble(EnsembleDesign design, std::vector<Awaited> awaited) {
  for (const Sample& change : design.spec.plan) {
    if (change.time > design.belief.context.time) break;
    std::erase_if(awaited, [&](const Awaited& one) { return one.variable == change.signal; });
  }
  return std::make_unique<EnsembleBranch>(std::move(design), std::move(awaited));
}

}  // namespace twind::estimation
