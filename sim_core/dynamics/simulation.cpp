#include "sim_core/dynamics/simulation.hpp"

#include <utility>

namespace twind {

Simulation::Simulation(const Dynamics& dynamics, Context start, Simulator::Options options,
                       std::int64_t most_steps)
    : context_(std::move(start)),
      first_state_(dynamics.model().first_state()),
      tolerance_(options.stepping.tolerance),
      simulator_(dynamics, std::move(options)),
      most_steps_(most_steps) {}

bool Simulation::fire_events() {
  if (!halt_) halt_ = simulator_.fire_events(context_, *this);
  return !halt_;
}

bool Simulation::advance(Time until) { return run(until, INT64_MAX); }

bool Simulation::step(Time limit) { return run(limit, 1); }

bool Simulation::run(Time until, std::int64_t steps) {
  steps_wanted_ = steps;
  if (!halt_) halt_ = simulator_.advance(context_, until, *this);
  return !halt_;
}

std::optional<Tolerance> Simulation::before_step(const Context& /*context*/) {
  Tolerance tolerance = tolerance_(states());
  tolerance.most_steps = most_steps_;
  return tolerance;
}

bool Simulation::after_step(Duration /*length*/) {
  if (on_step) on_step();
  return --steps_wanted_ > 0;
}

void Simulation::before_event(std::size_t event, std::optional<std::size_t> /*crossing*/) {
  if (on_event) on_event(event);
}

}  // namespace twind
