#pragma once

#include <string>
#include <string_view>

#include "tools/cli/command_line.hpp"

namespace twind::tools {

/// Reads `text` into the field, or adds it to a vector. Throws an InputError that starts with
/// `label` if it is not a value of the field's type.
void set_field(const Flag::Field& field, const std::string& text, std::string_view label);

/// What the field holds, as a user would type it. Empty if that is nothing, zero or off.
std::string show_field(const Flag::Field& field);

}  // namespace twind::tools
