#include "ingest/logs/time/date_times.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

bool starts_with_day_or_month(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_of("0123456789"), text.size());
  const std::string_view start = text.substr(digits, 4);
  const std::size_t mark = start.find_first_of("/.-");
  return mark < 3 && text.size() > digits + mark + 1 && text[digits + mark + 1] <= '9' &&
         !is_numeral(text);
}

}  // namespace

bool DateTimes::read(std::string_view date, std::optional<std::string_view> clock,
                     RowSequence& rows) {
  if (!has_order() && starts_with_day_or_month(date)) {
    format_.date_order = DateOrder::day_first;
    rivals_ = {{DateOrder::month_first, rows.times}, {DateOrder::year_first, rows.times}};
  }
  if (!rivals_.empty() && doubt_.empty() && needs_date_order(date)) {
    doubt_ = table_.place().say(fmt::format("column {}: {} is ambiguous",
                                            in_quotes(table_.header()[column_]), in_quotes(date)));
  }
  std::erase_if(rivals_, [&](Rival& rival) {
    const auto reading = parse(date, clock, rival.order);
    if (reading) rival.times.push_back(reading->time);
    return !reading;
  });
  std::optional<DateAndTime> reading = parse(date, clock, format_.date_order);
  if (!reading && !rivals_.empty()) {
    format_.date_order = rivals_.front().order;
    rows.times = std::move(rivals_.front().times);
    rows.times.pop_back();
    rivals_.erase(rivals_.begin());
    reading = parse(date, clock, format_.date_order);
  }
  if (!reading) return false;
  refuse_interval(reading->written, clock.value_or(date));
  rows.times.push_back(reading->time);
  rows.local.push_back(!reading->written.offset);
  return true;
}

/// 10:00-11:00 is a time with an offset, unless the row before was 09:00-10:00.
void DateTimes::refuse_interval(const WrittenDate& written, std::string_view text) {
  const Duration end = -written.offset.value_or(std::chrono::minutes());
  const Duration start = written.time_of_day;
  const bool adjoins = interval_ && (start == interval_->second || end == interval_->first);
  if (end > start && adjoins && end != interval_->second) {
    table_.fail(column_, fmt::format("{} is a span of time; write the time of each reading",
                                     in_quotes(text)));
  }
  interval_ = end > start ? std::optional(std::pair(start, end)) : std::nullopt;
}

void DateTimes::add(Time time, RowSequence& rows) {
  for (Rival& rival : rivals_) rival.times.push_back(time);
  rows.times.push_back(time);
  rows.local.push_back(false);
}

std::optional<DateTimes::DateAndTime> DateTimes::parse(std::string_view date,
                                                       std::optional<std::string_view> clock,
                                                       DateOrder order) const {
  // Beside a time of day, 20260314 can only be a date.
  if (clock && order == DateOrder::unknown && date.size() == 8) {
    order =
        packed_order(date).value_or(order) == DateOrder::year_first ? DateOrder::year_first : order;
  }
  auto written = parse_date(date, {.unit = format_.unit, .date_order = order});
  if (written && clock) {
    const auto time = parse_time_of_day(*clock);
    if (!time) return std::nullopt;
    written->time_of_day = time->time_of_day;
    written->offset = time->offset;
  }
  const auto stamp = written ? stamp_of(*written, {}, {}) : std::nullopt;
  return stamp ? std::optional(DateAndTime{*written, stamp->time}) : std::nullopt;
}

void DateTimes::settle(RowSequence& rows) const {
  const auto agrees = [&](const Rival& rival) { return rival.times == rows.times; };
  if (doubt_.empty() || std::ranges::all_of(rivals_, agrees)) return;
  throw InputError(fmt::format("{}, and no row shows the order of day, month and year; {}", doubt_,
                               choices(rows)));
}

/// Each order with the span that it gives. One that turns a step over midnight into a leap of
/// weeks is left out, so that nobody is advised to take it.
std::string DateTimes::choices(const RowSequence& rows) const {
  using namespace std::chrono_literals;
  std::vector<Rival> all = rivals_;
  all.insert(all.begin(), {format_.date_order, rows.times});
  std::vector<TimeSteps> steps;
  steps.reserve(all.size());
  for (const Rival& one : all) steps.push_back(count_steps({one.times, {}, rows.series}));
  const Duration smoothest = std::ranges::min(steps, {}, &TimeSteps::longest).longest;
  std::vector<std::string> choices;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (smoothest < 24h && steps[i].longest > 20 * 24h) continue;
    const auto [first, last] = std::ranges::minmax(all[i].times);
    const std::string from = format_time(first).substr(0, 10), to = format_time(last).substr(0, 10);
    const std::string key = fmt::format(R"(time = {{ order = "{}" }})", name_of(all[i].order));
    choices.push_back(fmt::format("for {}, {}",
                                  from == to ? from : fmt::format("{} to {}", from, to),
                                  choices.empty() ? table_.setting(key) : key));
  }
  return fmt::format("{}", fmt::join(choices, "; "));
}

}  // namespace twind::ingest
