#include "tools/cli/simulate/scenario_flags.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/filter/filter_design.hpp"
#include "ingest/logs/log.hpp"
#include "ingest/payload/value.hpp"
#include "service/files/csv_keys.hpp"
#include "service/offline/history.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/progress.hpp"

namespace twind::tools {
namespace {

std::string beyond_bounds(const Variable& variable, double value) {
  return fmt::format("{} cannot be {}; keep it within the model's bounds, {} to {}",
                     in_quotes(variable.name), value, variable.min, variable.max);
}

std::pair<std::size_t, double> read_setting(const Model& model, std::string_view text) {
  const Place place{"--set " + in_quotes(text)};
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) throw InputError(place, "write NAME=VALUE, such as R=2.5");
  const std::string_view name = trimmed(text.substr(0, equals));
  const auto index = model.find(name);
  if (!index) {
    throw InputError(place, fmt::format("the model has no {}; {}", in_quotes(name),
                                        suggest(name, model.names().first(model.value_count()))));
  }
  const Variable& variable = model.variable(*index);
  if (variable.role == Role::output) {
    throw InputError(place, "an output follows from the rest; set a parameter, input or state");
  }
  const ingest::Value value = ingest::parse_value(text.substr(equals + 1));
  if (value.kind != ingest::Value::Kind::number) {
    throw InputError(place, "write the value as a number with no unit, such as 2.5 or 1e-3");
  }
  if (value.number < variable.min || value.number > variable.max) {
    throw InputError(place, beyond_bounds(variable, value.number));
  }
  return {*index, value.number};
}

/// A column may differ in letter case, unless it is another variable's, or stands first, where
/// `t` is the time and not the temperature `T`.
bool has_column(const ingest::CsvTable& table, const Model& model, const Variable& variable) {
  if (std::ranges::count(table.header(), variable.name) > 0) return true;
  const auto column = table.find(variable.name);
  return column > 0U && !model.find(table.header()[*column]);
}

void check_bounds(const Model& model, const service::Feed& feed, const Place& place) {
  for (const service::Feed::Change& change : feed.changes) {
    const Variable& variable = model.variable(change.variable);
    if (change.value >= variable.min && change.value <= variable.max) continue;
    throw InputError(place, fmt::format("at t = {} s, {}", exact_seconds(change.time - feed.start),
                                        beyond_bounds(variable, change.value)));
  }
}

}  // namespace

std::map<std::size_t, double> read_settings(const Model& model,
                                            std::span<const std::string> texts) {
  std::map<std::size_t, double> settings;
  for (const std::string& text : texts) {
    const auto [setting, is_new] = settings.insert(read_setting(model, text));
    if (!is_new) {
      throw InputError(fmt::format("--set gives {} twice; keep one",
                                   in_quotes(model.variable(setting->first).name)));
    }
  }
  return settings;
}

service::Feed read_feed(const Model& model, const std::string& path) {
  Progress progress("Reading");
  const auto names = model.names().first(model.first_state());
  ingest::CsvTable table(
      ingest::InputFile(path, [&progress](double share) { progress.update(share); }), names,
      {.home = "in a twin file, and simulate that"});
  service::Feed feed;
  ingest::LogRequest request;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!has_column(table, model, model.variable(index))) continue;
    feed.variables.push_back(index);
    request.columns.push_back(names[index]);
    service::require_header_unit(table, table.column(names[index]), model.variable(index).unit,
                                 names[index] + "'s unit", false);
  }
  if (feed.variables.empty()) {
    throw InputError(table.place(),
                     fmt::format("no column is named after an input or parameter; {}; or {}",
                                 suggest(table.header().back(), names),
                                 table.setting("each input's `field` and `where`")));
  }
  const ingest::Log log = ingest::read_log(table, request);
  progress.wipe();
  tell_remarks(log.notes, {});
  for (std::size_t row = 0; row < log.rows(); ++row) {
    for (std::size_t column = 0; column < log.columns.size(); ++column) {
      const double value = log.columns[column][row];
      if (!std::isnan(value))
        feed.changes.push_back({log.times[row], feed.variables[column], value});
    }
  }
  if (!log.plain_seconds) feed.start = log.times.front();
  check_bounds(model, feed, {table.place().file});
  return feed;
}

service::Feed read_feed(const service::TwinSpec& spec, const std::string& path, std::string& id) {
  const std::vector<estimation::SignalSettings>& signals =
      service::filter_of(spec).settings.signals;
  service::Feed feed;
  for (const estimation::SignalSettings& signal : signals) {
    if (signal.kind == SampleKind::input) feed.variables.push_back(signal.variable);
  }
  if (feed.variables.empty()) {
    throw InputError({spec.file}, "it has no [inputs] to feed; add some, or leave out --inputs");
  }
  Progress progress("Reading");
  const auto history = service::read_history(
      spec, ingest::InputFile(path, [&](double share) { progress.update(share); }), id,
      service::Signals::inputs);
  progress.wipe();
  tell_remarks(history->notes, history->warnings);
  const LogSegment log = history->segment();
  id = log.asset.id;
  for (const Sample& sample : log.samples) {
    if (sample.kind != SampleKind::input) continue;
    feed.changes.push_back({sample.time, signals[sample.signal].variable, sample.value});
  }
  if (!history->plain_seconds) feed.start = history->first;
  check_bounds(*service::filter_of(spec).settings.model, feed, {history->name});
  return feed;
}

std::map<std::size_t, double> settings_of(const service::TwinSpec& spec, const std::string& id) {
  std::map<std::size_t, double> settings;
  for (const estimation::Tuning& tuning : service::filter_of(spec).settings.tunings) {
    if (tuning.value) settings[tuning.variable] = *tuning.value;
  }
  if (id.empty()) return settings;
  const std::optional<Asset> asset = service::find_asset(spec, id);
  if (!asset)
    throw InputError({spec.file}, fmt::format("no asset {}; give one of its ids", in_quotes(id)));
  for (const auto& [name, value] : asset->parameters) {
    if (const auto variable = service::filter_of(spec).settings.model->find(name))
      settings[*variable] = value;
  }
  return settings;
}

}  // namespace twind::tools
