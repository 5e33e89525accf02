#include "sim_core/fmi/runtime/exploration.hpp"

#include <algorithm>
#include <array>

#include "sim_core/fmi/runtime/child_trial.hpp"
#include "sim_core/fmi/runtime/instance_pool.hpp"

namespace twind::fmi {
namespace {

// Enough for one event in five to outgrow a Path.
constexpr std::size_t kLeaps = 5 * kLongestPath;

enum Finding : std::uint8_t { kReplays, kNeverRepeats, kIsHidden, kCrashes };

constexpr std::array kFindings{
    "", "has discrete state that never repeats, as of a counter or a sampled controller",
    "has hidden discrete state, which its events do not bring back",
    "has discrete state, crashes when that is tried"};

/// One pool only goes forward, and the other brings back each state in which that has been.
Finding explore(const Fmu& fmu, double spread) {
  InstancePool forward(fmu, {}), replaying(fmu, {});
  Random random(1);
  SharedState state = forward.adapted(nullptr, fmu.traits.start);
  double time = fmu.traits.start.time;
  for (std::size_t leap = 0; leap < kLeaps; ++leap) {
    const double share = random.uniform();
    Point point = scattered(fmu.package, fmu.traits.start, spread * std::pow(1e-3, share), random);
    time += std::pow(10, random.uniform(-3, 4));
    point.time = time = std::isfinite(state->next_event) ? state->next_event : time;
    try {
      const InstancePool::Fired fired = forward.fire(state, point);
      if (fired.terminates) return kReplays;
      state = fired.state;
    } catch (const FmuError&) {
      continue;
    }
    if (state->path.empty()) return kNeverRepeats;
    try {
      const DiscreteState by_path{.key = state->path.back()->key, .path = state->path};
      replaying.bind(&by_path, point);
    } catch (const FmuError&) {
      return kIsHidden;
    }
  }
  return kReplays;
}

}  // namespace

std::string explore_discrete_states(const Fmu& fmu) {
  std::optional<double> finding;
  for (const double spread : {30.0, 0.1}) {
    if (!finding) finding = try_in_child([&] { return explore(fmu, spread); });
  }
  return kFindings.at(static_cast<std::size_t>(finding.value_or(kCrashes)));
}

}  // namespace twind::fmi
