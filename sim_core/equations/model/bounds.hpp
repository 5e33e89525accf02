#pragma once

#include <cmath>

#include "sim_core/equations/graph/symbolic.hpp"
#include "sim_core/equations/model/model_source.hpp"

namespace twind {

/// A state as expressions see it.
inline Symbolic within_bounds(Symbolic value, const Variable& bounds) {
  if (std::isfinite(bounds.min)) value = value.at_least(value.number(bounds.min));
  if (std::isfinite(bounds.max)) value = value.at_most(value.number(bounds.max));
  return value;
}

/// An angle as it is shown.
inline Symbolic within_turn(Symbolic angle, const Wrap& wrap) {
  const Symbolic turns = (angle - angle.number(wrap.low)) / wrap.period;
  return angle - turns.apply(Operation::floor) * wrap.period;
}

/// At a bound, a rate that points outward is zero.
inline Symbolic held_at_bounds(Symbolic rate, Symbolic state, const Variable& bounds) {
  const auto reached = [](Symbolic a, Symbolic b) { return a.apply(Operation::less_equal, b); };
  if (std::isfinite(bounds.min)) {
    rate = reached(state, state.number(bounds.min)).select(rate.at_least(rate.number(0)), rate);
  }
  if (std::isfinite(bounds.max)) {
    rate = reached(state.number(bounds.max), state).select(rate.at_most(rate.number(0)), rate);
  }
  return rate;
}

}  // namespace twind
