#include "service/web/chart/stored_chart.hpp"

#include <cmath>
#include <map>

#include "service/twin/twin.hpp"

namespace twind::service {
namespace {

/// The newest rows with this many values are all read. Before them, as many again are read at an
/// even step.
constexpr std::size_t kMostStoredValues = 2'000'000;

/// A stored value as `now` has it, whose words may be in another order.
double carried_over(const Quantity& then, const Quantity& now, double value) {
  if (now.words.empty() || std::isnan(value)) return now.shown(value);
  const auto word = std::ranges::find(now.words, then.word(value));
  return word == now.words.end() ? kNoValue : static_cast<double>(word - now.words.begin());
}

/// A quantity that has changed its unit or its kind is another one.
void append_chunk(const PastChunk& chunk, const std::vector<Quantity>& quantities,
                  std::vector<ChartRow>& rows) {
  const std::size_t first = rows.size();
  const std::vector<double> unknown(quantities.size(), kNoValue);
  for (const Time time : chunk.rows.times) rows.push_back({time, unknown, unknown});
  std::map<std::string_view, std::size_t> columns;
  for (std::size_t i = 0; i < chunk.quantities->size(); ++i) {
    columns[(*chunk.quantities)[i].name] = i;
  }
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    const auto found = columns.find(quantities[i].name);
    if (found == columns.end()) continue;
    const Quantity &then = (*chunk.quantities)[found->second], &now = quantities[i];
    if (then.unit != now.unit || then.words.empty() != now.words.empty()) continue;
    for (std::size_t row = 0; row < chunk.rows.times.size(); ++row) {
      rows[first + row].values[i] = carried_over(then, now, chunk.rows.values[row][found->second]);
      rows[first + row].sd[i] = chunk.rows.sd[row][found->second];
    }
  }
}

std::vector<ChartRow> rows_of(const StoredPast& past, const std::vector<Quantity>& quantities) {
  std::vector<ChartRow> rows;
  for (const PastChunk& chunk : past.chunks) append_chunk(chunk, quantities, rows);
  return rows;
}

}  // namespace

StoredChartReader read_stored_chart(Host& host, const Twin& twin, Time from, Time to) {
  const PastReader events = host.read_past({.id = twin.id(), .from = kDawn, .to = to});
  if (!events) return {};
  const std::shared_ptr<const Blueprint> blueprint = twin.spec().blueprint;
  constexpr std::size_t kRowOverhead = 8;  // In values.
  const std::size_t most = kMostStoredValues / (blueprint->quantities.size() + kRowOverhead) + 1;
  PastQuery query{.id = twin.id(), .from = from, .to = kDawn, .rows_to = to, .most_rows = most};
  const PastReader newest = host.read_past(query);
  query.step = slot_width((to - from) / static_cast<std::int64_t>(most));
  const PastReader stepped = host.read_past(query);
  return [=] {
    StoredChart stored{rows_of(newest(), blueprint->quantities), {}};
    if (stored.rows.size() >= most) {
      std::vector<ChartRow> older = rows_of(stepped(), blueprint->quantities);
      older.erase(std::ranges::lower_bound(older, stored.rows.front().time, {}, &ChartRow::time),
                  older.end());
      stored.rows.insert(stored.rows.begin(), std::move_iterator(older.begin()),
                         std::move_iterator(older.end()));
    }
    for (const Notice& notice : events().events) stored.happenings.add(notice);
    return stored;
  };
}

}  // namespace twind::service
