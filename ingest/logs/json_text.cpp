#include "ingest/logs/json_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Where `mark` first stands outside all quotes and brackets, or else the text's size. kNowhere if
/// they do not balance.
std::size_t find_outside(std::string_view text, char mark) {
  long depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && depth >= 0; ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      i += c == '\\' ? 1 : 0;
    } else if (c == mark && depth == 0) {
      return i;
    } else {
      depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    }
  }
  return quoted || depth != 0 ? kNowhere : text.size();
}

std::optional<JsonPart> read_member(std::string_view text) {
  const std::size_t colon = find_outside(text, ':');
  if (colon >= text.size()) return std::nullopt;
  auto key = json_unquote(trimmed(text.substr(0, colon)));
  const std::string_view value = trimmed(text.substr(colon + 1));
  if (!key || value.empty() || find_outside(value, ':') != value.size()) return std::nullopt;
  return JsonPart{std::move(*key), value};
}

/// Moves the escape at the start of `text` to `out`, decoded.
bool take_escape(std::string_view& text, std::string& out) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const std::size_t known = text.size() > 1 ? kLetters.find(text[1]) : kNowhere;
      known != kNowhere) {
    out += kMeanings[known];
    text.remove_prefix(2);
    return true;
  }
  std::size_t length = 0;  // A whole run, since a character may take two.
  while (length + 6 <= text.size() && text.substr(length, 2) == "\\u") length += 6;
  const auto decoded =
      nlohmann::json::parse(fmt::format("\"{}\"", text.substr(0, length)), nullptr, false);
  if (length == 0 || !decoded.is_string()) return false;
  out += decoded.get_ref<const std::string&>();
  text.remove_prefix(length);
  return true;
}

}  // namespace

std::optional<std::vector<JsonPart>> json_parts(std::string_view text) {
  text = trimmed(text);
  const bool object = text.starts_with('{') && text.ends_with('}');
  if (!object && !(text.starts_with('[') && text.ends_with(']'))) return std::nullopt;
  text = trimmed(text.substr(1, text.size() - 2));
  std::vector<JsonPart> parts;
  while (!text.empty()) {
    const std::size_t comma = find_outside(text, ',');
    if (comma == kNowhere) return std::nullopt;
    const std::string_view item = trimmed(text.substr(0, comma));
    auto part = object ? read_member(item) : JsonPart{std::to_string(parts.size()), item};
    if (!part) return std::nullopt;
    parts.push_back(std::move(*part));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return parts;
}

std::optional<std::string> json_unquote(std::string_view quoted) {
  if (quoted.size() < 2 || quoted.front() != '"' || quoted.back() != '"') return std::nullopt;
  std::string_view text = quoted.substr(1, quoted.size() - 2);
  std::string bytes;
  bytes.reserve(text.size());
  while (!text.empty()) {
    if (text.front() == '\\') {
      if (!take_escape(text, bytes)) return std::nullopt;
    } else {
      if (text.front() == '"') return std::nullopt;
      bytes += text.front();
      text.remove_prefix(1);
    }
  }
  return bytes;
}

void append_json_string(std::string& out, std::string_view bytes) {
  out += '"';
  for (const char c : bytes) {
    if (static_cast<unsigned char>(c) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

}  // namespace twind::ingest
