#pragma once

#include <cstdint>
#include <functional>

#include "sim_core/dynamics/simulator.hpp"

namespace twind {

/// One run of a model with no filter, where nothing says which errors matter: each state is
/// followed relative to its own peak. Once it has halted, it stays so.
class Simulation final : private Simulator::Monitor {
 public:
  /// `most_steps` is the limit on Context::steps.
  Simulation(const Dynamics& dynamics, Context start, Simulator::Options options = {},
             std::int64_t most_steps = Tolerance().most_steps);

  /// As those of a Simulator. Each tells whether the run can go on.
  bool fire_events();
  bool advance(Time until);

  /// As advance(), but for one step at most.
  bool step(Time limit);

  /// Its values may be changed between calls.
  Context& context() { return context_; }
  const Context& context() const { return context_; }
  std::span<const double> states() const {
    return std::span(context_.values).subspan(first_state_);
  }
  const std::vector<double>& jacobian() const { return simulator_.jacobian(); }
  const Halt& halt() const { return halt_; }

  std::function<void(std::size_t event)> on_event;  ///< Is told just before its assignments.
  std::function<void()> on_step;

 private:
  bool run(Time until, std::int64_t steps);
  std::optional<Tolerance> before_step(const Context& context) override;
  bool after_step(Duration length) override;
  void before_event(std::size_t event, std::optional<std::size_t> crossing) override;

  Context context_;
  std::size_t first_state_;
  PeakTolerance tolerance_;
  Simulator simulator_;
  std::int64_t most_steps_, steps_wanted_ = 0;
  Halt halt_;
};

}  // namespace twind
