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

/// The default solver: RODAS, with control of the error. Only a failure and a growing past
/// allocate.
class Integrator final : public Solver {
 public:
  explicit Integrator(std::shared_ptr<const CompiledModel> compiled, OnWarning on_warning = {});

  std::optional<Failure> fire_events(Context& context, OnEvent on_event) override {
    return locator_.settle(context, on_event);
  }

  /// The step is min(context.step, limit - context.time), or shorter if the error, a switch, a
  /// delay or an event demands it. A clipped step does not shrink the next one, and none ends where
  /// a rate is not finite. The Jacobian is that halfway through it.
  std::optional<Failure> step(Context& context, Time limit, const Tolerance& tolerance,
                              std::span<double> jacobian) override;

  /// The states at a time within the step that has just been accepted, to third order.
  void interpolate(Time time, std::span<double> states) const;

 private:
  void midpoint_jacobian(Duration taken, std::span<double> jacobian);
  std::optional<Failure> check_progress(const Context& context, const Tolerance& tolerance) const;
  Failure explain_not_finite(const Context& context);
  Failure explain_too_many_steps(const Context& context, std::size_t worst) const;

  std::shared_ptr<const CompiledModel> compiled_;
  Rodas4<1> method_;
  EventLocator locator_;
  FeatureGuard guard_;
};

}  // namespace twind
