#include "estimation/diagnosis/odds.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "estimation/diagnosis/hypotheses.hpp"

namespace twind::estimation {
namespace {

// Prior odds: of a cause that the model cannot express, and of all those that [faults] leaves out.
constexpr double kPriorOfAMisfit = 0.02;
constexpr double kPriorOfTheUnlisted = 0.05;

// The log of how many onsets a fault could have had, and of how many tests of misfit there are.
constexpr double kLogOfOnsets = 3;
constexpr double kLogOfTests = 4;

// A residual is no misfit below this many times its variance, or this share of the fault's effect.
constexpr double kSlackOfTheNoise = 1.5;
constexpr double kSlackOfTheEffect = 0.1;

// A ramp is seldom quite straight, so this share of its effect is no evidence.
constexpr double kSlackOfARamp = 0.01;

// Every real model is a little off, which must not overturn a cause that explains far more.
constexpr double kShareOfTheEvidence = 0.05, kLargestAllowance = 15;

// A mean square is above 1 beyond chance at this many of its sd. It takes this many means to say.
constexpr double kSdBeyondChance = 2;
constexpr std::size_t kFewestMeans = 3;

/// A sum of some readings, over the root of their number.
struct BlockSum {
  double residual = 0, effect = 0;
};

/// Shows `visit` each sensor's fused readings from `first` on, in blocks of 1, 2, 4, ...
template <class Visit>
void at_each_scale(const FaultReplay& replay, std::span<const double> residuals, std::size_t first,
                   const Visit& visit) {
  std::vector<std::vector<BlockSum>> sensors(replay.design().settings.signals.size());
  for (std::size_t i = residuals.size(); i-- > first;) {  // An odd one out is then the oldest.
    const FaultReplay::Reading& reading = replay.readings()[i];
    if (reading.refused) continue;
    sensors[reading.signal].push_back({residuals[i], replay.baseline()[i] - residuals[i]});
  }
  for (std::vector<BlockSum>& sums : sensors) {
    for (; !sums.empty(); sums.resize(sums.size() / 2)) {
      visit(std::span<const BlockSum>(sums));
      for (std::size_t i = 0; i < sums.size() / 2; ++i) {
        sums[i] = {(sums[2 * i].residual + sums[2 * i + 1].residual) / std::numbers::sqrt2,
                   (sums[2 * i].effect + sums[2 * i + 1].effect) / std::numbers::sqrt2};
      }
    }
  }
}

/// The log of the best likelihood ratio for residuals that are too large.
double log_misfit(const FaultReplay& replay, std::span<const double> residuals, std::size_t first) {
  double most = 0;
  at_each_scale(replay, residuals, first, [&](std::span<const BlockSum> sums) {
    double square = 0;
    for (const auto& [residual, effect] : sums) {
      square += residual * residual / (kSlackOfTheNoise + std::pow(kSlackOfTheEffect * effect, 2));
    }
    const auto count = static_cast<double>(sums.size());
    if (square > count)
      most = std::max(most, (square - count - count * std::log(square / count)) / 2);
  });
  return most;
}

/// How many times larger than white noise the residuals are, at the scale at which that is worst.
/// The slow errors of a real model would otherwise pass for evidence.
double temper_of(const FaultReplay& replay, std::span<const double> residuals) {
  double most = 1;
  at_each_scale(replay, residuals, 0, [&](std::span<const BlockSum> sums) {
    const auto count = static_cast<double>(sums.size());
    double square = 0;
    for (const BlockSum& sum : sums) square += sum.residual * sum.residual / count;
    const bool beyond_chance = square > 1 + kSdBeyondChance * std::sqrt(2 / count);
    if (beyond_chance && sums.size() >= kFewestMeans) most = std::max(most, square);
  });
  return most;
}

/// A Cauchy prior on the log of the factor by which something has changed, with a doubling at half
/// its height. A change of sign counts as a growth, and what was 0 has no such factor.
double log_plausibility(const FaultReplay& replay, const Fault& fault) {
  const Hypothesis& hypothesis = fault.hypothesis;
  if (hypothesis.of == Hypothesis::Of::offset) return 0;
  const double from =
      hypothesis.of == Hypothesis::Of::gain ? 1 : replay.value_at(hypothesis.subject, fault.onset);
  if (from == 0) return 0;
  const double share = fault.size / from;
  return -std::log1p(std::pow(std::log2(1 + (share > -1 ? share : -share)), 2));
}

}  // namespace

std::size_t Odds::likeliest() const {
  return static_cast<std::size_t>(std::ranges::max_element(fits) - fits.begin());
}

Odds odds_of(FaultReplay& replay, std::span<const FaultFit> fits) {
  Odds odds{std::vector<double>(fits.size()), 1};
  const FaultFit& best = *std::ranges::max_element(fits, {}, &FaultFit::explained);
  std::vector<double> residuals;
  if (best.explained <= 0 || !replay.run(best.fault, residuals)) return odds;
  const std::size_t first = replay.reading_at(best.fault.onset);
  odds.temper = temper_of(replay, residuals);
  if (best.fault.is_ramp())
    odds.temper = std::max(odds.temper, kSlackOfARamp * kSlackOfARamp * best.explained);
  const std::size_t last_third = residuals.size() - (residuals.size() - first) / 3;
  odds.has_passed = log_misfit(replay, replay.baseline(), last_third) < kLogOfTests;

  const double top = best.explained / odds.temper / 2;
  const auto listed =
      std::ranges::count_if(fits, [](const FaultFit& fit) { return fit.fault.hypothesis.listed; });
  double sum = 0;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const Fault& fault = fits[i].fault;
    if (fault.size == 0) continue;
    const double prior = fault.hypothesis.listed
                             ? 1 / static_cast<double>(listed)
                             : kPriorOfTheUnlisted / static_cast<double>(std::ssize(fits) - listed);
    sum += odds.fits[i] = prior * std::exp(fits[i].explained / odds.temper / 2 - top +
                                           log_plausibility(replay, fault));
  }
  // All sizes are taken to be as well known as the best's, so that equal effects tie.
  odds.nothing = std::exp(kLogOfOnsets - top) * std::sqrt(1 + 2 * top);
  constexpr double kCertain = 50;
  const double allowance = std::min(kShareOfTheEvidence * top, kLargestAllowance);
  const double misfit = std::min(log_misfit(replay, residuals, first) - allowance, kCertain);
  odds.misfit = kPriorOfAMisfit * sum * (1 + std::exp(misfit - kLogOfTests));
  sum += odds.nothing + odds.misfit;
  for (double& one : odds.fits) one /= sum;
  odds.nothing /= sum;
  odds.misfit /= sum;
  return odds;
}

}  // namespace twind::estimation
