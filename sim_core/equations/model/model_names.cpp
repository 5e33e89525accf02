#include "sim_core/equations/model/model_names.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {

void check_name(const std::string& name, const Place& place) {
  const auto is_barred = [](unsigned char c) { return c == '`' || absl::ascii_iscntrl(c); };
  if (!name.empty() && name.size() <= kLongestName && std::ranges::none_of(name, is_barred)) return;
  throw InputError(place, fmt::format("{} cannot be a name; use 1 to {} bytes, with no backtick or "
                                      "control character",
                                      in_quotes(name), kLongestName));
}

ModelNames::ModelNames(const EquationModel& model) {
  const ModelSource& source = model.source();
  for (std::size_t i = 0; i < model.variables().size(); ++i) {
    const Variable& variable = model.variable(i);
    add(variable.name, variable.place,
        {.index = i,
         .units = {parse_unit(variable.unit, variable.place), second_unit(),
                   i < model.first_input() ? std::optional(variable.value) : std::nullopt},
         .role = variable.role});
  }
  for (const Declaration& each : source.declarations) spellings_.push_back(each.variable.name);
  for (std::size_t i = 0; i < source.tables.size(); ++i) {
    const LookupTable& table = *source.tables[i];
    if (i > 0 && source.tables[i - 1]->columns > 0) continue;
    const std::string second = table.columns > 0 ? source.tables[i + 1]->x_unit : "";
    add(table.name, table.place,
        {.kind = Meaning::Kind::table,
         .index = i,
         .units = {.value = parse_unit(table.y_unit, table.place),
                   .argument = parse_unit(table.x_unit, table.place),
                   .second_argument = parse_unit(second, table.place)}});
  }
  for (std::size_t i = 0; i < source.fields.size(); ++i) add_field(source.fields[i], i);
  for (const FieldDeclaration& field : source.fields) {
    const Variable& variable = field.state.variable;
    if (!find(field.position) && field.position != "t") continue;
    throw InputError(variable.place,
                     fmt::format("the position of {} is called {}, a name that is taken; give it "
                                 "another, as in position = \"z\"",
                                 in_quotes(variable.name), in_quotes(field.position)));
  }
}

const Meaning* ModelNames::find(const std::string& name) const {
  const auto found = meanings_.find(name);
  return found == meanings_.end() ? nullptr : &found->second;
}

void ModelNames::imply(const std::string& name, Operand result) {
  NameUnits& units = meanings_.at(name).units;
  if (!units.value) {
    units.implied = std::move(result);
  } else if (result.heat.warm && result.heat.weight == 0 && !result.heat.absolute) {
    units.value->is_difference = units.value->is_temperature();
  }
}

void ModelNames::add(const std::string& name, const Place& place, Meaning meaning) {
  check_name(name, place);
  if (const Meaning* first = find(name)) {
    const std::string_view kind = first->kind == Meaning::Kind::table   ? "table"
                                  : first->kind == Meaning::Kind::field ? "field"
                                                                        : role_name(first->role);
    throw InputError(place, fmt::format("{} is among the {}s already; rename one of the two",
                                        in_quotes(name), kind));
  }
  if (meaning.kind != Meaning::Kind::variable) spellings_.push_back(name);
  meanings_.emplace(name, std::move(meaning));
}

void ModelNames::add_field(const FieldDeclaration& field, std::size_t index) {
  const Variable& variable = field.state.variable;
  check_name(field.position, variable.place);
  NameUnits units{parse_unit(variable.unit, variable.place),
                  parse_unit(field.position_unit, variable.place)};
  for (const Expression* end : {&field.to, &field.from}) {
    const Meaning* named = find(std::string(absl::StripAsciiWhitespace(end->text)));
    if (named && !units.argument) units.argument = named->units.value;
  }
  std::string name = variable.name;
  for (int order = 0; order <= 2; ++order) {
    add(name, variable.place, {Meaning::Kind::field, index, order, units});
    name += order == 0 ? "_" + field.position : field.position;
    units.value = units.value && units.argument ? std::optional(*units.value / *units.argument)
                                                : std::nullopt;
  }
}

}  // namespace twind
