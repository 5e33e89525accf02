#include "estimation/adaptation/error_sources.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {
namespace {

struct Nearest {
  std::size_t site = 0;
  std::size_t distance = 0;  ///< In links of the Jacobian.
};

/// For each state that bears on a site, by a breadth-first search upstream from all of them.
std::vector<std::optional<Nearest>> nearest_sites(const FilterDesign& design,
                                                  std::span<const ErrorSources::Sensor> sensors) {
  const Model& model = design.model();
  std::vector<std::optional<Nearest>> nearest(model.state_count());
  std::vector<std::size_t> queue;
  for (std::size_t s = 0; s < nearest.size(); ++s) {
    const auto readers = design.first_samples->readers(model.first_state() + s);
    if (readers.empty()) continue;
    nearest[s] = {sensors[readers.front()].site, 0};
    queue.push_back(s);
  }
  std::vector<std::vector<std::size_t>> causes(nearest.size());
  for (const Entry& link : design.dynamics->structure().state_jacobian) {
    causes[link.row].push_back(link.column);
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const Nearest from = nearest[queue[i]].value_or(Nearest{});
    for (const std::size_t cause : causes[queue[i]]) {
      if (nearest[cause]) continue;
      nearest[cause] = {from.site, from.distance + 1};
      queue.push_back(cause);
    }
  }
  return nearest;
}

}  // namespace

ErrorSources::ErrorSources(const FilterDesign& design)
    : sensors(design.settings.signals.size()), adapts(design.model().state_count()) {
  const std::vector<SignalSettings>& signals = design.settings.signals;
  std::map<std::size_t, std::size_t> site_at;
  std::vector<bool> gated;
  for (const std::size_t signal : design.fused) {
    const std::size_t site =
        site_at.emplace(signals[signal].variable, site_at.size()).first->second;
    sensors[signal].site = site;
    gated.resize(site_at.size());
    if (signals[signal].gate) gated[site] = true;
  }
  sites.resize(site_at.size());
  find_parts(design);
  tunes_itself = std::ranges::any_of(sites, &Site::tunes_itself);
  for (std::size_t site = 0; site < sites.size(); ++site)
    add_model_sources(design, site, gated[site]);
  const bool affords_ripple =
      adapts.size() <= kMostStatesInFull && design.fused.size() <= kMostSensorsWithRipple;
  for (const std::size_t signal : design.fused) {
    Sensor& sensor = sensors[signal];
    if (signals[signal].noise == 0 || signals[signal].gate)
      sensor.noise = add(Source::Kind::noise, signal, sensor.site);
    const Site& site = sites[sensor.site];
    if (site.tunes_itself && affords_ripple && !signals[signal].bias) {
      sensor.ripple = add(Source::Kind::ripple, signal, sensor.site);
    }
  }
  share_slots();
}

void ErrorSources::find_parts(const FilterDesign& design) {
  const Model& model = design.model();
  const std::vector<std::optional<Nearest>> nearest = nearest_sites(design, sensors);
  for (std::size_t first = 0, end = 0; first < nearest.size(); first = end) {
    const ModelField* field = model.field_of(model.first_state() + first);
    const auto is_state = [&](std::size_t point) { return point < model.first_output(); };
    end = first +
          (field ? static_cast<std::size_t>(std::ranges::count_if(field->points, is_state)) : 1);
    std::optional<Nearest> best;
    bool stated = true;
    for (std::size_t s = first; s < end; ++s) {
      const std::optional<Nearest>& one = nearest[s];
      if (one && (!best || one->distance < best->distance)) best = one;
      stated = stated && design.tuning_of(model.first_state() + s).drift;
    }
    if (!best || (best->distance > 0 && model.is_switch(model.first_state() + first))) continue;
    if (best->distance > 0 && nearest.size() > kMostStatesInFull) continue;
    sites[best->site].parts.push_back(parts.size());
    sites[best->site].tunes_itself |= !stated;
    parts.push_back({first, end - first, best->site, best->distance == 0, stated});
  }
}

// A `drift` of 0 says that the equation is exact, so it is the last to be doubted.
void ErrorSources::add_model_sources(const FilterDesign& design, std::size_t site, bool gated) {
  const Model& model = design.model();
  Site& own = sites[site];
  const auto drifts = [&](std::size_t part) { return design.drift[parts[part].first] > 0; };
  const bool any_drifts = std::ranges::any_of(own.parts, drifts);
  for (const std::size_t index : own.parts) {
    Part& part = parts[index];
    const bool may_be_wrong =
        gated && (any_drifts || own.tunes_itself ? drifts(index) : part.direct);
    if (part.stated && !may_be_wrong) continue;
    bool disturbed = false;
    for (std::size_t s = part.first; s < part.first + part.count; ++s) {
      adapts[s] = part.stated || !design.tuning_of(model.first_state() + s).drift;
      disturbed = disturbed || model.takes_disturbance(model.first_state() + s);
    }
    part.white = add(Source::Kind::white, index, site);
    if (!disturbed || adapts.size() > kMostStatesInFull) continue;
    part.slow = add(Source::Kind::slow, index, site);
    if (!own.decay) own.decay = add(Source::Kind::decay, site, site);
  }
}

std::size_t ErrorSources::add(Source::Kind kind, std::size_t subject, std::size_t site) {
  all.push_back({kind, subject, site, static_cast<std::size_t>(kind)});
  return all.size() - 1;
}

// The disturbances of a site keep the proportions that Response gives them.
void ErrorSources::share_slots() {
  std::map<std::pair<Source::Kind, std::size_t>, std::size_t> own_slots;
  const auto key = [](const Source& one) {
    return std::pair(one.kind, one.kind == Source::Kind::slow ? one.group : one.subject);
  };
  for (const Source& one : all) own_slots.emplace(key(one), own_slots.size());
  const bool pooled = own_slots.size() <= kMostSlots;
  groups = pooled ? 1 : sites.size();
  members.resize(groups);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (pooled) all[i] = {all[i].kind, all[i].subject, 0, own_slots[key(all[i])]};
    slots = std::max(slots, all[i].slot + 1);
    members[all[i].group].push_back(i);
  }
}

void ErrorSources::impose(const FilterDesign& design, Belief& belief) const {
  for (const Part& part : parts) {
    for (std::size_t s = part.first; part.white && s < part.first + part.count; ++s) {
      if (!adapts[s]) continue;
      belief.drift[s] = std::sqrt(design.drift[s] * design.drift[s] + belief.size_of(*part.white));
    }
  }
  const auto size_of = [&](const std::optional<std::size_t>& source) {
    return source ? belief.size_of(*source) : 0;
  };
  for (std::size_t k = 0; k < belief.errors.size(); ++k) {
    const SlowError& error = belief.errors[k];
    const std::size_t column = belief.first_error() + k;
    if (error.of == SlowError::Of::rate) {
      belief.drift[column] = std::sqrt(size_of(parts[error.subject].slow));
      belief.decay[column] = size_of(sites[parts[error.subject].site].decay);
    } else if (error.of == SlowError::Of::ripple) {
      belief.stir(column, belief.decay[column], std::sqrt(size_of(sensors[error.subject].ripple)));
    }
  }
}

// A stated `noise` is the whole scatter of the readings, ripple and all.
double ErrorSources::white_noise(const FilterDesign& design, const Belief& belief,
                                 std::size_t signal) const {
  const Sensor& sensor = sensors[signal];
  const double stated = design.settings.signals[signal].noise;
  const double ripple = stated > 0 && sensor.ripple ? belief.size_of(*sensor.ripple) : 0;
  return stated * stated - std::min(ripple, kMostRippleShare * stated * stated) +
         (sensor.noise ? belief.size_of(*sensor.noise) : 0);
}

}  // namespace twind::estimation
