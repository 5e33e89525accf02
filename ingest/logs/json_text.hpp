#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// JSON handled as text. A recording must give back each payload byte for byte, and a parser would
// respell its numbers and refuse the bytes outside UTF-8 that mosquitto_sub lets through.

namespace twind::ingest {

/// A member of an object, or an element of an array.
struct JsonPart {
  std::string key{};         ///< For an element, its index.
  std::string_view value{};  ///< As it stands in the text, with quotes or brackets.
};

/// The parts of an object or array; empty if the text is neither. What lies deeper is checked only
/// for balanced quotes and brackets.
std::optional<std::vector<JsonPart>> json_parts(std::string_view text);

/// The bytes that a quoted JSON string stands for; empty if it is not one.
std::optional<std::string> json_unquote(std::string_view quoted);

/// Appends the bytes as a quoted JSON string.
void append_json_string(std::string& out, std::string_view bytes);

}  // namespace twind::ingest
