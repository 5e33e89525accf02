#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/dynamics/method.hpp"
#include "sim_core/equations/compiled/evaluator.hpp"

namespace twind {

/// Moves a Context by Euler's method or the classical Runge-Kutta one, with no control of the
/// error. A workspace, like an Integrator.
class FixedStepper : private TrialView {
 public:
  /// `method` is euler or rk4, and `step` is above 0.
  FixedStepper(std::shared_ptr<const CompiledModel> compiled, Method method, Duration step);

  /// Steps to the next multiple of the step, counted from the context's start, unless `limit`, an
  /// event or a delay comes first. `limit` must be ahead. On failure the time stays as it was.
  [[nodiscard]] std::optional<Failure> step(Context& context, Time limit);

 private:
  Duration length() const override { return length_; }
  void states_at(double fraction, std::span<double> states) const override;
  std::optional<Failure> find_rates(Context& context, std::size_t stage);
  std::optional<Failure> check_growth(const Context& context, std::span<const double> states) const;

  std::shared_ptr<const CompiledModel> compiled_;
  Method method_;
  std::size_t stages_;
  Duration step_, length_{};
  Evaluator evaluator_;
  EventLocator locator_;
  std::vector<double> from_, to_;
  std::array<std::vector<double>, 4> rates_;
};

}  // namespace twind
