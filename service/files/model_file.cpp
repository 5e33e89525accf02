#include "service/files/model_file.hpp"

#include <utility>
#include <vector>

#include <fmt/core.h>

#include "service/files/bundled_models.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// An expression is text, or just a number.
Expression read_source(const TomlValue& value) {
  if (value.is_number()) return {fmt::format("{}", value.number()), value.place()};
  return {value.string(), value.place()};
}

void check_keys(const TomlValue& table, Role role) {
  switch (role) {
    case Role::parameter:
      return table.allow_only({"value", "unit", "min", "max"});
    case Role::input:
      return table.allow_only({"value", "unit"});
    case Role::state:
      return table.allow_only({"value", "unit", "min", "max", "rate"});
    case Role::output:
      return table.allow_only({"equals", "unit"});
  }
}

Declaration read_declaration(const TomlValue& entry, Role role) {
  const TomlValue table = entry.expanded(role == Role::output ? "equals" : "value");
  check_keys(table, role);
  Declaration declaration;
  Variable& variable = declaration.variable;
  variable.name = entry.key();
  variable.role = role;
  variable.place = entry.place();
  if (const TomlValue* unit = table.find("unit")) variable.unit = unit->string();
  if (const TomlValue* min = table.find("min")) variable.min = min->number();
  if (const TomlValue* max = table.find("max")) variable.max = max->number();
  if (const TomlValue* value = table.find("value")) {
    if (role == Role::state && value->is_string()) {
      declaration.start = read_source(*value);
    } else {
      variable.value = value->number();
    }
  }
  if (const TomlValue* equation = table.find(role == Role::output ? "equals" : "rate")) {
    declaration.equation = read_source(*equation);
  }
  return declaration;
}

}  // namespace

std::shared_ptr<const Model> read_model(const TomlValue& file) {
  if (const TomlValue* model = file.find("model")) {
    model->refuse("makes this a twin file; give a model file or a bundled model's name instead");
  }
  file.allow_only({"description", "parameters", "inputs", "states", "outputs"});
  std::vector<Declaration> declarations;
  for (const Role role : {Role::parameter, Role::input, Role::state, Role::output}) {
    const TomlValue* section = file.find(fmt::format("{}s", role_name(role)));
    if (section == nullptr) continue;
    for (const TomlValue& entry : section->entries()) {
      declarations.push_back(read_declaration(entry, role));
    }
  }
  if (declarations.empty()) file.refuse("declares no variables; add [states] or [outputs]");
  const TomlValue* description = file.find("description");
  return std::make_shared<const Model>(description ? description->string() : "",
                                       std::move(declarations));
}

std::shared_ptr<const Model> load_model(std::string_view name_or_path,
                                        const std::filesystem::path& base_folder,
                                        const Place& named_at) {
  if (const BundledModel* bundled = find_bundled_model(name_or_path)) {
    return read_model(parse_toml(bundled->text, std::string(bundled->name)));
  }
  const std::filesystem::path path = base_folder / name_or_path;
  const bool looks_like_name = name_or_path.find_first_of("./") == std::string_view::npos;
  if (std::error_code error; looks_like_name && !std::filesystem::is_regular_file(path, error)) {
    throw InputError(named_at, fmt::format("{} is neither a bundled model nor a file; {}",
                                           in_quotes(name_or_path),
                                           suggest(name_or_path, bundled_model_names())));
  }
  return read_model(read_toml(path, named_at));
}

}  // namespace twind
