#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/equations/model/equation_model.hpp"
#include "sim_core/units/unit_check.hpp"

namespace twind {

/// What a name in a model's expressions stands for.
struct Meaning {
  enum class Kind { variable, table, field };

  Kind kind = Kind::variable;
  std::size_t index = 0;  ///< Among those of its kind.
  int order = 0;          ///< Of a field's derivative.
  NameUnits units{};
  Role role = Role::state;  ///< Of a variable.
};

/// The names that a model declares: variables, tables, and fields with their derivatives.
class ModelNames {
 public:
  /// Throws InputError for a name that is malformed or taken, and for a bad unit.
  explicit ModelNames(const EquationModel& model);

  const Meaning* find(const std::string& name) const;
  const NameUnits& units(const std::string& name) const { return meanings_.at(name).units; }

  /// Takes what its equation says of an output: its unit, or that its degC are a difference.
  void imply(const std::string& name, Operand result);

  /// To suggest for a misspelling. The single points of fields are left out.
  const std::vector<std::string>& spellings() const { return spellings_; }

 private:
  void add(const std::string& name, const Place& place, Meaning meaning);
  void add_field(const FieldDeclaration& field, std::size_t index);

  std::map<std::string, Meaning> meanings_;
  std::vector<std::string> spellings_;
};

/// Throws InputError unless it can be a name.
void check_name(const std::string& name, const Place& place);

}  // namespace twind
