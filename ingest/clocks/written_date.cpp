#include "ingest/clocks/written_date.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include <absl/strings/match.h>

#include "ingest/payload/decimal.hpp"
#include "ingest/payload/scanner.hpp"

namespace twind::ingest {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;
using std::chrono::year_month_day;

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

/// Years of two digits run from 1969 to 2068, as in POSIX.
constexpr int kFirstShortYear = 69;

/// Too large for any part of a date, so that one range check also refuses bad digits.
constexpr int kUnreadable = 99'999;

int digits_value(std::string_view digits, std::size_t fewest, std::size_t most) {
  if (digits.size() < fewest || digits.size() > most) return kUnreadable;
  int value = 0;
  for (const char digit : digits) {
    if (digit > '9') return kUnreadable;
    value = value * 10 + (digit - '0');
  }
  return value;
}

/// Whether the word is the start of `name`, in any letter case.
bool begins(std::string_view name, std::string_view word) {
  return absl::StartsWithIgnoreCase({name.data(), name.size()}, {word.data(), word.size()});
}

bool is(std::string_view name, std::string_view word) {
  return word.size() == name.size() && begins(name, word);
}

/// The place, from 1, of the name that the word spells or shortens to three letters or more.
int place_among(std::span<const std::string_view> names, std::string_view word) {
  if (word.size() < 3 || word.front() <= '9') return kUnreadable;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (begins(names[i], word)) return static_cast<int>(i) + 1;
  }
  return kUnreadable;
}

std::optional<year_month_day> calendar_day(std::string_view year, int month, std::string_view day) {
  int full_year = digits_value(year, 4, 4);
  if (const int yy = digits_value(year, 2, 2); yy != kUnreadable) {
    full_year = yy + (yy < kFirstShortYear ? 2000 : 1900);
  }
  const int day_of_month = digits_value(day, 1, 2);
  if (full_year == kUnreadable || month > 12 || day_of_month > 31) return std::nullopt;
  const year_month_day date = std::chrono::year(full_year) / month / day_of_month;
  return date.ok() ? std::optional(date) : std::nullopt;
}

/// The three parts of a date, each digits or a word, in the order written.
struct DateParts {
  std::string_view first{};
  std::string_view second{};
  std::string_view third{};
  char separator = '\0';
};

std::string_view take_part(Scanner& in) {
  const std::string_view digits = in.digits();
  return digits.empty() ? in.letters() : digits;
}

char take_separator(Scanner& in) {
  const char mark = in.peek();
  if (mark == '-' || mark == '/' || mark == '.' || mark == ',') in.take(mark);
  in.skip_spaces();
  return mark;
}

DateParts take_date_parts(Scanner& in) {
  std::string_view first = take_part(in);
  if (first.size() == 8 && in.peek() == 'T') {
    return {first.substr(0, 4), first.substr(4, 2), first.substr(6), '-'};
  }
  if (place_among(kWeekdays, first) != kUnreadable) {
    take_separator(in);
    first = take_part(in);
  }
  DateParts parts{.first = first, .separator = take_separator(in)};
  parts.second = take_part(in);
  take_separator(in);
  parts.third = in.digits();
  return parts;
}

/// A date such as 3/1/2026, in which nothing but the values tells the day from the month.
std::optional<year_month_day> ordered_day(const DateParts& parts, DateOrder order) {
  const auto day_first = calendar_day(parts.third, digits_value(parts.second, 1, 2), parts.first);
  const auto month_first = calendar_day(parts.third, digits_value(parts.first, 1, 2), parts.second);
  if (order == DateOrder::year_first) return std::nullopt;
  if (order != DateOrder::unknown) return order == DateOrder::day_first ? day_first : month_first;
  if (parts.third.size() == 2) return std::nullopt;  // 26/03/01 may even start with its year
  if (parts.separator == '.' || !month_first || day_first == month_first) return day_first;
  return day_first ? std::nullopt : month_first;
}

std::optional<year_month_day> day_of(const DateParts& parts, DateOrder order) {
  const bool marked = parts.separator == '-' || parts.separator == '/' || parts.separator == '.';
  const int named_month = place_among(kMonths, parts.second);
  const bool short_year_first = order == DateOrder::year_first && parts.third.size() <= 2;
  if (marked && digits_value(parts.first, short_year_first ? 2 : 4, 4) != kUnreadable) {
    return calendar_day(parts.first, std::min(named_month, digits_value(parts.second, 1, 2)),
                        parts.third);
  }
  if (named_month != kUnreadable) return calendar_day(parts.third, named_month, parts.first);
  if (const int month = place_among(kMonths, parts.first); month != kUnreadable) {
    return calendar_day(parts.third, month, parts.second);
  }
  return marked ? ordered_day(parts, order) : std::nullopt;
}

/// The hour on a 24-hour clock, taking AM or PM if one comes next.
int take_half_of_day(Scanner& in, int hour) {
  Scanner ahead = in;
  ahead.skip_spaces();
  const std::string_view word = ahead.letters();
  const bool afternoon = is("pm", word);
  if (!afternoon && !is("am", word)) return hour;
  in = ahead;
  return hour < 1 || hour > 12 ? kUnreadable : hour % 12 + (afternoon ? 12 : 0);
}

std::optional<Duration> take_time_of_day(Scanner& in) {
  std::string_view hh = in.digits();
  std::string_view mm;
  std::optional<std::string_view> ss;
  if (hh.size() == 6) {
    ss = hh.substr(4);
    mm = hh.substr(2, 2);
    hh = hh.substr(0, 2);
  } else if (in.take(':')) {
    mm = in.digits();
    if (in.take(':')) ss = in.digits();
  }
  Duration fraction{};
  if (ss && (in.take('.') || in.take(','))) {
    const Decimal decimals{.fraction = in.digits()};
    if (decimals.fraction.empty()) return std::nullopt;
    fraction = Duration(*decimals.scaled(9));
  }
  const int hour = take_half_of_day(in, digits_value(hh, 1, 2));
  const int minute = digits_value(mm, 2, 2);
  const int second = ss ? digits_value(*ss, 2, 2) : 0;
  const Duration time = hours(hour) + minutes(minute) + seconds(second) + fraction;
  // ISO 8601 allows 24:00 for the end of a day, and 60 for a leap second.
  if ((hour > 23 && time != hours(24)) || minute > 59 || second > 60) return std::nullopt;
  return time;
}

/// mosquitto_sub 2.0.11 writes local time, a Z and then the offset: so an offset overrules a name.
std::optional<minutes> take_offset(Scanner& in) {
  const std::string_view name = in.letters();
  if (!name.empty() && !is("z", name) && !is("utc", name) && !is("gmt", name)) return std::nullopt;
  const int sign = in.sign();
  if (sign == 0) return name.empty() ? std::nullopt : std::optional(minutes(0));
  std::string_view hh = in.digits();
  std::string_view mm = "00";
  if (hh.size() == 4) {
    mm = hh.substr(2);
    hh = hh.substr(0, 2);
  } else if (in.take(':')) {
    mm = in.digits();
  }
  const int hour = digits_value(hh, 1, 2);
  const int minute = digits_value(mm, 2, 2);
  if (hour > 23 || minute > 59) return std::nullopt;
  return sign * (hours(hour) + minutes(minute));
}

}  // namespace

std::optional<WrittenDate> parse_written_date(std::string_view text, DateOrder order) {
  Scanner in(text);
  const DateParts parts = take_date_parts(in);
  const auto day = day_of(parts, order);
  if (!day) return std::nullopt;
  WrittenDate date{.day = *day};
  if (in.done()) return date;

  if (!in.take('T') && !in.take('t') && !in.take(' ') && !in.take(',')) return std::nullopt;
  in.skip_spaces();
  const auto time_of_day = take_time_of_day(in);
  if (!time_of_day) return std::nullopt;
  date.time_of_day = *time_of_day;
  if (in.done()) return date;

  in.skip_spaces();
  date.offset = take_offset(in);
  return date.offset && in.done() ? std::optional(date) : std::nullopt;
}

std::optional<WrittenDate> parse_time_of_day(std::string_view text) {
  return parse_written_date("1970-01-01 " + std::string(text), DateOrder::unknown);
}

std::optional<minutes> parse_utc_offset(std::string_view text) {
  Scanner in(text);
  const auto offset = take_offset(in);
  return in.done() ? offset : std::nullopt;
}

}  // namespace twind::ingest
