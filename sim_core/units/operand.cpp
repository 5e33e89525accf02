#include "sim_core/units/operand.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/core.h>

#include "sim_core/text.hpp"

namespace twind {
namespace {

using Kind = Operand::Kind;
using Heat = Operand::Heat;

constexpr std::size_t kMostRemarks = 20;  // of each kind, for one expression
constexpr double kTurn = 2 * std::numbers::pi;

bool near(double a, double b) { return std::abs(std::abs(a / b) - 1) < 2e-3; }
bool near_either_way(double a, double b) { return near(a, b) || near(a, 1 / b); }

bool is_one_of(const Unit& unit, std::initializer_list<decltype(Unit::powers)> dimensions) {
  return std::ranges::any_of(
      dimensions, [&](const auto& powers) { return unit.has_dimension_of({.powers = powers}); });
}

/// Energy, power and the like, which a balance may count from any zero of temperature.
bool is_heat(const Unit& unit) {
  return unit.powers[4] != 0 || is_one_of(unit, {{1, 2, -2}, {1, 2, -3}, {0, 2, -2}, {1, 0, -3}});
}

Operand like(const Operand& other) { return {{}, other.kind, other.unit, other.heat}; }

/// Whether `b` is the 273.15 or 459.67 that makes `a` absolute.
bool is_zero_of(const Operand& a, const Operand& b) {
  return a.has_offset() && a.is_temperature() && !b.has_offset() && b.number > 0 &&
         near(*b.number * (b.is_bare() ? a : b).unit.scale, a.unit.offset);
}

}  // namespace

void Scaler::say(std::vector<std::string>& lines, std::string_view message) const {
  if (lines.size() == kMostRemarks) return;
  std::string line = source_.place.say(fmt::format("in {}: {}", in_quotes(source_.text), message));
  if (std::ranges::find(lines, line) == lines.end()) lines.push_back(std::move(line));
}

void Scaler::notice(const Unit& unit) {
  about_gas_ = about_gas_ || is_one_of(unit, {{1, -1, -2}, {1, 2, -2, 0, -1, -1}});
}

void Scaler::convert(Operand& operand, Unit to, bool with_offset) {
  auto [factor, shift] = conversion(operand.unit, to);
  if (!with_offset) shift = 0;
  std::string steps;
  const auto apply = [&](const char* symbol, double number) {
    operand.syntax.push_back({{Token::Kind::number, fmt::format("{}", number), offset_, number}});
    operand.syntax.push_back({{Token::Kind::symbol, symbol, offset_}, 2});
    steps += fmt::format(" {} {:g}", symbol, number);
  };
  if (!std::isnormal(factor)) source_.refuse(offset_, "the unit is out of range; lower its power");
  if (factor != 1) {
    apply("*", factor);
    if (factors_.size() < kMostRemarks) factors_.push_back(factor);
  }
  if (shift != 0) apply(shift > 0 ? "+" : "-", std::abs(shift));
  if (!steps.empty()) {
    say(notes_, fmt::format("{} is scaled to {} by{}", operand.unit.name(), to.name(), steps));
    operand.number.reset();
  }
  operand.unit = std::move(to);
}

void Scaler::make_absolute(Operand& operand) {
  convert(operand, {.powers = operand.unit.powers, .spelling = "K"}, true);
}

void Scaler::settle(Operand& operand) {
  if (operand.heat != Heat::either) return;
  make_absolute(operand);
  operand.heat = Heat::none;
}

/// Whether both have units, of one dimension. If not, one is bare or unknown on return.
bool Scaler::agree(Operand& a, Operand& b) {
  if (a.kind == Kind::unknown || b.kind == Kind::unknown) return false;
  if (!b.has_offset()) settle(a);
  if (!a.has_offset()) settle(b);
  if (a.is_bare() || b.is_bare()) {
    // In 1 + mm/m the number is a pure one, not a count of thousandths.
    Operand& other = a.is_bare() ? b : a;
    if (!other.is_bare() && other.is_pure() && other.unit.spelling.empty())
      convert(other, {}, false);
    return false;
  }
  const bool alike = a.unit.has_dimension_of(b.unit);
  Operand& weaker = a.kind < b.kind ? a : b;
  if (weaker.kind == Kind::loose && (!alike || a.kind == b.kind)) {
    weaker.kind = Kind::bare;
    weaker.unit = {};
    return false;
  }
  if (alike) return true;
  source_.refuse(offset_, fmt::format("the units {} and {} do not agree{}; correct a unit, or give "
                                      "a number one by making it a parameter",
                                      a.unit.name(), b.unit.name(), spelling_hint(a.unit, b.unit)));
}

Operand Scaler::unify(std::span<Operand> operands) {
  Operand& lead = *std::ranges::max_element(operands, {}, [](const Operand& each) {
    return std::pair(each.kind == Kind::unknown ? Kind::bare : each.kind, each.has_offset());
  });
  bool unknown = false;
  for (Operand& other : operands) {
    unknown = unknown || other.kind == Kind::unknown;
    if (&other == &lead || !agree(lead, other)) continue;
    convert(other, lead.unit, lead.heat != Heat::none && other.heat != Heat::none);
  }
  return unknown ? Operand{} : like(lead);
}

Operand Scaler::add(Operand& a, Operand& b, bool subtract) {
  if (!subtract && (is_zero_of(a, b) || is_zero_of(b, a))) {
    Operand& level = a.has_offset() ? a : b;
    level.unit.offset = 0;
    level.unit.spelling.clear();
  }
  if (agree(a, b)) {
    if (a.heat != Heat::none && b.heat != Heat::none) {
      add_temperatures(a, b, subtract);
      return like(a);
    }
    const bool b_leads = b.heat != Heat::none && !subtract;
    convert(b_leads ? a : b, (b_leads ? b : a).unit, false);
    return like(b_leads ? b : a);
  }
  Operand sum = like(a.kind < b.kind ? b : a);
  const Operand& bare = a.kind < b.kind ? a : b;
  if (sum.is_bare() && a.number && b.number)
    sum.number = *a.number + (subtract ? -1 : 1) * *b.number;
  if (sum.kind != Kind::firm) return sum;
  if (bare.number == 1 && sum.is_pure() && sum.unit.scale != 1) {
    say(warnings_, fmt::format("the 1 counts as 1 {}; for the whole, write {:g}", sum.unit.name(),
                               1 / sum.unit.scale));
  }
  if (sum.is_temperature() && !sum.has_offset() && subtract && b.is_bare() && b.number > 0 &&
      near(*b.number * sum.unit.scale, kIce)) {
    sum.unit.offset = kIce;
    sum.unit.spelling = "degC";
  } else if (sum.is_pure() || (subtract && a.is_bare())) {
    sum.heat = Heat::none;
  } else if (subtract && sum.has_offset()) {
    sum.heat = Heat::moved;
  }
  return sum;
}

/// Leaves the unit and heat of the result in `a`.
void Scaler::add_temperatures(Operand& a, Operand& b, bool subtract) {
  const auto may_be_rise = [](const Operand& each) {
    return each.is_temperature() && !each.has_offset() && !(each.number > kLargestRise);
  };
  if (a.has_offset() && may_be_rise(b)) {
    convert(b, a.unit, false);
    if (subtract) a.heat = Heat::either;
    guessed_ = guessed_ || !b.number;
  } else if (b.has_offset() && may_be_rise(a) && !subtract) {
    convert(a, b.unit, false);
  } else {
    if (a.unit.offset != b.unit.offset && !a.is_temperature()) {
      say(warnings_,
          "its terms count temperature from different zeros; subtract the temperatures "
          "before multiplying, or give them one unit");
    }
    const bool lowered = may_be_rise(b) && b.number;
    convert(b, a.unit, true);
    if (subtract && !lowered) a.heat = Heat::none;
  }
}

Operand Scaler::multiply(Operand& a, Operand& b, bool divide) {
  settle(a);
  settle(b);
  if (a.kind == Kind::unknown || b.kind == Kind::unknown) return {};
  const bool by_number = a.is_bare() || b.is_bare();
  for (Operand* factor : {&a, &b}) {
    if (factor->is_bare()) factor->coefficient = factor->number.value_or(factor->coefficient);
    if (factor->heat == Heat::moved) factor->heat = Heat::none;
    if (!by_number && factor->is_pure() && factor->heat == Heat::none) convert(*factor, {}, false);
  }
  if (divide || (a.heat != Heat::none && b.heat != Heat::none)) warn_of_offset(b);
  if (b.heat != Heat::none) warn_of_offset(a);

  Operand product{.kind = std::max(a.kind, b.kind),
                  .unit = divide ? a.unit / b.unit : a.unit * b.unit};
  product.coefficient = divide ? a.coefficient / b.coefficient : a.coefficient * b.coefficient;
  coefficients_.insert(coefficients_.end(), {a.coefficient, b.coefficient, product.coefficient});
  if (const Operand& warm = a.heat != Heat::none || divide ? a : b; warm.heat != Heat::none) {
    product.heat = Heat::level;
    product.unit.offset = warm.unit.offset;
  }
  if (divide && b.heat != Heat::none) product.heat = Heat::none;
  if (product.is_bare() && a.number && b.number) product.number = product.coefficient;
  if (!by_number) return product;

  if (near_either_way(product.coefficient, kTurn)) {
    product.unit.angle = 0;  // The user is converting between Hz and rad/s.
  } else if (b.is_bare() || !divide) {
    product.unit.spelling = (b.is_bare() ? a : b).unit.spelling;
  }
  if (product.kind == Kind::loose && product.is_pure()) product.kind = Kind::bare;
  return product;
}

Operand Scaler::raise(Operand& base, std::optional<double> power) {
  if (base.kind == Kind::unknown) return {};
  settle(base);
  if (base.is_bare()) {
    Operand result = like(base);
    if (base.number && power) result.number = std::pow(*base.number, *power);
    return result;
  }
  if (power == 4 && base.heat == Heat::level && base.is_temperature()) make_absolute(base);
  warn_of_offset(base);
  if (base.unit.has_dimension_of({})) convert(base, {}, false);
  if (!power && !base.is_pure()) return {};
  Operand result{.kind = base.kind, .unit = raised(base.unit, power.value_or(1))};
  result.coefficient = std::pow(base.coefficient, power.value_or(1));
  return result;
}

void Scaler::warn_of_offset(const Operand& operand) {
  if (!operand.has_offset() || operand.heat != Heat::level) return;
  say(warnings_,
      "a temperature is used as it stands, not from absolute zero; add 273.15 to degC "
      "or 459.67 to degF, or subtract 0 if that is meant");
}

void Scaler::assign(Operand& operand, const Unit& wanted, std::string_view what) {
  if (wanted.offset == 0) settle(operand);
  if (operand.is_bare() || operand.kind == Kind::unknown) return;
  if (!operand.unit.has_dimension_of(wanted)) {
    if (operand.kind == Kind::loose) return;
    source_.refuse(offset_, fmt::format("{} needs the unit {} but gets {}{}; correct a unit, or "
                                        "give a number one by making it a parameter",
                                        what, wanted.name(), operand.unit.name(),
                                        spelling_hint(wanted, operand.unit)));
  }
  if (!operand.is_temperature() && (about_gas_ || !is_heat(wanted))) warn_of_offset(operand);
  if (operand.heat == Heat::either) {
    say(guessed_ ? warnings_ : notes_,
        "the K taken away count as a drop; for a difference, make the result delta_degC");
  }
  if (wanted.offset != 0 && operand.heat == Heat::none && about_gas_) {
    say(warnings_, fmt::format("the result is taken to be in {} with no offset; if it is an "
                               "absolute temperature, declare it in K",
                               wanted.name()));
  }
  convert(operand, wanted, operand.heat != Heat::none);
}

void Scaler::warn_of_repeats() {
  for (const double factor : factors_) {
    const auto repeats = [&](double held) {
      return !near(held, 1) && (near_either_way(held, factor) ||
                                (near(held, 60) && near_either_way(kTurn / 60, factor)));
    };
    if (std::ranges::none_of(coefficients_, repeats)) continue;
    say(warnings_, fmt::format("the units bring a factor of {:g}, which the equation seems to hold "
                               "already; if so, remove it from the equation",
                               std::max(factor, 1 / factor)));
  }
}

CheckedSyntax Scaler::finish(Operand whole, const std::optional<Unit>& wanted) {
  move_to(0);
  if (wanted && wanted->is_rate && whole.kind == Kind::firm && std::abs(whole.coefficient) != 1 &&
      wanted->has_dimension_of(whole.unit / second_unit())) {
    whole.unit = whole.unit / second_unit();
    say(warnings_, "its number is taken to be per second; make it a parameter with a unit");
  }
  if (wanted) {
    assign(whole, *wanted, wanted->is_rate ? "the rate" : "the value");
  } else {
    settle(whole);
  }
  warn_of_repeats();
  return {std::move(whole.syntax), whole.kind == Kind::firm ? whole.unit : wanted,
          std::move(notes_), std::move(warnings_)};
}

}  // namespace twind
