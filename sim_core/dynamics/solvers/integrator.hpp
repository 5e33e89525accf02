#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/dynamics/solvers/feature_guard.hpp"
#include "sim_core/dynamics/solvers/rodas4.hpp"
#include "sim_core/dynamics/tolerance.hpp"
#include "sim_core/equations/compiled/compiled_model.hpp"
#include "sim_core/equations/compiled/diagnosis.hpp"

namespace twind {

/// Moves a Context by the default solver. A workspace: it keeps nothing that shapes a result, so
/// one serves a whole fleet on one thread. Only a failure and a growing past allocate.
class Integrator {
 public:
  explicit Integrator(std::shared_ptr<const CompiledModel> compiled);

  /// Makes one accepted step of min(context.step, limit - context.time), or a shorter one if the
  /// error, a switch, a delay or an event demands it. Does nothing unless `limit` is ahead.
  /// Events that are due fire first, untold; to hear of them, call EventLocator::settle beforehand.
  ///
  /// A step is never stretched, and a limit that does not clip it has no effect. So a caller that
  /// steps only while time + step <= now gets the same bits whenever it wakes. A clipped step does
  /// not shrink the next one.
  ///
  /// On failure the time and values stay as they were; a step never ends where a rate is not
  /// finite.
  [[nodiscard]] std::optional<Failure> step(Context& context, Time limit,
                                            const Tolerance& tolerance);

  /// Steps until the context is exactly at `until`, and fires the events that are due there.
  [[nodiscard]] std::optional<Failure> advance(Context& context, Time until,
                                               const Tolerance& tolerance);

  /// The states at a time within the step that has just been accepted, to third order.
  void interpolate(Time time, std::span<double> states) const;

  /// The rates' Jacobian halfway through the step that has just been accepted: dense and row-major,
  /// with a row for each state and CompiledModel::columns().
  void midpoint_jacobian(std::span<double> jacobian);

 private:
  std::optional<Failure> check_progress(const Context& context, const Tolerance& tolerance) const;
  Failure explain_not_finite(const Context& context);
  Failure explain_too_many_steps(const Context& context, std::size_t worst) const;

  std::shared_ptr<const CompiledModel> compiled_;
  Rodas4<1> method_;
  EventLocator locator_;
  FeatureGuard guard_;
  Duration taken_{};  ///< Of the last trial: less than all of it, if a switch or event cut it.
};

}  // namespace twind
