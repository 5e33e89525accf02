#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/dynamics/method.hpp"
#include "sim_core/equations/compiled/equation_evaluator.hpp"

namespace twind {

/// Euler's method or the classical Runge-Kutta one, with no control of the error.
class FixedStepper final : public Solver, private TrialView {
 public:
  /// The method is euler or rk4, and the step is above 0.
  FixedStepper(std::shared_ptr<const CompiledModel> compiled, const Stepping& stepping,
               OnWarning on_warning);

  std::optional<Failure> fire_events(Context& context, OnEvent on_event) override {
    return locator_.settle(context, on_event);
  }

  /// Steps to the next multiple of the step, counted from the context's start, unless `limit`, an
  /// event or a delay comes first. The Jacobian is that at its start.
  std::optional<Failure> step(Context& context, Time limit, const Tolerance& tolerance,
                              std::span<double> jacobian) override;

 private:
  Duration length() const override { return length_; }
  void states_at(double fraction, std::span<double> states) const override;
  std::optional<Failure> find_rates(Context& context, std::size_t stage);

  std::shared_ptr<const CompiledModel> compiled_;
  Method method_;
  std::size_t stages_;
  Duration step_, length_{};
  EquationEvaluator evaluator_;
  EventLocator locator_;
  std::vector<double> from_, to_;
  std::array<std::vector<double>, 4> rates_;
};

}  // namespace twind
