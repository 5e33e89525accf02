#include "ingest/logs/log_rows.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "ingest/logs/column_name.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr std::string_view kSummaryWords =
    " total totals subtotal grand sum summary average avg mean median min minimum max maximum "
    "count std stdev summe gesamt mittelwert totaal ";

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

}  // namespace

std::uint32_t Numbering::operator()(std::string_view text) {
  if (!texts_.empty() && texts_[latest_] == text) return latest_;
  const auto [entry, is_new] = numbers_.try_emplace(std::string(text), texts_.size());
  if (is_new) texts_.emplace_back(text);
  return latest_ = entry->second;
}

LogRows::LogRows(CsvTable& table, const TimeSource& time, std::span<const std::size_t> taken)
    : table_(table), period_(time.period) {
  if (time.kind == TimeSource::Kind::period) return;
  columns_ = find_time_columns(table, time, taken);
  column_.emplace(table, *columns_, time.format);
  if (!columns_->guessed) return;
  const std::string clock =
      columns_->clock ? " joined to " + in_quotes(table.header()[*columns_->clock]) : "";
  notes_.push_back(
      table.place().say(fmt::format("the times are taken from the column {}{}",
                                    in_quotes(table.header()[columns_->main]), clock)));
}

bool LogRows::next() {
  while (table_.next()) {
    if (is_summary()) {
      if (summaries_++ == 0) first_summary_ = table_.place().line;
      continue;
    }
    if (!column_ && has_rows_ && table_.follows_empty_row()) {
      throw InputError(table_.place(),
                       "with a `period`, the empty row above may or may not be a missed reading; "
                       "write nan in it, or remove it");
    }
    has_rows_ = true;
    return true;
  }
  if (!has_rows_) throw InputError(table_.place(), "there are no rows under the header");
  return false;
}

/// A tag may be called Total too, but then it stands among words, and its row has a time.
bool LogRows::is_summary() const {
  std::size_t column = 0;
  while (column + 1 < table_.header().size() && table_.text(column).empty()) ++column;
  const std::string_view label = table_.text(column);
  if (!has_rows_ || label.empty() || label.front() <= '9') return false;
  const bool untimed =
      columns_ && table_.text(columns_->main).find_first_of("0123456789") == std::string_view::npos;
  const auto cells = table_.first_cells(column);
  if (!untimed && (cells.empty() || cells.front().empty() || cells.front().front() > '9')) {
    return false;
  }
  const std::vector<std::string> words = words_in(label);
  return !words.empty() && is_among(words.front(), kSummaryWords) &&
         (untimed || is_datum(cells.front()));
}

Time LogRows::take(std::uint32_t series) {
  if (column_) return column_->read(series);
  if (series >= next_times_.size()) next_times_.resize(series + 1);
  if (next_times_[series] > kLatestTime) {
    throw InputError(table_.place(), "the log would last too long; shorten its period");
  }
  return times_.emplace_back(std::exchange(next_times_[series], next_times_[series] + period_));
}

std::vector<Time> LogRows::finish(Log& log) {
  log.notes = std::move(notes_);
  if (summaries_ > 0) {
    log.notes.push_back(Place{table_.place().file, first_summary_}.say(
        fmt::format("this row sums up the others, and is left out{}",
                    summaries_ == 1 ? "" : fmt::format(", with {} more", summaries_ - 1))));
  }
  log.plain_seconds = !column_ || column_->plain_seconds();
  return column_ ? column_->finish() : std::move(times_);
}

void require_room(const CsvTable& table, std::size_t cells) {
  if (cells <= kMostLogCells) return;
  throw InputError(table.place(),
                   fmt::format("the log has more than {} cells; split it", kMostLogCells));
}

std::string_view id_in(const CsvTable& table, std::size_t column) {
  if (table.text(column).empty()) table.fail(column, "the cell is empty; give every row an id");
  return table.text(column);
}

void sort_by_time(Log& log) {
  if (std::ranges::is_sorted(log.times)) return;
  RowOrder order;
  order.reserve(log.rows());
  for (const Time time : std::exchange(log.times, {})) order.emplace_back(time, order.size());
  std::ranges::sort(order);
  reorder(log.id_of_row, order);
  reorder(log.origins, order);
  for (std::vector<double>& column : log.columns) reorder(column, order);
  log.times.reserve(order.size());
  for (const auto& [time, row] : order) log.times.push_back(time);
  if (log.texts.empty()) return;
  std::vector<std::uint32_t> new_row(order.size());
  for (std::uint32_t row = 0; row < order.size(); ++row) new_row[order[row].second] = row;
  for (TextCell& cell : log.texts) cell.row = new_row[cell.row];
  std::ranges::stable_sort(log.texts, {}, &TextCell::row);
}

}  // namespace twind::ingest
