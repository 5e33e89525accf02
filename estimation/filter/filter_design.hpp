#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "estimation/adaptation/error_sources.hpp"
#include "estimation/filter/belief.hpp"
#include "estimation/filter/filter_settings.hpp"
#include "estimation/filter/footing.hpp"
#include "sim_core/dynamics/dynamics.hpp"

namespace twind::estimation {

/// One variable that the filter estimates: an entry of the augmented state.
struct AugmentedState {
  std::size_t variable = 0;
  double sd = 0;                     ///< At the start. Of a noisy input, after each sample.
  bool starts_from_reading = false;  ///< A measured state that was given no sd.
  bool learned = false;              ///< A parameter, as against a state or a noisy input.
  bool sd_is_stated = true;
};

/// What a twin file says of one variable.
struct Mention {
  std::optional<std::size_t> tuning{};  ///< Its place in FilterSettings::tunings.
  std::optional<double> input_noise{};  ///< If it is fed.
  int sensors = 0;                      ///< How many fused ones measure it.
};

/// The constant part of a filter, worked out from its settings. Safe to share between threads.
struct FilterDesign {
  explicit FilterDesign(FilterSettings from);

  const Model& model() const { return *settings.model; }
  std::optional<std::size_t> column_of(std::size_t variable) const { return column_at[variable]; }

  /// As FilterSettings::tuning_of, with no search.
  Tuning tuning_of(std::size_t variable) const;

  /// A variable's role in the twin may differ from its role in the model: a learned input is a
  /// parameter, and a fed parameter an input. Of the variables that are `shown`.
  Role role_of(std::size_t variable) const;

  /// The variable of each sensor in `fused`.
  std::vector<std::size_t> measured() const;

  /// The name under which what is known of a signal is saved.
  std::string stored_name_of(std::size_t signal) const;

  /// A variable's value as it is shown: an angle's is within its turn.
  double wrapped(std::size_t variable, double value) const {
    return wraps[variable] ? (*wraps[variable])(value) : value;
  }

  /// A column's uncertainty at the start, or after the reading that it starts from.
  double starting_sd(const Belief& belief, std::size_t column) const;

  /// The sd of one reading of a fused sensor, as stated or as learned so far.
  double noise_of(const Belief& belief, std::size_t signal) const;

  /// A fused sensor's place in `fused`.
  std::size_t place_of(std::size_t signal) const { return place_at[signal]; }

  /// Of the errors at two points of a field that are so far apart. `first` is its first column.
  double correlation(std::size_t first, std::size_t apart) const {
    return apart == 0 ? 1 : mixing[first * (augmented.size() + 1) + apart];
  }

  /// Gives a belief an input's sample.
  void take_input(Belief& belief, std::size_t signal, double value) const;

  /// Has an interpolated input move in a straight line to this sample.
  void foresee_input(Belief& belief, const Sample& next) const;

  /// The belief before any sample.
  Belief first_belief(const Asset& asset) const;

  FilterSettings settings;
  std::vector<Mention> mentions;          ///< For each variable.
  std::vector<AugmentedState> augmented;  ///< The states, then learned parameters and noisy inputs.
  std::vector<double> drift;              ///< Belief::drift at the start.

  /// Uncertainty and drift are alike at neighbouring points of a field. Row c says how much of each
  /// column's comes from the independent cause c. Empty, for the identity, if there is no field.
  std::vector<double> mixing;

  std::vector<std::optional<std::size_t>> column_at;  ///< For each variable.
  std::vector<std::size_t> fused;          ///< The signal of each sensor that corrects the belief.
  std::vector<std::size_t> place_at;       ///< For each signal.
  std::vector<std::size_t> watched;        ///< The inputs that are in doubt when they fall silent.
  std::vector<std::size_t> shown;          ///< The variable of each Quantity.
  std::vector<std::optional<Wrap>> wraps;  ///< For each variable: its own, or its sensors'.
  std::shared_ptr<const Dynamics> dynamics;
  std::shared_ptr<const FirstSamples> first_samples;
  ErrorSources sources;
};

}  // namespace twind::estimation
