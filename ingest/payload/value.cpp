#include "ingest/payload/value.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "ingest/payload/decimal.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::size_t kLongestWord = 15;

constexpr auto kOnWords = std::to_array<std::string_view>({"true", "on", "yes"});
constexpr auto kOffWords = std::to_array<std::string_view>({"false", "off", "no"});

/// What programming languages, home automation, Arduino's print, spreadsheets and historians write
/// for no value.
constexpr auto kMissingWords = std::to_array<std::string_view>(
    {"",           "null",        "none",       "nil",         "undefined",
     "undef",      "unavailable", "unknown",    "ovf",         "na",
     "n/a",        "<na>",        "-",          "--",          "---",
     "#n/a",       "#div/0!",     "#num!",      "#value!",     "(null)",
     "\\n",        "no data",     "bad",        "bad input",   "i/o timeout",
     "comm fail",  "shutdown",    "intf shut",  "scan off",    "pt created",
     "configure",  "calc failed", "over range", "under range", "out of serv",
     "not connect"});

constexpr Value kMissing{.kind = Value::Kind::missing};
constexpr Value kNotAValue{.kind = Value::Kind::not_a_value};

constexpr Value number(double value) { return {.kind = Value::Kind::number, .number = value}; }

Value parse_word(std::string_view text) {
  if (text.size() > kLongestWord) return kNotAValue;
  const std::string word = lower_case(text);
  const auto among = [&word](const auto& words) {
    return std::ranges::find(words, word) != words.end();
  };
  if (among(kOnWords)) return number(1);
  if (among(kOffWords)) return number(0);
  return among(kMissingWords) ? kMissing : kNotAValue;
}

}  // namespace

Value parse_value(std::string_view text) {
  text = trimmed(text);
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data() + (plus ? 1 : 0), end, value);
  if (error == std::errc::invalid_argument || stop != end) return parse_word(text);
  if (error == std::errc::result_out_of_range) {
    const auto written = Decimal::parse(text);
    return written && written->magnitude() < 0 ? number(0) : kMissing;
  }
  return std::isfinite(value) ? number(value) : kMissing;
}

}  // namespace twind::ingest
