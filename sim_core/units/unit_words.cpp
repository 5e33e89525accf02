#include "sim_core/units/unit_words.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include <absl/strings/str_split.h>

#include "sim_core/base/text.hpp"
#include "sim_core/units/udunits.hpp"

namespace twind {
namespace {

using Words = std::map<std::string_view, std::string_view>;

// clang-format off
const Words kAliases{
    {"deg", "degree"}, {"rev", "turn"}, {"revs", "turn"}, {"rpm", "turn/min"}, {"RPM", "turn/min"},
    {"krpm", "1000 turn/min"}, {"rps", "turn/s"}, {"cps", "Hz"}, {"bpm", "1/min"},
    {"mins", "min"}, {"hrs", "h"}, {"Nm", "N m"}, {"mNm", "mN m"}, {"kNm", "kN m"},
    {"Nmm", "N mm"}, {"Ncm", "N cm"}, {"Nms", "N m s"}, {"Ns", "N s"}, {"Vs", "V s"},
    {"As", "A s"}, {"Ws", "W s"}, {"Pas", "Pa s"}, {"mPas", "mPa s"}, {"kgm", "kg m"},
    {"kgcm", "kg cm"}, {"gcm", "g cm"}, {"Ah", "A h"}, {"mAh", "mA h"}, {"Wh", "W h"},
    {"mWh", "mW h"}, {"kWh", "kW h"}, {"MWh", "MW h"}, {"GWh", "GW h"}, {"var", "VA"},
    {"kvar", "kVA"}, {"MMBtu", "1e6 Btu"}, {"mph", "mi/h"}, {"kph", "km/h"}, {"kmh", "km/h"},
    {"fpm", "ft/min"}, {"kn", "knot"}, {"nmi", "nautical_mile"}, {"gal", "gallon"},
    {"kgal", "1000 gallon"}, {"gpm", "gallon/min"}, {"gph", "gallon/h"}, {"lps", "L/s"},
    {"lpm", "L/min"}, {"lph", "L/h"}, {"cfm", "ft3/min"}, {"lbm", "lb"}, {"lbs", "lb"},
    {"psia", "psi"}, {"bara", "bar"}, {"cP", "mPa s"}, {"mH2O", "9806.65 Pa"},
    {"mmH2O", "9.80665 Pa"}, {"inH2O", "249.08891 Pa"}, {"pu", "1"}, {"M", "mol/L"},
    {"mM", "mmol/L"}, {"people", "1"}, {"person", "1"}, {"persons", "1"}, {"ct", "0.01 EUR"},
    {"kt", "knot"}, {"Mt", "1e6 tonne"}, {"ha", "hectare"}};

constexpr std::string_view kTon = "write tonne, short_ton or long_ton, or for cooling 3.517 kW";
constexpr std::string_view kGauge = "write psi or bar, and add the atmosphere where it matters";

/// In just this letter case.
const Words kAmbiguousSymbols{
    {"a", "write A for amperes or yr for years"}, {"pa", "write Pa"}, {"PA", "write Pa"},
    {"mb", "write mbar"}, {"R", "write degR or ohm"}, {"mt", kTon}, {"MT", kTon},
    {"pH", "leave the unit out for acidity, or write picohenry"},
    {"Cal", "write cal or kcal"}, {"gr", "write g or grain"}};

/// In any letter case.
const Words kAmbiguousWords{
    {"ton", kTon}, {"tons", kTon}, {"tph", "write tonne/h or short_ton/h"},
    {"oz", "write avoirdupois_ounce or fluid_ounce"}, {"psig", kGauge}, {"barg", kGauge},
    {"mbtu", "write kBtu for a thousand, or MMBtu for a million"},
    {"ppt", "write 1e-3 for parts per thousand, or 1e-12 for parts per trillion"},
    {"mil", "write mm, mL or 0.001 in"}, {"mils", "write mm, mL or 0.001 in"},
    {"cycle", "write rev for a turn, or 1 for a count"},
    {"cycles", "write rev for a turn, or 1 for a count"},
    {"cent", "write it like 0.01 USD"}, {"cents", "write it like 0.01 USD"},
    {"ph", "leave the unit out for acidity"}, {"fps", "write ft/s or Hz"}};

const std::map<std::string_view, double> kPrefixes{
    {"p", 1e-12}, {"n", 1e-9}, {"u", 1e-6}, {"m", 1e-3}, {"c", 1e-2}, {"d", 1e-1}, {"da", 1e1},
    {"h", 1e2}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}, {"P", 1e15}, {"f", 1e-15},
    {"pico", 1e-12}, {"nano", 1e-9}, {"micro", 1e-6}, {"milli", 1e-3}, {"centi", 1e-2},
    {"deci", 1e-1}, {"deka", 1e1}, {"hecto", 1e2}, {"kilo", 1e3}, {"mega", 1e6}, {"giga", 1e9},
    {"tera", 1e12}, {"peta", 1e15}, {"femto", 1e-15}};
// clang-format on

/// The symbols that take any prefix. On others, a trade's abbreviation would be misread: "uph",
/// units per hour, is no microphot.
constexpr std::string_view kPrefixed =
    "m g s sec A K mol cd rad sr Hz N Pa J W C V F ohm Ohm S Wb T H lm lx kat Bq Gy Sv L l bar VA "
    "eV cal St Torr torr bit byte Ci rem";

constexpr std::string_view kCurrencies =
    "AED ARS AUD BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KRW "
    "MXN MYR NGN NOK NZD PHP PKR PLN RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR";

bool is_listed(std::string_view word, std::string_view list) {
  const auto words = absl::StrSplit(absl::string_view(list.data(), list.size()), ' ');
  return std::find(words.begin(), words.end(), std::string(word)) != words.end();
}

std::string_view entry(const Words& words, std::string_view word) {
  const auto found = words.find(word);
  return found == words.end() ? "" : found->second;
}

std::optional<Unit> without_prefix(const std::string& word) {
  if (is_listed(word, kCurrencies)) return Unit{.currencies = {{word, 1}}};
  std::optional<Unit> unit = listed_unit(word);
  if (!unit) return std::nullopt;
  if (unit->has_dimension_of(second_unit()) && unit->scale > 1) {
    unit->clock = unit->scale;
    unit->clock_power = 1;
  }
  if (unit->is_pure()) unit->ratio = unit->scale;
  if (unit->angle == 1 && unit->has_scale_of({.scale = 2 * std::numbers::pi})) unit->turns = 1;
  if (unit->is_frequency() && unit->angle == 0) unit->cycles = 1;
  return unit;
}

}  // namespace

std::string_view remedy_for_ambiguous(const std::string& word) {
  const std::string_view remedy = entry(kAmbiguousSymbols, word);
  return remedy.empty() ? entry(kAmbiguousWords, lower_case(word)) : remedy;
}

std::string_view alias_of(const std::string& word) { return entry(kAliases, word); }

std::optional<Unit> unit_of_word(const std::string& word) {
  if (auto unit = without_prefix(word)) return unit;
  for (const auto& [prefix, size] : kPrefixes) {
    const bool is_spelled_out = prefix.size() > 2;
    if (!(is_spelled_out ? lower_case(word) : word).starts_with(prefix)) continue;
    const std::string rest = word.substr(prefix.size());
    const bool fits = is_spelled_out || is_listed(rest, kPrefixed) ||
                      (prefix == "k" && rest.size() > 1) ||
                      (prefix == "M" && is_listed(rest, kCurrencies));
    std::optional<Unit> unit = fits ? without_prefix(rest) : std::nullopt;
    if (!unit || unit->offset != 0) continue;
    unit->scale *= size;
    return unit;
  }
  return std::nullopt;
}

}  // namespace twind
