#pragma once

#include <span>

#include "sim_core/dynamics/context.hpp"

namespace twind {

/// What a trial run has left untried in a model. A run shows nothing of those parts, so no finding
/// that they could overturn may be stated as a fact.
class Coverage {
 public:
  virtual ~Coverage() = default;

  /// Notes where the run now is, and the events that have just fired.
  virtual void see(const Context& context, std::span<const std::size_t> fired) = 0;

  /// Whether the model links one of the variables to a measured one at all.
  virtual bool reach_a_sensor(std::span<const std::size_t> variables) const = 0;

  /// Whether the variables might show otherwise than they did: through a branch that was not taken
  /// or an event that did not fire, or at another time.
  virtual bool might_differ(std::span<const std::size_t> variables) const = 0;
};

}  // namespace twind
