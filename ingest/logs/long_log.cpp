#include "ingest/logs/long_log.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "ingest/logs/log_rows.hpp"
#include "ingest/logs/mixed_tag_detector.hpp"
#include "ingest/payload/field_path.hpp"
#include "ingest/payload/value.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

/// The most values of a column that are kept to say what `where` might have meant.
constexpr std::size_t kMostValuesKept = 10'000;

/// The most picks whose lack of rows is explained with a suggestion.
constexpr std::size_t kMostMissesExplained = 8;

std::vector<std::size_t> value_columns(const std::vector<Pick>& picks) {
  std::set<std::size_t> columns;
  for (const Pick& pick : picks) columns.insert(pick.column);
  return {columns.begin(), columns.end()};
}

std::string spelled(const Condition& condition) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, condition.equals);
}

class LongLogReader {
 public:
  LongLogReader(CsvTable& table, const LogRequest& request, const std::vector<Pick>& picks)
      : table_(table),
        picks_(picks),
        id_column_(request.id_column.empty() ? std::nullopt : table.find(request.id_column)),
        rows_(table, request.time, taken(true)),
        tags_(table, rows_, taken(false), value_columns(picks)),
        states_(picks.size()) {
    for (const char* name : {"unit", "units", "uom", "unit_of_measurement"}) {
      if (!unit_column_) unit_column_ = table.find(name);
    }
    std::vector<bool> picked(table.header().size());
    for (const Pick& pick : picks) {
      picker_.add(pick.where);
      picked[pick.column] = picked[pick.column] || !pick.where.empty();
      for (const CellTest& test : pick.where) values_[test.column];
      if (!pick.where.empty() && !pick.where.back().condition.expected.empty()) {
        known_ = &pick.where.back();
        guard_.add({pick.where.begin(), pick.where.end() - 1});
      }
    }
    // A column that no `where` picks from is a wide one, and the tags beside it are not its own.
    for (std::size_t i = 0; i < picks.size(); ++i) states_[i].may_mix = picked[picks[i].column];
    log_.columns.resize(1);
  }

  LongLog read() {
    while (rows_.next()) read_row();
    tags_.refuse_mixture();
    if (rows_taken_ > 0) {
      const std::vector<Time> times = rows_.finish(log_);
      log_.times.reserve(log_.origins.size());
      for (const Origin& origin : log_.origins) log_.times.push_back(times[origin.row]);
    }
    log_.ids = ids_.texts();
    sort_by_time(log_);
    LongLog result{std::move(log_)};
    for (std::size_t i = 0; i < picks_.size(); ++i) {
      result.misses.push_back(states_[i].found ? "" : explain_miss(picks_[i]));
    }
    return result;
  }

 private:
  struct PickState {
    bool found = false;
    bool may_mix = false;
    std::string unit{};
  };

  std::vector<std::size_t> taken(bool with_tags) const {
    std::vector<std::size_t> columns = value_columns(picks_);
    if (id_column_) columns.push_back(*id_column_);
    for (const Pick& pick : picks_) {
      for (const CellTest& test : pick.where) {
        if (with_tags) columns.push_back(test.column);
      }
    }
    return columns;
  }

  void read_row() {
    if (picks_found_ < picks_.size()) {
      for (auto& [column, values] : values_) {
        if (values.texts().size() < kMostValuesKept) values(table_.text(column));
      }
    }
    if (known_ != nullptr && !guard_.fitting(table_).empty()) require_known();
    std::optional<Time> time;
    for (const std::uint32_t number : picker_.fitting(table_)) {
      const Pick& pick = picks_[number];
      KnownId id;
      if (!find_id(pick, id)) continue;
      const std::uint32_t asset = ids_(id.value_or(pick.id));
      const std::uint64_t stream = std::uint64_t{asset} << 32 | number;
      if (!time) {
        time = rows_.take(series_.try_emplace(stream, series_.size()).first->second);
        ++rows_taken_;
      }
      require_room(table_, 3 * (log_.origins.size() + 1));
      log_.origins.push_back({number, rows_taken_ - 1});
      log_.id_of_row.push_back(asset);
      const double value = log_.columns[0].emplace_back(value_of(pick));
      if (states_[number].may_mix && !std::isnan(value)) tags_.see(stream, *time);
      note_row(pick, states_[number]);
    }
  }

  /// False if the places that give an id disagree.
  bool find_id(const Pick& pick, KnownId& id) const {
    if (id_column_) id = id_in(table_, *id_column_);
    return std::ranges::all_of(pick.where, [&](const CellTest& test) {
      const std::string_view text = test.condition.text();
      return !has_id(text) || match_id(text, table_.text(test.column), id);
    });
  }

  void note_row(const Pick& pick, PickState& state) {
    if (!std::exchange(state.found, true)) ++picks_found_;
    if (!unit_column_ || !pick.check_unit || table_.text(*unit_column_) == state.unit) return;
    state.unit = table_.text(*unit_column_);
    pick.check_unit(*unit_column_);
  }

  double value_of(const Pick& pick) {
    if (pick.words.empty()) return table_.number(pick.column);
    const auto word = pick.words.find(lower_case(table_.text(pick.column)));
    if (word != pick.words.end()) return word->second;
    std::vector<std::string> words;
    words.reserve(pick.words.size());
    for (const auto& entry : pick.words) words.push_back(entry.first);
    refuse_unless_missing(pick.column, words);
    return std::numeric_limits<double>::quiet_NaN();
  }

  void require_known() const {
    const std::vector<std::string>& known = known_->condition.expected;
    if (std::ranges::find(known, table_.text(known_->column)) != known.end()) return;
    refuse_unless_missing(known_->column, known);
  }

  void refuse_unless_missing(std::size_t column, const std::vector<std::string>& known) const {
    const std::string_view cell = table_.text(column);
    if (parse_value(cell).kind == Value::Kind::missing) return;
    table_.fail(column, fmt::format("{} is unknown; {}", in_quotes(cell), suggest(cell, known)));
  }

  std::string explain_miss(const Pick& pick) {
    std::vector<std::string> wanted;
    std::string hint;
    const bool explained = misses_++ < kMostMissesExplained;
    for (const auto& [column, condition] : pick.where) {
      const std::string value = spelled(condition);
      wanted.push_back(
          fmt::format("{} in the column {}", in_quotes(value), in_quotes(table_.header()[column])));
      const std::vector<std::string>& values = values_[column].texts();
      if (explained && hint.empty() && std::ranges::find(values, value) == values.end()) {
        hint = "; " + suggest(value, values);
      }
    }
    return fmt::format("no row has {}{}", fmt::join(wanted, " and "), hint);
  }

  CsvTable& table_;
  const std::vector<Pick>& picks_;
  std::optional<std::size_t> id_column_;
  LogRows rows_;
  MixedTagDetector tags_;
  std::vector<PickState> states_;
  std::optional<std::size_t> unit_column_;
  RowPicker picker_;
  const CellTest* known_ = nullptr;  ///< A test that lists every value that its column may have,
  RowPicker guard_;                  ///< and the rows on which that holds.
  std::map<std::size_t, Numbering> values_;  ///< Of each column that `where` tests.
  Numbering ids_;
  std::unordered_map<std::uint64_t, std::uint32_t> series_;
  std::uint32_t rows_taken_ = 0;
  std::size_t picks_found_ = 0;
  std::size_t misses_ = 0;
  Log log_;
};

}  // namespace

LongLog read_long_log(CsvTable& table, const LogRequest& request, const std::vector<Pick>& picks) {
  if (request.time.kind == TimeSource::Kind::period) {
    throw InputError(table.place(),
                     "a row that `where` passes over may or may not take a `period`; give the log "
                     "a time column");
  }
  return LongLogReader(table, request, picks).read();
}

}  // namespace twind::ingest
