#include "estimation/identify/noise_tuning.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "estimation/identify/hyperparameters.hpp"
#include "sim_core/base/text.hpp"

namespace twind::estimation {
namespace {

// Tuning reads this many samples, shared between the starts of all logs.
constexpr std::size_t kMostTuningSamples = 200'000;
constexpr std::size_t kShortestShare = 1000;

// Most of the way is gone on the first parts of the segments: one in this many of their samples.
constexpr std::array<std::size_t, 3> kStages{25, 5, 1};

// A stage takes as many steps as this many samples through one filter allow, within these limits.
constexpr std::size_t kWorkOfAStage = 1'000'000;
constexpr std::size_t kFewestScoringSteps = 4;
constexpr std::size_t kMostScoringSteps = 30;

constexpr double kVarianceNudge = 0.02;  // Of a variance, for slopes.
constexpr double kWidestStride = 100;    // The factor by which a step may change a variance.
constexpr double kSettledGain = 0.05;    // In log likelihood.
constexpr int kStrideSweeps = 200;

// The information about a drift's variance, relative to its size, when that is half its standard
// error; and when the readings as good as ignore it.
constexpr double kBarelySeen = 0.25;
constexpr double kUnseen = 1e-6;

// Forecasts whose errors are this many times their sd, or their sd this many times their errors,
// get a warning.
constexpr double kDishonest = 2;

std::vector<LogSegment> within_the_limit(std::vector<LogSegment> segments) {
  const std::size_t share =
      std::max(kMostTuningSamples / std::max<std::size_t>(segments.size(), 1), kShortestShare);
  std::size_t room = kMostTuningSamples;
  for (LogSegment& segment : segments) {
    segment.samples.resize(std::min({segment.samples.size(), share, room}));
    room -= segment.samples.size();
  }
  std::erase_if(segments, [](const LogSegment& segment) { return segment.samples.empty(); });
  return segments;
}

std::vector<LogSegment> first_parts(std::vector<LogSegment> segments, std::size_t one_in) {
  for (LogSegment& segment : segments) {
    const std::size_t size = segment.samples.size();
    segment.samples.resize(std::min(size, std::max(size / one_in, kShortestShare)));
  }
  return segments;
}

/// The likelihood at the hyperparameters' values, with slopes by the relative change of each
/// variance.
Likelihood survey(const FilterSettings& settings,
                  const std::vector<Hyperparameter>& hyperparameters,
                  std::span<const LogSegment> segments) {
  std::vector<FilterSettings> variants{with_hyperparameters(settings, hyperparameters)};
  for (Hyperparameter nudged : hyperparameters) {
    nudged.value *= std::sqrt(1 + kVarianceNudge);
    variants.push_back(with_hyperparameters(variants.front(), {&nudged, 1}));
  }
  Likelihood found = likelihood_of(variants, segments);
  for (double& slope : found.slope) slope /= kVarianceNudge;
  for (double& entry : found.information) entry /= kVarianceNudge * kVarianceNudge;
  return found;
}

/// One step of Fisher's scoring, in which no variance changes by more than the factor `reach`.
/// Returns what it should gain.
double stride(std::vector<Hyperparameter>& hyperparameters, const Likelihood& here, double reach) {
  const std::size_t size = hyperparameters.size();
  std::vector<double> change(size);
  std::vector<double> slope = here.slope;
  for (int sweep = 0; sweep < kStrideSweeps; ++sweep) {
    for (std::size_t i = 0; i < size; ++i) {
      const double information = here.information[i * size + i];
      if (information < kUnseen * kUnseen) continue;
      // Nothing shrinks out of sight: the logs cannot show that it is smaller still.
      const double lowest =
          std::max({1 / reach, std::pow(hyperparameters[i].least / hyperparameters[i].value, 2),
                    std::sqrt(kBarelySeen / information)});
      const double move =
          std::clamp(change[i] - slope[i] / information, std::min(lowest, 1.0) - 1, reach - 1) -
          change[i];
      change[i] += move;
      for (std::size_t j = 0; j < size; ++j) slope[j] += here.information[i * size + j] * move;
    }
  }
  double gain = 0;
  for (std::size_t i = 0; i < size; ++i) {
    hyperparameters[i].value *= std::sqrt(1 + change[i]);
    gain -= change[i] * (here.slope[i] + slope[i]) / 2;
  }
  return gain;
}

Likelihood climb(const FilterSettings& settings, std::vector<Hyperparameter>& hyperparameters,
                 std::span<const LogSegment> segments,
                 const std::function<void(double)>& on_progress) {
  std::size_t work = 1;
  for (const LogSegment& segment : segments)
    work += segment.samples.size() * (hyperparameters.size() + 1);
  const std::size_t steps =
      std::clamp(kWorkOfAStage / work, kFewestScoringSteps, kMostScoringSteps);
  Likelihood here = survey(settings, hyperparameters, segments);
  double reach = kWidestStride;
  for (std::size_t step = 1; step < steps; ++step) {
    on_progress(static_cast<double>(step) / static_cast<double>(steps));
    std::vector<Hyperparameter> trial = hyperparameters;
    if (stride(trial, here, reach) < kSettledGain) break;
    Likelihood there = survey(settings, trial, segments);
    if (there.cost < here.cost) {
      hyperparameters = std::move(trial);
      here = std::move(there);
      reach = std::min(reach * reach, kWidestStride);
      continue;
    }
    double widest = 0;
    for (std::size_t i = 0; i < hyperparameters.size(); ++i) {
      widest = std::max(widest, 2 * std::abs(std::log(trial[i].value / hyperparameters[i].value)));
    }
    reach = std::exp(widest / 3);
  }
  return here;
}

/// Rounds the hyperparameters as the twin file will have them, and says what to make of the result.
void conclude(TunedNoise& tuned, std::vector<Hyperparameter>& hyperparameters,
              const Likelihood& found) {
  for (std::size_t i = 0; i < hyperparameters.size(); ++i) {
    Hyperparameter& hyperparameter = hyperparameters[i];
    const double information = found.information[i * hyperparameters.size() + i];
    if (!hyperparameter.signal && information < kUnseen) continue;
    const bool at_its_least = hyperparameter.value < kDishonest * hyperparameter.least;
    const double unit =
        hyperparameter.signal ? tuned.settings.signals[*hyperparameter.signal].unit : 1;
    const double written = std::stod(fmt::format(
        "{:.3g}", std::clamp(hyperparameter.value / unit, kSmallestSize, kLargestSize)));
    hyperparameter.value = written * unit;
    tuned.settings = with_hyperparameters(std::move(tuned.settings), {&hyperparameter, 1});
    (hyperparameter.signal ? tuned.noises : tuned.drifts)
        .emplace_back(hyperparameter.name, written);
    if (!hyperparameter.signal) continue;
    const double ratio = std::sqrt(found.forecast_nis[*hyperparameter.signal]);
    if (ratio > kDishonest || (ratio < 1 / kDishonest && !at_its_least)) {
      tuned.warnings.push_back(
          fmt::format("forecasts of {} miss by {:.2g} times their sd, so their bands are too {}; "
                      "the model may lack something that the sensor sees",
                      in_quotes(hyperparameter.name), ratio, ratio > 1 ? "narrow" : "wide"));
    }
  }
}

}  // namespace

TunedNoise tune_noise(const FilterSettings& settings, std::vector<LogSegment> logs,
                      const std::function<void(double)>& on_progress) {
  TunedNoise tuned{settings};
  const std::vector<LogSegment> segments = within_the_limit(std::move(logs));
  std::vector<Hyperparameter> hyperparameters =
      choose_hyperparameters(settings, segments, tuned.warnings);
  if (hyperparameters.empty()) return tuned;

  Likelihood found;
  double done = 0;
  for (const std::size_t one_in : kStages) {
    const double end = 1 / std::sqrt(static_cast<double>(one_in));
    const std::vector<LogSegment> tame = without_wild_readings(
        with_hyperparameters(settings, hyperparameters), first_parts(segments, one_in));
    found = climb(settings, hyperparameters, tame, [&](double share) {
      if (on_progress) on_progress(std::lerp(done, end, share));
    });
    done = end;
  }
  conclude(tuned, hyperparameters, found);
  if (on_progress) on_progress(1);
  return tuned;
}

}  // namespace twind::estimation
