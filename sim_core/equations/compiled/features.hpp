#pragma once

#include <span>
#include <vector>

#include "sim_core/equations/compiled/switches.hpp"

namespace twind {

/// The values within a model's equations that can hide a brief feature of a rate between the stages
/// of a long step. A solver samples them through each trial.
struct Features {
  enum class Kind {
    surface,   ///< Switches::Surface::margin. These come first, and in the same order.
    kink,      ///< The gap of an `abs`, `min` or `max`: two crossings can enclose a pulse.
    argument,  ///< Of `exp`, `tanh` or a high power, which change much only where it is near 0.
    divisor,   ///< Which makes a peak where it dips.
    row,       ///< Of a table, or the count of an angle's turns.
  };

  struct Feature {
    Kind kind;
    NodeId node;
  };

  Features() = default;

  /// Extends `graph`. Looks in all that `followed`, which are nodes of the model, need.
  Features(const EquationModel& model, Graph& graph, const Switches& switches,
           std::span<const NodeId> followed);

  std::vector<NodeId> nodes() const;

  std::vector<Feature> all;
  std::vector<Partial> gradients;  ///< In the states, with a row for each feature.
  Program values, with_gradients;  ///< Each needs only the leaves and the modes.
};

}  // namespace twind
