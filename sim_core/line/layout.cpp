#include "sim_core/line/layout.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::line {
namespace {

// Enough for flow to cross the longest line, and to settle in a loop that reworks nine in ten.
constexpr std::size_t kRounds = 2 * kMostOfAKind;

double capacity_of(const Machine& machine) {
  const double up = machine.uptime ? machine.uptime->mean() : 1;
  const double down = machine.uptime ? machine.repair->mean() : 0;
  return up / (up + down) / machine.cycle.mean();
}

std::vector<double> inflows(const Layout& layout, const std::vector<Load>& loads) {
  std::vector<double> inflow(layout.stores.size());
  for (const Supply& source : layout.sources) {
    for (const Route& route : source.to) inflow[route.store] += route.chance / source.every.mean();
  }
  for (std::size_t m = 0; m < loads.size(); ++m) {
    const double made = std::min(loads[m].demand, loads[m].capacity);
    for (const Route& route : layout.machines[m].to) inflow[route.store] += route.chance * made;
  }
  return inflow;
}

/// Marks every store to which a part can get from a marked one, passing only stores that are
/// `open`.
template <class Open>
void spread(const Layout& layout, std::vector<std::uint32_t> pending, std::vector<bool>& reached,
            Open open) {
  while (!pending.empty()) {
    const Store& store = layout.stores[pending.back()];
    pending.pop_back();
    for (const std::uint32_t taker : store.takers) {
      for (const Route& route : layout.machines[taker].to) {
        if (reached[route.store] || !open(layout.stores[route.store])) continue;
        reached[route.store] = true;
        pending.push_back(route.store);
      }
    }
  }
}

std::optional<std::string> fault_of_queue(const Layout& layout, std::uint32_t queue) {
  if (layout.stores[queue].takers.empty()) {
    return "is a dead end: no machine takes from it; add it to a `from`, or make it a sink";
  }
  std::vector<bool> reached(layout.stores.size());
  spread(layout, {queue}, reached, [](const Store& /*store*/) { return true; });
  bool drains = false;
  for (std::size_t s = 0; s < reached.size(); ++s) {
    drains = drains || (reached[s] && layout.stores[s].sink);
  }
  if (!drains) return "is a dead end: no route leads from it to a sink";
  reached.assign(reached.size(), false);
  spread(layout, {queue}, reached, [](const Store& store) { return store.capacity < kMostQueued; });
  if (!reached[queue]) return std::nullopt;
  return "is in a loop whose queues can all fill, which would lock it for good; leave one of them "
         "without a capacity";
}

}  // namespace

// Machines that share a queue split it by weights, which are tuned until their loads are level.
std::vector<Load> loads_of(const Layout& layout) {
  std::vector<Load> loads;
  std::vector<double> weights;
  for (const Machine& machine : layout.machines) {
    weights.push_back(capacity_of(machine));
    loads.push_back({machine.from.empty() ? weights.back() : 0, weights.back()});
  }
  for (std::size_t round = 0; round < kRounds; ++round) {
    std::vector<double> share = inflows(layout, loads);
    for (std::size_t s = 0; s < share.size(); ++s) {
      double total = 0;
      for (const std::uint32_t taker : layout.stores[s].takers) total += weights[taker];
      share[s] /= total;
    }
    for (std::size_t m = 0; m < loads.size(); ++m) {
      if (layout.machines[m].from.empty()) continue;
      loads[m].demand = 0;
      for (const std::uint32_t s : layout.machines[m].from)
        loads[m].demand += share[s] * weights[m];
      weights[m] /= std::pow(std::clamp(loads[m].demand / loads[m].capacity, 0.05, 20.0), 0.05);
    }
  }
  return loads;
}

std::vector<std::string> warnings_of(const Layout& layout) {
  std::vector<std::string> warnings;
  const auto warn = [&](const auto& thing, std::string_view what) {
    warnings.push_back(thing.place.say(fmt::format("{} {}", in_quotes(thing.name), what)));
  };
  const std::vector<Load> loads = loads_of(layout);
  std::vector<double> inflow = inflows(layout, loads);
  for (const Machine& machine : layout.machines) {
    if (machine.on_failure) inflow[*machine.on_failure] += 1;
  }
  for (std::uint32_t s = 0; s < layout.stores.size(); ++s) {
    const Store& store = layout.stores[s];
    const bool routed = inflow[s] > 0 || !store.feeders.empty();
    if (!routed) warn(store, "never gets a part; name it in a `to`, or remove it");
    if (store.sink) continue;
    if (const auto fault = fault_of_queue(layout, s)) warn(store, *fault);
  }
  for (std::size_t m = 0; m < loads.size(); ++m) {
    const auto [demand, capacity] = loads[m];
    if (demand <= capacity * (1 + 1e-9)) continue;
    warn(layout.machines[m],
         fmt::format("is overloaded: it gets {:.4g} parts an hour and can make {:.4g}, so its "
                     "queues will fill; shorten its cycle, or add a machine beside it",
                     3600 * demand, 3600 * capacity));
  }
  return warnings;
}

}  // namespace twind::line
