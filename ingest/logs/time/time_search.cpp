#include "ingest/logs/time/time_search.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ingest/clocks/written_date.hpp"
#include "ingest/logs/column_name.hpp"
#include "ingest/logs/time/time_header.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

enum class Holds { other, numbers, clocks, dates, stamps };

/// What a column's name and first cells show.
struct Profile {
  TimeHeader header{};
  Holds holds = Holds::other;
  bool varies = false;
  bool repeats = false;  ///< A cell is the same as the one above it.
  bool ordered = true;   ///< Its numbers only rise, or only fall.
  bool packed = true;    ///< Its numbers all read as dates without their dashes.
};

Holds holds_of(std::string_view cell, StampFormat format, bool named_time) {
  if (is_time_of_day(cell)) return Holds::clocks;
  if (is_numeral(cell) && !named_time) format = {};
  std::optional<WrittenDate> date = parse_date(cell, format);
  for (const DateOrder order : kDateOrders) {
    if (!date && !is_numeral(cell)) date = parse_date(cell, {.date_order = order});
  }
  if (date) return date->time_of_day == Duration() ? Holds::dates : Holds::stamps;
  return is_numeral(cell) ? Holds::numbers : Holds::other;
}

Profile profile_of(const CsvTable& table, std::size_t column, StampFormat format, bool named) {
  Profile profile{.header = read_time_header(table.header()[column], table.unit(column))};
  if (format.date_order == DateOrder::unknown) format.date_order = profile.header.order;
  named = named || profile.header.mentions_time;
  std::optional<std::string_view> above;
  bool rises = false, falls = false;
  for (const std::string_view cell : table.first_cells(column)) {
    if (cell.find_first_of("0123456789") == std::string_view::npos) continue;
    if (!above || profile.holds == Holds::dates) {
      const Holds holds = holds_of(cell, format, named);
      if (!above || holds == Holds::stamps) profile.holds = holds;
    }
    profile.packed = profile.packed && cell.size() >= 8 && packed_order(cell);
    if (above) (cell == *above ? profile.repeats : profile.varies) = true;
    if (above && profile.holds == Holds::numbers) {
      const double step = any_number(cell) - any_number(*above);
      rises = rises || step > 0;
      falls = falls || step < 0;
    }
    above = cell;
  }
  profile.ordered = !(rises && falls);
  return profile;
}

class TimeSearch {
 public:
  TimeSearch(const CsvTable& table, const TimeSource& time, std::span<const std::size_t> taken)
      : table_(table), profiles_(table.header().size()) {
    if (!time.field.empty() && time.field != "timestamp") named_ = table.column(time.field);
    if (!named_) named_ = table.find("timestamp");
    if (!named_) named_ = table.find("time");
    std::vector<bool> free(profiles_.size(), true);
    for (const std::size_t column : taken) free[column] = column == named_;
    for (std::size_t column = 0; column < profiles_.size(); ++column) {
      if (!free[column]) continue;
      profiles_[column] = profile_of(table, column, time.format, column == named_);
      const Holds holds = profiles_[column].holds;
      const bool is_packed_day = holds == Holds::numbers && profiles_[column].packed &&
                                 table.first_cells(column).front().size() == 8;
      if (holds == Holds::clocks) clocks_.push_back(column);
      if (holds == Holds::dates || holds == Holds::stamps || is_packed_day ||
          lower_case(name(column)) == "date") {
        dates_.push_back(column);
      }
    }
    if (std::max(clocks_.size(), dates_.size()) > kMostTimeColumns) {
      refuse(fmt::format("over {} columns hold times; keep fewer", kMostTimeColumns));
    }
  }

  TimeColumns result() const { return named_ ? around(*named_) : guess(); }

 private:
  static constexpr std::size_t kMostTimeColumns = 1000;
  using Columns = std::vector<std::size_t>;

  const std::string& name(std::size_t column) const { return table_.header()[column]; }

  [[noreturn]] void refuse(std::string_view message) const {
    throw InputError(table_.place(), message);
  }

  [[noreturn]] void refuse_choice(std::size_t one, std::size_t other) const {
    refuse(fmt::format("the columns {} and {} both hold times; to say which is meant, {}",
                       in_quotes(name(one)), in_quotes(name(other)),
                       table_.setting(R"(time = "NAME")")));
  }

  [[noreturn]] void refuse_absence() const {
    if (table_.first_cells(0).empty()) refuse("there are no rows under the header");
    for (std::size_t column = 0; column < profiles_.size(); ++column) {
      if (profiles_[column].holds != Holds::numbers) continue;
      const auto is_day = [](const std::string& cell) {
        return is_spreadsheet_day(any_number(cell));
      };
      if (!std::ranges::all_of(table_.first_cells(column), is_day)) continue;
      refuse(fmt::format("no time column; if {} holds a spreadsheet's day numbers, {}",
                         in_quotes(name(column)),
                         table_.setting(fmt::format(R"(time = {{ field = {}, unit = "excel" }})",
                                                    in_quotes(name(column))))));
    }
    refuse(fmt::format("no time column: none is called 'time', and none holds dates; {}",
                       table_.setting(R"(time = "NAME", or for rows at a fixed rate )"
                                      R"(time = { period = "100ms" },)")));
  }

  Columns namesakes(std::size_t column, Columns others) const {
    const std::string stem = stem_of(name(column));
    std::erase_if(others, [&](std::size_t other) { return stem_of(name(other)) != stem; });
    return others;
  }

  /// The columns of times of day that may go with a column of dates.
  Columns clocks_for(std::size_t date) const {
    if (profiles_[date].holds == Holds::stamps || !std::ranges::binary_search(dates_, date))
      return {};
    Columns clocks = namesakes(date, clocks_);
    if (!clocks.empty()) return clocks;
    std::ranges::copy_if(clocks_, std::back_inserter(clocks), [&](std::size_t clock) {
      const Profile& own = profiles_[clock];
      return own.header.names_time || (own.varies && profiles_[date].repeats);
    });
    return clocks;
  }

  /// Dates with no time of day of their own, unless their name pairs them with `column`.
  Columns dates_for(std::size_t column) const {
    Columns dates = namesakes(column, dates_);
    if (dates.empty() || profiles_[column].holds != Holds::clocks) {
      dates = dates_;
      std::erase_if(dates, [&](std::size_t date) {
        const Profile& own = profiles_[date];
        const bool adjoins = profiles_[column].holds == Holds::clocks && date + 1 == column;
        return own.holds == Holds::stamps || !(own.varies || own.header.mentions_time || adjoins);
      });
    }
    std::erase(dates, column);
    return dates;
  }

  /// A column with its other half.
  TimeColumns around(std::size_t column) const {
    const Holds holds = profiles_[column].holds;
    if (holds == Holds::clocks) {
      const Columns dates = dates_for(column);
      if (dates.size() > 1) {
        table_.fail(column, fmt::format("its dates may be those of {} or of {}; name the pair "
                                        "alike, such as 'Start date' and 'Start time'",
                                        in_quotes(name(dates[0])), in_quotes(name(dates[1]))));
      }
      return dates.empty() ? TimeColumns{column} : TimeColumns{dates[0], column};
    }
    const Columns clocks = clocks_for(column);
    if (clocks.size() > 1) refuse_choice(clocks[0], clocks[1]);
    if (!clocks.empty()) return {column, clocks[0]};
    const Columns dates = holds == Holds::numbers ? dates_for(column) : Columns();
    return {.main = column, .dates = dates.empty() ? std::nullopt : std::optional(dates[0])};
  }

  enum Evidence { none, constant_dates, likely, varying_dates, named_dates, leading_time };

  Evidence evidence_of_numbers(std::size_t column, bool leads) const {
    const Profile& own = profiles_[column];
    if (name(column) == "t")
      return leads ? varying_dates : own.ordered && own.varies ? likely : none;
    if (own.header.names_time) return leads ? leading_time : likely;
    const bool counts_time = own.header.unit && words_of_name(column) > 1;
    const bool steps = own.ordered && !own.repeats;
    return leads && (own.packed || (steps && (counts_time || own.header.mentions_time))) ? likely
                                                                                         : none;
  }

  std::size_t words_of_name(std::size_t column) const {
    return words_in(name(column)).size() + (table_.unit(column).empty() ? 0 : 1);
  }

  Evidence evidence_of(std::size_t column, bool leads) const {
    const Profile& own = profiles_[column];
    const Columns clocks = clocks_for(column);
    if (own.holds == Holds::dates || own.holds == Holds::stamps || !clocks.empty()) {
      if (!own.varies && (clocks.empty() || !profiles_[clocks[0]].varies)) return constant_dates;
      return own.header.names_time && (own.holds == Holds::stamps || !clocks.empty())
                 ? named_dates
                 : varying_dates;
    }
    if (own.holds == Holds::numbers) return evidence_of_numbers(column, leads);
    const bool is_clock =
        own.holds == Holds::clocks && own.varies && (leads || own.header.mentions_time);
    return is_clock || own.header.names_time ? (own.varies ? likely : constant_dates) : none;
  }

  TimeColumns guess() const {
    std::vector<std::pair<Evidence, bool>> ranks;
    bool leads = true;
    for (std::size_t column = 0; column < profiles_.size(); ++column) {
      const Evidence evidence =
          evidence_of(column, !name(column).empty() && std::exchange(leads, false));
      const bool breaks_tie = evidence == constant_dates && profiles_[column].header.names_time;
      ranks.emplace_back(evidence, breaks_tie);
    }
    const auto best = static_cast<std::size_t>(std::ranges::max_element(ranks) - ranks.begin());
    if (ranks[best].first == none) refuse_absence();
    TimeColumns columns = around(best);
    for (std::size_t rival = 0; rival < ranks.size(); ++rival) {
      if (ranks[rival] == ranks[best] && !columns.uses(rival)) refuse_choice(best, rival);
    }
    columns.guessed = true;
    return columns;
  }

  const CsvTable& table_;
  std::vector<Profile> profiles_;  ///< Blank for a column that is taken.
  std::optional<std::size_t> named_;
  Columns dates_, clocks_;
};

}  // namespace

TimeColumns find_time_columns(const CsvTable& table, const TimeSource& time,
                              std::span<const std::size_t> taken) {
  return TimeSearch(table, time, taken).result();
}

TimeSource common_time(std::span<const Source> sources, const CsvTable& table) {
  std::optional<TimeSource> chosen;
  TimeSource fallback;
  for (const Source& source : sources) {
    TimeSource time = source.time;
    if (time.kind == TimeSource::Kind::arrival) {
      if (!fallback.named) fallback.format = time.format;
      continue;
    }
    time.field = column_for(table, time.field);
    fallback = time;
    if (time.kind == TimeSource::Kind::field && !table.find(time.field)) continue;
    if (chosen && std::tie(chosen->kind, chosen->field, chosen->period, chosen->format) !=
                      std::tie(time.kind, time.field, time.period, time.format)) {
      throw InputError(table.place(),
                       "a row has one time, but the twin's signals take theirs in different ways; "
                       "give them one `time`");
    }
    chosen = time;
  }
  return chosen.value_or(fallback);
}

bool is_spreadsheet_day(double number) { return number >= 32'874 && number <= 58'806; }

bool is_time_of_day(std::string_view cell) {
  return cell.substr(0, 3).find(':') != std::string_view::npos;
}

}  // namespace twind::ingest
