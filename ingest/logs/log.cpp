#include "ingest/logs/log.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "ingest/logs/time_column.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// Digits that a double would change: 007, or more than it holds.
bool is_code(std::string_view cell) {
  return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string_view::npos &&
         (cell.front() == '0' || cell.size() > std::numeric_limits<double>::digits10);
}

/// Times with their rows. Sorting these, and not an index into the times, stays in the cache.
using RowOrder = std::vector<std::pair<Time, std::uint32_t>>;

template <typename Item>
void reorder(std::vector<Item>& items, const RowOrder& order) {
  if (items.empty()) return;
  std::vector<Item> sorted;
  sorted.reserve(order.size());
  for (const auto& [time, row] : order) sorted.push_back(items[row]);
  items = std::move(sorted);
}

void sort_by_time(Log& log) {
  if (std::ranges::is_sorted(log.times)) return;
  RowOrder order;
  order.reserve(log.rows());
  for (const Time time : std::exchange(log.times, {})) order.emplace_back(time, order.size());
  std::ranges::sort(order);
  reorder(log.id_of_row, order);
  for (std::vector<double>& column : log.columns) reorder(column, order);
  log.times.reserve(order.size());
  for (const auto& [time, row] : order) log.times.push_back(time);
  if (log.texts.empty()) return;
  std::vector<std::uint32_t> new_row(order.size());
  for (std::uint32_t row = 0; row < order.size(); ++row) new_row[order[row].second] = row;
  for (TextCell& cell : log.texts) cell.row = new_row[cell.row];
  std::ranges::stable_sort(log.texts, {}, &TextCell::row);
}

class LogBuilder {
 public:
  LogBuilder(CsvTable& table, const LogRequest& request) : table_(table), request_(request) {
    for (const std::string& name : request.columns) columns_.push_back(table.column(name));
    if (!request.id_column.empty()) id_column_ = table.column(request.id_column);
    if (request.time.kind != TimeSource::Kind::period) find_times();
    log_.names = request.columns;
    log_.columns.resize(columns_.size() + request.coded.size());
  }

  void add_row() {
    if ((rows_ + 1) * (log_.columns.size() + 1) > kMostLogCells) {
      throw InputError(table_.place(),
                       fmt::format("the log has more than {} cells; split it", kMostLogCells));
    }
    const std::uint32_t asset = id_column_ ? add_id() : 0;
    if (times_) {
      times_->read();
    } else {
      add_period(asset);
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) log_.columns[i].push_back(value(i));
    for (std::size_t i = 0; i < request_.coded.size(); ++i) {
      log_.columns[columns_.size() + i].push_back(request_.coded[i](table_));
    }
    ++rows_;
  }

  Log finish() {
    if (rows_ == 0) throw InputError(table_.place(), "there are no rows under the header");
    log_.plain_seconds = !times_ || times_->plain_seconds();
    if (times_) log_.times = times_->finish();
    sort_by_time(log_);
    return std::move(log_);
  }

 private:
  void find_times() {
    const std::size_t column = find_time_column(table_, request_.time.field);
    const std::string name = lower_case(table_.header()[column]);
    const bool guessed = name != "time" && name != lower_case(request_.time.field);
    if (guessed && (column == id_column_ || std::ranges::count(columns_, column) > 0)) {
      throw InputError(table_.place(),
                       "no column 'timestamp' or 'time'; name the column of times with "
                       "time = \"NAME\", or set time = { period = \"100ms\" }");
    }
    times_.emplace(table_, column, request_.time.format);
  }

  std::uint32_t add_id() {
    const std::string_view id = table_.text(*id_column_);
    if (id.empty()) table_.fail(*id_column_, "the cell is empty; give every row an id");
    auto known = ids_.find(id);
    if (known == ids_.end()) {
      known = ids_.emplace(id, static_cast<std::uint32_t>(ids_.size())).first;
      log_.ids.emplace_back(id);
    }
    return log_.id_of_row.emplace_back(known->second);
  }

  void add_period(std::uint32_t asset) {
    if (asset == next_time_.size()) next_time_.emplace_back();
    if (next_time_[asset] > kLatestTime) {
      throw InputError(table_.place(), "the log would last too long; shorten its period");
    }
    log_.times.push_back(next_time_[asset]);
    next_time_[asset] += request_.time.period;
  }

  double value(std::size_t index) {
    const std::size_t column = columns_[index];
    if (!request_.keep_text) return table_.number(column);
    const std::string_view text = table_.text(column);
    if (is_numeral(text) && !is_code(text)) return table_.number(column);
    if (!text.empty()) log_.texts.push_back({rows_, index, std::string(text)});
    return std::numeric_limits<double>::quiet_NaN();
  }

  CsvTable& table_;
  const LogRequest& request_;
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> id_column_;
  std::optional<TimeColumn> times_;
  std::vector<Time> next_time_;  ///< Of each asset, in a log with a period.
  std::map<std::string, std::uint32_t, std::less<>> ids_;
  std::size_t rows_ = 0;
  Log log_;
};

}  // namespace

Log read_log(CsvTable& table, const LogRequest& request) {
  LogBuilder builder(table, request);
  while (table.next()) builder.add_row();
  return builder.finish();
}

Log read_log(InputFile file, const LogRequest& request) {
  std::vector<std::string> expected = request.columns;
  expected.push_back(request.time.field);
  expected.push_back(request.id_column);
  CsvTable table(std::move(file), expected);
  return read_log(table, request);
}

}  // namespace twind
