#include "tools/simulate/scenario.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ingest/value.hpp"
#include "sim_core/text.hpp"
#include "tools/progress.hpp"

namespace twind {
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
  const Value value = parse_value(text.substr(equals + 1));
  if (value.kind != Value::Kind::number) {
    throw InputError(place, "write the value as a number with no unit, such as 2.5 or 1e-3");
  }
  if (value.number < variable.min || value.number > variable.max) {
    throw InputError(place, beyond_bounds(variable, value.number));
  }
  return {*index, value.number};
}

/// A column may differ in letter case, unless it is another variable's, or stands first, where
/// `t` is the time and not the temperature `T`.
bool has_column(const CsvTable& table, const Model& model, const Variable& variable) {
  if (std::ranges::count(table.header(), variable.name) > 0) return true;
  const auto column = table.find(variable.name);
  return column > 0U && !model.find(table.header()[*column]);
}

void check_bounds(const Model& model, const Feed& feed, const Place& place) {
  for (std::size_t column = 0; column < feed.variables.size(); ++column) {
    const Variable& variable = model.variable(feed.variables[column]);
    for (std::size_t row = 0; row < feed.log.rows(); ++row) {
      const double value = feed.log.columns[column][row];
      if (value < variable.min || value > variable.max) {
        throw InputError(
            place, fmt::format("at t = {} s, {}", exact_seconds(feed.log.times[row] - feed.start),
                               beyond_bounds(variable, value)));
      }
    }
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

Feed read_feed(const Model& model, const std::string& path) {
  Progress progress("Reading");
  const auto names = model.names().first(model.first_state());
  CsvTable table(InputFile(path, [&progress](double share) { progress.update(share); }), names);
  Feed feed;
  LogRequest request;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!has_column(table, model, model.variable(index))) continue;
    feed.variables.push_back(index);
    request.columns.push_back(names[index]);
  }
  if (feed.variables.empty()) {
    throw InputError(table.place(), "no column is named after an input or parameter; " +
                                        suggest(table.header().back(), names));
  }
  if (!table.find("time") && !table.find("timestamp") && model.find(table.header().front())) {
    throw InputError(table.place(), "there is no time column; add one called 'time', in seconds");
  }
  feed.log = read_log(table, request);
  if (!feed.log.plain_seconds) feed.start = feed.log.times.front();
  check_bounds(model, feed, {table.place().file});
  return feed;
}

}  // namespace twind
