#include "estimation/identify/hyperparameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/base/text.hpp"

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

// A bias lasts for at least this many readings, and at most this many logs.
constexpr double kShortestBias = 1, kLongestBias = 3;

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
  const auto variance = [](double sd) {
    return std::pow(std::clamp(sd, kSmallestSize, kLargestSize), 2);
  };
  return Hyperparameter{.name = signal.name,
                        .signal = index,
                        .value = variance(std::max(ranked(bends, 0.5) / kMedianBend, least)),
                        .least = variance(least)};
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

/// For each state, the distance from its lowest estimate to its highest.
Numbers state_ranges(const FilterDesign& design, std::span<const LogSegment> segments) {
  const PerThread<Kalman> kalman([&design] { return std::make_unique<Kalman>(design); });
  Numbers low(design.model().state_count(), HUGE_VAL), ranges(low.size(), -HUGE_VAL);
  for (const LogSegment& segment : segments) {
    FilterState state(kalman, segment.asset);
    feed_all(state, segment.samples, [&](const Sample&, const Verdict&) {
      for (std::size_t s = 0; s < low.size(); ++s) {
        const double value = state.belief().context.values[design.model().first_state() + s];
        low[s] = std::min(low[s], value);
        ranges[s] = std::max(ranges[s], value);
      }
    });
  }
  for (std::size_t s = 0; s < low.size(); ++s) ranges[s] -= low[s];
  return ranges;
}

Hyperparameters drift_hyperparameters(const FilterDesign& design,
                                      std::span<const LogSegment> segments) {
  const Model& model = design.model();
  const Numbers ranges = state_ranges(design, segments);
  const double seconds = longest_of(segments);
  Hyperparameters drifts;
  for (const bool direct : {true, false}) {
    for (const Part& part : design.sources.parts) {
      for (std::size_t s = part.first; part.direct == direct && s < part.first + part.count; ++s) {
        const std::size_t state = model.first_state() + s;
        const std::optional<double> given = design.tuning_of(state).drift;
        const double guess = ranges[s] > 0 ? std::pow(kFirstDriftShare * ranges[s], 2) / seconds
                                           : std::pow(given.value_or(0), 2);
        if (given == 0 || !std::isnormal(guess) || (model.is_switch(state) && !given)) continue;
        const std::string name = entry_name(design.settings, state);
        auto drift = std::ranges::find(drifts, name, &Hyperparameter::name);
        if (drift == drifts.end())
          drift = drifts.insert(drift, {Hyperparameter::Kind::drift, name});
        drift->variables.push_back(state);
        drift->value = std::max(drift->value, guess);
      }
    }
  }
  return drifts;
}

}  // namespace

double seconds_of(std::span<const Sample> samples) {
  return samples.empty() ? 0 : to_seconds(samples.back().time - samples.front().time);
}

double longest_of(std::span<const LogSegment> segments) {
  double seconds = 0;
  for (const LogSegment& segment : segments)
    seconds = std::max(seconds, seconds_of(segment.samples));
  return seconds;
}

Hyperparameters choose_hyperparameters(const FilterSettings& settings,
                                       std::span<const LogSegment> segments,
                                       std::vector<std::string>& warnings) {
  Hyperparameters sizes;
  for (const std::size_t index : settings.fused_sensors()) {
    const SignalSettings& signal = settings.signals[index];
    if (const auto noise = noise_hyperparameter(signal, index, segments)) {
      sizes.push_back(*noise);
    } else {
      warnings.push_back(fmt::format(
          "sensor {} keeps its noise: tuning needs {} readings, and not all of one value",
          in_quotes(signal.name), kFewestReadingsToTune));
    }
  }
  if (sizes.empty()) return sizes;
  Hyperparameters drifts =
      drift_hyperparameters(FilterDesign(with_hyperparameters(settings, sizes)), segments);
  if (drifts.size() > kMostTunedDrifts) {
    warnings.push_back(
        fmt::format("only {} drifts are tuned; {} and the states after it keep theirs",
                    kMostTunedDrifts, in_quotes(drifts[kMostTunedDrifts].name)));
    drifts.resize(kMostTunedDrifts);
  }
  sizes.insert(sizes.end(), drifts.begin(), drifts.end());
  return sizes;
}

// At first it is taken to wander within a log as far as the logs differ.
Hyperparameters wanders_of(const FitTask& task, const Numbers& values) {
  Hyperparameters wanders;
  for (std::size_t j = 0; j < values.size(); ++j) {
    const FreeValue& free = task.free()[j];
    const bool is_exact = task.settings().tuning_of(free.variable).drift == 0;
    if (free.log != 0 || free.variable >= task.model().first_state() || is_exact) continue;
    const auto [low, high] = std::ranges::minmax(std::span(values).subspan(j, task.logs().size()));
    const double spread = high > low ? (high - low) / 2 : kFirstDriftShare * high;
    const double guess = spread * spread / seconds_of(task.logs().front().samples);
    if (!std::isnormal(guess)) continue;
    wanders.push_back({.kind = Hyperparameter::Kind::drift,
                       .name = task.model().variable(free.variable).name,
                       .variables = {free.variable},
                       .value = guess});
  }
  return wanders;
}

Hyperparameters biases_of(const FilterSettings& settings, std::span<const LogSegment> segments,
                          const Hyperparameters& sizes, const Numbers& errors, double length) {
  Hyperparameters biases;
  for (const Hyperparameter& noise : sizes) {
    if (noise.kind != Hyperparameter::Kind::noise || settings.signals[noise.signal].bias) continue;
    double seconds = 0, readings = 0;
    for (const LogSegment& segment : segments) {
      seconds += seconds_of(segment.samples);
      for (const Sample& sample : segment.samples) readings += sample.is_of(noise.signal) ? 1 : 0;
    }
    const double quickest = readings / seconds / kShortestBias;
    const double slowest = 1 / longest_of(segments) / kLongestBias;
    const double decay = std::pow(quickest, 1 - length) * std::pow(slowest, length);
    const double stir = 2 * decay * std::fmax(std::pow(errors[noise.signal], 2), noise.value);
    if (!std::isnormal(stir) || biases.size() == 2 * kMostTunedBiases) continue;
    biases.push_back({Hyperparameter::Kind::bias, noise.name, noise.signal, {}, stir});
    biases.push_back(
        {Hyperparameter::Kind::decay, noise.name, noise.signal, {}, decay, slowest, quickest});
  }
  return biases;
}

Bias bias_at(const Hyperparameter* size) {
  const double decay = size[1].value;
  return {std::clamp(std::sqrt(size->value / (2 * decay)), kSmallestSize, kLargestSize),
          std::clamp(from_seconds(1 / decay), Duration(1), kLongestDuration)};
}

FilterSettings with_hyperparameters(FilterSettings settings,
                                    std::span<const Hyperparameter> sizes) {
  for (const Hyperparameter& size : sizes) {
    const double sd = std::clamp(std::sqrt(size.value), kSmallestSize, kLargestSize);
    if (size.kind == Hyperparameter::Kind::noise) settings.signals[size.signal].noise = sd;
    if (size.kind == Hyperparameter::Kind::bias)
      settings.signals[size.signal].bias = bias_at(&size);
    for (const std::size_t variable : size.variables) settings.tuning(variable).drift = sd;
  }
  return settings;
}

}  // namespace twind::estimation
