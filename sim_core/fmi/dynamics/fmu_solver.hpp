#pragma once

#include "sim_core/dynamics/events/cubic.hpp"
#include "sim_core/fmi/dynamics/fmu_trial.hpp"

namespace twind::fmi {

/// Solves an FMU for Model Exchange, with its state, time and step events.
///
/// Context::crossing is the event indicator that ended the last step. The next two numbers mean
/// that the FMU asked for an event there, and that it asked to end.
class FmuSolver final : public Solver {
 public:
  FmuSolver(std::shared_ptr<const FmuDynamics> dynamics, const Stepping& stepping);

  std::optional<Failure> fire_events(Context& context, OnEvent on_event) override;
  std::optional<Failure> step(Context& context, Time limit, const Tolerance& tolerance,
                              std::span<double> jacobian) override;

  /// The step that has just been made is this, or the first part of it.
  const TrialView& trial() const { return trial_; }

 private:
  // fmu_solver.cpp
  std::optional<Failure> find_step(Context& context, Duration room, const Tolerance& tolerance);
  std::optional<Failure> find_fixed_step(Context& context, Duration room);
  double time_driven_error();
  void accept(Context& context, Duration taken);
  Failure blame(const Context& context, std::size_t state, std::string_view what,
                Failure::Kind kind = Failure::Kind::not_finite) const;

  // fmu_events.cpp
  bool fire_one(Context& context, OnEvent on_event);
  void choose_probes();
  std::pair<Duration, std::optional<std::size_t>> locate();

  Stepping stepping_;
  FmuSystem system_;
  FmuTrial trial_;
  std::vector<Cubic::Samples> samples_;
  std::vector<double> read_;
  std::vector<Duration> probes_;
};

}  // namespace twind::fmi
