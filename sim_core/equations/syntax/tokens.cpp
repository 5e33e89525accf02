#include "sim_core/equations/syntax/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {
namespace {

/// Longer spellings come before their prefixes.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "^", "(", ")", ",", "[", "]"});

/// Habits from other languages, and their remedies.
constexpr auto kForeignSymbols = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"**", "write ^ for a power"},
    {"&", "write 'and'"},
    {"|", "write 'or'"},
    {"!", "write 'not', or != to compare"},
    {"=", "write == to compare"},
    {"?", "write if(condition, a, b)"},
});

bool starts_word(char c) { return absl::ascii_isalpha(static_cast<unsigned char>(c)) || c == '_'; }
bool is_digit(char c) { return absl::ascii_isdigit(static_cast<unsigned char>(c)); }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

class Scanner {
 public:
  explicit Scanner(const Expression& source) : source_(source), text_(source.text) {}

  Token next() {
    while (absl::ascii_isspace(static_cast<unsigned char>(peek()))) ++at_;
    if (at_ == text_.size()) return {Token::Kind::end, "", at_};
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (starts_name(0)) return name();
    return symbol();
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  bool starts_name(std::size_t ahead) const {
    return starts_word(peek(ahead)) || peek(ahead) == '`';
  }

  Token number() {
    Token token{Token::Kind::number, "", at_};
    const char* first = text_.data() + at_;
    const auto [last, error] = std::from_chars(first, text_.data() + text_.size(), token.number);
    token.text.assign(first, last);
    if (error != std::errc()) {
      source_.refuse(at_, in_quotes(token.text) + " is out of range; stay within 1e-308 to 1e308");
    }
    at_ += token.text.size();
    return token;
  }

  Token name() {
    Token token{Token::Kind::name, "", at_};
    token.text = name_part();
    while (peek() == '.' && (starts_name(1) || is_digit(peek(1)))) {
      ++at_;
      token.text += '.';
      token.text += name_part();
    }
    const std::string_view written = text_.substr(token.offset, at_ - token.offset);
    if (written == "and" || written == "or" || written == "not") token.kind = Token::Kind::symbol;
    return token;
  }

  std::string_view name_part() {
    const std::size_t first = at_;
    if (peek() != '`') {
      while (starts_word(peek()) || is_digit(peek())) ++at_;
      return text_.substr(first, at_ - first);
    }
    const std::size_t close = text_.find('`', first + 1);
    if (close == std::string_view::npos) source_.refuse(first, "this ` is never closed; add a `");
    at_ = close + 1;
    return text_.substr(first + 1, close - first - 1);
  }

  Token symbol() {
    const std::string_view rest = text_.substr(at_);
    for (const std::string_view symbol : kSymbols) {
      if (!rest.starts_with(symbol) || rest.starts_with("**")) continue;
      return {Token::Kind::symbol, std::string(symbol), std::exchange(at_, at_ + symbol.size())};
    }
    for (const auto& [symbol, remedy] : kForeignSymbols) {
      if (!rest.starts_with(symbol)) continue;
      source_.refuse(at_, fmt::format("{} is not an operator; {}", in_quotes(symbol), remedy));
    }
    std::size_t length = 1;
    while (continues_character(peek(length))) ++length;
    source_.refuse(at_, fmt::format("unexpected {}; if it is part of a name, put that in backticks",
                                    in_quotes(rest.substr(0, length))));
  }

  const Expression& source_;
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

void Expression::refuse(std::size_t offset, std::string_view complaint) const {
  const std::string_view before = std::string_view(text).substr(0, offset);
  const auto column = std::ssize(before) - std::ranges::count_if(before, continues_character) + 1;
  throw InputError(place,
                   fmt::format("in {} at column {}: {}", in_quotes(text), column, complaint));
}

std::vector<Token> tokenise(const Expression& source) {
  if (source.text.size() > kLongestExpression) {
    source.refuse(kLongestExpression,
                  fmt::format("an expression has at most {} bytes; move parts of it into outputs",
                              kLongestExpression));
  }
  Scanner scanner(source);
  std::vector<Token> tokens{scanner.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(scanner.next());
  return tokens;
}

}  // namespace twind
