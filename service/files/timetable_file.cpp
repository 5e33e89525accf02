#include "service/files/timetable_file.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/log.hpp"
#include "ingest/logs/time/time_search.hpp"
#include "service/files/csv_keys.hpp"
#include "service/files/sections/twin_values.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// Plain times that repeat count from a midnight, and for a week from a Monday's: 5 January 1970.
constexpr Time kFirstMonday{std::chrono::days(4)};

struct TimetableRows {
  std::map<Time, double> values{};
  bool is_plain = false;  ///< The times are no dates.
  bool is_daily = false;  ///< They are times of day.
};

std::size_t column_of_values(const ingest::CsvTable& table, const TomlValue& ahead,
                             const ingest::Source& source, const std::string& input) {
  if (ahead.find("field")) return table.column(ingest::column_for(table, source.field));
  if (const auto named = table.find(input)) return *named;
  const auto has_name = [](const std::string& name) { return !name.empty(); };
  if (std::ranges::count_if(table.header(), has_name) == 2) {
    const ingest::TimeColumns times = ingest::find_time_columns(table, source.time, {});
    for (std::size_t column = 0; column < table.header().size(); ++column) {
      if (!times.uses(column) && has_name(table.header()[column])) return column;
    }
  }
  throw InputError(table.place(),
                   fmt::format("no column {}; name one with `field` in the `ahead`: {}",
                               in_quotes(input), suggest(input, table.header())));
}

/// A log's reader would take 23:00 after 7:00 for a step back.
TimetableRows rows_of_a_day(ingest::CsvTable& table, std::size_t times, std::size_t values) {
  TimetableRows rows{.is_plain = true, .is_daily = true};
  while (table.next()) {
    const auto clock = ingest::parse_time_of_day(table.text(times));
    if (!clock || clock->offset) {
      table.fail(times, fmt::format("{} is no time of day; write one such as 07:30, with no zone",
                                    in_quotes(table.text(times))));
    }
    const double value = table.number(values);
    const auto [row, fresh] = rows.values.emplace(Time(clock->time_of_day), value);
    if (!fresh && row->second != value) {
      table.fail(times, fmt::format("{} is there twice; for more than a day, give dates",
                                    in_quotes(table.text(times))));
    }
  }
  return rows;
}

TimetableRows rows_of(ingest::CsvTable& table, const ingest::Source& source, std::size_t values) {
  if (source.time.kind != ingest::TimeSource::Kind::period) {
    const ingest::TimeColumns times = ingest::find_time_columns(table, source.time, {&values, 1});
    const auto cells = table.first_cells(times.main);
    if (!cells.empty() && ingest::is_time_of_day(cells[0]))
      return rows_of_a_day(table, times.main, values);
  }
  const ingest::Log log = ingest::read_log(table, {{table.header()[values]}, source.time});
  TimetableRows rows{.is_plain = log.plain_seconds};
  for (std::size_t row = 0; row < log.rows() && row <= kMostTimetableRows; ++row) {
    rows.values[log.times[row]] = log.columns[0][row];
  }
  return rows;
}

}  // namespace

Timetable read_timetable(const TomlValue& ahead, const ingest::Source& source,
                         const std::string& input, const std::string& unit) {
  const TomlValue& file = ahead.at("file");
  const auto path = std::filesystem::path(file.place().file).parent_path() / file.string();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    file.refuse(
        fmt::format("names {}, which is not a file; give its path from the twin file's folder",
                    in_quotes(path.string())));
  }
  const std::array expected{input, ingest::last_part(source.field), source.time.field,
                            std::string("time")};
  ingest::CsvTable table(ingest::InputFile(path == "-" ? "./-" : path.string()), expected,
                         {source.decimal_mark, "in the `ahead`"});
  const std::size_t column = column_of_values(table, ahead, source, input);
  if (!source.rescaled)
    require_header_unit(table, column, unit, "the ahead's unit", table.header()[column] != input);
  const TimetableRows rows = rows_of(table, source, column);
  if (rows.values.size() > kMostTimetableRows)
    file.refuse(fmt::format("has more than {} rows; shorten it", kMostTimetableRows));

  std::optional<Duration> period;
  if (rows.is_daily) period = std::chrono::days(1);
  if (const TomlValue* repeat = ahead.find("repeat")) period = read_duration_above_zero(*repeat);
  const bool from_monday = period && rows.is_plain && *period % std::chrono::days(1) == Duration();
  Series points;
  for (const auto& [time, reading] : rows.values) {
    const double value = source.value_of(reading);
    if (std::isfinite(value))
      points.push_back({from_monday ? kFirstMonday + time.time_since_epoch() : time, value});
  }
  if (points.empty()) file.refuse("has no row with a value; fill it in");
  if (!period) return Timetable(std::move(points));
  if (points.back().time - points[0].time > *period) {
    file.refuse(
        fmt::format("lasts {}, and cannot repeat every {}; shorten it, or lengthen `repeat`",
                    describe(points.back().time - points[0].time), describe(*period)));
  }
  return Timetable::repeating(points, points[0].time, *period, source.time.format.zone,
                              rows.is_plain);
}

}  // namespace twind::service
