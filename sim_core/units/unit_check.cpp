#include "sim_core/units/unit_check.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include <fmt/core.h>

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

/// What a sum or a product is made of, which its Operand does not tell.
struct Makeup {
  std::vector<std::size_t> temperatures{};  ///< The terms that end those it adds up or weighs.
  bool weighted = false;
  bool doubtful = false;      ///< It has K that may be a temperature or a rise.
  std::vector<Unit> known{};  ///< Of the addends that have units, if another has none.
};

bool is_sum(const Term& term) {
  return term.token.kind == Token::Kind::symbol && term.operand_count == 2 &&
         among(term.token.text, {"+", "-"});
}

/// As opposed to K that are, or may be, a rise.
bool is_surely_level(const Operand& a) { return a.has_offset() || a.number > kLargestRise; }

/// Walks an expression. An offset cannot be added to a weighted temperature afterwards, so one walk
/// finds the sums that need it, and the next converts their temperatures before they are weighed.
struct UnitWalk {
  const Expression& source;
  const UnitLookup& lookup;
  const std::optional<Unit>& wanted;
  std::map<std::size_t, Unit> common{};  ///< The unit to bring a temperature to, by its last term.
  bool doubtful = false;

  /// Takes the operands as they are before the term scales them.
  Makeup combine(const Term& term, Operands operands, std::span<const Makeup> parts) {
    Makeup whole;
    const bool scales = term.token.kind == Token::Kind::symbol &&
                        (among(term.token.text, {"*", "/"}) || operands.size() == 1);
    if (!scales && !is_sum(term)) return whole;
    bool shifted = false;  // By a number that depends on the unit, such as 273.15.
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Makeup& part = parts[i];
      std::ranges::copy(part.temperatures, std::back_inserter(whole.temperatures));
      whole.weighted = whole.weighted || part.weighted || (scales && parts.size() == 2);
      whole.doubtful = whole.doubtful || part.doubtful;
      if (scales) continue;
      std::ranges::copy(part.known, std::back_inserter(whole.known));
      if (operands[i].kind == Kind::firm) whole.known.push_back(operands[i].unit);
      shifted = shifted || operands[i].is_bare() ||
                (term.token.text == "+" && operands[i].number == kIce);
    }
    if (shifted) whole.temperatures.clear();
    if (scales || !whole.weighted) return whole;
    const Operand &a = operands[0], &b = operands[1];
    if (!a.is_temperature() || !b.is_temperature() || a.unit.offset == b.unit.offset) return whole;
    for (const std::size_t end : whole.temperatures) common[end] = (a.has_offset() ? a : b).unit;
    doubtful = doubtful || (whole.doubtful && parts[0].weighted && parts[1].weighted);
    return whole;
  }

  void warn(CheckedSyntax& checked, std::string_view message) const {
    checked.warnings.push_back(
        source.place.say(fmt::format("in {}: {}", in_quotes(source.text), message)));
  }

  void warn_of_unscaled(CheckedSyntax& checked, std::span<const Unit> known) const {
    const auto unscaled = std::ranges::find_if(known, [&](const Unit& unit) {
      return wanted && unit.has_dimension_of(*wanted) &&
             std::abs(conversion(unit, *wanted).factor - 1) > 1e-9;
    });
    if (unscaled == known.end()) return;
    warn(checked, fmt::format("{} is not scaled to {}, because another term has no unit; give "
                              "every variable in it a unit",
                              unscaled->name(), wanted->name()));
  }

  CheckedSyntax run(const Syntax& syntax) {
    Scaler scaler(source);
    const UnitRules rules{lookup, scaler};
    const auto conversions = std::exchange(common, {});
    std::vector<Operand> stack;
    std::vector<Makeup> makeups;
    for (std::size_t i = 0; i < syntax.size(); ++i) {
      const Term& term = syntax[i];
      const Operands operands = std::span(stack).last(term.operand_count);
      Makeup makeup = combine(term, operands, std::span(makeups).last(term.operand_count));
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
      if (result.kind != Kind::unknown) makeup.known.clear();
      if (result.heat == Operand::Heat::none) {
        makeup = {.known = std::move(makeup.known)};
      } else if (makeup.temperatures.empty() && result.is_temperature()) {
        makeup = {.temperatures = {i}, .doubtful = !result.has_offset() && !result.number};
        if (conversions.contains(i) && is_surely_level(result))
          scaler.assign(result, conversions.at(i), "a temperature");
      }
      stack.resize(stack.size() - term.operand_count);
      makeups.resize(stack.size());
      stack.push_back(std::move(result));
      makeups.push_back(std::move(makeup));
    }
    CheckedSyntax checked = scaler.finish(std::move(stack.back()), wanted);
    warn_of_unscaled(checked, makeups.back().known);
    if (doubtful) {
      warn(checked,
           "the weighted K count as a rise; if they are a temperature, give all the temperatures "
           "one unit, and if not, declare them in delta_degC");
    }
    return checked;
  }
};

}  // namespace

CheckedSyntax check_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                          const std::optional<Unit>& wanted) {
  UnitWalk walk{source, lookup, wanted};
  CheckedSyntax checked = walk.run(syntax);
  if (!walk.common.empty()) checked = walk.run(syntax);
  return checked;
}

}  // namespace twind
