#include "sim_core/units/temperatures.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

#include <fmt/core.h>

#include "sim_core/units/scaling.hpp"

namespace twind {
namespace {

constexpr double kRounding = 1e-9;

/// A number of kelvins this large, added to a temperature, is no rise: it moves the zero.
constexpr double kLargestRise = 150;

bool has_weight(const Heat& heat, double weight) {
  return std::abs(heat.weight - weight) < kRounding;
}

bool is_level(const Operand& each) {
  return each.unit.is_temperature() && has_weight(each.heat, 1);
}

/// Whether its value would be another in kelvin, and nothing says which is meant.
bool rests_on_zero(const Heat& heat) {
  return heat.weight != 0 && heat.zero != 0 && (!heat.pinned || heat.rebased);
}

/// Energy, power and the like, as such or for each kilogram, metre or square metre.
bool is_heat(const Unit& unit) {
  const std::initializer_list<decltype(Unit::powers)> dimensions{
      {1, 2, -2}, {1, 2, -3}, {0, 2, -2}, {0, 2, -3}, {1, 1, -3}, {1, 0, -3}};
  return std::ranges::any_of(
      dimensions, [&](const auto& powers) { return unit.has_dimension_of({.powers = powers}); });
}

void drop_weight(Heat& heat) {
  heat.weight = 0;
  heat.anchors.clear();
  heat.pinned = heat.lowered = heat.rebased = false;
}

/// As a factor, a temperature less a number is a difference.
void settle(Heat& heat) {
  if (heat.lowered) drop_weight(heat);
}

void combine(Heat& a, Heat& b, double first, double second) {
  if (a.weight == 0) a.zero = b.zero;
  a.pinned = (a.weight == 0 || a.pinned) && (b.weight == 0 || b.pinned);
  a.weight = first + second;
  std::ranges::move(b.anchors, std::back_inserter(a.anchors));
  a.warm = a.warm || b.warm;
  a.rebased = a.rebased || b.rebased;
  a.absolute = a.absolute || b.absolute;
  a.divided = a.divided || b.divided;
  a.stray = a.stray || b.stray;
  if (!(std::abs(a.weight) > kRounding * (std::abs(first) + std::abs(second)))) drop_weight(a);
}

/// Numbers and variables with no unit are in the scale of what they meet, zero and all.
bool has_own_zero(const Operand& each) {
  return each.is_bare() || (each.kind == Operand::Kind::open && !each.heat.warm);
}

/// What a term with no temperature in it says of the one that it is added to or taken from.
void add_number(Operand& level, const Operand& number, double sign) {
  Heat& heat = level.heat;
  const double kelvins =
      sign * number.number.value_or(std::nan("")) * (number.is_bare() ? level : number).unit.scale;
  const bool is_whole = is_level(level);
  if (is_whole && heat.zero != 0 && kelvins > 0 && near_in_size(kelvins, heat.zero)) {
    heat.zero = 0;
    heat.pinned = heat.lowered = false;
  } else if (level.unit.is_temperature() && (heat.weight == 0 ? heat.absolute : heat.zero == 0) &&
             kelvins < 0 && near_in_size(kelvins, kIce)) {
    heat = {.sample = heat.sample, .weight = 1, .zero = kIce, .warm = true, .pinned = true};
  } else if (heat.weight == 0 || !has_own_zero(number)) {
    return;
  } else if (is_whole) {
    const bool lowers = std::isnan(kelvins) || kelvins == 0 ? sign < 0 : kelvins < 0;
    heat.lowered = heat.lowered || lowers;
    heat.pinned = heat.pinned || lowers || kelvins > kLargestRise;
  } else if (level.unit.is_temperature() && has_weight(heat, -1)) {
    drop_weight(heat);
  } else if (!heat.absolute) {
    heat.pinned = true;  // A straight line in the temperature, such as 1 + alpha*T.
  }
}

}  // namespace

void anchor(Operand& operand) {
  if (is_level(operand)) operand.heat.anchors = {{operand.term, operand.unit.scale}};
}

void Temperatures::refuse_zero() const {
  amendments_.refuse(
      "the value depends on where the temperature scale has its zero; for an absolute "
      "temperature write (T + 273.15) in degC or (T + 459.67) in degF, for degrees from the "
      "scale's zero write (T - 0), and declare a difference in delta_degC or delta_degF");
}

void Temperatures::rebase(Heat& heat, double zero) {
  if (heat.weight == 0 || heat.zero == zero) return;
  const double shift = heat.zero - zero;
  for (const auto& [term, scale] : heat.anchors) amendments_.shift(term, shift / scale);
  amendments_.note(fmt::format("a temperature is moved to another scale's zero by {:+g} K", shift));
  heat.sample += heat.weight * shift;
  heat.zero = zero;
}

void Temperatures::take_as_typed(const Heat& heat, bool allowed) {
  if (!allowed || heat.rebased) refuse_zero();
  took_as_typed_ = took_as_typed_ || !heat.pinned;
}

void Temperatures::meet(Operand& a, Operand& b, Meeting meeting) {
  Heat &x = a.heat, &y = b.heat;
  const bool of_temperatures = a.unit.is_temperature() || b.unit.is_temperature();
  if (of_temperatures && (x.warm || y.warm)) x.stray = y.stray = false;
  if (meeting == Meeting::difference) {
    y.sample = -y.sample;
    y.weight = -y.weight;
  }
  const bool adds = meeting == Meeting::sum || meeting == Meeting::difference;
  if (adds && y.weight == 0) add_number(a, b, meeting == Meeting::sum ? 1 : -1);
  if (adds && x.weight == 0 && !(a.heat.warm && b.is_bare())) add_number(b, a, 1);
  if (x.weight != 0 && y.weight != 0) {
    const bool differ = x.zero != y.zero;
    const double zero = x.zero != 0 ? x.zero : y.zero;
    rebase(x, zero);
    rebase(y, zero);
    x.rebased = x.rebased || differ;
    if (adds) x.lowered = y.lowered = false;
  }
  const bool lowered = x.weight == 0 ? y.lowered : x.lowered && (y.weight == 0 || y.lowered);
  const bool one_sided = (x.weight == 0) != (y.weight == 0);
  const Operand& cold = x.weight == 0 ? a : b;
  const bool against_number = one_sided && has_own_zero(cold);
  const bool against_kelvin = one_sided && cold.heat.absolute;
  if (adds) {
    x.sample += y.sample;
    combine(x, y, x.weight, y.weight);
  } else if (meeting == Meeting::choice) {
    x.sample = (x.sample + y.sample) / 2;
    // Between unequal weights there is no one derivative, so it is made one that cannot cancel.
    const bool is_even = std::abs(x.weight - y.weight) <= kRounding * std::abs(x.weight);
    const double share = one_sided && of_temperatures ? 1 : (is_even ? 0.5 : std::numbers::inv_pi);
    took_as_typed_ = took_as_typed_ || (one_sided && !against_number);
    combine(x, y, share * x.weight, share * y.weight);
  } else {
    x.sample -= y.sample;
    combine(x, y, x.weight, -y.weight);
    if (!rests_on_zero(x)) return;
    const bool is_line = against_number && !x.absolute;
    take_as_typed(x, is_line || (of_temperatures && !against_kelvin));
  }
  x.lowered = lowered && x.weight != 0;
  // Once the weights add up to one, no zero shows in the result.
  if (of_temperatures && has_weight(x, 1)) x.rebased = false;
}

void Temperatures::bend(Operand& operand) const {
  Heat& heat = operand.heat;
  settle(heat);
  if (rests_on_zero(heat)) refuse_zero();
  heat.absolute = heat.absolute || (heat.weight != 0 && heat.zero == 0);
  drop_weight(heat);
}

void Temperatures::multiply(Operand& a, Operand& b, bool divide) const {
  Heat &x = a.heat, &y = b.heat;
  settle(x);
  settle(y);
  if (divide || (x.weight != 0 && y.weight != 0)) bend(b);
  if (y.absolute && y.warm && x.zero == 0) bend(a);
  y.divided = y.divided || (divide && b.unit.is_temperature());
  const double factor = divide ? 1 / y.sample : y.sample;
  const double first = x.weight == 0 ? 0 : x.weight * factor;
  const double second = y.weight == 0 ? 0 : y.weight * x.sample;
  x.sample *= factor;
  combine(x, y, first, second);
  if (a.unit.is_temperature() || b.unit.is_temperature()) {
    if (has_weight(x, 1) && (a.unit.is_pure() || b.unit.is_pure())) x.rebased = false;
  }
}

void Temperatures::raise(Operand& base, std::optional<double> power) {
  Heat& heat = base.heat;
  if (power == 1) return;
  if (power == 4 && is_level(base) && !heat.pinned) rebase(heat, 0);  // Stefan and Boltzmann's law.
  bend(base);
  heat.absolute = heat.absolute || (base.unit.powers[4] != 0 && !heat.warm);
  heat.sample = std::pow(std::abs(heat.sample), power.value_or(0.7));
}

void Temperatures::assign(Operand& operand, const Unit& from, const std::optional<Unit>& wanted) {
  Heat& heat = operand.heat;
  const Unit& to = wanted ? *wanted : from;
  const double zero = wanted ? wanted->offset : heat.zero;
  if (heat.stray && zero != 0 && !to.is_rate) refuse_zero();
  if (to.is_difference || to.is_rate || !to.is_temperature()) settle(heat);
  if (heat.weight == 0) {
    if (zero == 0 || to.is_rate || !heat.absolute || operand.is_bare() || !wanted) return;
    amendments_.refuse(
        fmt::format("the value may be an absolute temperature or a rise, and the result is in {}; "
                    "subtract 273.15 from kelvins, or declare the result in K or delta_degC",
                    to.name()));
  }
  if (to.is_temperature() && !to.is_difference && has_weight(heat, 1)) {
    if (heat.lowered && zero == 0 && heat.zero != 0) {
      amendments_.refuse(
          "a temperature less a number may be a temperature or a difference; declare the result "
          "in delta_degC, or make the number a parameter in delta_degC");
    }
    return rebase(heat, zero);
  }
  // A balance or a first-order lag is linear, and its result counts from the same zero.
  const bool is_balance = to.is_rate || heat.anchors.size() > 1;
  const bool on_own_scale =
      wanted ? zero == heat.zero && is_balance
             : operand.declared.size() == 1 && (is_balance || operand.kind != Operand::Kind::open);
  const bool is_temperature = to.is_temperature() && !to.is_difference;
  if (heat.zero == 0 && (zero == 0 || to.is_rate)) return;
  const bool is_named = heat.pinned && (!is_temperature || zero == heat.zero);
  const bool is_linear = !heat.divided && (on_own_scale || (is_heat(to) && !heat.absolute));
  take_as_typed(heat, is_named || is_linear);
}

}  // namespace twind
