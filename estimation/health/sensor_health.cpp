#include "estimation/health/sensor_health.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {

namespace {

// After a change, the learned parameters are this many times as uncertain as at the start, and
// twice that each time the error comes back.
constexpr double kInflationAfterAChange = 3;

Notice fault_notice(const SignalSettings& signal, const Sample& sample, Gate::Fault fault) {
  Notice notice{sample.time, NoticeKind::sensor_fault, signal.name};
  if (fault == Gate::Fault::stuck) {
    notice.message = fmt::format("{} is stuck at {:g}, and is ignored until it moves", signal.name,
                                 sample.value);
  } else if (fault == Gate::Fault::erratic) {
    notice.message = fmt::format(
        "{} readings of {} in a row were refused; check the sensor, or raise its noise from {:g}",
        Gate::kRefusalsOfAnErraticProbe, signal.name, signal.noise);
  } else {
    notice.kind = NoticeKind::recovered;
    notice.message = fmt::format("{} is believed again", signal.name);
  }
  return notice;
}

Notice mismatch_notice(const FilterDesign& design, const Sample& sample, double innovation) {
  const SignalSettings& signal = design.settings.signals[sample.signal];
  const auto shown = [&](double value) { return design.wrapped(signal.variable, value); };
  return {sample.time, NoticeKind::mismatch, signal.name,
          fmt::format("{} has stopped following the model: it reads {:g}, and {:g} was expected",
                      signal.name, shown(sample.value), shown(sample.value - innovation))};
}

}  // namespace

Screening SensorHealth::screen(const FilterDesign& design, const Sample& sample,
                               const Innovation& innovation, Notices& notices) {
  const auto sensor = static_cast<std::size_t>(
      std::ranges::lower_bound(design.fused, sample.signal) - design.fused.begin());
  const bool gated = design.settings.signals[sample.signal].gate.has_value();
  const Gate::Ruling ruling =
      gated ? apply_gate(design, sensor, sample, innovation, notices) : Gate::Ruling::fuse;
  if (ruling == Gate::Ruling::refuse) return {.refused = true};

  const auto is_announced = [&](const Record& record) {
    return record.gate.fault() == Gate::Fault::none && record.episode.is_open(sample.time);
  };
  Record& own = records_[sensor];
  const bool announced = is_announced(own);
  const Episode::Change change = own.episode.add(sample.time, innovation.value, innovation.sd(),
                                                 ruling == Gate::Ruling::lock_on);
  const bool fresh = change == Episode::Change::fresh;
  const auto by_another = [&](const Record& other) {
    return &other != &own && is_announced(other);
  };
  if (fresh && !announced && std::ranges::none_of(records_, by_another)) {
    notices.push_back(mismatch_notice(design, sample, innovation.value));
  }
  if (!gated) return {};
  const bool changed = change != Episode::Change::none;
  return {.parameter_inflation =
              changed ? std::ldexp(kInflationAfterAChange, own.episode.relapses()) : 0,
          .extra_variance = own.episode.extra_variance(),
          .fresh_change = fresh};
}

Gate::Ruling SensorHealth::apply_gate(const FilterDesign& design, std::size_t sensor,
                                      const Sample& sample, const Innovation& innovation,
                                      Notices& notices) {
  const std::vector<SignalSettings>& signals = design.settings.signals;
  const SignalSettings& signal = signals[sample.signal];
  auto& [gate, episode] = records_[sensor];
  const double width = *signal.gate * innovation.sd();
  const Gate::Fault before = gate.fault();
  const Gate::Ruling ruling = gate.judge({sample.value, innovation.value, signal.noise,
                                          episode.unexplained(innovation.value),
                                          episode.suspects(innovation.value) ? 2 * width : width});
  if (gate.fault() != before) notices.push_back(fault_notice(signal, sample, gate.fault()));
  note_dissent(design, sensor);
  if (ruling != Gate::Ruling::fuse) return ruling;
  std::erase_if(dissenters_, [&](std::size_t other) {
    const bool rival = signals[design.fused[other]].variable == signal.variable;
    if (rival) records_[other].gate.contradict(width);
    return !records_[other].gate.dissents();
  });
  return ruling;
}

void SensorHealth::note_dissent(const FilterDesign& design, std::size_t sensor) {
  if (!records_[sensor].gate.dissents()) return;
  const std::size_t variable = design.settings.signals[design.fused[sensor]].variable;
  const auto place = std::ranges::lower_bound(dissenters_, sensor);
  const bool listed = place != dissenters_.end() && *place == sensor;
  if (!listed && design.mentions[variable].sensors > 1) dissenters_.insert(place, sensor);
}

void SensorHealth::serialise(Archive& archive, const FilterDesign& design) {
  for (std::size_t i = 0; i < records_.size(); ++i) {
    const SignalSettings& signal = design.settings.signals[design.fused[i]];
    archive.group(design.stored_name_of(design.fused[i]), [&](Archive& one) {
      if (signal.gate) one.serialise("gate", records_[i].gate);
      one.serialise("episode", records_[i].episode);
    });
    note_dissent(design, i);
  }
}

}  // namespace twind::estimation
