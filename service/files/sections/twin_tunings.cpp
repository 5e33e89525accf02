#include "service/files/sections/twin_tunings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

Adjustable adjustable_of(const Variable& variable) {
  return {variable.name, variable.min, variable.max};
}

std::string_view remedy_for(Role role) {
  switch (role) {
    case Role::parameter:
      return "a parameter of the model; set or learn it under [parameters]";
    case Role::input:
      return "an input of the model; feed it under [inputs], or fix it under [parameters]";
    case Role::state:
      return "a state of the model; measure it under [sensors], or start it under [states]";
    case Role::output:
      break;
  }
  return "an output of the model, which follows from the rest; measure it under [sensors]";
}

estimation::Tuning read_tuning(const TomlValue& entry, const Model& model, std::size_t variable) {
  estimation::Tuning tuning{.variable = variable, .place = entry.place()};
  const TomlValue table = entry.expanded();
  table.allow_only({"value", "sd", "drift"});
  if (const auto* value = table.find("value")) {
    tuning.value = value->number();
    const auto fault = adjustable_of(model.variable(tuning.variable)).fault(*tuning.value);
    if (fault) value->refuse(*fault);
  }
  if (const auto* sd = table.find("sd")) {
    tuning.sd = read_size_or_zero(*sd, "how far off the starting value may be");
  }
  if (const auto* drift = table.find("drift")) {
    tuning.drift = read_size_or_zero(*drift, "how far it may wander in a second");
  }
  return tuning;
}

estimation::Tuning read_parameter(const TomlValue& entry, const Model& model) {
  estimation::Tuning tuning = read_tuning(
      entry, model, find_variable(model, entry.key(), {Role::parameter, Role::input}, entry));
  const Variable& variable = model.variable(tuning.variable);
  if (is_learned(tuning) && variable.min == variable.max) {
    entry.refuse("cannot be learned, as its `min` and `max` are equal; widen them in the model");
  }
  const std::string reason = is_learned(tuning) ? model.why_constant(tuning.variable) : "";
  if (!reason.empty()) entry.refuse("cannot be learned: " + reason);
  return tuning;
}

}  // namespace

std::size_t find_variable(const Model& model, std::string_view name,
                          std::initializer_list<Role> roles, const TomlValue& where) {
  const auto fits = [roles](const Variable& variable) {
    return std::ranges::find(roles, variable.role) != roles.end();
  };
  if (const auto index = model.find(name)) {
    if (fits(model.variable(*index))) return *index;
    where.refuse(
        fmt::format("names {}, {}", in_quotes(name), remedy_for(model.variable(*index).role)));
  }
  std::vector<std::string> names;
  for (const ModelField& field : model.fields()) {
    if (field.name == name)
      where.refuse(fmt::format("names {}, {}", in_quotes(name), remedy_for(Role::state)));
    if (*roles.begin() == Role::state) names.push_back(field.name);
  }
  for (const Variable& variable : model.variables()) {
    if (fits(variable)) names.push_back(variable.name);
  }
  where.refuse(
      fmt::format("names {}, which the model lacks; {}", in_quotes(name), suggest(name, names)));
}

std::vector<estimation::Tuning> read_tunings(const TomlValue& file, const Model& model) {
  std::vector<estimation::Tuning> tunings;
  for (const TomlValue& entry : entries_of(file, "parameters")) {
    tunings.push_back(read_parameter(entry, model));
  }
  for (const TomlValue& entry : entries_of(file, "states")) {
    const ModelField* field = model.find_field(entry.key());
    if (field == nullptr) {
      tunings.push_back(
          read_tuning(entry, model, find_variable(model, entry.key(), {Role::state}, entry)));
      continue;
    }
    for (const std::size_t point : field->points) {
      const bool has_its_own = file.at("states").find(model.variable(point).name) != nullptr;
      if (point < model.first_output() && !has_its_own)
        tunings.push_back(read_tuning(entry, model, point));
    }
  }
  return tunings;
}

std::vector<Adjustable> adjustables_of(const Model& model) {
  std::vector<Adjustable> adjustables;
  for (const Variable& variable : model.variables().first(model.first_state())) {
    adjustables.push_back(adjustable_of(variable));
  }
  return adjustables;
}

}  // namespace twind::service
