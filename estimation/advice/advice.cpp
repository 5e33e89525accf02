#include "estimation/advice/advice.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "estimation/advice/chance_constraint.hpp"
#include "estimation/advice/pattern_search.hpp"
#include "estimation/advice/plan_trials.hpp"
#include "estimation/advice/trust_region.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/random.hpp"

namespace twind::estimation {
namespace {

// The limit on a search, in the operations of a WorkBudget, and the shares of it that one scan and
// one local search may use.
constexpr double kMostSearchWork = 6e9;
constexpr double kShareOfAScan = 0.15, kShareOfADescent = 0.25;

// Unless they are stated, there are enough members for so many to fail, as far as so many trials
// fit.
constexpr double kFailuresToSee = 50, kTrialsToFit = 25;
constexpr double kFewestAdviceMembers = 200, kUsualAdviceMembers = 1'000,
                 kMostAdviceMembers = 10'000;

// The least that a search takes: trials, and sketches for each decision.
constexpr double kFewestTrials = 4, kFewestSketchesEach = 10;

constexpr int kMostRounds = 10, kMostFreshChecks = 3;

// With more decisions than this, a search with no slopes is a last resort.
constexpr std::size_t kFewDecisions = 8;
constexpr std::size_t kStartsForEachDecision = 16;
constexpr double kCoarsestStep = 1.0 / 8, kFinestStep = 1.0 / 1024;

// A round that promises less than this share of the cost's scale is not worth a trial.
constexpr double kLeastGain = 2e-4;

/// Back-off iteration: the best plan by the sketches gets a trial, which corrects them, and so on.
class PlanSearch {
 public:
  PlanSearch(const State& state, const AdviceSpec& spec, const std::atomic<bool>& cancelled)
      : state_(state),
        spec_(spec),
        cancelled_(cancelled),
        space_(spec.choices, spec.start),
        trials_(state, spec, space_, cancelled),
        all_(space_.size()) {
    std::iota(all_.begin(), all_.end(), 0);
    for (const std::size_t i : all_) (space_.levels(i) > 0 ? discrete_ : continuous_).push_back(i);
  }

  Advice run() {
    scan();
    for (int check = 0;; ++check) {
      iterate();
      // A rule that switches makes the margins jump, which a few members do not show.
      const bool jumps = !spec_.forecast.rules.empty() && space_.size() <= kFewDecisions;
      if (!spec_.is_smooth || jumps || (!best_score_.is_met() && has_seemed_met_)) polish();
      Advice advice = check_on_fresh_members(check);
      if (advice.feasible || !best_score_.is_met() || check + 1 == kMostFreshChecks) return advice;
      trials_.tighten(advice.fresh);
      starts_.push_back(best_);
      tried_.clear();
    }
  }

 private:
  /// Tells whether this share of all work, counted from now, has not been used up.
  std::function<bool()> allowance(double share) const {
    return [this, end = std::min(trials_.work() + share * kMostSearchWork, kMostSearchWork)] {
      return trials_.work() < end;
    };
  }

  Decisions all_at(double share) const { return space_.snapped(Decisions(space_.size(), share)); }

  /// Ever finer along the diagonal, and for a few decisions also off it.
  void scan() {
    starts_ = {all_at(0), all_at(1), all_at(0.5)};
    trials_.take_scales(starts_);
    const auto may_go_on = allowance(kShareOfAScan);
    const auto add = [&](const Decisions& point) {
      if (may_go_on()) trials_.sketched_score(starts_.emplace_back(point));
    };
    for (int parts = 4; parts <= (space_.size() == 1 ? 32 : 8); parts *= 2) {
      for (int k = 1; k < parts; k += 2) add(all_at(static_cast<double>(k) / parts));
    }
    if (space_.size() == 1 || space_.size() > kFewDecisions) return;
    Random random(spec_.forecast.seed);
    for (std::size_t k = 0; k < kStartsForEachDecision * space_.size(); ++k) {
      Decisions point(space_.size());
      for (double& share : point) share = random.uniform();
      add(space_.snapped(point));
    }
  }

  Decisions best_start() {
    return std::ranges::min(starts_, [&](const Decisions& a, const Decisions& b) {
      return trials_.sketched_score(a).beats(trials_.sketched_score(b));
    });
  }

  Decisions by_slopes(const Decisions& point, std::span<const std::size_t> free) {
    const auto may_go_on = allowance(kShareOfADescent);
    const auto function = [&](std::span<const double> at) {
      return may_go_on() ? std::optional(trials_.sketch(at)) : std::nullopt;
    };
    const Decisions far = minimise_by_sqp(function, point, free);
    return space_.rounded(minimise_in_trust_region(function, far, point, free));
  }

  Decisions by_pattern(const Decisions& point, std::span<const std::size_t> free, double share,
                       double first_step = kCoarsestStep) {
    PlanScore best = trials_.sketched_score(point);
    const auto improves = [&](const Decisions& other) {
      const PlanScore score = trials_.sketched_score(other);
      const bool better = score.beats(best);
      if (better) best = score;
      return better;
    };
    return PatternSearch{space_, free, first_step, kFinestStep, improves, allowance(share)}.from(
        point);
  }

  /// What that takes from one time is given to the next.
  Decisions rounded_to_ends(Decisions point) const {
    double owed = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const double wanted = point[i] + (i > 0 && space_.share_a_choice(i - 1, i) ? owed : 0);
      point[i] = std::round(wanted) > 0 ? 1 : 0;
      owed = wanted - point[i];
    }
    return space_.snapped(std::move(point));
  }

  /// The best plan by the sketches as they stand. Discrete decisions are first taken as continuous.
  Decisions descend() {
    const bool by_slopes_alone = spec_.is_smooth && space_.size() > kFewDecisions;
    if (spec_.is_smooth) {
      Decisions point = by_slopes(best_start(), all_);
      if (!discrete_.empty()) point = by_slopes(point, continuous_);
      starts_.push_back(by_slopes_alone ? by_pattern(point, discrete_, kShareOfAScan) : point);
    }
    if (!by_slopes_alone) starts_.push_back(by_pattern(best_start(), all_, kShareOfAScan / 2));
    if (tried_.empty() && !trials_.sketched_score(best_start()).is_met()) {
      // A condition with `or` may be met only at the ends of the ranges.
      starts_.push_back(by_pattern(rounded_to_ends(best_start()), all_, kShareOfAScan / 2, 1));
    }
    return best_start();
  }

  /// Tells whether it is the best so far.
  bool try_out(const Decisions& point) {
    const PlanScore score = trials_.trial(point);
    const bool better = tried_.empty() || score.beats(best_score_);
    tried_[point] = score;
    if (!better) return false;
    best_ = point;
    best_score_ = score;
    return true;
  }

  void iterate() {
    for (int round = 0; round < kMostRounds && (round == 0 || allowance(1)()); ++round) {
      const Decisions point = descend();
      const PlanScore promised = trials_.sketched_score(point);
      if (round > 0 && best_score_.is_met() &&
          (!promised.is_met() || trials_.sketched_score(best_).cost - promised.cost < kLeastGain)) {
        return;
      }
      if (round > 1 && !promised.is_met()) {
        try_out(point);
        return;
      }
      has_seemed_met_ = round > 0 && promised.is_met();
      try_out(point);
      if (has_seemed_met_) trials_.sketch_more_warily();
    }
  }

  /// Where sketches may mislead, the last word is the trials' own.
  void polish() {
    const auto improves = [&](const Decisions& point) {
      return !tried_.contains(point) && try_out(point);
    };
    const auto may_go_on = [&, most = tried_.size() + static_cast<std::size_t>(kTrialsToFit),
                            within = allowance(1)] { return tried_.size() < most && within(); };
    PatternSearch{space_, all_, kCoarsestStep / 4, kFinestStep, improves, may_go_on}.from(best_);
  }

  Advice check_on_fresh_members(int check) const {
    Advice advice{.chosen = space_.plan(best_)};
    advice.spec = PlanTrials::with_plan(spec_.forecast, advice.chosen);
    advice.spec.seed += static_cast<std::uint64_t>(check);
    advice.fresh = state_.branch(advice.spec)->run(cancelled_);
    if (cancelled_) throw InputError("the search was cancelled");
    advice.without_objective = static_cast<std::size_t>(
        std::ranges::count_if(advice.fresh.objective, [](double x) { return !std::isfinite(x); }));
    advice.feasible =
        static_cast<double>(std::max(advice.fresh.diverged, advice.without_objective)) <=
        (1 - kDefaultProbability) * static_cast<double>(advice.spec.members);
    for (std::size_t r = 0; r < spec_.probabilities.size(); ++r) {
      advice.probabilities.push_back(share_that_holds(advice.fresh.margins[r]));
      advice.feasible = advice.feasible && advice.probabilities[r] >= spec_.probabilities[r];
    }
    return advice;
  }

  const State& state_;
  const AdviceSpec& spec_;
  const std::atomic<bool>& cancelled_;
  DecisionSpace space_;
  PlanTrials trials_;
  std::vector<std::size_t> all_, discrete_, continuous_;
  std::vector<Decisions> starts_;
  std::map<Decisions, PlanScore> tried_;
  Decisions best_;
  PlanScore best_score_;
  bool has_seemed_met_ =
      false;  ///< Corrected sketches took the latest plan to meet the requirements.
};

}  // namespace

void size_up_search(const State& state, AdviceSpec& spec) {
  const DecisionSpace space(spec.choices, spec.start);
  const std::vector<PlanStep> plan = space.plan(space.snapped(Decisions(space.size(), 0.5)));
  const auto work_of = [&](const ForecastSpec& each) {
    return state.branch(PlanTrials::with_plan(each, plan))->least_work();
  };
  if (!spec.members_stated) {
    double wanted = kUsualAdviceMembers;
    for (const double probability : spec.probabilities) {
      if (probability < 1) wanted = std::max(wanted, kFailuresToSee / (1 - probability));
    }
    spec.forecast.members = static_cast<std::size_t>(kFewestAdviceMembers);
    const double room =
        kFewestAdviceMembers * kMostSearchWork / kTrialsToFit / work_of(spec.forecast);
    spec.forecast.members = static_cast<std::size_t>(
        100 *
        std::round(std::clamp(std::min(wanted, room), kFewestAdviceMembers, kMostAdviceMembers) /
                   100));
  }
  for (const double probability : spec.probabilities) {
    if (spec.forecast.members == 1) break;  // The best guess alone has been asked for.
    const double needed = std::ceil(1 / (1 - probability) - 1e-6);
    if (probability < 1 && static_cast<double>(spec.forecast.members) < needed) {
      throw InputError(fmt::format(
          "{} members cannot show a probability of {}; ask for at least {:.0f} `members`, or a "
          "lower probability",
          spec.forecast.members, probability, needed));
    }
  }
  const double least = kFewestTrials * work_of(spec.forecast) +
                       kFewestSketchesEach * static_cast<double>(space.size()) *
                           work_of(PlanTrials::for_a_sketch(spec));
  if (least <= kMostSearchWork) return;
  throw InputError(fmt::format(
      "the search would take at least {:.3g} operations, and the limit is {:g}; ask for fewer "
      "choices, fewer members or a shorter horizon",
      least, kMostSearchWork));
}

Advice advise(const State& state, const AdviceSpec& spec, const std::atomic<bool>& cancelled) {
  return PlanSearch(state, spec, cancelled).run();
}

}  // namespace twind::estimation
