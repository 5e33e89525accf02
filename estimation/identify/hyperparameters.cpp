#include "estimation/identify/hyperparameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

// The median size of a second difference of white noise, in sd: 0.6745 sqrt(6).
constexpr double kMedianBend = 1.652;

// A sensor is quantised if this share of its readings repeat the one before. Its step is the
// change that this share of the others fall short of.
constexpr double kShareOfRepeats = 0.05;

// Exact readings get this share of their usual change as noise: the solver is not exact.
constexpr double kLeastNoiseShare = 1e-4;

// At first, a state is taken to drift by this share of its range in the course of a segment.
constexpr double kFirstDriftShare = 0.1;

double ranked(std::vector<double>& values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

/// Empty if the readings are too few, or all the same.
std::optional<Hyperparameter> noise_hyperparameter(const SignalSettings& signal, std::size_t index,
                                                   std::span<const LogSegment> segments) {
  std::vector<double> changes;
  std::vector<double> bends;
  for (const LogSegment& segment : segments) {
    double last = kNoValue;
    double last_change = kNoValue;
    for (const Sample& sample : segment.samples) {
      if (sample.kind != SampleKind::sensor || sample.signal != index) continue;
      const double change =
          signal.wrap ? std::remainder(sample.value - last, *signal.wrap) : sample.value - last;
      if (std::isnormal(change)) changes.push_back(std::abs(change));
      if (std::isfinite(change - last_change)) bends.push_back(std::abs(change - last_change));
      last = sample.value;
      last_change = change;
    }
  }
  if (bends.size() + 2 < kFewestReadingsToTune || changes.empty()) return std::nullopt;
  const bool quantised = static_cast<double>(changes.size()) <
                         (1 - kShareOfRepeats) * static_cast<double>(bends.size());
  const double least = quantised ? ranked(changes, kShareOfRepeats) / std::sqrt(12.0)
                                 : kLeastNoiseShare * ranked(changes, 0.5);
  return Hyperparameter{.name = signal.name,
                        .signal = index,
                        .value = std::max(ranked(bends, 0.5) / kMedianBend, least),
                        .least = least};
}

/// The points of a field share its entry in the twin file, but for those with a line of their own.
std::string entry_name(const FilterSettings& settings, std::size_t state) {
  const auto line_of = [&](std::size_t variable) {
    return settings.tuning_of(variable).place.line;
  };
  if (const ModelField* field = settings.model->field_of(state)) {
    const long line = line_of(state);
    if (line == 0 || std::ranges::count(field->points, line, line_of) > 1) return field->name;
  }
  return settings.model->variable(state).name;
}

std::vector<Hyperparameter> drift_hyperparameters(const FilterSettings& settings,
                                                  std::span<const LogSegment> segments) {
  const Model& model = *settings.model;
  double seconds = 0;
  for (const LogSegment& segment : segments) {
    seconds =
        std::max(seconds, to_seconds(segment.samples.back().time - segment.samples.front().time));
  }
  const std::vector<double> ranges = state_ranges(settings, segments);
  std::vector<Hyperparameter> hyperparameters;
  for (std::size_t s = 0; s < ranges.size(); ++s) {
    const std::size_t state = model.first_state() + s;
    const double given = settings.tuning_of(state).drift.value_or(0);
    const double guess = ranges[s] > 0 ? kFirstDriftShare * ranges[s] / std::sqrt(seconds) : given;
    if (!std::isnormal(guess) || (model.is_switch(state) && given == 0)) continue;
    const std::string name = entry_name(settings, state);
    auto hyperparameter = std::ranges::find(hyperparameters, name, &Hyperparameter::name);
    if (hyperparameter == hyperparameters.end())
      hyperparameter = hyperparameters.insert(hyperparameter, {.name = name});
    hyperparameter->states.push_back(state);
    hyperparameter->value = std::max(hyperparameter->value, guess);
  }
  std::ranges::stable_partition(hyperparameters, [&](const Hyperparameter& hyperparameter) {
    return std::ranges::count(settings.signals, hyperparameter.states.front(),
                              &SignalSettings::variable) > 0;
  });
  return hyperparameters;
}

}  // namespace

std::vector<Hyperparameter> choose_hyperparameters(const FilterSettings& settings,
                                                   std::span<const LogSegment> segments,
                                                   std::vector<std::string>& warnings) {
  std::vector<Hyperparameter> hyperparameters;
  for (const std::size_t index : settings.fused_sensors()) {
    const SignalSettings& signal = settings.signals[index];
    if (const auto hyperparameter = noise_hyperparameter(signal, index, segments)) {
      hyperparameters.push_back(*hyperparameter);
    } else {
      warnings.push_back(fmt::format(
          "sensor {} keeps its noise: tuning needs {} readings, and not all of one value",
          in_quotes(signal.name), kFewestReadingsToTune));
    }
  }
  if (hyperparameters.empty()) return hyperparameters;
  std::vector<Hyperparameter> drifts =
      drift_hyperparameters(with_hyperparameters(settings, hyperparameters), segments);
  if (drifts.size() > kMostTunedDrifts) {
    warnings.push_back(
        fmt::format("only {} drifts are tuned; {} and the states after it keep theirs",
                    kMostTunedDrifts, in_quotes(drifts[kMostTunedDrifts].name)));
    drifts.resize(kMostTunedDrifts);
  }
  hyperparameters.insert(hyperparameters.end(), drifts.begin(), drifts.end());
  return hyperparameters;
}

FilterSettings with_hyperparameters(FilterSettings settings,
                                    std::span<const Hyperparameter> hyperparameters) {
  for (const Hyperparameter& hyperparameter : hyperparameters) {
    if (hyperparameter.signal)
      settings.signals[*hyperparameter.signal].noise = hyperparameter.value;
    for (const std::size_t state : hyperparameter.states) {
      auto tuning = std::ranges::find(settings.tunings, state, &Tuning::variable);
      if (tuning == settings.tunings.end()) {
        tuning = settings.tunings.insert(tuning, {.variable = state});
      }
      tuning->drift = hyperparameter.value;
    }
  }
  return settings;
}

}  // namespace twind::estimation
