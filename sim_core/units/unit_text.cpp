#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/units/unit.hpp"
#include "sim_core/units/unit_words.hpp"

namespace twind {
namespace {

// clang-format off
const std::array<std::string, 20> kCommon{
    "kg", "m", "s", "A", "K", "V", "W", "N", "J", "Pa", "kPa", "kW", "kWh", "Hz", "ohm", "degC",
    "degF", "rpm", "bar", "rad"};

/// Words reach UDUNITS in ASCII, because it passes over some other bytes in silence.
const std::vector<std::pair<absl::string_view, absl::string_view>> kPlainForms{
    {"**", "^"}, {"·", "*"}, {"⋅", "*"}, {"⁻", "-"}, {"¹", "1"}, {"²", "2"}, {"³", "3"}, {"⁴", "4"},
    {"\u03a9", "ohm"}, {"\u2126", "ohm"}, {"\u00b5", "u"}, {"\u03bc", "u"}, {"\u00a0", " "},
    {"°", "deg"}, {"º", "deg"}, {"℃", "degC"}, {"℉", "degF"}, {"Δ", "delta_"}, {"€", "EUR"},
    {"$", "USD"}, {"£", "GBP"}, {"₂", "2"}, {" per ", "/"}};

/// What may follow "degrees", in any letter case, and the word that the two make.
const std::map<std::string, std::string> kTemperatureScales{
    {"c", "degC"}, {"celsius", "degC"}, {"centigrade", "degC"}, {"f", "degF"},
    {"fahrenheit", "degF"}, {"k", "K"}, {"kelvin", "K"}, {"r", "degR"}, {"rankine", "degR"}};
// clang-format on

std::size_t word_length(std::string_view text) {
  const auto is_letter = [](unsigned char c) {
    return absl::ascii_isalpha(c) || c == '_' || c == '%';
  };
  const auto length =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_letter) - text.begin());
  return length > 0 && text.substr(length - 1).starts_with("H2O") ? length + 2 : length;
}

/// A temperature times a number, as "degC/10" is, still counts from its own zero.
Unit joined(const Unit& a, const Unit& b, bool divide) {
  Unit unit = divide ? a / b : a * b;
  const bool a_is_number = a.is_pure() && !divide;
  if (!a_is_number && !b.is_pure()) return unit;
  unit.offset = (a_is_number ? b : a).offset;
  unit.is_difference = (a_is_number ? b : a).is_difference;
  return unit;
}

/// Reads products, quotients and powers, and leaves single words to unit_words.hpp. UDUNITS takes
/// "J/kg K" for J K/kg, and has no fractional powers.
class UnitReader {
 public:
  UnitReader(std::string_view text, const Place& place)
      : whole_(text),
        place_(place),
        plain_(absl::StrReplaceAll(std::string(text), kPlainForms)),
        rest_(plain_) {}

  Unit read() {
    if (whole_.size() > kLongestUnit) refuse(fmt::format("use at most {} bytes", kLongestUnit));
    Unit unit = product();
    if (!rest_.empty()) refuse_form();
    if (!std::isnormal(unit.scale) || unit.scale < 0) refuse("give it a size above zero");
    if (has_force_ && unit.has_dimension_of({.powers = {1, 2, -2}})) unit.angle -= 1;
    if (unit.is_frequency() && unit.angle == 0 && unit.clock_power == -1) unit.cycles = 1;
    return unit;
  }

 private:
  [[noreturn]] void refuse(std::string_view remedy) const {
    throw InputError(place_, fmt::format("cannot read the unit {}; {}", in_quotes(whole_), remedy));
  }
  [[noreturn]] void refuse_form() const { refuse("write it like 'N m', 'm/s^2' or 'J/(kg K)'"); }

  bool take(std::string_view any_of) {
    if (rest_.find_first_of(any_of) != 0) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool continues() {
    rest_ = trimmed(rest_);
    return !rest_.empty() && rest_.front() != ')';
  }

  std::optional<double> number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  Unit product() {
    Unit unit = rest_.starts_with('/') ? Unit{} : power();
    for (bool divided = false; continues();) {
      if (take("/")) {
        divided = true;
        unit = joined(unit, power(), true);
        continue;
      }
      if (divided) refuse("bracket what the / divides by, as in 'J/(kg K)', or put the / last");
      take("*.-");
      unit = joined(unit, power(), false);
    }
    return unit;
  }

  Unit power() {
    rest_ = trimmed(rest_);
    const Unit base = factor();
    if (!take("^")) {
      const auto exponent = number();
      return exponent && exponent != 1 ? raised(base, *exponent) : base;
    }
    const bool bracketed = take("(");
    const auto above = number();
    const auto below = bracketed && take("/") ? number() : 1;
    if (!above || !below || *below == 0 || (bracketed && !take(")"))) refuse_form();
    return above == below ? base : raised(base, *above / *below);
  }

  Unit factor() {
    if (take("(")) {
      const Unit inner = product();
      if (!take(")")) refuse_form();
      return inner;
    }
    if (const auto size = number()) return {.scale = *size};
    if (auto unit = temperature()) return *unit;
    const std::string text(rest_.substr(0, word_length(rest_)));
    if (text.empty()) refuse_form();
    if (rest_.starts_with("Nm3") || rest_.starts_with("Nm^3")) {
      refuse("write m3 for normal cubic metres, or 'N m3'");
    }
    rest_.remove_prefix(text.size());
    return word(text);
  }

  /// Such as "degC", "Deg. F", "degrees celsius" or "delta_degC".
  std::optional<Unit> temperature() {
    const std::string lower = lower_case(rest_);
    std::string_view rest = lower;
    const auto skip = [&](std::string_view start) {
      if (!rest.starts_with(start)) return false;
      rest.remove_prefix(start.size());
      rest.remove_prefix(std::min(rest.find_first_not_of(" _."), rest.size()));
      return true;
    };
    const bool is_difference = skip("delta");
    if (!skip("degrees") && !skip("degree") && !skip("deg") && !is_difference) return std::nullopt;
    const auto scale = kTemperatureScales.find(std::string(rest.substr(0, word_length(rest))));
    if (scale == kTemperatureScales.end()) return std::nullopt;
    rest_.remove_prefix(lower.size() - rest.size() + scale->first.size());
    Unit unit = word(scale->second);
    unit.is_difference = is_difference;
    if (is_difference) unit.offset = 0;
    return unit;
  }

  Unit word(const std::string& text) {
    if (const auto remedy = remedy_for_ambiguous(text); !remedy.empty()) refuse(remedy);
    if (const auto alias = alias_of(text); !alias.empty()) {
      // A power belongs to the last of the words that are run together: kgm2 is kg m2.
      const bool is_product = alias.size() == text.size() + 1 && alias.find(' ') != alias.npos;
      const std::string_view power =
          is_product ? rest_.substr(0, rest_.find_first_not_of("^23")) : "";
      const std::string words = fmt::format("{}{}", alias, power == "^" ? "" : power);
      if (power != "^") rest_.remove_prefix(power.size());
      UnitReader inner(words, place_);
      const Unit unit = inner.product();
      has_force_ = has_force_ || inner.has_force_;
      return unit;
    }
    const std::optional<Unit> unit = unit_of_word(text);
    if (!unit) {
      refuse(fmt::format("{} is unknown, so leave the unit out or respell it; {}", in_quotes(text),
                         suggest(text, kCommon)));
    }
    has_force_ = has_force_ || unit->has_dimension_of({.powers = {1, 1, -2}});
    return *unit;
  }

  std::string_view whole_;
  const Place& place_;
  std::string plain_;
  std::string_view rest_;
  bool has_force_ = false;  ///< Which tells a torque from an energy.
};

}  // namespace

std::optional<Unit> parse_unit(std::string_view text, const Place& place) {
  text = trimmed(text);
  if (text.empty()) return std::nullopt;
  Unit unit = text == "-" ? Unit{} : UnitReader(text, place).read();
  unit.spelling = text;
  return unit;
}

std::string_view spelling_hint(const Unit& a, const Unit& b) {
  for (const std::string& text : {a.spelling, b.spelling}) {
    if (text == "C" || text == "C/s") return " (C is the coulomb; Celsius is degC)";
    if (text == "F" || text == "F/s") return " (F is the farad; Fahrenheit is degF)";
    if (text == "g") return " (g is the gram; the acceleration is gravity)";
  }
  return "";
}

}  // namespace twind
