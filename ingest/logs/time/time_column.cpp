#include "ingest/logs/time/time_column.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/column_name.hpp"
#include "ingest/payload/decimal.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

/// Either half of a time may name the zone, and so may a column of zones.
TimeHeader header_of(const CsvTable& table, const TimeColumns& columns) {
  const auto read = [&](std::size_t column) {
    return read_time_header(table.header()[column], table.unit(column));
  };
  TimeHeader header = read(columns.main);
  if (columns.clock && !header.zone && header.vague_zone.empty()) {
    const TimeHeader clock = read(*columns.clock);
    header.zone = clock.zone;
    header.vague_zone = clock.vague_zone;
  }
  for (const char* name :
       {"tz", "timezone", "time zone", "time_zone", "utc offset", "utc_offset"}) {
    const auto column = table.find(name);
    if (!column || header.zone || table.first_cells(*column).empty()) continue;
    const std::string& zone = table.first_cells(*column).front();
    if (zone != "0" && load_zone(zone) != absl::UTCTimeZone()) header.vague_zone = lower_case(zone);
  }
  return header;
}

StampFormat with_header(StampFormat format, const TimeHeader& header) {
  if (header.zone) format.zone = *header.zone;
  if (header.order != DateOrder::unknown) format.date_order = header.order;
  format.zone_stated = format.zone_stated || header.zone;
  return format;
}

/// "2026-10-25 02:30:00"
std::string wall_clock(Time local) { return format_time(local).substr(0, 19).replace(10, 1, " "); }

}  // namespace

TimeColumn::TimeColumn(CsvTable& table, const TimeColumns& columns, const StampFormat& format)
    : table_(table),
      columns_(columns),
      header_(header_of(table, columns)),
      format_(with_header(format, header_)),
      numbers_(table, columns, header_, format.unit),
      dates_(table, columns.main, format_) {}

Time TimeColumn::read(std::uint32_t series) {
  const std::string_view text = table_.plain_text(columns_.main);
  if (!read_cell(text, series)) {
    const std::string cells = columns_.clock
                                  ? fmt::format("{} {}", text, table_.text(*columns_.clock))
                                  : std::string(text);
    table_.fail(
        columns_.main,
        fmt::format("{} is not a time{}; write seconds or a date such as "
                    "2026-03-01T10:00:00Z, or for another column, {}",
                    in_quotes(cells),
                    dates_.has_order() ? " with day and month in the order of the rest" : "",
                    table_.setting(R"(time = "NAME")")));
  }
  if (series > 0 || !rows_.series.empty()) {
    rows_.series.resize(rows_.times.size());
    rows_.series.back() = series;
  }
  return rows_.times.back();
}

bool TimeColumn::read_cell(std::string_view text, std::uint32_t series) {
  if (is_time_of_day(text)) return read_clock(text, series);
  const bool is_number = Decimal::parse(text).has_value();
  const bool first = rows_.times.empty();
  if (columns_.clock || !is_number || first || kind_ == Kind::packed_date) {
    const auto clock = columns_.clock ? std::optional(table_.text(*columns_.clock)) : std::nullopt;
    if (dates_.read(text, clock, rows_)) {
      if (first) kind_ = is_number ? Kind::packed_date : Kind::date;
      if (!first) keep_kind(kind_, false, text);
      return true;
    }
    if (!is_number || !first) return false;
  }
  const std::optional<Stamp> stamp = numbers_.read(text);
  if (stamp && columns_.clock) numbers_.check({.times = {stamp->time}}, stamp->plain);
  if (!stamp || columns_.clock) return false;
  keep_kind(Kind::number, stamp->plain, text);
  dates_.add(stamp->time, rows_);
  return true;
}

/// Seconds since the first row's midnight, on the day that puts it nearest to the row before.
bool TimeColumn::read_clock(std::string_view text, std::uint32_t series) {
  using namespace std::chrono_literals;
  // Without seconds, 10:30 could as well be minutes and seconds.
  const auto clock = std::ranges::count(text, ':') < 2 ? std::nullopt : parse_time_of_day(text);
  if (!clock) return false;
  keep_kind(Kind::clock, true, text);
  Time time(clock->time_of_day - clock->offset.value_or(0min));
  if (series >= latest_.size()) latest_.resize(series + 1);
  if (!rows_.times.empty()) {
    const auto near = [&](Time other) {
      return time + std::chrono::round<std::chrono::days>(other - time);
    };
    const Time before = latest_[series].value_or(rows_.times.front());
    time = near(before);
    if (before - time > 6h || (!latest_[series] && time != near(rows_.times.back()))) {
      table_.fail(columns_.main, fmt::format("the rows above do not show which day {} is on; add "
                                             "a column of dates",
                                             in_quotes(text)));
    }
  }
  if (std::chrono::abs(time.time_since_epoch()) > kLongestDuration) return false;
  latest_[series] = time;
  dates_.add(time, rows_);
  return true;
}

void TimeColumn::keep_kind(Kind kind, bool plain, std::string_view text) {
  if (rows_.times.empty()) {
    kind_ = kind;
    plain_ = plain;
  }
  if (plain == plain_ && (!plain || kind == kind_)) return;
  const char* const what = !plain                ? "a date"
                           : kind == Kind::clock ? "a time of day"
                                                 : "plain seconds";
  table_.fail(columns_.main, fmt::format("{} is {}, unlike the first row's time; use one kind",
                                         in_quotes(text), what));
}

std::vector<Time> TimeColumn::finish() {
  numbers_.check(rows_, plain_);
  dates_.settle(rows_);
  if (columns_.clock) {
    require_date_to_turn();
  } else if (!plain_) {
    require_distinct_times();
  }
  if (std::ranges::count(rows_.local, true) > 0) place_in_zone();
  return std::move(rows_.times);
}

void TimeColumn::place_in_zone() {
  const std::string advice = table_.setting(R"(zone = "Europe/Berlin", or the like,)");
  const std::string& vague = header_.vague_zone;
  if (!vague.empty() && !(format_.zone_stated && may_mean(vague, format_.zone))) {
    table_.fail(
        columns_.main,
        fmt::format("the file names the zone {}, which {}; {}", in_quotes(vague),
                    format_.zone_stated ? "is not the twin's" : "twind needs to be told", advice));
  }
  const Place file{table_.place().file};
  if (const auto hour = format_.zone_stated ? std::nullopt : find_repeated_hour(rows_)) {
    throw InputError(file, fmt::format("an hour repeats at {}, as when summer time ends, but the "
                                       "times have no zone; {}",
                                       wall_clock(*hour), advice));
  }
  const std::optional<ClockChange> change = apply_zone(rows_, format_.zone);
  if (!change) return;
  throw InputError(
      file, change->skipped
                ? fmt::format("{} never occurs in {}, where summer time starts then; if the logger "
                              R"(ignores summer time, give its offset, as in zone = "+01:00")",
                              wall_clock(change->local), format_.zone.name())
                : fmt::format("{} occurs twice in {}, where summer time ends then, and the order "
                              "of the rows does not show which is meant; write that hour's times "
                              R"(with their offsets, or if the logger ignores summer time, give )"
                              R"(its own, as in zone = "+01:00")",
                              wall_clock(change->local), format_.zone.name()));
}

/// Some loggers write the day on which they started beside every time of day.
void TimeColumn::require_date_to_turn() const {
  using std::chrono::days;
  const auto [first, last] = std::ranges::minmax(rows_.times);
  if (std::chrono::floor<days>(first) != std::chrono::floor<days>(last)) return;
  const TimeSteps steps = count_steps(rows_);
  if (std::min(steps.forward, steps.back) != 1 || steps.longest < std::chrono::hours(20)) return;
  table_.fail(
      columns_.main,
      "the times of day pass midnight, but the date stays the same; give each row its own date");
}

/// Rows that share a date, or all one stamp, have their true times in some other column.
void TimeColumn::require_distinct_times() const {
  const auto names_hour = [&](const std::string& name) {
    return name != table_.header()[columns_.main] &&
           has_word(name, " time hour hours hr hh he minute second seconds period interval ");
  };
  if (!columns_.guessed && std::ranges::none_of(table_.header(), names_hour)) return;
  const auto is_midnight = [](Time time) {
    return time == std::chrono::floor<std::chrono::days>(time);
  };
  const TimeSteps steps = count_steps(rows_);
  const std::size_t moves = steps.forward + steps.back;
  if (2 * steps.still <= moves) return;
  if (!(moves == 0 && columns_.guessed) && !std::ranges::all_of(rows_.times, is_midnight)) return;
  table_.fail(columns_.main,
              fmt::format("many rows have the same date; write each row's time of day as 10:00:05, "
                          "in a column 'time' or after the date, or for another column, {}",
                          table_.setting(R"(time = "NAME")")));
}

}  // namespace twind::ingest
