#include "sim_core/dynamics/model.hpp"

#include <algorithm>
#include <array>

namespace twind {

std::string_view role_name(Role role) {
  constexpr std::array kRoleNames{"parameter", "input", "state", "output"};
  return kRoleNames[static_cast<std::size_t>(role)];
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

std::optional<std::size_t> Model::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<double> Model::default_values() const {
  std::vector<double> values(value_count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = variables_[i].value;
  return values;
}

void Model::adopt(const Variable& variable) {
  by_name_.emplace(variable.name, variables_.size());
  variables_.push_back(variable);
  names_.push_back(variable.name);
  if (variable.role < Role::input) ++first_input_;
  if (variable.role < Role::state) ++first_state_;
  if (variable.role < Role::output) ++first_output_;
}

}  // namespace twind
