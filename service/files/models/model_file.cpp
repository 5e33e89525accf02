#include "service/files/models/model_file.hpp"

#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "service/files/models/bundled_models.hpp"
#include "service/files/models/model_tables.hpp"
#include "service/files/models/wrap_key.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/fmi/dynamics/fmu_model.hpp"

namespace twind::service {
namespace {

/// An expression is text, or just a number.
Expression read_source(const TomlValue& value) {
  if (value.is_number()) return {fmt::format("{}", value.number()), value.place()};
  return {value.string(), value.place()};
}

void check_keys(const TomlValue& table, Role role) {
  switch (role) {
    case Role::parameter:
      return table.allow_only({"value", "unit", "min", "max", "description"});
    case Role::input:
      return table.allow_only({"value", "unit", "description"});
    case Role::state:
      return table.allow_only({"value", "unit", "min", "max", "rate", "wrap", "description"});
    case Role::output:
      if (table.find("solves") && table.find("equals"))
        table.refuse("has both `equals` and `solves`; keep one");
      if (table.find("solves"))
        return table.allow_only({"solves", "value", "unit", "wrap", "description"});
      return table.allow_only({"equals", "solves", "unit", "wrap", "description"});
  }
}

Declaration read_declaration(const TomlValue& entry, const TomlValue& table, Role role) {
  Declaration declaration;
  Variable& variable = declaration.variable;
  variable.name = entry.key();
  variable.role = role;
  variable.place = entry.place();
  if (const TomlValue* unit = table.find("unit")) variable.unit = unit->string();
  if (const TomlValue* text = table.find("description")) variable.description = text->string();
  if (const TomlValue* min = table.find("min")) variable.min = min->number();
  if (const TomlValue* max = table.find("max")) variable.max = max->number();
  if (const TomlValue* wrap = table.find("wrap")) {
    variable.wrap = read_wrap(*wrap);
    require_free_turning(variable, variable.wrap->period, *wrap);
  }
  if (const TomlValue* value = table.find("value")) {
    if (role == Role::state && value->is_string()) {
      declaration.start = read_source(*value);
    } else {
      variable.value = value->number();
    }
  }
  declaration.is_solved = table.find("solves") != nullptr;
  const char* const key = role != Role::output    ? "rate"
                          : declaration.is_solved ? "solves"
                                                  : "equals";
  if (const TomlValue* equation = table.find(key)) {
    declaration.equation = read_source(*equation);
  }
  return declaration;
}

FieldEnd read_end(const TomlValue* entry) {
  if (entry == nullptr) return {};
  if (entry->is_table()) entry->allow_only({"value", "slope"});
  if (!entry->is_table() || entry->entries().size() != 1) {
    entry->refuse("needs either a value or a slope; write { value = ... } or { slope = ... }");
  }
  const TomlValue& given = entry->entries().front();
  return {given.key() == "value" ? FieldEnd::Kind::value : FieldEnd::Kind::slope,
          read_source(given)};
}

FieldDeclaration read_field_table(const TomlValue& entry) {
  entry.allow_only({"from", "to", "points", "position", "position_unit", "unit", "min", "max",
                    "value", "rate", "left", "right", "description"});
  const TomlValue& points = entry.at("points");
  const double count = points.number();
  if (count != std::trunc(count) || count < kFewestPoints || count > kMostStates) {
    points.refuse(
        fmt::format("is {}; give a whole number from {} to {}", count, kFewestPoints, kMostStates));
  }
  FieldDeclaration field{.state = read_declaration(entry, entry, Role::state),
                         .from = read_source(entry.at("from")),
                         .to = read_source(entry.at("to")),
                         .points = static_cast<std::size_t>(count),
                         .left = read_end(entry.find("left")),
                         .right = read_end(entry.find("right"))};
  if (const TomlValue* position = entry.find("position")) field.position = position->string();
  if (const TomlValue* unit = entry.find("position_unit")) field.position_unit = unit->string();
  return field;
}

EventDeclaration read_event(const TomlValue& entry) {
  entry.allow_only({"when", "set", "stop"});
  EventDeclaration event{
      .name = entry.key(), .place = entry.place(), .when = read_source(entry.at("when"))};
  for (const TomlValue& setting : entries_of(entry, "set")) {
    event.settings.push_back({setting.key(), read_source(setting)});
  }
  if (const TomlValue* stop = entry.find("stop")) event.stop = stop->boolean();
  return event;
}

/// A name may be followed by what a condition adds to it, as in `T_sd` or `T.residual`.
bool has_name(std::string_view text, std::string_view name) {
  const auto joins = [&](std::size_t at, std::string_view also) {
    return at < text.size() && (absl::ascii_isalnum(static_cast<unsigned char>(text[at])) ||
                                also.find(text[at]) != std::string_view::npos);
  };
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if (!joins(at - 1, "_.") && (!joins(end, "_") || text.substr(end).starts_with("_sd")))
      return true;
  }
  return false;
}

}  // namespace

std::shared_ptr<const EquationModel> read_model(const TomlValue& file) {
  if (const TomlValue* model = file.find("model")) {
    model->refuse("makes this a twin file; give a model file or a bundled model's name instead");
  }
  file.allow_only({"kind", "description", "history", "parameters", "inputs", "states", "outputs",
                   "tables", "fields", "events"});
  ModelSource source{.tables = read_tables(entries_of(file, "tables"))};
  for (const Role role : {Role::parameter, Role::input, Role::state, Role::output}) {
    for (const TomlValue& entry : entries_of(file, fmt::format("{}s", role_name(role)))) {
      const TomlValue table = entry.expanded(role == Role::output ? "equals" : "value");
      check_keys(table, role);
      source.declarations.push_back(read_declaration(entry, table, role));
    }
  }
  for (const TomlValue& entry : entries_of(file, "fields"))
    source.fields.push_back(read_field_table(entry));
  for (const TomlValue& entry : entries_of(file, "events"))
    source.events.push_back(read_event(entry));
  if (source.declarations.empty() && source.fields.empty()) {
    file.refuse("declares no variables; add [states] or [outputs]");
  }
  if (const TomlValue* text = file.find("description")) source.description = text->string();
  if (const TomlValue* history = file.find("history"))
    source.history = to_seconds(history->duration());
  return std::make_shared<const EquationModel>(std::move(source));
}

TomlValue open_model(std::string_view name_or_path, const std::filesystem::path& base_folder,
                     const Place& named_at) {
  if (const BundledModel* bundled = find_bundled_model(name_or_path)) {
    return parse_toml(bundled->text, std::string(bundled->name));
  }
  const std::filesystem::path path = base_folder / name_or_path;
  const bool looks_like_name = name_or_path.find_first_of("./") == std::string_view::npos;
  if (std::error_code error; looks_like_name && !std::filesystem::is_regular_file(path, error)) {
    throw InputError(named_at, fmt::format("{} is neither a bundled model nor a file; {}",
                                           in_quotes(name_or_path),
                                           suggest(name_or_path, bundled_model_names())));
  }
  return read_toml(path, named_at);
}

bool is_fmu(std::string_view name_or_path) { return lower_case(name_or_path).ends_with(".fmu"); }

std::shared_ptr<const Model> load_model(std::string_view name_or_path,
                                        const std::filesystem::path& base_folder,
                                        const Place& named_at, std::string_view mentioned) {
  if (!is_fmu(name_or_path)) return read_model(open_model(name_or_path, base_folder, named_at));
  const std::filesystem::path path = base_folder / name_or_path;
  return fmi::FmuModel::load(
      path, [&](const std::string& name) { return has_name(mentioned, name); },
      [place = Place{path}](const std::string& line) { spdlog::warn("{}", place.say(line)); });
}

}  // namespace twind::service
