#include "estimation/health/sensor_health.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/filter/running_mean.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::estimation {

namespace {

constexpr int kReadingsOfTheNis = 100;
constexpr double kSdOfTooLoud = 6;

Notice fault_notice(const FilterDesign& design, const Sample& sample, Gate::Fault fault) {
  const SignalSettings& signal = design.settings.signals[sample.signal];
  Notice notice{sample.time, NoticeKind::sensor_fault, signal.name};
  if (fault == Gate::Fault::stuck) {
    notice.message = fmt::format("{} is stuck at {:g}, and is ignored until it moves", signal.name,
                                 sample.value);
  } else if (fault == Gate::Fault::erratic) {
    notice.message = fmt::format("{} readings of {} in a row were refused; check the sensor",
                                 Gate::kRefusalsOfAnErraticProbe, signal.name);
    if (signal.noise > 0)
      notice.message += fmt::format(", or raise its noise from {:g}", signal.noise / signal.unit);
  } else if (fault == Gate::Fault::impossible) {
    const Variable& variable = design.model().variable(signal.variable);
    notice.message = fmt::format(
        "{} reads {:g}, but {} is between {:g} and {:g}; it is ignored until it is back",
        signal.name, sample.value, variable.name, variable.min, variable.max);
  } else {
    notice.kind = NoticeKind::recovered;
    notice.message = fmt::format("{} is believed again", signal.name);
  }
  return notice;
}

Notice mismatch_notice(const FilterDesign& design, const Sample& sample, double expected) {
  const SignalSettings& signal = design.settings.signals[sample.signal];
  const auto shown = [&](double value) { return design.wrapped(signal.variable, value); };
  return {sample.time, NoticeKind::mismatch, signal.name,
          fmt::format("{} has stopped following the model: it reads {:g}, and {:g} was expected",
                      signal.name, shown(sample.value), shown(expected))};
}

}  // namespace

void SensorHealth::Record::score(double z) {
  if (averaged == 0) nis = 0;
  nis += (z * z - nis) * next_weight<kReadingsOfTheNis>(averaged);
}

bool SensorHealth::Record::is_too_loud() const {
  const double evidence =
      (nis - 1) * std::abs(nis - 1) * averaged / (2 * kSdOfTooLoud * kSdOfTooLoud);
  return evidence > 1 && averaged >= kReadingsOfTheNis / 4 && evidence > episode.stretch();
}

bool SensorHealth::is_impossible(const FilterDesign& design, const Sample& sample, double noise) {
  const SignalSettings& signal = design.settings.signals[sample.signal];
  const Variable& variable = design.model().variable(signal.variable);
  const double beyond = std::max(variable.min - sample.value, sample.value - variable.max);
  if (beyond <= 0 || !signal.gate || signal.wrap) return false;
  return beyond > *signal.gate * std::hypot(noise, signal.bias ? signal.bias->sd : 0);
}

Screening SensorHealth::screen(const FilterDesign& design, const Sample& sample,
                               const Innovation& innovation, const Circumstances& circumstances,
                               Notices& notices) {
  const bool gated = design.settings.signals[sample.signal].gate.has_value();
  const Gate::Ruling ruling =
      gated ? apply_gate(design, sample, innovation, circumstances, notices) : Gate::Ruling::fuse;
  if (ruling == Gate::Ruling::refuse) return {.refused = true};

  Record& own = records_[design.place_of(sample.signal)];
  const Episode::Change change =
      own.episode.add({sample.time, innovation.value, circumstances.sd, circumstances.standing,
                       ruling == Gate::Ruling::lock_on});
  if (change != Episode::Change::fresh && change != Episode::Change::overshot)
    return {.change = change};
  const auto has_announced = [&](const Record& other) {
    return &other != &own && other.gate.fault() == Gate::Fault::none &&
           other.episode.includes(own.episode);
  };
  if (circumstances.excused) {
    own.episode.dismiss();
  } else if (std::ranges::none_of(records_, has_announced)) {
    notices.push_back(mismatch_notice(design, sample, circumstances.expected));
  }
  return {.change = change};
}

Gate::Ruling SensorHealth::apply_gate(const FilterDesign& design, const Sample& sample,
                                      const Innovation& innovation,
                                      const Circumstances& circumstances, Notices& notices) {
  const std::vector<SignalSettings>& signals = design.settings.signals;
  const SignalSettings& signal = signals[sample.signal];
  const Variable& variable = design.model().variable(signal.variable);
  const std::size_t sensor = design.place_of(sample.signal);
  Gate& gate = records_[sensor].gate;
  const Episode& episode = records_[sensor].episode;
  const double sds = signal.gate.value_or(0), width = sds * circumstances.sd;
  const bool is_a_stop =
      sample.value == 0 || sample.value == variable.min || sample.value == variable.max;
  const Gate::Fault before = gate.fault();
  const Gate::Ruling ruling =
      gate.judge({.value = sample.value,
                  .innovation = innovation.value,
                  .noise = circumstances.noise,
                  .width = (std::abs(innovation.value) > width && episode.suspects(innovation.value)
                                ? 2 * width
                                : width) +
                           episode.allowance(innovation.value),
                  .impossible = circumstances.impossible,
                  .saturated = circumstances.saturated != 0,
                  .at_rest = is_a_stop && std::abs(innovation.value) <= sds * circumstances.noise},
                 records_[sensor].repeats);
  if (gate.fault() != before) notices.push_back(fault_notice(design, sample, gate.fault()));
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
      one.serialise("repeats", records_[i].repeats);
      one.serialise("nis", records_[i].nis);
      one.serialise("averaged", records_[i].averaged);
    });
    note_dissent(design, i);
  }
}

}  // namespace twind::estimation
