#include "sim_core/units/unit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind {
namespace {

bool same_power(double a, double b) { return std::abs(a - b) < 1e-9; }

}  // namespace

bool Unit::has_dimension_of(const Unit& other) const {
  return std::ranges::equal(powers, other.powers, same_power) && currencies == other.currencies;
}

bool Unit::has_scale_of(const Unit& other) const { return same_power(scale / other.scale, 1); }

bool Unit::is_temperature() const { return has_dimension_of({.powers = {0, 0, 0, 0, 1}}); }

bool Unit::is_frequency() const { return has_dimension_of({.powers = {0, 0, -1}}); }

std::string Unit::name() const {
  if (!spelling.empty()) return in_quotes(spelling);
  for (const auto& [word, seconds] : {std::pair{"1/min", 60}, {"1/h", 3600}, {"1/d", 86400}}) {
    if (is_frequency() && same_power(scale * seconds, 1)) return in_quotes(word);
  }
  std::string text = same_power(scale, 1) ? "" : fmt::format("{:g}", scale);
  const auto add = [&](std::string_view base, double power) {
    if (same_power(power, 0)) return;
    text += fmt::format(" {}", base);
    if (!same_power(power, 1)) text += fmt::format("^{:g}", power);
  };
  for (const auto& [currency, power] : currencies) add(currency, power);
  for (std::size_t i = 0; i < powers.size(); ++i) add(kBases[i], powers[i]);
  return in_quotes(text.empty() ? "1" : trimmed(text));
}

Unit operator*(const Unit& a, const Unit& b) {
  Unit product{.scale = a.scale * b.scale,
               .currencies = a.currencies,
               .angle = a.angle + b.angle,
               .turns = a.turns + b.turns,
               .cycles = a.cycles + b.cycles,
               .clock = a.clock * b.clock,
               .clock_power = a.clock_power + b.clock_power,
               .ratio = a.ratio * b.ratio};
  std::ranges::transform(a.powers, b.powers, product.powers.begin(), std::plus{});
  for (const auto& [currency, power] : b.currencies) product.currencies[currency] += power;
  std::erase_if(product.currencies, [](const auto& each) { return each.second == 0; });
  return product;
}

Unit operator/(const Unit& a, const Unit& b) { return a * raised(b, -1); }

Unit raised(const Unit& unit, double power) {
  if (power == 0) return {};
  Unit result{.powers = unit.powers,
              .scale = std::pow(unit.scale, power),
              .currencies = unit.currencies,
              .angle = unit.angle * power,
              .turns = unit.turns * power,
              .cycles = unit.cycles * power,
              .clock = std::pow(unit.clock, power),
              .clock_power = unit.clock_power * power,
              .ratio = std::pow(unit.ratio, power)};
  for (double& each : result.powers) each *= power;
  for (auto& [currency, each] : result.currencies) each *= power;
  return result;
}

Unit second_unit() { return {.powers = {0, 0, 1}, .spelling = "s"}; }

std::optional<Unit> per_second(const std::optional<Unit>& unit) {
  if (!unit) return std::nullopt;
  Unit rate = *unit / second_unit();
  if (!unit->spelling.empty()) rate.spelling = unit->spelling + "/s";
  rate.is_rate = true;
  return rate;
}

double cycles_against_angles(const Unit& from, const Unit& to) {
  const double cycles = from.cycles - to.cycles;
  return same_power(cycles, to.angle - from.angle) ? cycles : 0;
}

Conversion conversion(const Unit& from, const Unit& to) {
  const double turns = std::pow(2 * std::numbers::pi, cycles_against_angles(from, to));
  Conversion result{.factor = turns * from.scale / to.scale};
  if (std::abs(result.factor - 1) < 1e-13) result.factor = 1;  // Rounding, as in L against dm3.
  if (from.is_temperature() && !from.is_difference && !to.is_difference) {
    result.shift = (from.offset - to.offset) / to.scale;
  }
  return result;
}

}  // namespace twind
