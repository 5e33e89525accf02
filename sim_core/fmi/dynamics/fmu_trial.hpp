#pragma once

#include <span>
#include <utility>
#include <vector>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/fmi/dynamics/fmu_system.hpp"

namespace twind::fmi {

/// Trial steps of an FMU: by RODAS with a Jacobian of differences, or by a method of fixed step. It
/// only computes, and FmuSolver decides. Its calls throw FmuError.
class FmuTrial final : public TrialView {
 public:
  /// `system` must outlive this.
  FmuTrial(FmuSystem& system, Method method);

  /// Where the system is. `length` is about that of the trials to come.
  void begin(Duration length);
  void attempt(Duration length);

  /// The largest as a fraction of what is allowed, and the state that has it. NaN if the trial, or
  /// a rate at its end, is not finite.
  std::pair<double, std::size_t> error(const Tolerance& tolerance) const;

  /// Whether it was too long to follow a large state that feeds its own growth.
  bool outgrown(std::size_t state) const;

  Duration length() const override { return length_; }
  void states_at(double fraction, std::span<double> states) const override;
  double state_at(double fraction, std::size_t state) const;

  /// Moves the system there.
  void visit(Duration ahead);

  /// Fills a dense one, in all columns, where the system is.
  void jacobian(std::span<double> jacobian);

 private:
  template <class Use>
  void difference_states(std::span<const double> rates, const Use& use);
  void rosenbrock_stages(double seconds);
  void explicit_stages(double seconds);
  std::span<double> stage(std::size_t index) {
    return std::span(stages_).subspan(index * size_, size_);
  }
  double stage(std::size_t index, std::size_t state) const {
    return stages_[index * size_ + state];
  }

  FmuSystem& system_;
  Method method_;
  std::size_t size_;
  Duration length_{};
  std::vector<double> from_, to_, first_rates_, last_rates_, time_slopes_, stages_;
  std::vector<double> jacobian_, matrix_;  ///< In the slots of the LU.
  std::vector<double> point_, rates_, here_, moved_rates_;
  double ahead_ = 0;
};

}  // namespace twind::fmi
