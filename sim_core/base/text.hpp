#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace twind {

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);

/// ASCII letters only; other bytes stay as they are.
std::string lower_case(std::string_view text);

/// Removes the first character of a text that is not empty. Nothing if it was not UTF-8.
std::optional<char32_t> take_character(std::string_view& text);

bool is_utf8(std::string_view text);

/// Whether a character is neither a control nor a non-character, as MQTT and XML demand.
bool is_printable(char32_t character);

/// Outside text made safe for one line of a log or error: in single quotes, with control
/// characters escaped, and cut after 80 bytes.
std::string in_quotes(std::string_view text);

/// The remedy for an unknown name: "did you mean 'speed'?" if one of `known` is near it, or else
/// a list of them that starts with the nearest.
std::string suggest(std::string_view unknown, std::span<const std::string> known);

}  // namespace twind
