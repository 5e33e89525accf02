#include "ingest/logs/column_name.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "sim_core/base/text.hpp"

namespace twind::ingest {

std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words;
  bool in_word = false;
  bool after_lower = false;
  for (const unsigned char c : name) {
    const bool is_letter = absl::ascii_isalnum(c) || c >= 0x80;
    if (is_letter && (!in_word || (after_lower && absl::ascii_isupper(c)))) words.emplace_back();
    if (is_letter) words.back() += absl::ascii_tolower(c);
    in_word = is_letter;
    after_lower = absl::ascii_islower(c);
  }
  return words;
}

std::string_view bracketed_in(std::string_view name) {
  const std::size_t close = name.find_last_of(")]");
  int depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    if (name[at] == ')' || name[at] == ']') ++depth;
    if ((name[at] == '(' || name[at] == '[') && --depth == 0) {
      return trimmed(name.substr(at + 1, close - at - 1));
    }
  }
  return {};
}

bool is_among(std::string_view word, std::string_view list) {
  return list.find(' ' + std::string(word) + ' ') != std::string_view::npos;
}

bool has_word(std::string_view name, std::string_view list) {
  return std::ranges::any_of(words_in(name),
                             [&](const auto& word) { return is_among(word, list); });
}

}  // namespace twind::ingest
