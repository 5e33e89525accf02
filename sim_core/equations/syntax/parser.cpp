#include "sim_core/equations/syntax/parser.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {
namespace {

class Parser {
 public:
  explicit Parser(const Expression& source) : source_(source), tokens_(tokenise(source)) {}

  Syntax parse() && {
    disjunction();
    if (at({")"})) refuse("this ) closes nothing; remove it or add a (");
    if (at({"]"})) refuse("this ] closes nothing; remove it");
    if (at({","})) refuse("a comma belongs in a call; write a decimal with a point");
    if (peek().kind != Token::Kind::end) refuse_missing_operator();
    return std::move(syntax_);
  }

 private:
  using Symbols = std::initializer_list<std::string_view>;
  using Rule = void (Parser::*)();

  const Token& peek() const { return tokens_[next_]; }
  const Token& take() { return tokens_[next_++]; }
  bool at(Symbols symbols) const {
    return peek().kind == Token::Kind::symbol &&
           std::ranges::find(symbols, peek().text) != symbols.end();
  }
  bool at_comparison() const { return at({"<", "<=", ">", ">=", "==", "!="}); }

  [[noreturn]] void refuse(std::string_view complaint) const {
    source_.refuse(peek().offset, complaint);
  }
  [[noreturn]] void refuse_missing_operator() const {
    refuse(fmt::format("an operator is missing before {}; write * to multiply",
                       in_quotes(peek().text)));
  }

  /// Every cycle of the grammar passes through here, which bounds the stack.
  void nested(Rule rule) {
    if (++depth_ > kDeepestExpression) {
      refuse(fmt::format("nested more than {} deep; move inner parts into outputs",
                         kDeepestExpression));
    }
    (this->*rule)();
    --depth_;
  }

  /// Takes the operator at hand and the operand after it.
  void operate(Rule operand, std::size_t operand_count) {
    const Token& symbol = take();
    nested(operand);
    syntax_.push_back({symbol, operand_count});
  }

  void chain(Symbols symbols, Rule operand) {
    (this->*operand)();
    while (at(symbols)) {
      const Token& symbol = take();
      (this->*operand)();
      syntax_.push_back({symbol, 2});
    }
  }

  void disjunction() { chain({"or"}, &Parser::conjunction); }
  void conjunction() { chain({"and"}, &Parser::negation); }
  void negation() { at({"not"}) ? operate(&Parser::negation, 1) : comparison(); }

  void comparison() {
    sum();
    if (at_comparison()) operate(&Parser::sum, 2);
    if (at_comparison()) refuse("comparisons do not chain; write a < b and b < c");
  }

  void sum() { chain({"+", "-"}, &Parser::product); }
  void product() { chain({"*", "/"}, &Parser::signed_power); }

  void signed_power() {
    if (at({"+", "-"})) return operate(&Parser::signed_power, 1);
    atom();
    if (at({"^"})) operate(&Parser::signed_power, 2);
  }

  void atom() {
    if (peek().kind == Token::Kind::end) refuse("the expression ends early; add a number or name");
    if (at({"["})) refuse("'[' is not an operator; group with ( and )");
    if (peek().kind == Token::Kind::symbol && !at({"("})) {
      refuse(fmt::format("expected a number, a name or ( before {}", in_quotes(peek().text)));
    }
    const Token& token = take();
    if (token.kind == Token::Kind::symbol) {
      nested(&Parser::disjunction);
      if (at({","})) refuse("a comma belongs in a call; write a decimal with a point");
      return close(token);
    }
    if (token.kind == Token::Kind::name && at({"["})) {
      const Token& open = take();
      nested(&Parser::disjunction);
      close(open);
      return syntax_.push_back({token, 1, true});
    }
    const bool is_call = token.kind == Token::Kind::name && at({"("});
    const std::size_t operand_count = is_call ? arguments() : 0;
    syntax_.push_back({token, operand_count});
  }

  std::size_t arguments() {
    const Token& open = peek();
    std::size_t count = 0;
    do {
      take();
      nested(&Parser::disjunction);
      ++count;
    } while (at({","}));
    close(open);
    return count;
  }

  void close(const Token& open) {
    const std::string_view closer = open.text == "[" ? "]" : ")";
    if (!at({closer}) && (peek().kind == Token::Kind::end || at({")", "]"}))) {
      source_.refuse(open.offset,
                     fmt::format("this {} is never closed; add a {}", open.text, closer));
    }
    if (!at({closer})) refuse_missing_operator();
    take();
  }

  const Expression& source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  Syntax syntax_;
};

}  // namespace

Syntax parse_expression(const Expression& source) { return Parser(source).parse(); }

}  // namespace twind
