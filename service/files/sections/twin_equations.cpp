#include "service/files/sections/twin_equations.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "service/files/sections/twin_ahead.hpp"
#include "service/files/sections/twin_faults.hpp"
#include "service/files/sections/twin_tunings.hpp"
#include "service/files/sections/twin_wraps.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/equations/syntax/parser.hpp"

namespace twind::service {
namespace {

using estimation::FilterSettings;

constexpr std::size_t kMostInterpolated = 200;

double read_noise(const TomlValue& value) { return read_size(value, "the sd of one reading"); }

void require_table(const TomlValue& entry, std::string_view example) {
  if (entry.is_table()) return;
  entry.refuse(fmt::format("must be a table such as {}; keys of the whole twin go above the tables",
                           example));
}

bool is_interpolated(const TomlValue& input) {
  const TomlValue* given = input.is_table() ? input.find("interpolate") : nullptr;
  return given != nullptr && given->boolean();
}

/// Returns whether there are any.
bool mark_interpolated(const TomlValue& file, ModelSource& source) {
  std::size_t count = 0;
  for (const TomlValue& input : entries_of(file, "inputs")) {
    if (!is_interpolated(input)) continue;
    if (++count > kMostInterpolated) {
      input.refuse(
          fmt::format("is one too many: at most {} inputs can be interpolated", kMostInterpolated));
    }
    for (Declaration& each : source.declarations) {
      const bool can_be_fed = each.variable.role < Role::state;
      if (can_be_fed && each.variable.name == input.key()) each.variable.interpolated = true;
    }
  }
  return count > 0;
}

/// The line on which each parameter is learned, by variable.
std::map<std::size_t, long> learning_lines(const FilterSettings& settings) {
  std::map<std::size_t, long> lines;
  for (const estimation::Tuning& tuning : settings.tunings) {
    if (is_learned(tuning)) lines.emplace(tuning.variable, tuning.place.line);
  }
  return lines;
}

estimation::SignalSettings read_input(const TomlValue& entry, const FilterSettings& settings,
                                      const std::map<std::size_t, long>& learned) {
  estimation::SignalSettings input{
      .name = entry.key(),
      .kind = SampleKind::input,
      .variable =
          find_variable(*settings.model, entry.key(), {Role::input, Role::parameter}, entry)};
  input.optional = has_stand_in(entry);
  if (const auto* noise = entry.find("noise")) input.noise = read_noise(*noise);
  if (input.noise > 0 || input.variable < settings.model->first_input()) {
    const std::string reason = settings.model->why_constant(input.variable);
    if (!reason.empty())
      entry.refuse((input.noise > 0 ? "cannot have a `noise`: " : "cannot be fed: ") + reason);
  }
  input.interpolated =
      is_interpolated(entry) && settings.model->variable(input.variable).interpolated;
  if (const auto line = learned.find(input.variable); line != learned.end()) {
    entry.refuse(
        fmt::format("is fed here and learned on line {}; keep one of the two", line->second));
  }
  return input;
}

/// The output for a sensor's expression is named after that, or else after the sensor.
std::string output_name(const TomlValue& sensor, const std::string& expression) {
  const bool fits =
      expression.size() <= kLongestName && expression.find_first_of("`\t\r\n") == std::string::npos;
  return fits ? expression : sensor.key() + ".measured";
}

std::size_t read_measured(const TomlValue& entry, const Model& model) {
  const TomlValue* measures = entry.find("measures");
  if (measures == nullptr && !model.find(entry.key())) {
    entry.refuse(fmt::format("needs `measures`, or the name of a state or output; {}",
                             suggest(entry.key(), model.names().subspan(model.first_state()))));
  }
  std::string name = measures ? measures->string() : entry.key();
  if (!model.find(name)) name = output_name(entry, name);
  return find_variable(model, name, {Role::state, Role::output}, measures ? *measures : entry);
}

estimation::Bias read_bias(const TomlValue& value) {
  if (!value.is_table()) {
    value.refuse(
        R"(must be a table such as { sd = 0.02, over = "20min" }; a known error is an `offset`)");
  }
  value.allow_only({"sd", "over"});
  estimation::Bias bias{.sd = read_size(value.at("sd"), "how far off the sensor may be")};
  if (const auto* over = value.find("over")) bias.over = read_duration_above_zero(*over);
  return bias;
}

estimation::Range read_range(const TomlValue& value) {
  const auto ends = value.is_array() ? value.elements() : std::span<const TomlValue>();
  if (ends.size() != 2 || !(ends[0].number() < ends[1].number())) {
    value.refuse("must be the least and then the most that the sensor can read, such as [0, 4]");
  }
  if (ends[1].number() - ends[0].number() > estimation::kLargestSize) {
    value.refuse(fmt::format("is wider than {:g}; leave it out", estimation::kLargestSize));
  }
  return {ends[0].number(), ends[1].number()};
}

estimation::SignalSettings read_sensor(const TomlValue& entry, const Model& model) {
  estimation::SignalSettings sensor{.name = entry.key(), .variable = read_measured(entry, model)};
  if (const auto* fuse = entry.find("fuse")) sensor.fuse = fuse->boolean();
  if (const auto* noise = entry.find("noise")) sensor.noise = read_noise(*noise);
  if (const auto* bias = entry.find("bias")) sensor.bias = read_bias(*bias);
  if (const auto* range = entry.find("range")) sensor.range = read_range(*range);
  if (const auto* gate = entry.find("gate")) {
    constexpr std::string_view kMeaning = "a number of sd such as 5";
    sensor.gate.reset();
    if (!is_switched_off(*gate, kMeaning)) sensor.gate = read_size(*gate, kMeaning);
  }
  return sensor;
}

/// Brings the signal read last from its `unit` to that of its variable.
void apply_unit(const TomlValue& entry, FilterSettings& settings, SignalCollector& signals) {
  estimation::SignalSettings& signal = settings.signals.back();
  const Conversion change =
      conversion_to(settings.model->variable(signal.variable), entry.find("unit"));
  signals.convert_last(change);
  signal.unit = change.factor;
  signal.zero = change.shift;
  if (const TomlValue* unit = entry.find("unit")) signal.unit_name = unit->string();
  signal.noise *= change.factor;
  if (signal.bias) signal.bias->sd *= change.factor;
  if (auto& range = signal.range) {
    range = {range->low * change.factor + change.shift, range->high * change.factor + change.shift};
  }
}

void require_own_name(const TomlValue& sensor, const std::map<std::string_view, long>& inputs) {
  if (const auto input = inputs.find(sensor.key()); input != inputs.end()) {
    sensor.refuse(
        fmt::format("has the name of the input on line {}; rename the sensor, and say "
                    "what it reads with `field` and `measures`",
                    input->second));
  }
}

}  // namespace

std::shared_ptr<const Model> model_for_twin(const TomlValue& file,
                                            std::shared_ptr<const Model> model, bool with_ramps) {
  ModelSource source = model->equations()->source();
  const bool interpolates = with_ramps && mark_interpolated(file, source);
  std::set<std::string> added;
  for (const TomlValue& sensor : entries_of(file, "sensors")) {
    const TomlValue* measures = sensor.is_table() ? sensor.find("measures") : nullptr;
    if (measures == nullptr || model->find(measures->string())) continue;
    const Expression expression{measures->string(), measures->place()};
    const bool is_misspelt = parse_expression(expression).front().token.text == expression.text &&
                             !model->find_field(expression.text);
    const std::string name = output_name(sensor, expression.text);
    if (is_misspelt || !added.insert(name).second) continue;
    source.declarations.push_back(
        {.variable = {.name = name, .role = Role::output, .unit = {}, .place = expression.place},
         .equation = expression,
         .start = {},
         .takes_unit = true});
  }
  return added.empty() && !interpolates ? std::move(model)
                                        : model->with_equations(std::move(source));
}

FilterSettings read_filter_settings(const TomlValue& file, std::shared_ptr<const Model> model,
                                    SignalCollector& signals) {
  FilterSettings settings{.model = std::move(model), .zone = signals.zone()};
  settings.tunings = read_tunings(file, *settings.model);
  const std::map<std::size_t, long> learned = learning_lines(settings);
  std::map<std::string_view, long> inputs;  // The line of each.
  for (const TomlValue& entry : entries_of(file, "inputs")) {
    inputs.emplace(entry.key(), entry.place().line);
    require_table(entry, R"({} or { field = "volts" })");
    signals.add(entry, SampleKind::input, {"noise", "unit", "interpolate", "ahead"},
                has_stand_in(entry));
    settings.signals.push_back(read_input(entry, settings, learned));
    settings.signals.back().timeout = signals.last_timeout();
    apply_unit(entry, settings, signals);
  }
  for (const TomlValue& entry : entries_of(file, "sensors")) {
    require_table(entry, "{ noise = 2.0 }");
    require_own_name(entry, inputs);
    signals.add(entry, SampleKind::sensor,
                {"noise", "unit", "measures", "fuse", "gate", "wrap", "bias", "range"});
    settings.signals.push_back(read_sensor(entry, *settings.model));
    settings.signals.back().by_exception = signals.last_is_by_exception();
    apply_unit(entry, settings, signals);
  }
  signals.lend_topics();
  read_wraps(file, settings);
  settings.faults = read_faults(file, settings);
  if (settings.signals.empty()) {
    throw InputError(file.at("model").place(),
                     "the twin has no signal to follow; add one under [inputs] or [sensors]");
  }
  return settings;
}

std::vector<std::string> idle_inputs(const TomlValue& file, const FilterSettings& settings,
                                     const std::vector<Asset>& assets) {
  std::vector<std::string> warnings;
  const Model& model = *settings.model;
  std::vector<bool> named(model.variables().size());
  for (const estimation::SignalSettings& signal : settings.signals) named[signal.variable] = true;
  for (const estimation::Tuning& tuning : settings.tunings) named[tuning.variable] = true;
  for (std::size_t index = model.first_input(); index < model.first_state(); ++index) {
    const Variable& input = model.variable(index);
    const auto sets_it = [&](const Asset& asset) { return asset.parameters.contains(input.name); };
    if (named[index] || std::ranges::any_of(assets, sets_it)) continue;
    warnings.push_back(file.at("model").place().say(
        fmt::format("the model's input {} stays at {}; feed it under [inputs], or fix it under "
                    "[parameters]",
                    in_quotes(input.name), input.value)));
  }
  return warnings;
}

}  // namespace twind::service
