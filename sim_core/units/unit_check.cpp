// A variable in K may be a temperature or a rise, and beside degC or degF that matters. So each
// way to read the expression is tried, and those that make physical sense must agree.

#include "sim_core/units/unit_check.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/units/unit_walk.hpp"

namespace twind {
namespace {

using Names = std::set<std::string>;

/// A parameter in K whose default is below this is a rise where it could be either, and one above
/// the second a temperature. Between them lie both liquid nitrogen and the rise of a winding.
constexpr double kSurelyRise = 60;
constexpr double kSurelyTemperature = 200;

/// The most terms to walk for one expression, over all its readings.
constexpr std::size_t kMostWalked = 200'000;

struct Candidate {
  Names rises;
  UnitReading reading;
};

struct TemperatureNames {
  std::map<std::string, std::optional<double>> absolute;  ///< With a parameter's default, in K.
  bool any_offset = false;
};

TemperatureNames temperature_names(const Syntax& syntax, const UnitLookup& lookup,
                                   const Wanted& wanted) {
  TemperatureNames names{{}, wanted.unit && wanted.unit->offset != 0};
  for (const Term& term : syntax) {
    const NameUnits* units =
        term.token.kind == Token::Kind::name ? lookup(term.token.text) : nullptr;
    if (units == nullptr) continue;
    if ((units->argument && units->argument->offset != 0) ||
        (units->second_argument && units->second_argument->offset != 0) ||
        (units->implied && units->implied->heat.zero != 0)) {
      names.any_offset = true;
    }
    if (!units->value || !units->value->is_temperature() || units->value->is_difference) continue;
    if (units->value->offset != 0) {
      names.any_offset = true;
    } else if (auto& kelvins = names.absolute[term.token.text]; units->typical) {
      kelvins = *units->typical * units->value->scale;
    }
  }
  return names;
}

/// Every set of the names that might be rises.
std::vector<Names> choices_of_rises(const TemperatureNames& names, const Syntax& syntax,
                                    const Expression& source) {
  std::vector<Names> choices(1);
  for (const auto& [name, kelvins] : names.absolute) {
    if (choices.size() > 1 && 2 * choices.size() * syntax.size() > kMostWalked) {
      source.refuse(0,
                    "too many of its variables in K may be temperatures or rises; declare "
                    "rises in delta_degC, and all temperatures in one unit");
    }
    for (std::size_t i = 0, count = choices.size(); i < count; ++i) {
      choices.push_back(choices[i]);
      choices.back().insert(name);
    }
  }
  return choices;
}

/// Lower is likelier. A zero that cancels beats one that is taken as typed, and then a parameter's
/// default tells for or against.
std::pair<bool, int> implausibility(const Candidate& candidate, const TemperatureNames& names) {
  int against_defaults = 0;
  for (const auto& [name, kelvins] : names.absolute) {
    if (!kelvins) continue;
    const bool is_rise = candidate.rises.contains(name);
    if (is_rise ? *kelvins > kSurelyTemperature : *kelvins < kSurelyRise) ++against_defaults;
  }
  return {candidate.reading.as_typed, against_defaults};
}

[[noreturn]] void refuse_either(const Expression& source, const Names& one, const Names& other) {
  std::vector<std::string> unsure;
  std::ranges::set_symmetric_difference(one, other, std::back_inserter(unsure));
  source.refuse(0, fmt::format("{} may be a temperature or a rise, and the two give different "
                               "values; declare a rise in delta_degC, and a temperature in the "
                               "unit of the other temperatures here",
                               in_quotes(unsure.front())));
}

}  // namespace

CheckedSyntax check_units(const Syntax& syntax, const Expression& source, const UnitLookup& lookup,
                          const Wanted& wanted) {
  const TemperatureNames names = temperature_names(syntax, lookup, wanted);
  if (!names.any_offset) return walk_units(syntax, source, lookup, wanted, {}).checked;

  std::vector<Candidate> sound;
  std::exception_ptr first_fault;
  for (const Names& rises : choices_of_rises(names, syntax, source)) {
    try {
      sound.push_back({rises, walk_units(syntax, source, lookup, wanted, rises)});
    } catch (const InputError&) {
      if (!first_fault) first_fault = std::current_exception();
    }
  }
  if (sound.empty()) std::rethrow_exception(first_fault);

  const auto rank = [&](const Candidate& each) { return implausibility(each, names); };
  Candidate& best = *std::ranges::min_element(sound, {}, rank);
  const double value = best.reading.checked.result.heat.sample;
  for (const Candidate& other : sound) {
    const double gap = std::abs(other.reading.checked.result.heat.sample - value);
    if (rank(other) == rank(best) && gap > 1e-9 * (1 + std::abs(value))) {
      refuse_either(source, best.rises, other.rises);
    }
  }
  return std::move(best.reading.checked);
}

}  // namespace twind
