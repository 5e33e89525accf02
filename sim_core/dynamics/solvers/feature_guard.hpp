#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "sim_core/dynamics/events/event_locator.hpp"

namespace twind {

/// A trial through which the model's Features have been sampled.
class SampledTrial : public TrialView {
 public:
  virtual Cubic::Samples samples(std::size_t feature) const = 0;

  /// A leaf of Switches::Surface, or its `near`, as it was at the start.
  virtual double mode(NodeId node) const = 0;
};

/// Sees that a step passes over no feature of a rate, and ends where a switch does. A workspace, as
/// EventLocator is. Its calls take a context that is at the start of the trial.
class FeatureGuard {
 public:
  struct Crossing {
    Duration after;  ///< The first nanosecond at which the mode no longer holds.
    std::size_t surface;
  };

  explicit FeatureGuard(std::shared_ptr<const CompiledModel> compiled);

  bool idle() const { return features_->all.empty(); }

  /// Above 1 if the trial is too long to show all that the rates do within it. It goes with the
  /// fourth power of the length, as the method's own error does.
  double error(const Context& context, const SampledTrial& trial, const Tolerance& tolerance);

  std::optional<Crossing> first_crossing(const Context& context, const SampledTrial& trial);

  /// Puts a context that has just arrived at a surface exactly on it, or ends a small swing about
  /// it.
  void calm(Context& context, const SampledTrial& trial, std::size_t surface,
            const Tolerance& tolerance);

 private:
  void load(const Context& context, const SampledTrial& trial, Duration ahead);
  double measure_error(const Context& context, const SampledTrial& trial);
  bool dips_at(const Context& context, const SampledTrial& trial, double fraction);

  std::shared_ptr<const CompiledModel> compiled_;
  const Features* features_;
  std::vector<double> registers_;
  std::vector<double> noise_;  ///< What the tolerance leaves open of each feature.
  std::vector<double> kinks_;  ///< The fractions at which they are crossed.
};

}  // namespace twind
