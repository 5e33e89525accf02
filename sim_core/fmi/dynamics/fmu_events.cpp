// The part of FmuSolver that finds events within a step, and fires them.

#include <algorithm>

#include "sim_core/dynamics/events/bisection.hpp"
#include "sim_core/fmi/dynamics/fmu_solver.hpp"

namespace twind::fmi {
namespace {

// Chatter is this many state events in a row, each this soon after the last.
constexpr int kMostHurriedEvents = 100;
constexpr double kHurriedSeconds = 2e-6;

// Time events pile up only while a twin cannot run its model.
constexpr int kMostEventsAtOnce = 1'000'000;

// Up to so many states are also looked at where they turn round.
constexpr std::size_t kMostStatesProbed = 32;

}  // namespace

std::optional<Failure> FmuSolver::fire_events(Context& context, OnEvent on_event) {
  if (!system_.fmu().traits.has_memory && !context.discrete && !context.crossing)
    return std::nullopt;
  try {
    for (int count = 0; fire_one(context, on_event); ++count) {
      if (count == kMostEventsAtOnce || context.discrete->hurried >= kMostHurriedEvents) {
        return system_.failure(context,
                               "chatters: it has event after event with next to no time between; "
                               "leave a gap between the conditions that switch on and off",
                               Failure::Kind::too_many_steps);
      }
    }
  } catch (const FmuError& error) {
    return system_.failure(context, error.what());
  }
  return std::nullopt;
}

/// False if none is due.
bool FmuSolver::fire_one(Context& context, OnEvent on_event) {
  system_.load(context, true);
  const SharedState state = context.discrete = system_.state();
  const bool is_timed = system_.is_time_event_due();
  const bool has_crossed = state && !system_.instance().has_sides(state->sides);
  if (!context.crossing && !is_timed && !has_crossed &&
      !system_.pool().needs_event(state.get(), system_.point())) {
    return false;
  }
  Point point = system_.point();
  if (is_timed) point.time = state->next_event;
  const bool is_hurried = has_crossed && point.time - state->time < kHurriedSeconds;
  InstancePool::Fired fired =
      system_.pool().fire(state, point, is_hurried ? state->hurried + 1 : 0);
  if (is_timed && !fired.terminates && !(fired.state->next_event > point.time))
    throw FmuError("asks for a time event that is not ahead");
  const bool jumps = !std::ranges::equal(fired.states, system_.states());
  const bool ends =
      fired.terminates || context.crossing == system_.fmu().package.description.indicators + 1;
  if (system_.model().events().empty()) {
    if (ends) throw FmuError("asks to end");
  } else if (jumps || (has_crossed && fired.rates_jump)) {
    on_event(jumps ? kReinit : kModeSwitch);
  }
  context.discrete = std::move(fired.state);
  context.crossing.reset();
  std::ranges::copy(fired.states, system_.model().states_in(context.values).begin());
  if (ends) on_event(kTerminate);
  return !ends;
}

/// Between two probes, each indicator should run one way. One that is only 1 or -1 shows no turn,
/// but is most likely a threshold on a state or a source.
void FmuSolver::choose_probes() {
  const std::size_t indicators = system_.fmu().package.description.indicators;
  const std::size_t states = std::min(system_.model().state_count(), kMostStatesProbed);
  const Duration length = trial_.length();
  const auto instant = [&](double fraction) {
    return fraction < 1 ? std::min(from_seconds(fraction * to_seconds(length)), length) : length;
  };
  const std::span<const std::size_t> sources = system_.fmu().traits.time_driven;
  read_.resize(sources.size());
  samples_.resize(indicators + states + sources.size());
  probes_.clear();
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    const double fraction = Cubic::kFractions[at];
    trial_.visit(instant(fraction));
    const std::span<const double> values = system_.instance().indicators();
    for (std::size_t i = 0; i < indicators; ++i) samples_[i][at] = values[i];
    for (std::size_t s = 0; s < states; ++s) samples_[indicators + s][at] = system_.states()[s];
    system_.instance().get(sources, read_);
    for (std::size_t i = 0; i < sources.size(); ++i)
      samples_[indicators + states + i][at] = read_[i];
    if (!system_.instance().has_sides(system_.state()->sides)) probes_.push_back(instant(fraction));
  }
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const Cubic cubic(samples_[i]);
    if (i < indicators && cubic.size > 2 * cubic.range) continue;  // It stays well clear of zero.
    for (const double turn : cubic.turns()) {
      if (turn > 0 && turn < 1) probes_.push_back(instant(turn));
    }
  }
  std::ranges::sort(probes_);
}

/// How much of the trial to take: up to the first nanosecond at which an indicator is on its other
/// side, which it also gives.
std::pair<Duration, std::optional<std::size_t>> FmuSolver::locate() {
  if (system_.fmu().package.description.indicators == 0) return {trial_.length(), std::nullopt};
  const Sides& sides = system_.state()->sides;
  const auto has_crossed = [&](Duration ahead) {
    trial_.visit(ahead);
    return !system_.instance().has_sides(sides);
  };
  choose_probes();
  Duration low{};
  for (const Duration probe : probes_) {
    if (probe > low && has_crossed(probe)) {
      const Duration first = bisect(low, probe, has_crossed);
      trial_.visit(first);
      const auto differing = std::ranges::mismatch(sides, system_.instance().sides()).in1;
      return {first, static_cast<std::size_t>(differing - sides.begin())};
    }
    low = probe;
  }
  return {trial_.length(), std::nullopt};
}

}  // namespace twind::fmi
