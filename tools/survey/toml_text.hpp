#pragma once

/// Outside text, written so that it stays text in a TOML file.

#include <string>
#include <string_view>

namespace twind::survey {

/// In double quotes. Bytes that are not UTF-8 become U+FFFD.
std::string toml_string(std::string_view text);

/// Bare if it can be.
std::string toml_key(std::string_view text);

/// "# " and the text, on one line.
std::string toml_comment(std::string_view text);

}  // namespace twind::survey
