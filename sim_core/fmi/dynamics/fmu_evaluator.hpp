#pragma once

#include "sim_core/fmi/dynamics/fmu_system.hpp"

namespace twind::fmi {

/// Reads an FMU, and linearises it by central differences. What it fails to give is NaN.
class FmuEvaluator final : public Evaluator {
 public:
  explicit FmuEvaluator(std::shared_ptr<const FmuDynamics> dynamics)
      : system_(std::move(dynamics)) {}

  double read(const Context& context, std::size_t variable, std::span<double> gradient) override;
  void outputs(const Context& context, std::span<double> outputs,
               std::span<double> gradients) override;
  void rates(const Context& context, std::span<double> rates, std::span<double> jacobian) override;
  void start_states(std::span<double> values, std::span<double> gradients) override;
  bool hold_sliding(const Context& /*context*/, std::span<const double> /*moved*/,
                    std::vector<SlidingState>& /*held*/) override {
    return false;
  }
  std::optional<Failure> diagnose(const Context& context) override;

  // event_gradients.cpp
  void effect_gradients(const Context& context, std::size_t event,
                        std::span<double> gradients) override;
  void gap_gradient(const Context& context, std::size_t crossing,
                    std::span<double> gradient) override;

 private:
  void evaluate(const Context& context, FmuSystem::Function function, std::span<double> values,
                std::span<double> gradients);

  FmuSystem system_;
};

}  // namespace twind::fmi
