#include "sim_core/units/amendments.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {

void Amendments::note(std::string_view message) {
  constexpr std::size_t kMostNotes = 20;
  if (notes_.size() == kMostNotes) return;
  std::string line = source_.place.say(fmt::format("in {}: {}", in_quotes(source_.text), message));
  if (std::ranges::find(notes_, line) == notes_.end()) notes_.push_back(std::move(line));
}

Syntax Amendments::applied_to(const Syntax& syntax) const {
  Syntax amended;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    amended.push_back(syntax[i]);
    const auto found = changes_.find(i);
    if (found == changes_.end()) continue;
    const auto apply = [&](const char* symbol, double number) {
      const std::size_t offset = syntax[i].token.offset;
      amended.push_back({{Token::Kind::number, fmt::format("{}", number), offset, number}});
      amended.push_back({{Token::Kind::symbol, symbol, offset}, 2});
    };
    if (found->second.shift != 0) apply("+", found->second.shift);
    if (found->second.factor != 1) apply("*", found->second.factor);
  }
  return amended;
}

}  // namespace twind
