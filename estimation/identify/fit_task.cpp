#include "estimation/identify/fit_task.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "estimation/health/spikes.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

bool starts_from_a_number(const FilterSettings& settings, std::size_t state) {
  return settings.tuning_of(state).value || settings.model->starts_from_a_number(state);
}

/// A log seldom begins where the files say. But a start may be declared exact, a switch that only
/// events set has no values in between, and the points of a field are too many to tell apart.
std::vector<std::size_t> uncertain_starts(const FilterSettings& settings) {
  const Model& model = *settings.model;
  std::vector<std::size_t> states;
  for (std::size_t v = model.first_state(); v < model.first_output(); ++v) {
    const bool is_exact = settings.tuning_of(v).sd == 0;
    if (!is_exact && !model.is_switch(v) && !model.field_of(v) &&
        starts_from_a_number(settings, v)) {
      states.push_back(v);
    }
  }
  if (states.size() > kMostUnaskedStarts) states.clear();
  return states;
}

/// Empty if the variable can be fitted.
std::string_view why_not_free(const FilterSettings& settings, std::size_t index) {
  const Variable& variable = settings.model->variable(index);
  if (variable.role == Role::output) return "is an output; name the parameters it follows from";
  if (variable.min == variable.max) return "has equal `min` and `max`; widen them in the model";
  if (variable.role == Role::state) {
    if (starts_from_a_number(settings, index)) return {};
    return "starts from an expression; name its parameters, or give it a `value` under [states]";
  }
  if (std::ranges::count(settings.signals, index, &SignalSettings::variable) == 0) return {};
  return "is fed from the log; to fit it as a constant, move it from [inputs] to [parameters]";
}

// An open-loop fit has no gate, and would bend the model to reach them. Returns how many there
// were.
std::size_t drop_spikes(const FilterSettings& settings, SampleKind kind, FitLog& log) {
  std::vector<bool> dropped(log.samples.size());
  for (std::size_t s = 0; s < settings.signals.size(); ++s) {
    const SignalSettings& signal = settings.signals[s];
    if (signal.kind != kind || !signal.fuse || !signal.gate || signal.wrap) continue;
    for (const std::size_t i : spikes_of(log.samples, s)) dropped[i] = true;
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < dropped.size(); ++i) {
    if (!dropped[i]) log.samples[kept++] = log.samples[i];
  }
  log.spikes += dropped.size() - kept;
  log.samples.resize(kept);
  return dropped.size() - kept;
}

void hold_out(FitLog& log, double share) {
  const Time first = log.samples.front().time, last = log.samples.back().time;
  log.until = last - from_seconds(share * to_seconds(last - first));
  log.training = static_cast<std::size_t>(
      std::ranges::upper_bound(log.samples, log.until, {}, &Sample::time) - log.samples.begin());
}

}  // namespace

std::vector<std::size_t> read_free_names(const FilterSettings& settings, const std::string& flag,
                                         const std::vector<std::string>& lists) {
  const Model& model = *settings.model;
  std::vector<std::size_t> variables;
  for (const std::string& list : lists) {
    std::istringstream stream(list + ",");
    for (std::string word; std::getline(stream, word, ',');) {
      const std::string_view name = trimmed(word);
      const auto index = model.find(name);
      if (!index) {
        throw InputError({flag},
                         fmt::format("the model has no parameter or state {}; {}", in_quotes(name),
                                     suggest(name, model.names().first(model.value_count()))));
      }
      if (const auto fault = why_not_free(settings, *index); !fault.empty()) {
        throw InputError({flag}, fmt::format("{} {}", in_quotes(name), fault));
      }
      if (std::ranges::count(variables, *index) == 0) variables.push_back(*index);
    }
  }
  return variables;
}

FitTask::FitTask(const FilterSettings& settings, std::vector<FitLog> logs,
                 const std::vector<std::size_t>& names, const std::vector<std::size_t>& per_log,
                 double holdout)
    : settings_(settings),
      holdout_(holdout),
      logs_(std::move(logs)),
      fused_(settings.fused_sensors()) {
  std::size_t samples = 0;
  for (FitLog& log : logs_) {
    samples += log.samples.size();
    if (samples > kMostFitSamples) {
      throw InputError({log.path}, fmt::format("a fit takes at most {} samples; shorten or thin "
                                               "the logs",
                                               kMostFitSamples));
    }
    log.name = std::filesystem::path(log.path).filename().string();
    drop_spikes(settings, SampleKind::sensor, log);
    hold_out(log, holdout);
  }
  for (const std::size_t variable : names) {
    if (variable >= model().first_state() || std::ranges::count(per_log, variable) > 0) {
      free_for_each_log(variable, true);
    } else {
      free_.push_back({.variable = variable, .first_guess = guess_for(variable, 0)});
    }
  }
  for (const std::size_t variable : per_log) free_for_each_log(variable, true);
  for (const std::size_t variable : uncertain_starts(settings)) free_for_each_log(variable, false);
  check_sizes();
}

void FitTask::free_for_each_log(std::size_t variable, bool named) {
  if (std::ranges::count(free_, variable, &FreeValue::variable) > 0) return;
  for (std::size_t log = 0; log < logs_.size(); ++log) {
    free_.push_back({variable, log, named, guess_for(variable, log)});
  }
}

double FitTask::guess_for(std::size_t variable, std::size_t log) const {
  const Variable& declared = model().variable(variable);
  for (const Sample& sample : std::span(logs_[log].samples).first(logs_[log].training)) {
    if (sample.kind == SampleKind::setting) continue;
    const SignalSettings& signal = settings_.signals[sample.signal];
    if (signal.variable != variable || !signal.fuse) continue;
    return std::clamp(sample.value, declared.min, declared.max);
  }
  const auto& own = logs_[log].asset.parameters;
  if (const auto found = own.find(declared.name); found != own.end()) return found->second;
  return settings_.tuning_of(variable).value.value_or(declared.value);
}

void FitTask::check_sizes() const {
  std::vector<std::size_t> counts(settings_.signals.size());
  for (const FitLog& log : logs_) {
    for (const Sample& sample : std::span(log.samples).first(log.training)) {
      if (sample.kind != SampleKind::setting) ++counts[sample.signal];
    }
  }
  const std::string_view remedy =
      holdout_ > 0 ? "give a longer log, or lower --holdout" : "give a longer log";
  std::size_t readings = 0;
  for (const std::size_t sensor : fused_) {
    readings += counts[sensor];
    if (counts[sensor] >= kFewestReadings) continue;
    throw InputError(fmt::format("too few readings of {} to fit: {}, where it takes {}; {}",
                                 in_quotes(settings_.signals[sensor].name), counts[sensor],
                                 kFewestReadings, remedy));
  }
  if (free_.size() > kMostFreeValues || readings * free_.size() > kMostSlopes) {
    throw InputError(fmt::format(
        "{} values are too many to fit to {} readings, where the most is {}; free fewer, or give "
        "fewer or shorter logs",
        free_.size(), readings, std::min(kMostFreeValues, kMostSlopes / readings)));
  }
  if (readings < kReadingsPerValue * free_.size()) {
    throw InputError(fmt::format("too few readings to fit {} values: {}, where it takes {}; {}",
                                 free_.size(), readings, kReadingsPerValue * free_.size(), remedy));
  }
}

bool FitTask::drop_spikes_of_inputs() {
  std::size_t dropped = 0;
  for (FitLog& log : logs_) {
    dropped += drop_spikes(settings_, SampleKind::input, log);
    hold_out(log, holdout_);
  }
  return dropped > 0;
}

bool FitTask::is_measured(std::size_t variable) const {
  return std::ranges::any_of(
      fused_, [&](std::size_t s) { return settings_.signals[s].variable == variable; });
}

Numbers FitTask::first_guesses() const {
  Numbers guesses(free_.size());
  std::ranges::transform(free_, guesses.begin(), &FreeValue::first_guess);
  return guesses;
}

std::vector<FreeParameter> FitTask::parameters() const {
  std::vector<FreeParameter> parameters(free_.size());
  std::ranges::transform(free_, parameters.begin(), [&](const FreeValue& value) {
    const Variable& variable = model().variable(value.variable);
    return FreeParameter{value.first_guess, variable.min, variable.max};
  });
  return parameters;
}

std::vector<std::optional<std::size_t>> FitTask::owners() const {
  std::vector<std::optional<std::size_t>> owners(free_.size());
  std::ranges::transform(free_, owners.begin(), &FreeValue::log);
  return owners;
}

Asset FitTask::asset(std::size_t log, const Numbers& values) const {
  Asset asset = logs_[log].asset;
  for (const auto& [variable, value] : given(log, values)) {
    asset.parameters[model().variable(variable).name] = value;
  }
  return asset;
}

GivenValues FitTask::given(std::size_t log, const Numbers& values) const {
  GivenValues result;
  for (const Tuning& tuning : settings_.tunings) {
    if (tuning.value) result[tuning.variable] = *tuning.value;
  }
  for (const auto& [name, value] : logs_[log].asset.parameters) {
    if (const auto variable = model().find(name)) result[*variable] = value;
  }
  for (std::size_t j = 0; j < free_.size(); ++j) {
    if (free_[j].log.value_or(log) == log) result[free_[j].variable] = values[j];
  }
  return result;
}

std::string FitTask::label(std::size_t free) const {
  const FreeValue& value = free_[free];
  const Variable& variable = model().variable(value.variable);
  std::string text = (variable.role == Role::state ? "the start of " : "") + variable.name;
  if (value.log && logs_.size() > 1) text += " in " + logs_[*value.log].name;
  return text;
}

}  // namespace twind::estimation
