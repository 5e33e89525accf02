#pragma once

#include "sim_core/fmi/dynamics/fmu_system.hpp"

namespace twind::fmi {

/// Runs an FMU for Co-Simulation, which has its own solver. The communication step is that of a
/// method with a fixed step, or else of the FMU's default experiment, or else all there is to go.
class CoSimulation final : public Solver {
 public:
  CoSimulation(std::shared_ptr<const FmuDynamics> dynamics, const Stepping& stepping);

  std::optional<Failure> fire_events(Context& context, OnEvent on_event) override;
  std::optional<Failure> step(Context& context, Time limit, const Tolerance& tolerance,
                              std::span<double> jacobian) override;

 private:
  FmuSystem system_;
  Duration step_;  ///< Zero if there is none.
};

}  // namespace twind::fmi
