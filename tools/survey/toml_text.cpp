#include "tools/survey/toml_text.hpp"

#include <algorithm>
#include <cstdint>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::survey {
namespace {

/// Escapes what is not printable, and each of the characters `also`.
std::string escaped(std::string_view text, std::string_view also) {
  constexpr char32_t kLineSeparator = 0x2028, kParagraphSeparator = 0x2029;
  std::string out;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::optional<char32_t> character = take_character(text);
    if (!character) {
      out += "\\uFFFD";
    } else if (!is_printable(*character) || character == kLineSeparator ||
               character == kParagraphSeparator) {
      const auto code = static_cast<std::uint32_t>(*character);
      out += code > UINT16_MAX ? fmt::format("\\U{:08X}", code) : fmt::format("\\u{:04X}", code);
    } else {
      if (also.find(before.front()) != std::string_view::npos) out += '\\';
      out += before.substr(0, before.size() - text.size());
    }
  }
  return out;
}

}  // namespace

std::string toml_string(std::string_view text) { return '"' + escaped(text, R"("\)") + '"'; }

std::string toml_key(std::string_view text) {
  const auto is_bare = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  };
  return !text.empty() && std::ranges::all_of(text, is_bare) ? std::string(text)
                                                             : toml_string(text);
}

std::string toml_comment(std::string_view text) { return "# " + escaped(text, ""); }

}  // namespace twind::survey
