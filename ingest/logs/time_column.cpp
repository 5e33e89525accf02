#include "ingest/logs/time_column.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/text.hpp"

namespace twind {
namespace {

/// "ms" for "Time (ms)", "time_ms" and "t in ms".
std::string unit_in_name(std::string_view name) {
  const std::size_t mark = name.find_last_of(" _/([");
  if (mark == std::string_view::npos) return {};
  const std::string_view unit = name.substr(mark + 1);
  return lower_case(unit.substr(0, unit.find_first_of(")]")));
}

bool is_time_of_day(std::string_view text) {
  return text.substr(0, 3).find(':') != std::string_view::npos;
}

bool starts_with_day_or_month(std::string_view text) {
  return text.substr(0, 3).find_first_of("/.-") != std::string_view::npos && !is_numeral(text);
}

/// Whether plain seconds are rather a spreadsheet's dates: days since 1900, from 2000 to 2060. As
/// seconds they would be under a millisecond apart, or as days a whole number of minutes.
bool are_day_numbers(const std::vector<Time>& times) {
  using namespace std::chrono_literals;
  const auto is_fine = [](Time time) { return time.time_since_epoch() % 1ms != 0ms; };
  const auto [first, last] = std::ranges::minmax(times);
  if (first < Time(36'526s) || last > Time(58'440s) || first == last) return false;
  if (std::ranges::none_of(times, is_fine)) return false;
  const auto on_a_minute = [&](Time time) {
    return std::abs(std::remainder(to_seconds(time - times.front()) * 86'400, 60)) < 1;
  };
  return last - first < std::ssize(times) * 1ms || std::ranges::all_of(times, on_a_minute);
}

/// Whether plain seconds are a date without its dashes, such as 20260314.
bool is_packed_date(Time time) {
  using namespace std::chrono;
  const auto digits = static_cast<int>(floor<seconds>(time).time_since_epoch().count());
  const year_month_day date(year(digits / 10'000), month(digits / 100 % 100), day(digits % 100));
  return time == Time(seconds(digits)) && digits > 1990'00'00 && digits < 2100'00'00 && date.ok();
}

}  // namespace

std::size_t find_time_column(const CsvTable& table, std::string_view name) {
  if (!name.empty() && name != "timestamp") return table.column(name);
  for (const std::string_view usual : {"timestamp", "time"}) {
    if (const auto column = table.find(usual)) return *column;
  }
  std::size_t first = 0;
  while (table.header()[first].empty()) ++first;  // A header's last name is never empty.
  return first;
}

TimeColumn::TimeColumn(CsvTable& table, std::size_t column, const StampFormat& format)
    : table_(table), column_(column), format_(format) {
  const std::string name = lower_case(table.header()[column]);
  is_date_ = name == "date";
  if (is_date_ || name == "time") other_half_ = table.find(is_date_ ? "time" : "date");
  if (format_.unit) return;
  const std::string unit =
      table.unit(column).empty() ? unit_in_name(name) : lower_case(table.unit(column));
  if (unit != "s") format_.unit = parse_stamp_unit(unit);
  if (unit == "min" || unit == "minutes") seconds_per_count_ = 60;
  if (unit == "h" || unit == "hours") seconds_per_count_ = 3600;
  unit_unknown_ =
      !format_.unit && seconds_per_count_ == 1 && !unit.starts_with("sec") && unit != "s";
}

void TimeColumn::read() {
  const std::string_view text = cell();
  const std::optional<Stamp> stamp = parse(text);
  if (!stamp) {
    table_.fail(column_,
                fmt::format("{} is not a time{}; write seconds or a date such as "
                            "2026-03-01T10:00:00Z, or name the column of times (time = \"NAME\", "
                            "or replay --time)",
                            in_quotes(text),
                            format_.date_order == DateOrder::unknown
                                ? ""
                                : " with day and month in the order of the rest"));
  }
  if (times_.empty()) plain_ = stamp->plain;
  if (stamp->plain != plain_) {
    table_.fail(column_, fmt::format("{} is {}, unlike the first row's time; use one kind",
                                     in_quotes(text), plain_ ? "a date" : "plain seconds"));
  }
  if (is_date_ && plain_ && is_numeral(text)) {
    table_.fail(column_, fmt::format("{} looks like a spreadsheet's day number; format the column "
                                     "as a date, or rename it if it holds seconds",
                                     in_quotes(text)));
  }
  times_.push_back(stamp->time);
}

std::vector<Time> TimeColumn::finish() {
  if (format_.date_order == DateOrder::unknown && !doubt_.empty()) throw InputError(doubt_);
  if (plain_ && unit_unknown_ && are_day_numbers(times_)) {
    table_.fail(column_,
                fmt::format("times such as {} look like a spreadsheet's day numbers; format "
                            "the column as a date, or write s in a row under the header "
                            "if they are seconds",
                            exact_seconds(times_.back().time_since_epoch())));
  }
  if (plain_ && unit_unknown_ && std::ranges::all_of(times_, is_packed_date)) {
    table_.fail(column_, fmt::format("times such as {} look like dates; write them with dashes, or "
                                     "write s in a row under the header if they are seconds",
                                     exact_seconds(times_.back().time_since_epoch())));
  }
  if (format_.date_order == DateOrder::month_first) {
    for (const auto& [row, time] : if_month_first_) times_[row] = time;
  }
  return std::move(times_);
}

std::string_view TimeColumn::cell() {
  if (other_half_) {
    const std::string_view clock = table_.text(is_date_ ? *other_half_ : column_);
    if (is_time_of_day(clock)) {
      joined_ = fmt::format("{} {}", table_.text(is_date_ ? column_ : *other_half_), clock);
      return joined_;
    }
  }
  return table_.plain_text(column_);
}

std::optional<Stamp> TimeColumn::parse(std::string_view text) {
  if (is_time_of_day(text)) {
    unit_unknown_ = false;
    return parse_time_of_day(text);
  }
  std::optional<Stamp> stamp = parse_stamp(text, format_);
  if (stamp && stamp->plain) {
    const Duration count = stamp->time.time_since_epoch();
    if (std::chrono::abs(count) > kLongestDuration / seconds_per_count_) return std::nullopt;
    return Stamp{Time(count * seconds_per_count_), true};
  }
  const bool unsettled = format_.date_order == DateOrder::unknown && starts_with_day_or_month(text);
  return unsettled ? parse_unsettled(text) : stamp;
}

std::optional<Stamp> TimeColumn::parse_unsettled(std::string_view text) {
  format_.date_order = proven_date_order(text);
  if (format_.date_order != DateOrder::unknown) return parse_stamp(text, format_);
  if (doubt_.empty() && needs_date_order(text)) {
    doubt_ = table_.place().say(fmt::format(
        "column {}: {} is ambiguous, and no row shows whether the day or the month comes first; "
        "set time = {{ order = \"dmy\" }} or \"mdy\" (or replay --date-order)",
        in_quotes(table_.header()[column_]), in_quotes(text)));
  }
  StampFormat trial = format_;
  trial.date_order = DateOrder::month_first;
  if (const auto other = parse_stamp(text, trial)) {
    if_month_first_.emplace_back(times_.size(), other->time);
  }
  trial.date_order = DateOrder::day_first;
  return parse_stamp(text, trial);
}

/// Seconds since the first row's midnight, on the day that puts it nearest to the row before.
std::optional<Stamp> TimeColumn::parse_time_of_day(std::string_view text) const {
  // Without seconds, 10:30 could as well be minutes and seconds.
  if (std::ranges::count(text, ':') < 2) return std::nullopt;
  const auto stamp = parse_stamp(fmt::format("1970-01-01 {}", text), {});
  if (!stamp) return std::nullopt;
  Time time = stamp->time;
  if (!times_.empty()) time += std::chrono::round<std::chrono::days>(times_.back() - time);
  if (std::chrono::abs(time.time_since_epoch()) > kLongestDuration) return std::nullopt;
  return Stamp{time, true};
}

}  // namespace twind
