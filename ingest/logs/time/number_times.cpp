#include "ingest/logs/time/number_times.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ingest/clocks/written_date.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

/// The years 1990 to 2060 in MATLAB's datenum, and as Julian dates.
bool is_other_day_count(double number) {
  return (number >= 726'834 && number <= 752'766) || (number >= 2'447'892 && number <= 2'473'825);
}

}  // namespace

NumberTimes::NumberTimes(const CsvTable& table, const TimeColumns& columns,
                         const TimeHeader& header, std::optional<StampUnit> stated)
    : table_(table), columns_(columns), header_(header), stated_(stated), format_{.unit = stated} {
  // Under a header that says seconds, the size of an epoch still tells its unit.
  if (!stated && header.unit != StampUnit::s) format_.unit = header.unit;
}

std::optional<Stamp> NumberTimes::read(std::string_view text) {
  if (first_.empty()) {
    first_ = text;
    if (columns_.dates) first_date_ = table_.text(*columns_.dates);
    if (format_.unit == StampUnit::d) {
      if (const auto count = parse_stamp(text, {})) check_count_of_days(count->time, count->time);
    }
  }
  dates_vary_ = dates_vary_ || (columns_.dates && table_.text(*columns_.dates) != first_date_);
  all_packed_dates_ = all_packed_dates_ && packed_order(text);
  all_packed_clocks_ =
      all_packed_clocks_ && text.substr(0, text.find('.')).size() == 6 && parse_time_of_day(text);
  const std::optional<Stamp> stamp = parse_stamp(text, format_);
  if (!stamp && all_packed_dates_) check({}, false);
  return stamp;
}

void NumberTimes::check(const RowSequence& rows, bool plain) const {
  if (first_.empty()) return;
  if (stated_ && header_.unit && stated_ != header_.unit && header_.unit != StampUnit::d) {
    table_.fail(columns_.main,
                "the header gives the times another unit than `time` does; correct one of them");
  }
  const bool known = stated_ || (header_.unit && header_.unit != StampUnit::d);
  if (!known && all_packed_dates_) {
    const std::string order = fmt::format(R"(time = {{ order = "{}" }})",
                                          name_of(packed_order(first_).value_or(DateOrder())));
    refuse("dates without their dashes",
           first_.size() == 6 ? "write them with dashes and a year of four digits"
                              : "write them as 2026-03-14, or " + table_.setting(order));
  }
  if (!plain) return;
  if (!stated_ && !header_.unknown_unit.empty()) {
    table_.fail(columns_.main,
                fmt::format("{} is no unit of time that twind knows; write the times in s, ms, "
                            "min, h or d, and {}",
                            in_quotes(header_.unknown_unit),
                            table_.setting(R"(time = { unit = "s" }, or the like,)")));
  }
  const auto [first, last] = std::ranges::minmax(rows.times);
  if (!stated_ && !header_.unit) {
    check_count_of_days(first, last);
    if (all_packed_clocks_) refuse("times of day without their colons", "write them as 10:00:05");
  }
  if (!columns_.dates) return;
  const TimeSteps steps = count_steps(rows);
  const bool restarts = dates_vary_ && last - first <= std::chrono::hours(24) &&
                        (std::min(steps.forward, steps.back) > 0 || steps.still > 0);
  if (!restarts && (stated_ || header_.unit)) return;
  const std::string likeness =
      "the time of day on the dates of " + in_quotes(table_.header()[*columns_.dates]);
  if (!restarts) refuse(likeness, "write them as 10:00:05");
  table_.fail(columns_.main, fmt::format("times such as {} look like {}; write them as 10:00:05",
                                         in_quotes(first_), likeness));
}

void NumberTimes::check_count_of_days(Time first, Time last) const {
  const std::array ends{to_seconds(first.time_since_epoch()), to_seconds(last.time_since_epoch())};
  if (std::ranges::all_of(ends, is_spreadsheet_day)) {
    refuse("a spreadsheet's day numbers", table_.setting(R"(time = { unit = "excel" })"));
  }
  if (std::ranges::all_of(ends, is_other_day_count) && ends[1] - ends[0] < 30'000) {
    refuse("MATLAB's day numbers or Julian dates", "write them as dates");
  }
}

void NumberTimes::refuse(std::string_view likeness, std::string_view remedy) const {
  table_.fail(columns_.main,
              fmt::format(R"(times such as {} look like {}; if so, {}; if they count seconds, )"
                          R"(give `time` unit = "s")",
                          in_quotes(first_), likeness, remedy));
}

}  // namespace twind::ingest
