#include "sim_core/units/unit_walk.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "sim_core/base/text.hpp"
#include "sim_core/units/scaling.hpp"
#include "sim_core/units/temperatures.hpp"

namespace twind {
namespace {

using Operands = std::span<Operand>;

bool among(std::string_view text, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, text) != texts.end();
}

/// A value from 0.2 to 0.8 that is in no simple relation to that of another name or argument.
double generic(std::string_view name, double argument = 0) {
  double phase = std::isfinite(argument) ? argument : 0;
  for (const char c : name) phase = std::fmod(phase * std::numbers::e + c, 1000);
  return 0.5 + 0.3 * std::sin(phase);
}

bool is_pressure(const Unit& unit) { return unit.has_dimension_of({.powers = {1, -1, -2}}); }

/// A pressure, or a constant such as those of gases, of Seebeck and of Boltzmann.
bool suggests_kelvin(const Unit& unit, std::optional<double> value) {
  constexpr double kMolecular = 1e-20;  // J/K
  const auto& [kg, m, s, amperes, kelvins, moles, cd] = unit.powers;
  const bool is_tiny = value > 0 && *value * unit.scale < kMolecular;
  return is_pressure(unit) || (kelvins == -1 && (amperes != 0 || moles != 0 || is_tiny));
}

/// Says what each term does to units.
class UnitWalk {
 public:
  UnitWalk(const Expression& source, const UnitLookup& lookup, const std::set<std::string>& rises)
      : lookup_(lookup), rises_(rises), amendments_(source) {}

  UnitReading run(const Syntax& syntax, const Wanted& wanted) {
    is_condition_ = wanted.is_condition;
    std::vector<Operand> stack;
    for (std::size_t i = 0; i < syntax.size(); ++i) {
      const Token& token = syntax[i].token;
      amendments_.move_to(token.offset);
      Operand result = term(token, std::span(stack).last(syntax[i].operand_count));
      result.term = i;
      anchor(result);
      stack.resize(stack.size() - syntax[i].operand_count);
      stack.push_back(std::move(result));
    }
    amendments_.move_to(0);
    Operand& whole = stack.back();
    if (wanted.unit) {
      Unit unit = wanted.is_rate ? *per_second(wanted.unit) : *wanted.unit;
      unit.offset = wanted.unit->offset;
      assign(whole, unit, wanted.is_rate ? "the rate" : "the value");
    } else {
      scaling_.leave_unlabelled(whole, wanted.is_rate);
      temperatures_.assign(whole, whole.unit, std::nullopt);
    }
    return {{amendments_.applied_to(syntax), std::move(whole), amendments_.notes()},
            temperatures_.took_as_typed()};
  }

 private:
  Operand term(const Token& token, Operands operands) {
    if (token.kind == Token::Kind::number) return constant_operand(token.number);
    if (token.kind == Token::Kind::symbol) return symbol(token.text, operands);
    if (const NameUnits* units = lookup_(token.text)) return name(token.text, *units, operands);
    if (!operands.empty()) return call(token.text, operands);
    if (token.text == "pi") return constant_operand(std::numbers::pi);
    if (token.text == "weekday") return truth({});
    Operand time{.kind = Operand::Kind::loose, .unit = second_unit(), .heat = {generic("t")}};
    if (token.text == "hour") time.unit = *parse_unit("h", {});
    return among(token.text, {"t", "hour"}) ? time : unknown(token.text);
  }

  static Operand unknown(const std::string& name) {
    return {.unitless = name, .heat = {generic(name)}};
  }

  Operand name(const std::string& text, const NameUnits& units, Operands operands) {
    Operand result = units.value     ? declared(text, *units.value, units.typical)
                     : units.implied ? implied(text, *units.implied)
                                     : unknown(text);
    result.number = units.typical;
    if (operands.empty() || operands.size() > 2) return result;
    if (units.argument) assign(operands[0], *units.argument, "the argument of " + in_quotes(text));
    result.heat.sample = generic(text, operands[0].heat.sample);
    if (operands.size() == 1) return result;
    if (units.second_argument)
      assign(operands[1], *units.second_argument, "the second argument of " + in_quotes(text));
    result.heat.sample = generic(text, result.heat.sample + operands[1].heat.sample);
    return result;
  }

  Operand declared(const std::string& text, const Unit& unit, std::optional<double> typical) const {
    Operand result{.kind = Operand::Kind::firm, .unit = unit, .declared = {unit}};
    result.heat = {.sample = generic(text), .absolute = suggests_kelvin(unit, typical)};
    if (!unit.is_temperature() || unit.is_difference) return result;
    if (rises_.contains(text)) {
      result.heat.stray = true;
    } else {
      result.heat = {.sample = generic(text), .weight = 1, .zero = unit.offset, .warm = true};
    }
    return result;
  }

  /// The numbers in the equation of an output with no unit may stand for constants that have one.
  static Operand implied(const std::string& text, Operand result) {
    if (result.declared.empty()) return unknown(text);
    result.kind = Operand::Kind::open;
    result.unitless = text;
    result.heat.anchors.clear();
    if (!result.unit.is_temperature() || std::abs(result.heat.weight - 1) > 1e-9) {
      result.heat.weight = 0;
    }
    return result;
  }

  Operand symbol(std::string_view text, Operands operands) {
    if (among(text, {"and", "or", "not"})) return truth(operands);
    Operand& a = operands[0];
    if (operands.size() == 1) {
      if (text != "-") return std::move(a);
      Operand sign = constant_operand(-1);
      const std::optional<double> number = a.number;
      const bool numbered = a.numbered;
      multiply(a, sign, false);
      a.numbered = numbered;
      if (number) a.number = -*number;
      return std::move(a);
    }
    Operand& b = operands[1];
    if (text == "+" || text == "-") {
      meet(a, b, text == "+" ? Meeting::sum : Meeting::difference);
    } else if (text == "*" || text == "/") {
      multiply(a, b, text == "/");
    } else if (text == "^") {
      assign(b, {}, "a power");
      if (a.unitless.empty()) a.unitless = b.unitless;
      raise(a, b.is_bare() && b.unitless.empty() ? b.number : std::nullopt);
    } else {
      meet(a, b, Meeting::comparison);
      return truth(operands.first(1));
    }
    return std::move(a);
  }

  static Operand truth(Operands operands) {
    double sum = 0;
    for (const Operand& operand : operands) sum += operand.heat.sample;
    return {.heat = {generic("truth", sum)}};
  }

  Operand call(const std::string& name, Operands operands) {
    if (name == "if" && operands.size() == 3) {
      const double condition = operands[0].heat.sample;
      Operand result = choose(operands.subspan(1));
      if (result.heat.weight == 0) result.heat.sample *= condition;
      return result;
    }
    if (among(name, {"min", "max", "clamp", "mod"})) return choose(operands);
    const Operand radians{.kind = Operand::Kind::firm,
                          .unit = {.angle = 1, .spelling = "rad"},
                          .heat = {generic(name, operands[0].heat.sample)}};
    Operand& a = operands[0];
    if (name == "atan2" && operands.size() == 2) {
      for (Operand& operand : operands) temperatures_.bend(operand);
      meet(a, operands[1], Meeting::comparison);
      return a.is_bare() ? truth(operands) : with_own_unit(radians);
    }
    if (operands.size() != 1) return unknown(name);
    if (name == "sqrt") raise(a, 0.5);
    if (name == "abs") temperatures_.bend(a);
    if (among(name, {"sqrt", "abs"})) return std::move(a);
    if (name == "sign") return truth(operands);
    if (among(name, {"floor", "ceil", "round"})) return rounded(a);
    const bool takes_angle = among(name, {"sin", "cos", "tan"});
    const bool gives_angle = among(name, {"asin", "acos", "atan"});
    if (!takes_angle && !gives_angle && !among(name, {"exp", "log", "log10", "tanh"}))
      return unknown(name);
    temperatures_.bend(a);
    scaling_.assign(a, {.angle = takes_angle ? 1.0 : 0.0}, in_quotes(name));
    if (gives_angle) return with_own_unit(radians);
    return {.kind = a.is_bare() ? a.kind : Operand::Kind::loose, .heat = radians.heat};
  }

  /// Rounding compares with whole numbers, so it takes the unit in which a number would be read.
  Operand rounded(Operand& operand) {
    Operand whole = constant_operand(2);
    scaling_.align(operand, whole, Meeting::comparison);
    operand.number.reset();
    return std::move(operand);
  }

  static Operand with_own_unit(Operand operand) {
    operand.declared = {operand.unit};
    return operand;
  }

  Operand choose(Operands operands) {
    for (Operand& other : operands.subspan(1)) meet(operands[0], other, Meeting::choice);
    return std::move(operands[0]);
  }

  void meet(Operand& a, Operand& b, Meeting meeting) {
    if (is_condition_ && !a.unit.has_dimension_of(b.unit) && !a.is_bare() && !b.is_bare()) {
      for (Operand* each : {&a, &b}) *each = {.heat = {each->heat.sample}};
    }
    scaling_.align(a, b, meeting);
    temperatures_.meet(a, b, meeting);
    Scaling::merge(a, b, meeting);
  }

  void multiply(Operand& a, Operand& b, bool divide) const {
    temperatures_.multiply(a, b, divide);
    Scaling::multiply(a, b, divide);
    a.heat.absolute = a.heat.absolute || is_pressure(a.unit);
  }

  void raise(Operand& base, std::optional<double> power) {
    temperatures_.raise(base, power);
    scaling_.raise(base, power);
  }

  void assign(Operand& operand, const Unit& wanted, std::string_view what) {
    const Unit from = operand.unit;
    scaling_.assign(operand, wanted, what);
    temperatures_.assign(operand, from, wanted);
  }

  const UnitLookup& lookup_;
  const std::set<std::string>& rises_;
  bool is_condition_ = false;
  Amendments amendments_;
  Scaling scaling_{amendments_};
  Temperatures temperatures_{amendments_};
};

}  // namespace

UnitReading walk_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                       const Wanted& wanted, const std::set<std::string>& rises) {
  return UnitWalk(source, lookup, rises).run(syntax, wanted);
}

}  // namespace twind
