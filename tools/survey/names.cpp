#include "tools/survey/names.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/str_join.h>

#include "ingest/logs/column_name.hpp"
#include "sim_core/base/text.hpp"

namespace twind::survey {
namespace {

using ingest::is_among;

/// The last words of names that are taken for units, and what they stand for.
constexpr auto kUnitSuffixes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"c", "degC"},    {"degc", "degC"},    {"°c", "degC"},
    {"cel", "degC"},  {"celsius", "degC"}, {"f", "degF"},
    {"degf", "degF"}, {"°f", "degF"},      {"fahrenheit", "degF"},
    {"k", "K"},       {"kelvin", "K"},     {"v", "V"},
    {"volts", "V"},   {"mv", "mV"},        {"kv", "kV"},
    {"a", "A"},       {"amps", "A"},       {"ma", "mA"},
    {"w", "W"},       {"watts", "W"},      {"kw", "kW"},
    {"wh", "W h"},    {"kwh", "kWh"},      {"rpm", "rpm"},
    {"hz", "Hz"},     {"nm", "N m"},       {"pa", "Pa"},
    {"hpa", "hPa"},   {"kpa", "kPa"},      {"bar", "bar"},
    {"mbar", "mbar"}, {"psi", "psi"},      {"m", "m"},
    {"cm", "cm"},     {"mm", "mm"},        {"km", "km"},
    {"kg", "kg"},     {"deg", "deg"},      {"rad", "rad"},
    {"pct", "%"},     {"percent", "%"},    {"ppm", "ppm"},
    {"lpm", "L/min"}, {"gpm", "gpm"},      {"m3h", "m3/h"},
    {"kmh", "km/h"},
});

std::string_view suffix_unit(std::string_view word) {
  const auto* found =
      std::ranges::find_if(kUnitSuffixes, [&](const auto& entry) { return entry.first == word; });
  return found == kUnitSuffixes.end() ? std::string_view() : found->second;
}

}  // namespace

std::string folded(std::string_view name) { return absl::StrJoin(ingest::words_in(name), ""); }

bool is_generic_name(std::string_view name) {
  return is_among(folded(name), " value val v reading floatvalue ");
}

int id_rank(std::string_view name) {
  const std::string word = folded(name);
  if (is_among(word, " asset assetid assetname deviceid devid devicename deveui machineid "))
    return 4;
  if (is_among(word, " device machine sensorid meterid stationid unitid serial serialnumber bn "))
    return 3;
  if (is_among(word, " sensor meter station node host hostname mac publisherid room location "))
    return 2;
  return word == "id" ? 1 : 0;
}

int tag_rank(std::string_view name) {
  const std::string word = folded(name);
  if (is_among(word, " entityid statisticid tag tagname tagpath tagid field pointname nodeid "))
    return 3;
  if (is_among(word, " name n metric measurement variable signal channel key parameter type "))
    return 2;
  return is_among(word, " id sensor ") ? 1 : 0;
}

int stamp_rank(std::string_view name) {
  const std::string word = folded(name);
  if (is_among(word, " sourcetimestamp measuredat sampletime ")) return 4;
  if (is_among(word, " time timestamp ts t tst datetime stamp epoch unixtime timems timestampms "))
    return 3;
  if (is_among(word, " receivedat createdat lastseen lastupdated lastchanged date ")) return 2;
  return ingest::has_word(name, " time timestamp ts uptime millis micros ") ? 1 : 0;
}

bool is_housekeeping(std::string_view name) {
  return ingest::has_word(
      name,
      " id seq sequence count counter cnt fcnt index idx row no number port fport version code "
      "status quality rssi snr lqi linkquality battery batt heap uptime total channel dr "
      "bandwidth spreading bt bver unnamed ");
}

std::string unit_spelling(std::string_view written) {
  const std::string_view known = suffix_unit(lower_case(written));
  // Elsewhere the case matters: MV is not mV.
  return std::string(
      known.starts_with("deg") || written.size() > 2 ? (known.empty() ? written : known) : written);
}

NameAndUnit split_unit(std::string_view name) {
  if (const std::string_view unit = ingest::bracketed_in(name); !unit.empty()) {
    return {folded(name.substr(0, name.find_first_of("(["))), unit_spelling(unit), true};
  }
  for (const std::string_view mark : {" in ", ",", "/"}) {
    const std::size_t at = name.find(mark);
    if (at == std::string_view::npos) continue;
    return {folded(name.substr(0, at)), unit_spelling(trimmed(name.substr(at + mark.size()))),
            true};
  }
  std::vector<std::string> words = ingest::words_in(name);
  const std::string_view unit = words.size() > 1 ? suffix_unit(words.back()) : "";
  if (!unit.empty()) words.pop_back();
  return {absl::StrJoin(words, ""), std::string(unit)};
}

}  // namespace twind::survey
