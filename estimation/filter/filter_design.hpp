#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "estimation/filter/covariance.hpp"
#include "estimation/filter/filter_settings.hpp"
#include "estimation/filter/footing.hpp"
#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/dynamics.hpp"

namespace twind::estimation {

/// What a twin takes to be so at one instant: the best guess, and the uncertainty about it.
struct Belief {
  Context context;
  Covariance covariance;  ///< Over FilterDesign::augmented.

  /// The process noise: for each column, its sd per sqrt(second).
  absl::InlinedVector<double, 4> drift{};

  /// A large covariance may lag the context by `behind`, in steps that all had this Jacobian,
  /// until Kalman::catch_up.
  Duration behind{};
  std::vector<double> jacobian{};

  bool operator==(const Belief&) const = default;
};

/// One variable that the filter estimates: an entry of the augmented state.
struct AugmentedState {
  std::size_t variable = 0;
  double sd = 0;                     ///< At the start. Of a noisy input, after each sample.
  bool starts_from_reading = false;  ///< A measured state that was given no sd.
  bool learned = false;              ///< A parameter, as against a state or a noisy input.
};

/// What a twin file says of one variable.
struct Mention {
  std::optional<std::size_t> tuning{};   ///< Its place in FilterSettings::tunings.
  std::optional<double> input_noise{};   ///< If it is fed.
  std::optional<double> sensor_noise{};  ///< Of the best of its fused sensors.
  int sensors = 0;                       ///< How many those are.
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
  double starting_sd(std::size_t column) const;

  /// The belief before any sample.
  Belief first_belief(const Asset& asset) const;

  /// A message if there are states that no reading could correct.
  std::vector<std::string> warnings() const;

  FilterSettings settings;
  std::vector<Mention> mentions;          ///< For each variable.
  std::vector<AugmentedState> augmented;  ///< The states, then learned parameters and noisy inputs.
  std::vector<double> drift;              ///< Belief::drift at the start.

  /// Uncertainty and drift are alike at neighbouring points of a field. Row c says how much of each
  /// column's comes from the independent cause c. Empty, for the identity, if there is no field.
  std::vector<double> mixing;

  std::vector<std::optional<std::size_t>> column_at;  ///< For each variable.
  std::vector<std::size_t> fused;          ///< The signal of each sensor that corrects the belief.
  std::vector<std::size_t> shown;          ///< The variable of each Quantity.
  std::vector<std::optional<Wrap>> wraps;  ///< For each variable: its own, or its sensors'.
  std::shared_ptr<const Dynamics> dynamics;
  std::shared_ptr<const FirstSamples> first_samples;
};

}  // namespace twind::estimation
