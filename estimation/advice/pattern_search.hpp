#pragma once

#include <functional>
#include <span>

#include "estimation/advice/decision_space.hpp"

namespace twind::estimation {

/// Hooke and Jeeves's search, which needs no slopes. It moves one decision at a time, then two at
/// once to get along a constraint, and halves its step when neither helps.
struct PatternSearch {
  const DecisionSpace& space;
  std::span<const std::size_t> free;  ///< The decisions that may move.
  double first_step = 0, last_step = 0;

  /// Whether a point is better than all so far.
  std::function<bool(const Decisions&)> improves;
  std::function<bool()> may_go_on;

  Decisions from(Decisions point) const;
};

}  // namespace twind::estimation
