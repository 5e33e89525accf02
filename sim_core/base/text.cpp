#include "sim_core/base/text.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <absl/strings/ascii.h>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>

namespace twind {
namespace {

constexpr std::size_t kLongestQuote = 80;
constexpr std::size_t kMostListed = 12;

/// Insertions, deletions and replacements that turn one text into the other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

std::optional<char32_t> take_character(std::string_view& text) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  auto next = text.begin();
  const char32_t code = Utf8::decode(next, text.end());
  const bool valid = boost::locale::utf::is_valid_codepoint(code);
  // The decoder may have eaten the start of the next character.
  if (!valid) next = std::find_if_not(text.begin() + 1, text.end(), Utf8::is_trail);
  text = {next, text.end()};
  return valid ? std::optional(code) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

bool is_printable(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
  return !control && !(c >= 0xfdd0 && c <= 0xfdef) && (c & 0xfffeU) != 0xfffe;
}

std::string in_quotes(std::string_view text) {
  std::string quote = "'";
  for (const char c : text.substr(0, kLongestQuote)) {
    const auto byte = static_cast<unsigned char>(c);
    quote += byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return quote + (text.size() > kLongestQuote ? "...'" : "'");
}

std::string suggest(std::string_view unknown, std::span<const std::string> known) {
  if (known.empty()) return "there are none to choose from";
  const std::string wanted = lower_case(unknown.substr(0, kLongestQuote));
  std::vector<std::pair<std::size_t, std::string_view>> ranked;
  for (const std::string& name : known) {
    ranked.emplace_back(edit_distance(wanted, lower_case(name.substr(0, kLongestQuote))), name);
  }
  std::ranges::stable_sort(ranked, {}, &decltype(ranked)::value_type::first);
  if (ranked[0].first <= wanted.size() / 2) {
    return fmt::format("did you mean {}?", in_quotes(ranked[0].second));
  }
  std::string list = "choose from " + in_quotes(ranked[0].second);
  for (std::size_t i = 1; i < std::min(ranked.size(), kMostListed); ++i) {
    list += ", " + in_quotes(ranked[i].second);
  }
  return ranked.size() > kMostListed ? list + ", ..." : list;
}

}  // namespace twind
