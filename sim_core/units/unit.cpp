#include "sim_core/units/unit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "sim_core/text.hpp"

namespace twind {
namespace {

bool same_power(double a, double b) { return std::abs(a - b) < 1e-9; }

bool counts_cycles(const Unit& unit) {
  const std::string& text = unit.spelling;
  return (text.ends_with("Hz") && text.size() <= 3) || text == "hertz" || text == "1/min";
}

}  // namespace

bool Unit::has_dimension_of(const Unit& other) const {
  return std::ranges::equal(powers, other.powers, same_power);
}

bool Unit::is_temperature() const { return has_dimension_of({.powers = {0, 0, 0, 0, 1}}); }

bool Unit::is_difference() const { return spelling.starts_with("delta_"); }

std::string Unit::name() const {
  if (!spelling.empty()) return in_quotes(spelling);
  for (const auto& [word, seconds] : {std::pair{"1/min", 60}, {"1/h", 3600}, {"1/d", 86400}}) {
    if (has_dimension_of({.powers = {0, 0, -1}}) && same_power(scale * seconds, 1)) {
      return in_quotes(word);
    }
  }
  std::string text = same_power(scale, 1) ? "" : fmt::format("{:g}", scale);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    if (same_power(powers[i], 0)) continue;
    text += fmt::format(" {}", kBases[i]);
    if (!same_power(powers[i], 1)) text += fmt::format("^{:g}", powers[i]);
  }
  return in_quotes(text.empty() ? "1" : trimmed(text));
}

Unit operator*(const Unit& a, const Unit& b) {
  Unit product{.scale = a.scale * b.scale, .angle = a.angle + b.angle};
  std::ranges::transform(a.powers, b.powers, product.powers.begin(), std::plus{});
  return product;
}

Unit operator/(const Unit& a, const Unit& b) { return a * raised(b, -1); }

Unit raised(const Unit& unit, double power) {
  Unit result{.powers = unit.powers, .scale = std::pow(unit.scale, power)};
  result.angle = unit.angle * power;
  for (double& each : result.powers) each *= power;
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

Conversion conversion(const Unit& from, const Unit& to) {
  Conversion result{.factor = from.scale / to.scale};
  if (counts_cycles(from) && to.angle == 1) result.factor *= 2 * std::numbers::pi;
  if (counts_cycles(to) && from.angle == 1) result.factor /= 2 * std::numbers::pi;
  if (std::abs(result.factor - 1) < 1e-13) result.factor = 1;  // Rounding, as in L against dm3.
  if (from.is_temperature() && !from.is_difference() && !to.is_difference()) {
    result.shift = (from.offset - to.offset) / to.scale;
  }
  return result;
}

}  // namespace twind
