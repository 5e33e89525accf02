#include "estimation/filter/footing.hpp"

#include <algorithm>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

FirstSamples::FirstSamples(const FilterDesign& design)
    : model_(design.model()), influence_(model_.influence()), tellers_(model_.value_count()) {
  const std::vector<SignalSettings>& signals = design.settings.signals;
  std::vector<bool> has_own(model_.value_count());
  for (std::size_t i = 0; i < signals.size(); ++i) {
    if (!signals[i].fuse || signals[i].variable >= model_.first_output()) continue;
    tellers_[signals[i].variable].push_back(i);
    has_own[signals[i].variable] = true;
  }
  for (const std::size_t i : design.fused) {
    if (signals[i].variable < model_.first_output()) continue;
    const std::vector<bool> parts =
        influence_.upstream({&signals[i].variable, 1}, Influence::never);
    for (std::size_t v = model_.first_state(); v < model_.first_output(); ++v) {
      if (parts[v] && !has_own[v] && !model_.is_switch(v)) tellers_[v].push_back(i);
    }
  }
  sensed_ = influence_.upstream(design.measured(), Influence::always);
}

std::vector<Awaited> FirstSamples::awaited(const FilterDesign& design, const Asset& asset) const {
  std::vector<Awaited> all;
  for (const std::size_t v : design.shown) {
    if (v >= model_.first_output()) continue;
    const Tuning tuning = design.tuning_of(v);
    const bool stated = tuning.value || asset.parameters.contains(model_.names()[v]);
    const bool read = !tellers_[v].empty();
    const Role role = design.role_of(v);
    if (role == Role::state && read && !tuning.sd) {
      all.push_back({v, Footing::unknown});
    } else if (!stated && tuning.sd != 0.0 && (read || (role != Role::input && sensed_[v]))) {
      all.push_back({v, Footing::assumed});
    }
  }
  std::ranges::sort(all, {}, &Awaited::variable);
  return all;
}

bool FirstSamples::tells(std::size_t signal, std::size_t variable) const {
  const std::vector<std::size_t>& own = tellers_[variable];
  return own.empty() || std::ranges::binary_search(own, signal);
}

std::vector<Footing> FirstSamples::footings(std::span<const Awaited> awaited) const {
  std::vector<Footing> all(model_.variables().size(), Footing::known);
  for (const Footing footing : {Footing::assumed, Footing::unknown}) {
    std::vector<std::size_t> sources;
    for (const Awaited& one : awaited) {
      if (one.footing == footing) sources.push_back(one.variable);
    }
    if (sources.empty()) continue;
    const std::vector<bool> reached = influence_.downstream(sources, [&](std::size_t state) {
      return footing == Footing::unknown && tellers_[state].empty();
    });
    for (std::size_t v = 0; v < all.size(); ++v) {
      if (reached[influence_.node_of(v)]) all[v] = footing;
    }
  }
  return all;
}

}  // namespace twind::estimation
