#pragma once

/// The checked values that the parts of a twin file share. Each throws InputError.

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "estimation/filter/filter_settings.hpp"
#include "service/files/toml/toml_file.hpp"

namespace twind::service {

/// A number from kSmallestSize to kLargestSize. `meaning` ends the sentence "write ...".
double read_size(const TomlValue& value, std::string_view meaning);
double read_size_or_zero(const TomlValue& value, std::string_view meaning);

Duration read_duration_above_zero(const TomlValue& value);

/// The position among `words` of a string, in any letter case.
std::size_t read_choice(const TomlValue& value, std::initializer_list<std::string> words);

/// Whether the value is `false`. Refuses `true`, with `otherwise` as what to write instead.
bool is_switched_off(const TomlValue& value, std::string_view otherwise);

/// A number that a twin file or its list of assets may set.
struct Adjustable {
  std::string name;
  double min = 0;
  double max = 0;

  /// "is -1, but ...", with the remedy. Empty if the value is within the bounds.
  std::optional<std::string> fault(double value) const;
};

}  // namespace twind::service
