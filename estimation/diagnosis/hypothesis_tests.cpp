#include "estimation/diagnosis/hypothesis_tests.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "estimation/diagnosis/finding.hpp"
#include "estimation/diagnosis/hypotheses.hpp"

namespace twind::estimation {
namespace {

// Up to this many stamps after a mismatch, every look searches all times anew.
constexpr double kStampsOfEarlyLooks = 32;

// A hypothesis stays in the search while it is within this much, and this share, of the best.
constexpr double kNearTheBest = 60;
constexpr double kShareNearTheBest = 0.1;

constexpr std::size_t kMostStanding = 3;

// An input jumps if it moves by this share of its value. A change within so many stamps is suspect.
constexpr double kShareOfAJump = 0.1;
constexpr double kStampsAfterAJump = 4;

// After so many looks in a row that explain nothing, only the best fit is kept up, until it does.
constexpr int kFailuresToGiveUp = 2;

// After the early looks, only so many of the best have their times refined.
constexpr std::size_t kMostRefinedLate = 4;

// A replay has lost its way once its residuals are this many times too large.
constexpr double kTemperOfALostReplay = 10;

// A change undoes another if it leaves less than this share of it.
constexpr double kShareLeft = 0.25;

/// The search for one change of the asset.
struct Search {
  std::vector<Fault> standing{};  ///< The changes before it.
  std::vector<FaultFit> fits{};   ///< For each hypothesis.
  double earliest = 0;
  Time latest{};
  bool explained = false;  ///< At the last look.
  int failures = 0;        ///< Looks in a row at which it was not.

  /// The last look at which it was, and by what.
  std::optional<Fault> explanation{};
  Time explained_at{};
};

struct HypothesisTests : Findings {
  Search search;
  std::size_t looks = 0;
  std::uint64_t fingerprint = 0;  ///< Of the last of those.
  double work = kMostTestingWork;
};

std::vector<FaultFit> unfitted(const FilterDesign& design) {
  std::vector<FaultFit> fits;
  for (Hypothesis& hypothesis : hypotheses_of(design)) fits.push_back({{std::move(hypothesis)}});
  return fits;
}

std::vector<FaultFit*> near_the_best(std::vector<FaultFit>& fits) {
  const double best = std::ranges::max_element(fits, {}, &FaultFit::explained)->explained;
  std::vector<FaultFit*> near;
  for (FaultFit& fit : fits) {
    if (fit.explained >= (1 - kShareNearTheBest) * best - kNearTheBest) near.push_back(&fit);
  }
  return near;
}

/// What is far behind cannot catch up while the best still fits, so it is left unless `anew`.
Odds fit_all(FaultReplay& replay, Search& search, bool anew) {
  const double latest = replay.position_of(search.latest);
  FaultFitter fitter(replay, search.earliest, latest - 0.5);
  const bool early = replay.last_position() - latest <= kStampsOfEarlyLooks;
  if (anew) {
    for (FaultFit& fit : search.fits) fit.explained = 0;
  }
  for (FaultFit* fit : near_the_best(search.fits)) {
    if (anew || early || fit->fault.size == 0) fitter.scan(*fit);
    fitter.fit_size(*fit);
  }
  std::vector<FaultFit*> near = near_the_best(search.fits);
  std::ranges::stable_sort(near, std::greater(), &FaultFit::explained);
  if (!early && !anew && near.size() > kMostRefinedLate) near.resize(kMostRefinedLate);
  for (FaultFit* fit : near) fitter.fit_times(*fit);
  return odds_of(replay, search.fits);
}

bool undoes(const Fault& later, const Fault& earlier) {
  return later.hypothesis.of == earlier.hypothesis.of &&
         later.hypothesis.subject == earlier.hypothesis.subject &&
         std::abs(later.size + earlier.size) < kShareLeft * std::abs(earlier.size);
}

class Hearing {
 public:
  Hearing(const EpisodeLog& episode_log, const Look& look, Kalman& kalman, HypothesisTests& inquest)
      : episode_log_(episode_log), look_(look), kalman_(kalman), inquest_(inquest) {}

  /// Empty if the last finding stands.
  std::optional<Finding> run() {
    Search& search = inquest_.search;
    FaultReplay replay = replay_with(search.standing);
    if (replay.baseline().empty()) {
      return unknown_finding(look_.time,
                             "the equations cannot follow the readings round the mismatch");
    }
    if (search.failures >= kFailuresToGiveUp) {
      FaultFitter(replay, 0, 0)
          .fit_size(*std::ranges::max_element(search.fits, {}, &FaultFit::explained));
      const Odds odds = odds_of(replay, search.fits);
      if (!odds.is_explained()) return conclude(replay, odds);
    }
    const Search before = search;
    Odds odds = fit_all(replay, search, !search.explained);
    if (search.explained && !odds.is_explained()) odds = fit_all(replay, search, true);
    if (!odds.is_explained() && search.explanation && search.standing.size() < kMostStanding) {
      if (auto finding = try_another_change(replay)) return finding;
    }
    // A replay that misses one of the model's events, as a thermostat's, may never get back in
    // step.
    const bool is_lost = !episode_log_.design.model().events().empty() && before.explained &&
                         (odds.temper > kTemperOfALostReplay || !odds.is_explained());
    if (is_lost && inquest_.list.back().clear && look_.mismatch <= before.explained_at) {
      search = before;
      return std::nullopt;
    }
    return conclude(replay, odds);
  }

 private:
  FaultReplay replay_with(const std::vector<Fault>& standing) {
    return {kalman_, episode_log_.anchor, std::span(episode_log_.logged).first(look_.logged),
            standing, inquest_.work};
  }

  Finding conclude(FaultReplay& replay, const Odds& odds) {
    Search& search = inquest_.search;
    search.explained = odds.is_explained();
    search.failures = search.explained ? 0 : search.failures + 1;
    if (search.explained) {
      search.explanation = search.fits[odds.likeliest()].fault;
      search.explained_at = look_.time;
    }
    Finding finding = make_finding(replay, search.fits, odds, search.standing, look_.time);
    finding.change = static_cast<int>(search.standing.size());
    return finding;
  }

  bool input_jumps(Time from, Time to) const {
    std::map<std::uint32_t, double> values;
    for (const LoggedSample& one : episode_log_.logged) {
      if (one.kind != LoggedSample::Kind::input || one.time > to) continue;
      const double before =
          std::exchange(values.try_emplace(one.signal, one.value).first->second, one.value);
      if (one.time >= from && std::abs(one.value - before) > kShareOfAJump * std::abs(before))
        return true;
    }
    return false;
  }

  /// What was explained no longer is. The asset may have changed again, or been put right.
  std::optional<Finding> try_another_change(const FaultReplay& before) {
    const Search& old = inquest_.search;
    Search next{old.standing, unfitted(episode_log_.design)};
    next.standing.push_back(*old.explanation);
    next.earliest = std::max(before.position_of(old.explained_at) - kStampsOfEarlyLooks,
                             before.position_of(old.latest));
    const bool announced = before.position_of(look_.mismatch) > next.earliest;
    next.latest = announced ? look_.mismatch : look_.time;
    FaultReplay replay = replay_with(next.standing);
    if (replay.baseline().empty()) return std::nullopt;
    const Odds odds = fit_all(replay, next, true);
    const auto is_repair = [&](const FaultFit& fit) {
      const auto place = static_cast<std::size_t>(&fit - next.fits.data());
      return undoes(fit.fault, next.standing.back()) && odds.fits[place] > odds.misfit;
    };
    // A ramp fits almost any misfit for a while, and so does a step just where an input jumps.
    const Fault& fault = next.fits[odds.likeliest()].fault;
    const bool is_step =
        !fault.is_ramp() &&
        !input_jumps(replay.time_at(std::max(fault.onset - kStampsAfterAJump, 0.0)),
                     replay.time_at(fault.onset + 2));
    if (!odds.is_explained() || (!is_step && std::ranges::none_of(next.fits, is_repair))) {
      return std::nullopt;
    }
    inquest_.search = std::move(next);
    return conclude(replay, odds);
  }

  const EpisodeLog& episode_log_;
  const Look& look_;
  Kalman& kalman_;
  HypothesisTests& inquest_;
};

}  // namespace

std::shared_ptr<const Findings> test_hypotheses(const EpisodeLog& episode_log,
                                                const Findings* earlier) {
  const auto* last = dynamic_cast<const HypothesisTests*>(earlier);
  const bool goes_on = last != nullptr && last->looks <= episode_log.looks.size() &&
                       last->fingerprint == episode_log.looks[last->looks - 1].fingerprint;
  const auto inquest =
      goes_on ? std::make_shared<HypothesisTests>(*last) : std::make_shared<HypothesisTests>();
  if (!goes_on) {
    inquest->search = {.fits = unfitted(episode_log.design),
                       .latest = episode_log.looks.front().mismatch};
  }
  Kalman kalman(episode_log.design);
  for (const Look& look : episode_log.looks.subspan(inquest->looks)) {
    try {
      if (inquest->work <= 0) break;
      if (auto finding = Hearing(episode_log, look, kalman, *inquest).run())
        inquest->list.push_back(std::move(*finding));
    } catch (const OutOfWork&) {
      if (!inquest->list.empty()) break;
      inquest->list.push_back(unknown_finding(
          look.time, fmt::format("weighing {} causes is too much work for this model; list the "
                                 "likely ones under [faults]",
                                 inquest->search.fits.size())));
    }
  }
  inquest->looks = episode_log.looks.size();
  inquest->fingerprint = episode_log.looks.back().fingerprint;
  return inquest;
}

}  // namespace twind::estimation
