#include "ingest/logs/time/local_times.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <unordered_map>

namespace twind::ingest {
namespace {

/// Calls `visit(row before, row)` for each step within a series.
template <class Visit>
void for_each_step(const RowSequence& rows, const Visit& visit) {
  std::vector<std::optional<std::size_t>> latest;
  for (std::size_t row = 0; row < rows.times.size(); ++row) {
    const std::uint32_t series = rows.series_of(row);
    if (series >= latest.size()) latest.resize(series + 1);
    if (latest[series]) visit(*latest[series], row);
    latest[series] = row;
  }
}

absl::CivilSecond civil_of(Time local) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(local);
  return absl::CivilSecond(1970) + whole.time_since_epoch().count();
}

/// Tells the two passes of a repeated hour apart. Its rows start out in the first.
class RepeatedHours {
 public:
  explicit RepeatedHours(RowSequence& rows) : rows_(rows) {}

  void add(std::size_t row, Time local, Duration shift) { rows_in_[row] = {local, shift}; }

  std::optional<ClockChange> settle(bool newest_first) {
    if (rows_in_.empty()) return std::nullopt;
    std::vector<std::size_t> order(rows_.times.size());
    std::iota(order.begin(), order.end(), 0);
    if (newest_first) std::ranges::reverse(order);
    std::vector<std::vector<std::size_t>> all_series;
    for (const std::size_t row : order) {
      all_series.resize(std::max<std::size_t>(all_series.size(), rows_.series_of(row) + 1));
      all_series[rows_.series_of(row)].push_back(row);
    }
    for (const std::vector<std::size_t>& series : all_series) settle_runs(series, true);
    // A tag that is seldom logged may still be placed by the rows of the others round it.
    if (all_series.size() > 1) settle_runs(order, false);
    for (const std::size_t row : order) {
      const auto found = rows_in_.find(row);
      if (found == rows_in_.end()) continue;
      if (!found->second.second_pass) return ClockChange{found->second.local};
      if (*found->second.second_pass) rows_.times[row] += found->second.shift;
    }
    return std::nullopt;
  }

 private:
  struct Repeated {
    Time local{};
    Duration shift{};
    std::optional<bool> second_pass{};
  };
  using Rows = std::span<const std::size_t>;

  void settle_runs(Rows rows, bool one_series) {
    for (std::size_t begin = 0; begin < rows.size();) {
      const auto head = rows_in_.find(rows[begin]);
      std::size_t end = begin + 1;
      if (head != rows_in_.end()) {
        const auto in_same_hour = [&](std::size_t row) {
          return rows_in_.contains(row) && distance(row, rows[begin]) < head->second.shift;
        };
        while (end < rows.size() && in_same_hour(rows[end])) ++end;
        const auto split = second_pass_of(rows, begin, end, one_series);
        for (std::size_t i = begin; split && i < end; ++i) {
          std::optional<bool>& pass = rows_in_[rows[i]].second_pass;
          pass = pass.value_or(i >= *split);
        }
      }
      begin = end;
    }
  }

  /// Where the second pass starts among the rows from `begin` to `end`, if their order shows it.
  std::optional<std::size_t> second_pass_of(Rows rows, std::size_t begin, std::size_t end,
                                            bool one_series) const {
    std::size_t steps_back = 0, ties = 0, split = 0;
    for (std::size_t i = begin + 1; i < end; ++i) {
      const Duration step = rows_.times[rows[i]] - rows_.times[rows[i - 1]];
      if (step == Duration()) ++ties;
      if (step >= Duration()) continue;
      ++steps_back;
      split = i;
    }
    if (steps_back == 1) return split;
    if (steps_back > 1 || !one_series) return std::nullopt;
    if (ties > 0) return end - begin == 2 ? std::optional(begin + 1) : std::nullopt;
    // A log that ends or starts within the hour has the pass that adjoins its other rows.
    const Duration shift = rows_in_.at(rows[begin]).shift;
    if (begin > 0 && end == rows.size() && distance(rows[begin - 1], rows[begin]) <= shift) {
      return end;
    }
    if (begin == 0 && end < rows.size() && distance(rows[end - 1], rows[end]) <= 2 * shift) {
      return begin;
    }
    return std::nullopt;
  }

  Duration distance(std::size_t a, std::size_t b) const {
    return std::chrono::abs(rows_.times[a] - rows_.times[b]);
  }

  RowSequence& rows_;
  std::unordered_map<std::size_t, Repeated> rows_in_;
};

/// Early on the Sundays on which Europe, America and Australasia put their clocks back.
bool is_when_summer_ends(Time local) {
  const absl::CivilSecond civil = civil_of(local);
  const bool in_week = (civil.month() == 10 && civil.day() >= 25) ||
                       ((civil.month() == 11 || civil.month() == 4) && civil.day() <= 7);
  return in_week && absl::GetWeekday(civil) == absl::Weekday::sunday && civil.hour() >= 1 &&
         civil.hour() <= 3;
}

}  // namespace

TimeSteps count_steps(const RowSequence& rows) {
  TimeSteps steps;
  for_each_step(rows, [&](std::size_t before, std::size_t row) {
    const Duration step = rows.times[row] - rows.times[before];
    ++(step == Duration() ? steps.still : step > Duration() ? steps.forward : steps.back);
    steps.longest = std::max(steps.longest, std::chrono::abs(step));
    if (step != Duration()) steps.shortest = std::min(steps.shortest, std::chrono::abs(step));
  });
  return steps;
}

std::optional<ClockChange> apply_zone(RowSequence& rows, const absl::TimeZone& zone) {
  if (zone == absl::UTCTimeZone()) return std::nullopt;
  const TimeSteps steps = count_steps(rows);
  RepeatedHours repeated(rows);
  for (std::size_t row = 0; row < rows.times.size(); ++row) {
    if (!rows.local[row]) continue;
    const Time local = rows.times[row];
    const auto instants = zone.At(civil_of(local));
    if (instants.kind == absl::TimeZone::TimeInfo::SKIPPED) return ClockChange{local, true};
    rows.times[row] = Time(std::chrono::seconds(absl::ToUnixSeconds(instants.pre))) +
                      (local - std::chrono::floor<std::chrono::seconds>(local));
    if (instants.kind == absl::TimeZone::TimeInfo::REPEATED) {
      repeated.add(row, local, absl::ToChronoNanoseconds(instants.post - instants.pre));
    }
  }
  return repeated.settle(steps.back > steps.forward);
}

std::optional<Time> find_repeated_hour(const RowSequence& rows) {
  using namespace std::chrono_literals;
  const TimeSteps steps = count_steps(rows);
  const int direction = steps.back > steps.forward ? -1 : 1;
  std::optional<Time> stepped_back, stood_still;
  std::size_t steps_back = 0, standstills = 0;
  for_each_step(rows, [&](std::size_t before, std::size_t row) {
    const Duration back = direction * (rows.times[before] - rows.times[row]);
    if (back < 0s || back > 1h || !rows.local[row] || !is_when_summer_ends(rows.times[row])) return;
    if (back >= 20min)
      std::tie(stepped_back, steps_back) = std::pair(rows.times[row], steps_back + 1);
    if (back == 0s)
      std::tie(stood_still, standstills) = std::pair(rows.times[row], standstills + 1);
  });
  // Where rows are shuffled, or often share a time, such a step is chance.
  if (stepped_back && 10 * steps_back >= std::min(steps.forward, steps.back)) return stepped_back;
  return steps.shortest >= 30min && 2 * standstills > steps.still ? stood_still : std::nullopt;
}

}  // namespace twind::ingest
