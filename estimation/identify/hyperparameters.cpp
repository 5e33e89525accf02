#include "estimation/identify/hyperparameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/model/model.hpp"

namespace twind {
namespace {

// The median size of a second difference of white noise, in sd: 0.6745 sqrt(6).
constexpr double kMedianBend = 1.652;

// A sensor is quantised if this share of its readings repeat the one before. Its step is the
// change that this share of the others fall short of.
constexpr double kShareOfRepeats = 0.05;

// Exact readings get this share of their usual change as noise: the solver is not exact.
constexpr double kLeastNoiseShare = 1e-4;

// At first, a state is taken to drift by this share of its range in the course of a stint.
constexpr double kFirstDriftShare = 0.1;

double ranked(std::vector<double>& values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

/// Empty if the readings are too few, or all the same.
std::optional<NoiseDial> noise_dial(const SignalSettings& signal, std::size_t index,
                                    std::span<const LogSegment> stints) {
  std::vector<double> changes;
  std::vector<double> bends;
  for (const LogSegment& stint : stints) {
    double last = kNoValue;
    double last_change = kNoValue;
    for (const Sample& sample : stint.samples) {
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
  return NoiseDial{.name = signal.name,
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

std::vector<NoiseDial> drift_dials(const FilterSettings& settings,
                                   std::span<const LogSegment> stints) {
  const Model& model = *settings.model;
  double seconds = 0;
  for (const LogSegment& stint : stints) {
    seconds = std::max(seconds, to_seconds(stint.samples.back().time - stint.samples.front().time));
  }
  const std::vector<double> ranges = state_ranges(settings, stints);
  std::vector<NoiseDial> dials;
  for (std::size_t s = 0; s < ranges.size(); ++s) {
    const std::size_t state = model.first_state() + s;
    const double given = settings.tuning_of(state).drift.value_or(0);
    const double guess = ranges[s] > 0 ? kFirstDriftShare * ranges[s] / std::sqrt(seconds) : given;
    if (!std::isnormal(guess) || (model.is_switch(state) && given == 0)) continue;
    const std::string name = entry_name(settings, state);
    auto dial = std::ranges::find(dials, name, &NoiseDial::name);
    if (dial == dials.end()) dial = dials.insert(dial, {.name = name});
    dial->states.push_back(state);
    dial->value = std::max(dial->value, guess);
  }
  std::ranges::stable_partition(dials, [&](const NoiseDial& dial) {
    return std::ranges::count(settings.signals, dial.states.front(), &SignalSettings::variable) > 0;
  });
  return dials;
}

}  // namespace

std::vector<NoiseDial> choose_dials(const FilterSettings& settings,
                                    std::span<const LogSegment> stints,
                                    std::vector<std::string>& warnings) {
  std::vector<NoiseDial> dials;
  for (std::size_t index = 0; index < settings.signals.size(); ++index) {
    const SignalSettings& signal = settings.signals[index];
    if (signal.kind != SampleKind::sensor || !signal.fuse) continue;
    if (const auto dial = noise_dial(signal, index, stints)) {
      dials.push_back(*dial);
    } else {
      warnings.push_back(fmt::format(
          "sensor {} keeps its noise: tuning needs {} readings, and not all of one value",
          in_quotes(signal.name), kFewestReadingsToTune));
    }
  }
  if (dials.empty()) return dials;
  std::vector<NoiseDial> drifts = drift_dials(with_dials(settings, dials), stints);
  if (drifts.size() > kMostTunedDrifts) {
    warnings.push_back(
        fmt::format("only {} drifts are tuned; {} and the states after it keep theirs",
                    kMostTunedDrifts, in_quotes(drifts[kMostTunedDrifts].name)));
    drifts.resize(kMostTunedDrifts);
  }
  dials.insert(dials.end(), drifts.begin(), drifts.end());
  return dials;
}

FilterSettings with_dials(FilterSettings settings, std::span<const NoiseDial> dials) {
  for (const NoiseDial& dial : dials) {
    if (dial.signal) settings.signals[*dial.signal].noise = dial.value;
    for (const std::size_t state : dial.states) {
      auto tuning = std::ranges::find(settings.tunings, state, &Tuning::variable);
      if (tuning == settings.tunings.end()) {
        tuning = settings.tunings.insert(tuning, {.variable = state});
      }
      tuning->drift = dial.value;
    }
  }
  return settings;
}

}  // namespace twind
