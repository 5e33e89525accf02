#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "sim_core/text.hpp"
#include "sim_core/units/unit.hpp"
#include "sim_core/units/unit_words.hpp"

namespace twind {
namespace {

using Words = std::map<std::string_view, std::string_view>;

// clang-format off
/// What engineers mean by words that UDUNITS lacks or reads otherwise (its mph is a milliphot).
const Words kAliases{
    {"deg", "degree"}, {"rev", "turn"}, {"RPM", "rpm"}, {"mins", "min"}, {"hrs", "h"},
    {"secs", "s"}, {"Nm", "N m"}, {"mNm", "mN m"}, {"kNm", "kN m"}, {"Nmm", "N mm"},
    {"Nms", "N m s"}, {"Ns", "N s"}, {"Vs", "V s"}, {"As", "A s"}, {"Ws", "W s"}, {"Pas", "Pa s"},
    {"mPas", "mPa s"}, {"kgm", "kg m"}, {"Ah", "A h"}, {"mAh", "mA h"}, {"Wh", "W h"},
    {"kWh", "kW h"}, {"MWh", "MW h"}, {"GWh", "GW h"}, {"var", "VA"}, {"kvar", "kVA"},
    {"mph", "mi/h"}, {"kph", "km/h"}, {"kmh", "km/h"}, {"kn", "knot"}, {"nmi", "nautical_mile"},
    {"gal", "gallon"}, {"gpm", "gallon/min"}, {"lpm", "L/min"}, {"cfm", "ft3/min"}, {"lbm", "lb"},
    {"lbs", "lb"}, {"psia", "psi"}, {"bara", "bar"}, {"cP", "mPa s"}, {"mmH2O", "0.1 cmH2O"},
    {"inH2O", "2.54 cmH2O"}, {"pu", "1"}, {"M", "mol/L"}, {"mM", "mmol/L"}, {"people", "1"},
    {"person", "1"}, {"persons", "1"}, {"delta_K", "K"}, {"delta_degC", "K"},
    {"delta_degF", "degR"}};

/// Words that UDUNITS would read as something seldom meant, and what to write for them.
const Words kTraps{
    {"a", "write A for amperes or yr for years"}, {"pa", "write Pa"}, {"PA", "write Pa"},
    {"mb", "write mbar"}, {"oz", "write avoirdupois_ounce or fluid_ounce"},
    {"ton", "write tonne or short_ton"}, {"R", "write degR or ohm"},
    {"pH", "leave the unit out for acidity, or write picohenry"},
    {"psig", "write psi, and add the atmosphere where it matters"},
    {"barg", "write bar, and add the atmosphere where it matters"}};

const std::array<std::string, 20> kCommon{
    "kg", "m", "s", "A", "K", "V", "W", "N", "J", "Pa", "kPa", "kW", "kWh", "Hz", "ohm", "degC",
    "degF", "rpm", "bar", "rad"};

/// Words reach UDUNITS in ASCII, because it passes over some other bytes in silence.
const std::vector<std::pair<absl::string_view, absl::string_view>> kPlainForms{
    {"**", "^"}, {"·", "*"}, {"⋅", "*"}, {"⁻", "-"}, {"¹", "1"}, {"²", "2"}, {"³", "3"}, {"⁴", "4"},
    {"\u03a9", "ohm"}, {"\u2126", "ohm"}, {"\u00b5", "u"}, {"\u03bc", "u"}, {"\u00a0", " "},
    {"°", "deg"}, {"º", "deg"}, {"℃", "degC"}, {"℉", "degF"}, {"° C", "degC"}, {"° F", "degF"},
    {"deg C", "degC"}, {"deg F", "degF"}, {"degree C", "degC"}, {"degree F", "degF"},
    {"degrees C", "degC"}, {"degrees F", "degF"}, {" per ", "/"}};
// clang-format on

/// Reads products, quotients and powers, and leaves single words to UDUNITS. Its own grammar takes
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
    const Unit unit = product();
    if (!rest_.empty()) refuse_form();
    if (!std::isnormal(unit.scale) || unit.scale < 0) refuse("give it a size above zero");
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
        unit = unit / power();
        continue;
      }
      if (divided) refuse("bracket what the / divides by, as in 'J/(kg K)', or put the / last");
      take("*.-");
      unit = unit * power();
    }
    return unit;
  }

  Unit power() {
    rest_ = trimmed(rest_);
    const Unit base = factor();
    if (!take("^")) {
      const auto exponent = number();
      return exponent ? raised(base, *exponent) : base;
    }
    const bool bracketed = take("(");
    const auto above = number();
    const auto below = bracketed && take("/") ? number() : 1;
    if (!above || !below || *below == 0 || (bracketed && !take(")"))) refuse_form();
    return raised(base, *above / *below);
  }

  Unit factor() {
    if (take("(")) {
      const Unit inner = product();
      if (!take(")")) refuse_form();
      return inner;
    }
    if (const auto size = number()) return {.scale = *size};
    const auto is_letter = [](unsigned char c) {
      return absl::ascii_isalpha(c) || c == '_' || c == '%';
    };
    auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    if (length == 0) refuse_form();
    if (rest_.substr(length - 1).starts_with("H2O")) length += 2;
    const std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return word(text);
  }

  Unit word(const std::string& text) const {
    if (const auto alias = kAliases.find(text); alias != kAliases.end()) {
      return UnitReader(alias->second, place_).read();
    }
    if (const auto trap = kTraps.find(text); trap != kTraps.end()) refuse(trap->second);
    if (const auto unit = look_up_unit(text)) return *unit;
    refuse(fmt::format("{} is unknown, so leave the unit out or respell it; {}", in_quotes(text),
                       suggest(text, kCommon)));
  }

  std::string_view whole_;
  const Place& place_;
  std::string plain_;
  std::string_view rest_;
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
