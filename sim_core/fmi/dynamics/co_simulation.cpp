#include "sim_core/fmi/dynamics/co_simulation.hpp"

#include <fmt/core.h>

namespace twind::fmi {

CoSimulation::CoSimulation(std::shared_ptr<const FmuDynamics> dynamics, const Stepping& stepping)
    : system_(std::move(dynamics)),
      step_(stepping.method == Method::automatic
                ? from_seconds(system_.fmu().package.description.step_size.value_or(0))
                : stepping.step) {}

std::optional<Failure> CoSimulation::fire_events(Context& context, OnEvent on_event) {
  try {
    system_.load(context);
  } catch (const FmuError& error) {
    return system_.failure(context, error.what());
  }
  context.discrete = system_.state();
  if (std::exchange(context.crossing, std::nullopt)) on_event(kTerminate);
  return std::nullopt;
}

std::optional<Failure> CoSimulation::step(Context& context, Time limit, const Tolerance& tolerance,
                                          std::span<double> /*jacobian*/) {
  Duration length = limit - context.time;
  if (step_ > Duration::zero()) {
    length = std::min(length, step_ - (context.time - context.start) % step_);
    if (length != step_ && !system_.fmu().package.description.takes_any_step) {
      return system_.failure(context, fmt::format("takes only whole steps of {}; make the times of "
                                                  "rows and inputs multiples of that",
                                                  describe(step_)));
    }
  }
  if (context.steps >= tolerance.most_steps) {
    return system_.failure(
        context, fmt::format("has taken {} steps; ask for a shorter interval", context.steps),
        Failure::Kind::too_many_steps);
  }
  try {
    system_.load(context);
    if (system_.instance().do_step(system_.point().time, to_seconds(length)).terminates)
      context.crossing = 0;
    context.discrete = system_.pool().after_step(system_.state(), system_.point());
  } catch (const FmuError& error) {
    return system_.failure(context, error.what());
  }
  context.time += length;
  ++context.steps;
  return std::nullopt;
}

}  // namespace twind::fmi
