#include "ingest/logs/time/time_header.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/column_name.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::string_view kTimeWords =
    " time times timestamp stamp tstamp datetime date t ts epoch unixtime elapsed clock datum zeit "
    "uhrzeit zeitstempel zeitpunkt fecha hora heure tijd ";

/// Words that leave a name of time what it is.
constexpr std::string_view kFillers =
    " in of and utc gmt z local unix posix iso iso8601 rel relative abs absolute ";

constexpr std::array<std::pair<std::string_view, StampUnit>, 7> kTimeUnits{{
    {" s sec secs second seconds sek sekunden ", StampUnit::s},
    {" ms msec msecs millis millisec millisecond milliseconds ", StampUnit::ms},
    {" us \u00b5s \u03bcs usec micros microsec microsecond microseconds ", StampUnit::us},
    {" ns nsec nanos nanosecond nanoseconds ", StampUnit::ns},
    {" min mins minute minutes minuten ", StampUnit::min},
    {" h hr hrs hour hours std stunden ", StampUnit::h},
    {" d day days tage ", StampUnit::d},
}};

/// Alone, these are as likely a part of a date, a minimum or a height.
constexpr std::string_view kDoubtfulUnits = " s us min minute h hr hour d day std ";

constexpr std::string_view kOtherCounts =
    " m ps cs ds week weeks wk month months year years yr tick ticks sample samples cycle cycles "
    "frame frames step steps index tenths hundredths jd mjd doy ";

/// Several zones share most of these, and loggers write them whether or not summer time applies.
constexpr std::string_view kZoneAbbreviations =
    " cet cest mez mesz eet eest bst est edt cst cdt mst mdt pst pdt akst akdt hst ast adt ist jst "
    "kst hkt msk sast aest aedt acst acdt awst nzst nzdt ";
constexpr std::string_view kZoneHints =
    " local localtime lokal ortszeit lt lst eastern central mountain pacific et ct mt pt wet west "
    "sgt brt ";

std::optional<StampUnit> unit_called(std::string_view word) {
  for (const auto& [words, unit] : kTimeUnits) {
    if (is_among(word, words)) return unit;
  }
  return std::nullopt;
}

bool starts_with_digit(std::string_view word) {
  return !word.empty() && word.front() >= '0' && word.front() <= '9';
}

bool is_time_word(std::string_view word) { return is_among(word, kTimeWords); }

bool is_vague_zone(std::string_view word) {
  return is_among(word, kZoneAbbreviations) || is_among(word, kZoneHints);
}

bool belongs_with_time(std::string_view word) {
  return is_time_word(word) || is_among(word, kFillers) || is_vague_zone(word) ||
         starts_with_digit(word) || unit_called(word) || is_among(word, kOtherCounts);
}

/// `note` is what stands in brackets or in the row of units.
void read_unit(const std::vector<std::string>& name, std::string_view note, TimeHeader& header) {
  const std::vector<std::string> noted = words_in(lower_case(note));
  for (const std::vector<std::string>* words : {&noted, &name}) {
    bool multiple = false;  // As in "0.1 s" and "time_100ms".
    for (const std::string& word : *words) {
      const std::size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
      const std::string_view letters = std::string_view(word).substr(digits);
      multiple = multiple || digits > 0 || word.starts_with("x1");
      const auto unit = unit_called(letters);
      if (unit && !multiple) header.unit = unit;
      if ((unit && multiple) || is_among(letters, kOtherCounts)) {
        header.unknown_unit = words == &noted ? std::string(note) : absl::StrJoin(name, " ");
      }
    }
    if (header.unit || !header.unknown_unit.empty()) return;
  }
  if (!std::ranges::all_of(noted, belongs_with_time)) header.unknown_unit = note;
}

/// The offset after UTC or GMT, or in brackets by itself.
void read_offset(const std::string& text, std::string_view note, TimeHeader& header) {
  const std::size_t name = std::min(text.find("utc"), text.find("gmt"));
  if (name == std::string::npos) {
    if (parse_utc_offset(note)) header.zone = load_zone(note);
    return;
  }
  std::string offset =
      text.substr(name, text.find_first_not_of(" +-:.0123456789", name + 3) - name);
  std::erase(offset, ' ');
  if (offset.find_first_of("0123456789") == std::string::npos) offset = "utc";
  header.zone = load_zone(offset);
  if (!header.zone) header.vague_zone = offset;
}

bool looks_like_abbreviation(std::string_view note) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return note.size() >= 3 && note.size() <= 4 && note.ends_with('T') &&
         std::ranges::all_of(note, is_capital);
}

void read_header_zone(const std::string& text, std::string_view note, TimeHeader& header) {
  const std::vector<std::string> parts = absl::StrSplit(text, absl::ByAnyChar(" ()[],"));
  for (const std::string& part : parts) {
    if (part.find('/') != std::string::npos) header.zone = load_zone(part);
    if (header.zone) return;
  }
  for (const char* region : {"Europe/", "America/", "Asia/", "Australia/", "Africa/"}) {
    if (note.size() > 3)
      header.zone = load_zone(region + absl::StrReplaceAll(std::string(note), {{" ", "_"}}));
    if (header.zone) return;
  }
  const std::vector<std::string> words = words_in(text);
  if (has_word(text, " utc gmt z ") || parse_utc_offset(note)) {
    read_offset(absl::StrReplaceAll(lower_case(text), {{"\u2212", "-"}}), note, header);
  }
  if (header.zone && header.zone != absl::UTCTimeZone()) return;
  if (const auto vague = std::ranges::find_if(words, is_vague_zone); vague != words.end()) {
    header.zone.reset();
    header.vague_zone = *vague;
  } else if (!header.zone && looks_like_abbreviation(note)) {
    header.vague_zone = note;
  }
}

DateOrder order_in(const std::string& text) {
  const std::size_t day = text.find("dd"), month = text.find("mm"), year = text.find("yy");
  if (std::max({day, month, year}) == std::string::npos) return DateOrder::unknown;
  if (year < month) return month < day ? DateOrder::year_first : DateOrder::unknown;
  return day < month ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace

TimeHeader read_time_header(std::string_view name, std::string_view unit_row) {
  const std::string text = std::string(name) + ' ' + std::string(unit_row);
  const std::string_view note = unit_row.empty() ? bracketed_in(name) : unit_row;
  const std::vector<std::string> words = words_in(name.substr(0, name.find_first_of("([")));
  TimeHeader header{.order = order_in(lower_case(text))};
  read_header_zone(text, note, header);
  read_unit(words, note, header);

  const auto is_sure = [](const std::string& word) {
    return is_time_word(word) || (unit_called(word) && !is_among(word, kDoubtfulUnits));
  };
  const bool is_labview = lower_case(name) == "x_value";
  header.names_time = is_labview || (std::ranges::any_of(words, is_sure) &&
                                     std::ranges::all_of(words, belongs_with_time));
  header.mentions_time = has_word(name, kTimeWords);
  // A lone t is the time, but T and "t (degC)" are temperatures.
  if (words == std::vector<std::string>{"t"} && !header.unit &&
      (name.front() == 'T' || !header.unknown_unit.empty())) {
    header.names_time = header.mentions_time = false;
  }
  return header;
}

bool may_mean(std::string_view vague_zone, const absl::TimeZone& zone) {
  if (!is_among(vague_zone, kZoneAbbreviations)) return true;
  if (zone == absl::UTCTimeZone()) return false;
  const std::string wanted =
      absl::StrReplaceAll(std::string(vague_zone), {{"mez", "cet"}, {"mesz", "cest"}});
  return std::ranges::any_of(std::array{1, 7}, [&](int month) {
    const std::string used =
        lower_case(zone.At(absl::FromCivil(absl::CivilDay(2020, month), zone)).zone_abbr);
    return used == wanted || used.starts_with('+') || used.starts_with('-');
  });
}

std::string stem_of(std::string_view name) {
  std::vector<std::string> words = words_in(name);
  std::erase_if(words, is_time_word);
  return absl::StrReplaceAll(absl::StrJoin(words, ""), {{"date", ""}, {"time", ""}});
}

}  // namespace twind::ingest
