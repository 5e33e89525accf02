#include "estimation/filter/filter_design.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// Along this share of a field, the correlation of its errors falls by a factor of e.
constexpr double kCorrelatedLength = 0.5;

// A learned parameter that is given a value on its bound starts this many sd inside it.
constexpr double kMargin = 1e-6;

// Each input in doubt costs a column, and two more evaluations of the rates in each step.
constexpr std::size_t kMostWatched = 32;

std::vector<Mention> mentions_in(const FilterSettings& settings) {
  std::vector<Mention> mentions(settings.model->variables().size());
  for (std::size_t i = settings.tunings.size(); i-- > 0;) {
    mentions[settings.tunings[i].variable].tuning = i;
  }
  for (const SignalSettings& signal : settings.signals) {
    if (!signal.fuse) continue;
    Mention& mention = mentions[signal.variable];
    if (signal.kind == SampleKind::sensor) {
      ++mention.sensors;
    } else {
      mention.input_noise = std::min(signal.noise, mention.input_noise.value_or(signal.noise));
    }
  }
  return mentions;
}

void choose_columns(FilterDesign& design) {
  const Model& model = design.model();
  const auto add = [&](const AugmentedState& column, double drift) {
    design.column_at[column.variable] = design.augmented.size();
    design.augmented.push_back(column);
    design.drift.push_back(drift);
  };
  design.column_at.resize(model.variables().size());
  for (std::size_t v = model.first_state(); v < model.first_output(); ++v) {
    const Tuning tuning = design.tuning_of(v);
    add({.variable = v,
         .sd = tuning.sd.value_or(0),
         .starts_from_reading = design.mentions[v].sensors > 0 && !tuning.sd,
         .sd_is_stated = tuning.sd.has_value()},
        tuning.drift.value_or(0));
  }
  for (std::size_t v = 0; v < model.first_state(); ++v) {
    const Tuning tuning = design.tuning_of(v);
    if (const auto noise = design.mentions[v].input_noise) {
      if (*noise > 0) add({v, *noise}, 0);
    } else if (tuning.sd.value_or(0) > 0 || tuning.drift.value_or(0) > 0) {
      add({.variable = v, .sd = tuning.sd.value_or(0), .learned = true}, tuning.drift.value_or(0));
    }
  }
}

/// Each point of a field takes over a share of its left neighbour's uncertainty, and the rest is
/// its own.
void correlate_fields(FilterDesign& design) {
  if (design.model().fields().empty()) return;
  const std::size_t size = design.augmented.size();
  design.mixing.resize(size * size);
  for (std::size_t c = 0; c < size; ++c) design.mixing[c * size + c] = 1;
  for (const ModelField& field : design.model().fields()) {
    const double share =
        std::exp(-1 / (kCorrelatedLength * static_cast<double>(field.points.size() - 1)));
    for (std::size_t k = 1; k < field.points.size(); ++k) {
      const auto left = design.column_of(field.points[k - 1]);
      const auto here = design.column_of(field.points[k]);
      if (!left || !here) continue;
      for (std::size_t cause = 0; cause < *here; ++cause) {
        design.mixing[cause * size + *here] = share * design.mixing[cause * size + *left];
      }
      design.mixing[*here * size + *here] = std::sqrt(1 - share * share);
    }
  }
}

void choose_shown(FilterDesign& design) {
  const Model& model = design.model();
  for (std::size_t v = 0; v < model.first_state(); ++v) {
    const auto column = design.column_of(v);
    const bool fed = design.mentions[v].input_noise.has_value();
    const bool learned = column && design.augmented[*column].learned;
    if (fed || (v >= model.first_input() && !learned)) design.shown.push_back(v);
  }
  for (std::size_t v = model.first_state(); v < model.variables().size(); ++v) {
    design.shown.push_back(v);
  }
  for (const AugmentedState& column : design.augmented) {
    if (column.learned) design.shown.push_back(column.variable);
  }
}

void add_biases(const FilterDesign& design, Belief& belief) {
  for (const std::size_t signal : design.fused) {
    const std::optional<Bias>& bias = design.settings.signals[signal].bias;
    if (!bias) continue;
    const std::size_t column = belief.add_error(SlowError::Of::bias, signal);
    belief.covariance.restart(column, bias->sd);
    if (bias->over) belief.stir(column, 1 / to_seconds(*bias->over), bias->sd);
  }
}

}  // namespace

FilterDesign::FilterDesign(FilterSettings from)
    : settings(std::move(from)), mentions(mentions_in(settings)) {
  choose_columns(*this);
  correlate_fields(*this);
  choose_shown(*this);
  fused = settings.fused_sensors();
  place_at.resize(settings.signals.size());
  for (std::size_t place = 0; place < fused.size(); ++place) place_at[fused[place]] = place;
  for (std::size_t i = 0; i < settings.signals.size() && watched.size() < kMostWatched; ++i) {
    const SignalSettings& signal = settings.signals[i];
    const bool may_be_late = signal.timeout != kLongestDuration || signal.interpolated;
    if (signal.kind == SampleKind::input && may_be_late) watched.push_back(i);
  }
  std::vector<std::size_t> extra;
  for (std::size_t c = model().state_count(); c < augmented.size(); ++c) {
    extra.push_back(augmented[c].variable);
  }
  dynamics = settings.model->compile(extra, settings.zone);
  for (const Variable& variable : model().variables()) wraps.push_back(variable.wrap);
  for (const auto& [variable, wrap] : settings.wraps) wraps[variable] = wrap;
  first_samples = std::make_shared<FirstSamples>(*this);
  sources = ErrorSources(*this);
}

Tuning FilterDesign::tuning_of(std::size_t variable) const {
  const std::optional<std::size_t>& place = mentions[variable].tuning;
  return place ? settings.tunings[*place] : Tuning{.variable = variable};
}

Role FilterDesign::role_of(std::size_t variable) const {
  if (variable >= model().first_state()) return model().variable(variable).role;
  const auto column = column_of(variable);
  return column && augmented[*column].learned ? Role::parameter : Role::input;
}

std::vector<std::size_t> FilterDesign::measured() const {
  std::vector<std::size_t> variables;
  variables.reserve(fused.size());
  for (const std::size_t signal : fused) variables.push_back(settings.signals[signal].variable);
  return variables;
}

std::string FilterDesign::stored_name_of(std::size_t signal) const {
  const SignalSettings& own = settings.signals[signal];
  const Variable& variable = model().variable(own.variable);
  return stored_name(own.kind, own.name, variable.name, variable.unit);
}

double FilterDesign::starting_sd(const Belief& belief, std::size_t column) const {
  if (!augmented[column].starts_from_reading) return augmented[column].sd;
  double least = kLargestSize;
  for (const std::size_t signal : first_samples->readers(augmented[column].variable)) {
    least = std::min(least, noise_of(belief, signal));
  }
  return least;
}

double FilterDesign::noise_of(const Belief& belief, std::size_t signal) const {
  const ErrorSources::Sensor& sensor = sources.sensors[signal];
  if (settings.signals[signal].noise > 0 || !sensor.noise) return settings.signals[signal].noise;
  return std::sqrt(belief.size_of(*sensor.noise) +
                   (sensor.ripple ? belief.size_of(*sensor.ripple) : 0));
}

Belief FilterDesign::first_belief(const Asset& asset) const {
  std::vector<std::optional<double>> given(model().value_count());
  for (const Tuning& tuning : settings.tunings) given[tuning.variable] = tuning.value;
  for (const auto& [name, value] : asset.parameters) given[model().find(name).value()] = value;

  std::vector<double> values = model().default_values();
  for (std::size_t v = 0; v < model().first_state(); ++v) values[v] = given[v].value_or(values[v]);
  std::vector<double> gradients(model().state_count() * augmented.size());
  dynamics->make_evaluator()->start_states(values, gradients);

  // Each column's uncertainty is a cause of its own, which also moves the states that start from
  // it.
  Covariance covariance(std::vector<double>(augmented.size(), 0.0));
  for (std::size_t c = 0; c < augmented.size(); ++c) {
    const AugmentedState& column = augmented[c];
    double& value = values[column.variable];
    value = given[column.variable].value_or(value);
    const Variable& variable = model().variable(column.variable);
    const double margin = kMargin * std::min(column.sd, variable.max - variable.min);
    if (column.learned) value = std::clamp(value, variable.min + margin, variable.max - margin);
    std::vector<double> direction(augmented.size());
    if (!mixing.empty() && c < model().state_count()) {
      for (std::size_t s = c; s < model().state_count(); ++s) {
        direction[s] = mixing[c * augmented.size() + s] * augmented[s].sd;
      }
      covariance.add(direction, 1);
      continue;
    }
    if (column.sd == 0) continue;
    for (std::size_t s = 0; s < model().state_count(); ++s) {
      if (!given[model().first_state() + s]) direction[s] = gradients[s * augmented.size() + c];
    }
    direction[c] = 1;
    covariance.add(direction, column.sd * column.sd);
  }
  Belief belief{Context{.start = {}, .time = {}, .values = std::move(values)},
                std::move(covariance),
                {drift.begin(), drift.end()}};
  add_biases(*this, belief);
  return belief;
}

// The error of a noisy input lasts as long as its sample is held, so it is an uncertain variable
// like any other, which starts afresh with each sample.
void FilterDesign::take_input(Belief& belief, std::size_t signal, double value) const {
  const SignalSettings& input = settings.signals[signal];
  const Variable& variable = model().variable(input.variable);
  belief.context.set(input.variable,
                     std::clamp(variable.rounded(value), variable.min, variable.max));
  if (const auto column = column_of(input.variable)) belief.restart(*column, input.noise);
}

void FilterDesign::foresee_input(Belief& belief, const Sample& next) const {
  const std::size_t index = settings.signals[next.signal].variable;
  const Variable& variable = model().variable(index);
  belief.context.ramp(index, std::clamp(next.value, variable.min, variable.max), next.time);
}

}  // namespace twind::estimation
