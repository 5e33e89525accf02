#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include <absl/functional/function_ref.h>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/failure.hpp"
#include "sim_core/dynamics/tolerance.hpp"

namespace twind {

/// Is told the index of an event, just before its assignments are made.
using OnEvent = absl::FunctionRef<void(std::size_t)>;

/// Hears of what looks wrong in a run, such as a table out of range: once for each solver.
using OnWarning = std::function<void(const std::string&)>;

/// The two moves of a model, of which a Simulator makes a run. A workspace: it keeps nothing that
/// shapes a result, so one serves any number of contexts on one thread.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Takes note of the context's present values, and fires the events whose conditions have turned
  /// true, and those that they set off. A second call changes nothing.
  [[nodiscard]] virtual std::optional<Failure> fire_events(Context& context, OnEvent on_event) = 0;

  /// After fire_events(), makes one step towards `limit`, which is ahead. It ends early where an
  /// event is due. On failure the time and values stay as they were.
  ///
  /// A step is never stretched, and a limit beyond time + Context::step has no effect. So a caller
  /// that takes only whole steps gets the same bits whenever it wakes.
  ///
  /// Unless it is empty, `jacobian` gets that of the rates within the step, as in Evaluator.
  [[nodiscard]] virtual std::optional<Failure> step(Context& context, Time limit,
                                                    const Tolerance& tolerance,
                                                    std::span<double> jacobian) = 0;
};

}  // namespace twind
