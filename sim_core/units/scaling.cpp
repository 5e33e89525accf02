#include "sim_core/units/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {
namespace {

using Kind = Operand::Kind;
using std::numbers::pi;

constexpr std::size_t kMostDeclared = 8;
constexpr std::size_t kMostFactors = 16;

constexpr std::string_view kByParameter = "give a number a unit by making it a parameter";

bool is_same(const Unit& a, const Unit& b) { return a.has_dimension_of(b) && a.has_scale_of(b); }

void remember(Operand& operand, double factor) {
  if (!std::isnormal(factor) || near_in_size(factor, 1)) return;
  if (operand.factors.size() == kMostFactors) operand.factors.erase(operand.factors.begin());
  operand.factors.push_back(factor);
}

/// Whether the user has written this factor into the operand.
bool holds(const Operand& operand, double factor) {
  return std::ranges::any_of(operand.factors,
                             [&](double held) { return near_in_size(held, factor); });
}

void inherit(Operand& a, const Operand& b) {
  for (const Unit& unit : b.declared) {
    const auto same = [&](const Unit& each) { return is_same(each, unit); };
    if (a.declared.size() == kMostDeclared || std::ranges::any_of(a.declared, same)) continue;
    a.declared.push_back(unit);
  }
  if (a.unitless.empty()) a.unitless = b.unitless;
  if (a.guess.empty()) a.guess = b.guess;
}

void make_bare(Operand& loose) {
  loose.heat.sample /= loose.unit.scale;
  loose.kind = Kind::bare;
  loose.unit = {};
}

std::size_t dimensioned_units(const Operand& operand) {
  return static_cast<std::size_t>(
      std::ranges::count_if(operand.declared, [](const Unit& unit) { return !unit.is_pure(); }));
}

/// Whether one declared unit is all that is in sight, so that none other can be meant.
bool has_only(const Operand& operand, const Unit& to) {
  if (operand.declared.empty()) return true;
  const Unit& only = operand.declared.front();
  if (operand.declared.size() > 1) return false;
  if (to.spelling.empty() && to.has_dimension_of({})) return !only.has_dimension_of({});
  return is_same(only, to.is_rate ? to * second_unit() : to);
}

}  // namespace

bool near_in_size(double a, double b) { return std::abs(std::abs(a / b) - 1) < 2e-3; }

Operand constant_operand(double number) {
  Operand operand{.number = number, .coefficient = number, .heat = {.sample = number}};
  remember(operand, number);
  if (near_in_size(number, pi) || near_in_size(number, 2 * pi)) operand.pi_power = 1;
  return operand;
}

void Scaling::check_angles(const Operand& operand, const Unit& to) const {
  const Unit& from = operand.unit;
  if (from.turns * operand.pi_power > 0) {
    amendments_.refuse(
        "the unit counts revolutions and so brings its own 2*pi, but the equation has pi too; "
        "remove it, or declare the speed in 1/min or Hz, or make the part with pi an output");
  }
  // A length times an angle is an arc, but a volume or a count is seldom meant for each radian.
  const bool is_flow = to.has_dimension_of({.powers = {0, 3, -1}}) ||
                       to.has_dimension_of({.powers = {1, 0, -1}}) || to.is_frequency() ||
                       (to.is_pure() && dimensioned_units(operand) == 1);
  if (from.turns > 0 && from.angle > 0 && to.angle == 0 && to.cycles == 0 && is_flow) {
    amendments_.refuse(fmt::format(
        "{} could be for each revolution or each radian; put rev or rad in its unit or a "
        "factor's, as in 'cm3/rev'",
        to.name()));
  }
  const bool is_plain = from.is_frequency() && dimensioned_units(operand) == 1;
  const bool unsaid = is_plain ? to.turns > 0 && from.angle == 0 && from.cycles == 0
                               : cycles_against_angles(from, to) != 0;
  if (unsaid && operand.pi_power == 0) {
    amendments_.refuse(
        "a frequency stands where an angle is needed, and may count revolutions or radians; "
        "multiply it by 2*pi, or declare it in rpm, rev/s or rad/s");
  }
}

double Scaling::factor_between(const Operand& operand, const Unit& to) const {
  check_angles(operand, to);
  Unit from = operand.unit;
  if (operand.pi_power != 0) from.cycles = to.cycles;  // The user has turned cycles into angles.
  const double factor = conversion(from, to).factor;
  if (!std::isnormal(factor)) amendments_.refuse("the unit is out of range; lower its power");
  if (factor == 1) return 1;
  const double clock = from.clock / to.clock, ratio = from.ratio / to.ratio;
  const double pole_pairs = cycles_against_angles(from, to) > 0 ? 2 * clock : 1;
  for (const double part : {factor, clock, ratio, factor / clock / ratio, pole_pairs}) {
    if (!holds(operand, part)) continue;
    amendments_.refuse(fmt::format(
        "going from {} to {} brings a factor of {:g}, which the equation seems to hold already; "
        "remove it, as units are converted for you, or if it is meant besides, make it a "
        "parameter with unit = \"1\"",
        from.name(), to.name(), std::max(part, 1 / part)));
  }
  return factor;
}

void Scaling::convert(Operand& operand, const Unit& to) {
  const double factor = factor_between(operand, to);
  if (factor != 1 && !operand.guess.empty()) {
    amendments_.refuse(fmt::format("{} has no unit, and the equation goes from {} to {}; {}",
                                   operand.guess, operand.unit.name(), to.name(),
                                   operand.unitless.empty() ? kByParameter : "give it one"));
  }
  if (factor != 1) {
    amendments_.scale(operand.term, factor);
    amendments_.note(
        fmt::format("{} is scaled to {} by * {:g}", operand.unit.name(), to.name(), factor));
    operand.heat.sample *= factor * to.scale / operand.unit.scale;
    operand.number.reset();
  }
  operand.unit = to;
}

/// In 1 + mm/m the number is a pure one, not a count of thousandths.
void Scaling::fold_ratios(Operand& operand) {
  if (!operand.unit.spelling.empty() || operand.kind == Kind::open) return;
  const double ratio = operand.unit.is_pure() ? operand.unit.scale : operand.unit.ratio;
  Unit plain = operand.unit.is_pure() ? Unit{} : operand.unit;
  if (!plain.is_pure()) plain.scale /= std::exchange(plain.ratio, 1);
  if (holds(operand, operand.unit.scale) && ratio == 1) return;  // It is converted by hand.
  if (holds(operand, ratio)) {
    operand.heat.sample /= ratio;
    operand.unit = plain;
  }
  convert(operand, plain);
}

/// A variable with no unit might be pure, in base units, or in those of the equation. The readings
/// agree only if nothing has to be scaled.
void Scaling::match_open(Operand& open, const Unit& to, const Operand* other) const {
  const bool alike = open.unit.has_dimension_of(to);
  const double factor = alike && open.pi_power == 0 && std::isfinite(open.unit.scale)
                            ? conversion(open.unit, to).factor
                            : open.unit.scale / to.scale;
  if (alike && !holds(open, factor)) check_angles(open, to);
  if (std::abs(factor - 1) < 1e-9) return;
  Operand both{.declared = open.declared};
  if (other) inherit(both, *other);
  const bool alone = other ? both.declared.size() <= 1 : has_only(open, to);
  if (!holds(open, factor) && !(alone && !(alike && !open.declared.empty()))) {
    amendments_.refuse(fmt::format(
        "{0} has no unit, and its term in {1} meets {2}, so it is not known what to scale; give "
        "{0} a unit, which is \"1\" for a pure number",
        in_quotes(open.unitless),
        std::isnan(factor) || open.declared.size() == 1 ? open.declared.front().name()
                                                        : open.unit.name(),
        to.name()));
  }
  open.guess = in_quotes(open.unitless);
  open.heat.sample = std::isnan(factor) ? 1 : open.heat.sample / factor;
  open.heat.weight = std::isnan(factor) ? 0 : open.heat.weight / factor;
}

void Scaling::adopt(Operand& bare, Operand& other, Meeting meeting) {
  const bool is_named = !bare.unitless.empty();
  if (bare.number == 0 && !is_named) return;
  fold_ratios(other);
  if (other.kind == Kind::firm && other.unit.is_temperature() && other.unit.spelling.empty() &&
      near_in_size(bare.number.value_or(0), kIce)) {
    convert(other, {.powers = other.unit.powers, .spelling = "K"});
  }
  const std::string what = is_named ? in_quotes(bare.unitless) : "a number";
  const bool is_compound = other.unit.spelling.empty() && !other.unit.is_pure();
  if (other.mixed || (meeting == Meeting::comparison && is_compound &&
                      dimensioned_units(other) > 1 && !other.unit.has_scale_of({}))) {
    amendments_.refuse(
        fmt::format("{} meets a term that is made of different units, and so could be in any; {}",
                    what, is_named ? "give it a unit" : kByParameter));
  }
  if (!is_named && bare.number == 1 && meeting != Meeting::comparison && other.unit.is_pure() &&
      !other.unit.has_scale_of({})) {
    amendments_.refuse(
        fmt::format("the 1 could be the whole or 1 {}; write {:g} for the whole, or {}",
                    other.unit.name(), 1 / other.unit.scale, kByParameter));
  }
  if (is_compound || (is_named && !other.unit.has_scale_of({}))) bare.guess = what;
  bare.numbered = true;
  bare.heat.sample *= std::isnan(other.unit.scale) ? 1 : other.unit.scale;
}

void Scaling::align(Operand& a, Operand& b, Meeting meeting) {
  const bool alike = a.unit.has_dimension_of(b.unit);
  if (!a.is_bare() && !b.is_bare() && (!alike || a.kind == b.kind)) {
    for (Operand* each : {&b, &a}) {
      if (each->kind != Kind::loose) continue;
      make_bare(*each);
      break;
    }
  }
  if (a.is_bare() && b.is_bare()) return;
  if (a.is_bare()) return adopt(a, b, meeting);
  if (b.is_bare()) return adopt(b, a, meeting);
  if (b.kind == Kind::open) return match_open(b, a.unit, &a);
  if (a.kind == Kind::open) return match_open(a, b.unit, &b);
  if (!alike) {
    amendments_.refuse(fmt::format("the units {} and {} do not agree{}; correct a unit, or {}",
                                   a.unit.name(), b.unit.name(), spelling_hint(a.unit, b.unit),
                                   kByParameter));
  }
  Operand &lead = a.kind == Kind::loose ? b : a, &other = a.kind == Kind::loose ? a : b;
  // Either could have been the one to be scaled.
  if (factor_between(lead, other.unit) != 1 && lead.kind == other.kind) {
    if ((a.numbered || b.numbered) && meeting != Meeting::comparison) {
      amendments_.refuse(fmt::format("a number or a variable with no unit could be in {} or {}; {}",
                                     a.unit.name(), b.unit.name(), kByParameter));
    }
    if (!lead.guess.empty()) convert(lead, other.unit);
    lead.mixed = true;
  }
  convert(other, lead.unit);
}

void Scaling::merge(Operand& a, const Operand& b, Meeting meeting) {
  const auto rank = [](const Operand& each) {
    return each.kind == Kind::firm ? 4 : int(each.kind);
  };
  const bool constant = a.is_bare() && b.is_bare() && a.number && b.number;
  if (constant && (meeting == Meeting::sum || meeting == Meeting::difference)) {
    a.number = *a.number + (meeting == Meeting::sum ? 1 : -1) * *b.number;
  } else {
    a.number.reset();
  }
  if (rank(b) > rank(a)) {
    a.kind = b.kind;
    a.unit = b.unit;
    a.factors = b.factors;
    a.pi_power = b.pi_power;
  } else if (!b.is_bare()) {
    for (const double factor : b.factors) remember(a, factor);
  } else if (a.is_bare()) {
    a.factors.clear();
  }
  // Terms with π and without have been reconciled, and the sum is in the unit that they share.
  if (!b.is_bare() && a.pi_power != b.pi_power) a.pi_power = 0;
  a.coefficient =
      a.is_bare() && a.unitless.empty() && b.unitless.empty() ? a.number.value_or(1) : 1;
  a.mixed = a.mixed || b.mixed;
  a.numbered = a.numbered || b.numbered;
  inherit(a, b);
}

void Scaling::multiply(Operand& a, const Operand& b, bool divide) {
  const auto is_named = [](const Operand& each) {
    return each.is_bare() && !each.unitless.empty();
  };
  const bool by_bare = a.is_bare() || b.is_bare();
  const bool by_name = is_named(a) || is_named(b);
  const bool keeps_spelling = by_bare && !by_name && (b.is_bare() || !divide);
  const Unit kept = b.is_bare() ? a.unit : b.unit;
  a.unit = keeps_spelling ? kept : divide ? a.unit / b.unit : a.unit * b.unit;
  a.kind = std::max(a.kind, b.kind);
  if (a.kind == Kind::loose && by_bare && a.unit.is_pure()) a.kind = Kind::bare;
  if (!a.is_bare() && by_name) a.kind = Kind::open;
  if (a.kind == Kind::open && b.kind == Kind::open) a.unitless = b.unitless;
  if (is_named(b) && a.kind == Kind::open) a.unitless = b.unitless;

  a.coefficient = divide ? a.coefficient / b.coefficient : a.coefficient * b.coefficient;
  for (const double factor : b.factors) remember(a, divide ? 1 / factor : factor);
  remember(a, a.coefficient);
  a.pi_power += divide ? -b.pi_power : b.pi_power;
  const bool constant = a.is_bare() && a.number && b.number && !by_name;
  a.number = constant ? std::optional(a.coefficient) : std::nullopt;
  a.mixed = a.mixed || b.mixed;
  a.numbered = false;
  inherit(a, b);
}

void Scaling::raise(Operand& base, std::optional<double> power) {
  if (base.unit.has_dimension_of({}) && (base.kind == Kind::firm || base.kind == Kind::loose)) {
    if (!power || base.unit.is_pure()) convert(base, {});
  }
  base.numbered = false;
  if (!power) {
    // No unit can be named for the result, and its scale is known only if that is 1.
    if (!base.unit.is_pure()) base.kind = Kind::open;
    base.unit = {.scale = base.unit.has_scale_of({}) ? 1 : std::nan("")};
    base.number.reset();
    base.factors.clear();
    base.coefficient = 1;
    return;
  }
  base.unit = raised(base.unit, *power);
  base.number = base.number && base.is_bare() && base.unitless.empty()
                    ? std::optional(std::pow(*base.number, *power))
                    : std::nullopt;
  base.coefficient = std::pow(base.coefficient, *power);
  for (double& factor : base.factors) factor = std::pow(std::abs(factor), *power);
  remember(base, base.coefficient);
  base.pi_power *= *power;
}

void Scaling::assign(Operand& operand, const Unit& wanted, std::string_view what) {
  if (operand.is_bare()) return;
  if (operand.kind == Kind::open) return match_open(operand, wanted, nullptr);
  // Every rate is per second, so the number in -0.5*x can only be.
  if (wanted.is_rate && operand.kind == Kind::firm && std::abs(operand.coefficient) != 1 &&
      wanted.has_dimension_of(operand.unit / second_unit())) {
    operand.unit = *per_second(operand.unit);
    operand.factors.clear();
  }
  if (operand.unit.has_dimension_of(wanted)) return convert(operand, wanted);
  if (operand.kind == Kind::loose) return;
  amendments_.refuse(fmt::format("{} needs the unit {} but gets {}{}; correct a unit, or {}", what,
                                 wanted.name(), operand.unit.name(),
                                 spelling_hint(wanted, operand.unit), kByParameter));
}

void Scaling::leave_unlabelled(Operand& operand, bool is_rate) {
  if (operand.is_bare() || operand.declared.empty()) return;
  const Unit& unit = operand.unit;
  if (operand.mixed && !unit.is_pure()) {
    amendments_.refuse("its terms have different units, and the result has none; give it one");
  }
  const bool has_seconds = unit.powers[2] < unit.clock_power;
  if (!is_rate) {
    fold_ratios(operand);
  } else if (unit.clock_power < 0 && !has_seconds && !holds(operand, unit.clock)) {
    amendments_.refuse(fmt::format(
        "a rate is per second, but this is in {}, and its state has no unit to scale it to; give "
        "the state one, which is \"1\" for a pure number",
        unit.name()));
  }
}

}  // namespace twind
