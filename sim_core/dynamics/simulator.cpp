#include "sim_core/dynamics/simulator.hpp"

#include <utility>

namespace twind {

Simulator::Simulator(const Dynamics& dynamics, Options options)
    : solver_(dynamics.make_solver(options.stepping, std::move(options.on_warning))),
      events_(dynamics.model().events()),
      follows_asset_(options.follows_asset),
      jacobian_(options.linearises ? dynamics.model().state_count() * dynamics.columns().size()
                                   : 0) {}

Halt Simulator::fire_events(Context& context, Monitor& monitor) {
  const std::optional<std::size_t> crossing = context.crossing;
  Halt halt;
  bool fired = false;
  halt.failure = solver_->fire_events(context, [&](std::size_t event) {
    fired = true;
    if (events_[event].stop && !follows_asset_) halt.stop = event;
    monitor.before_event(event, crossing);
  });
  if (fired) monitor.after_events();
  return halt;
}

Halt Simulator::advance(Context& context, Time until, Monitor& monitor) {
  while (context.time < until) {
    if (Halt halt = fire_events(context, monitor)) return halt;
    const std::optional<Tolerance> tolerance = monitor.before_step(context);
    if (!tolerance) break;
    const Time from = context.time;
    if (auto failure = solver_->step(context, until, *tolerance, jacobian_)) {
      return {std::move(failure)};
    }
    if (!monitor.after_step(context.time - from)) break;
  }
  return {};
}

}  // namespace twind
