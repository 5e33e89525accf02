#include "sim_core/equations/model/model.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/model_builder.hpp"

namespace twind {
namespace {

void check_bounds(const Variable& variable) {
  const auto& [name, role, unit, value, min, max, place, wrap] = variable;
  if (!(min < max)) {
    throw InputError(place, fmt::format("{} has min {} and max {}; make min the smaller",
                                        in_quotes(name), min, max));
  }
  if (value >= min && value <= max) return;
  throw InputError(
      place,
      fmt::format("{} has the value {}, {} {}; give it a value within its bounds", in_quotes(name),
                  value, value < min ? "below its min" : "above its max", value < min ? min : max));
}

[[noreturn]] void refuse_count(const Place& place, std::size_t most, std::string_view what,
                               std::size_t count) {
  throw InputError(place,
                   fmt::format("a model has at most {} {}, not {}; split it", most, what, count));
}

void check_count(std::span<const Variable> variables, std::size_t most, std::string_view what) {
  if (variables.size() > most) refuse_count(variables[most].place, most, what, variables.size());
}

Role role_at(const FieldDeclaration& field, std::size_t point) {
  const bool is_given = (point == 0 && field.left.kind == FieldEnd::Kind::value) ||
                        (point + 1 == field.points && field.right.kind == FieldEnd::Kind::value);
  return is_given ? Role::output : Role::state;
}

}  // namespace

std::string_view role_name(Role role) {
  constexpr std::array kNames{"parameter", "input", "state", "output"};
  return kNames[static_cast<std::size_t>(role)];
}

std::string RangeCheck::warning(double value, double seconds) const {
  return place.say(
      fmt::format("at t = {:g} s {} is read at {:g}, outside its range of {}, and holds its "
                  "end value; extend it if that matters",
                  seconds, in_quotes(subject), value, range));
}

Model::Model(ModelSource source) : source_(std::move(source)) {
  if (const auto& fields = source_.fields; fields.size() > kMostFields) {
    refuse_count(fields[kMostFields].state.variable.place, kMostFields, "fields", fields.size());
  }
  if (const auto& events = source_.events; events.size() > kMostModelEvents) {
    refuse_count(events[kMostModelEvents].place, kMostModelEvents, "events", events.size());
  }
  adopt_variables();
  graph_ = Graph(hour_node() + std::size_t{1}, source_.tables);
  ModelBuilder(*this).build();
  for (const Variable& variable : variables().first(first_output_)) check_bounds(variable);
}

const ModelField* Model::find_field(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &ModelField::name);
  return found == fields_.end() ? nullptr : &*found;
}

const ModelField* Model::field_of(std::size_t variable) const {
  for (const ModelField& field : fields_) {
    if (std::ranges::count(field.points, variable) > 0) return &field;
  }
  return nullptr;
}

bool Model::is_switch(std::size_t variable) const {
  return !events_.empty() && graph_.is_constant(rates_[variable - first_state_], 0);
}

double Model::history(std::span<const double> values) const {
  if (graph_[history_].operation == Operation::constant) return graph_[history_].value;
  std::vector<double> registers = make_registers(graph_);
  std::ranges::copy(values.first(first_input_), registers.begin());
  run(compile(graph_, std::array{history_}), registers.data());
  return registers[history_];
}

std::optional<std::size_t> Model::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      by_name_, name, {}, [this](std::size_t index) { return std::string_view(names_[index]); });
  if (found == by_name_.end() || names_[*found] != name) return std::nullopt;
  return *found;
}

std::vector<double> Model::default_values() const {
  std::vector<double> values(value_count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = variables_[i].value;
  return values;
}

void Model::adopt_variables() {
  for (const FieldDeclaration& field : source_.fields) {
    fields_.push_back({.name = field.state.variable.name,
                       .position = field.position,
                       .position_unit = field.position_unit,
                       .points = std::vector<std::size_t>(field.points)});
  }
  for (const Role role : {Role::parameter, Role::input, Role::state, Role::output}) {
    for (const Declaration& declaration : source_.declarations) {
      if (declaration.variable.role == role) adopt(declaration.variable);
    }
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      Variable point = source_.fields[i].state.variable;
      point.role = role;
      for (std::size_t k = 0; k < fields_[i].points.size(); ++k) {
        if (role_at(source_.fields[i], k) != role) continue;
        point.name = fmt::format("{}.{}", fields_[i].name, k);
        fields_[i].points[k] = variables_.size();
        adopt(point);
      }
    }
  }
  check_count(variables(), kMostVariables, "variables");
  check_count(variables().subspan(first_state_, state_count()), kMostStates, "states");
  by_name_.resize(names_.size());
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::stable_sort(by_name_, {},
                           [this](std::size_t index) { return std::string_view(names_[index]); });
}

void Model::adopt(const Variable& variable) {
  variables_.push_back(variable);
  names_.push_back(variable.name);
  if (variable.role < Role::input) ++first_input_;
  if (variable.role < Role::state) ++first_state_;
  if (variable.role < Role::output) ++first_output_;
}

}  // namespace twind
