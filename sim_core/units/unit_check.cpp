#include "sim_core/units/unit_check.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "sim_core/text.hpp"
#include "sim_core/units/operand.hpp"

namespace twind {
namespace {

using Kind = Operand::Kind;
using Operands = std::span<Operand>;

bool among(std::string_view text, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, text) != texts.end();
}

Operand bare(std::optional<double> number = {}) { return {.kind = Kind::bare, .number = number}; }

/// Says what each term does to units. Its results have no syntax yet.
struct UnitRules {
  const UnitLookup& lookup;
  Scaler& scaler;

  Operand term(const Token& token, Operands operands) const {
    if (token.kind == Token::Kind::number) return bare(token.number);
    if (token.kind == Token::Kind::symbol) return symbol(token.text, operands);
    if (const auto units = lookup(token.text)) return declared(token.text, *units, operands);
    if (!operands.empty()) return call(token.text, operands);
    if (token.text == "pi") return bare(std::numbers::pi);
    if (token.text == "t") return {.kind = Kind::loose, .unit = second_unit()};
    if (token.text != "hour") return {};
    return {.kind = Kind::loose,
            .unit = {.powers = second_unit().powers, .scale = 3600, .spelling = "h"}};
  }

  Operand declared(const std::string& name, const NameUnits& units, Operands operands) const {
    if (operands.size() == 1 && units.argument) {
      scaler.assign(operands[0], *units.argument, "the argument of " + in_quotes(name));
    }
    if (!units.value) return {};
    scaler.notice(*units.value);
    const bool is_level = units.value->is_temperature() && !units.value->is_difference();
    return {.kind = Kind::firm,
            .unit = *units.value,
            .heat = is_level ? Operand::Heat::level : Operand::Heat::none,
            .number = units.typical};
  }

  Operand symbol(std::string_view text, Operands operands) const {
    if (among(text, {"and", "or", "not"})) return bare();
    if (operands.size() == 1) return signed_as(operands[0], text == "-" ? -1 : 1);
    if (operands.size() != 2) return {};
    Operand &a = operands[0], &b = operands[1];
    if (text == "+" || text == "-") return scaler.add(a, b, text == "-");
    if (text == "*" || text == "/") return scaler.multiply(a, b, text == "/");
    if (text == "^") {
      scaler.assign(b, {}, "a power");
      const Operand power = scaler.raise(a, b.is_bare() ? b.number : std::nullopt);
      return b.kind == Kind::unknown && power.is_bare() ? Operand{} : power;
    }
    if (!among(text, {"<", "<=", ">", ">=", "==", "!="})) return {};
    scaler.unify(operands);
    return bare();
  }

  static Operand signed_as(const Operand& a, double sign) {
    Operand result{{}, a.kind, a.unit, a.heat, a.number, a.coefficient};
    if (result.number) *result.number *= sign;
    return result;
  }

  Operand call(const std::string& name, Operands operands) const {
    if (among(name, {"min", "max", "clamp"})) return scaler.unify(operands);
    if (name == "if" && operands.size() == 3) return scaler.unify(operands.subspan(1));
    const Operand radians{.kind = Kind::firm, .unit = {.angle = 1, .spelling = "rad"}};
    if (name == "atan2") return scaler.unify(operands).kind == Kind::firm ? radians : Operand{};
    if (operands.size() != 1) return {};
    Operand& a = operands[0];
    scaler.settle(a);
    if (name == "abs") return {.kind = a.kind, .unit = a.unit, .heat = a.heat};
    if (name == "sign") return bare();
    if (name == "sqrt") return scaler.raise(a, 0.5);
    const bool gives_angle = among(name, {"asin", "acos", "atan"});
    if (!gives_angle && !among(name, {"sin", "cos", "tan", "exp", "log", "tanh"})) return {};
    scaler.assign(a, {}, in_quotes(name));
    if (gives_angle) return a.kind == Kind::firm ? radians : Operand{};
    return a.is_bare() ? bare() : Operand{.kind = a.kind == Kind::unknown ? a.kind : Kind::loose};
  }
};

}  // namespace

CheckedSyntax check_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                          const std::optional<Unit>& wanted) {
  Scaler scaler(source);
  const UnitRules rules{lookup, scaler};
  std::vector<Operand> stack;
  for (const Term& term : syntax) {
    const Operands operands = std::span(stack).last(term.operand_count);
    scaler.move_to(term.token.offset);
    Operand result = rules.term(term.token, operands);
    for (Operand& operand : operands) {
      if (result.syntax.empty()) {
        result.syntax = std::move(operand.syntax);
      } else {
        std::ranges::move(operand.syntax, std::back_inserter(result.syntax));
      }
    }
    result.syntax.push_back(term);
    stack.resize(stack.size() - term.operand_count);
    stack.push_back(std::move(result));
  }
  return scaler.finish(std::move(stack.back()), wanted);
}

}  // namespace twind
