#include "service/store/past_table.hpp"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "service/store/blob.hpp"
#include "service/store/codec.hpp"
#include "service/store/peak_rows.hpp"
#include "service/store/sql.hpp"
#include "service/twin/time_grid.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// Chunks are thinned this much at a time, so that a thin chunk has many rows to its names.
constexpr Duration kThinnedTogether = std::chrono::minutes(20);
constexpr std::int64_t kMostThinnedChunks = 256;
constexpr std::size_t kMostThinnedValues = 2'000'000;

/// Copies to `to` the rows whose times `wanted` accepts, asking in order.
template <typename Wanted>
void copy_rows(const PastRows& from, PastRows& to, Wanted wanted) {
  for (std::size_t i = 0; i < from.times.size(); ++i) {
    if (wanted(from.times[i])) to.add(from.times[i], from.values[i], from.sd[i]);
  }
}

void insert_chunk(Sql& sql, const std::string& id, const PastChunk& chunk, bool thin) {
  if (chunk.rows.times.empty()) return;
  sql.run("INSERT INTO past(twin, thin, first, last, data) VALUES (?, ?, ?, ?, ?)", id,
          thin ? 1 : 0, chunk.rows.times.front(), chunk.rows.times.back(),
          AsBlob{encode_past(chunk)});
}

PastChunk stored_chunk(Sql& sql, std::int64_t key) {
  Sql::Rows rows = sql.query("SELECT data FROM past WHERE key = ?", key);
  if (!rows.next()) throw Damage("the index of history names a record that is not there");
  return decode_past(rows.bytes(0));
}

/// The time of the twin's last row before `time`, or kDawn.
Time last_row_before(Sql& sql, const std::string& id, Time time) {
  Sql::Rows rows = sql.query(
      "SELECT last FROM past WHERE twin = ? AND last < ? ORDER BY last DESC LIMIT 1", id, time);
  return rows.next() ? rows.time(0) : kDawn;
}

bool same_columns(const PastChunk& a, const PastChunk& b) {
  return std::ranges::equal(*a.quantities, *b.quantities, [](const Quantity& x, const Quantity& y) {
    return x.name == y.name && x.unit == y.unit && x.words == y.words;
  });
}

/// The first row of each step. A chunk that has none of them is not read.
std::vector<PastChunk> stepped_rows(Sql& sql, const PastQuery& query, Duration step,
                                    const std::vector<PastChunk>& unwritten) {
  std::vector<PastChunk> chunks;
  Time wanted = query.from;
  std::size_t count = 0;
  const auto done = [&] { return wanted > query.rows_to || count > query.most_rows; };
  const auto take = [&](const PastChunk& chunk) {
    copy_rows(chunk.rows, chunks.emplace_back(PastChunk{chunk.quantities, {}}).rows,
              [&](Time time) {
                if (done() || time < wanted || time > query.rows_to) return false;
                wanted = TimeGrid{step, query.from}.first_after(time);
                ++count;
                return true;
              });
  };
  while (!done()) {
    Sql::Rows next =
        sql.query("SELECT key, first FROM past WHERE twin = ? AND last >= ? ORDER BY last LIMIT 1",
                  query.id, wanted);
    if (!next.next() || next.time(1) > query.rows_to) break;
    const Time before = wanted;
    take(stored_chunk(sql, next.whole(0)));
    if (wanted == before) break;
  }
  std::ranges::for_each(unwritten, take);
  return chunks;
}

/// Reads backwards from the end of the range, until it has enough.
std::vector<PastChunk> newest_rows(Sql& sql, const PastQuery& query,
                                   const std::vector<PastChunk>& unwritten) {
  std::vector<PastChunk> chunks;
  Time until = query.rows_to;
  std::size_t room = query.most_rows;
  const auto take = [&](const PastChunk& chunk) {
    const auto& times = chunk.rows.times;
    const auto end = std::ranges::upper_bound(times, until);
    const auto count = std::min(end - std::ranges::lower_bound(times, query.from),
                                static_cast<std::ptrdiff_t>(room));
    if (count <= 0) return;
    const Time first = *(end - count);
    copy_rows(chunk.rows, chunks.emplace_back(PastChunk{chunk.quantities, {}}).rows,
              [&](Time time) { return time >= first && time <= until; });
    room -= static_cast<std::size_t>(count);
    until = first - Duration(1);
  };
  std::for_each(unwritten.rbegin(), unwritten.rend(), take);
  Sql::Rows index = sql.query(
      "SELECT key FROM past WHERE twin = ? AND last >= ? AND first <= ? ORDER BY last DESC",
      query.id, query.from, until);
  while (room > 0 && index.next()) take(stored_chunk(sql, index.whole(0)));
  std::ranges::reverse(chunks);
  return chunks;
}

Notices newest_events(Sql& sql, const PastQuery& query, const Notices& unwritten,
                      std::int64_t last_batch) {
  Notices events;
  Sql::Rows rows = sql.query(
      "SELECT data FROM events WHERE twin = ? AND time BETWEEN ? AND ? AND batch <= ? "
      "ORDER BY time DESC, key DESC LIMIT ?",
      query.id, query.from, query.to, last_batch, static_cast<std::int64_t>(kMostHistoryRows));
  while (rows.next()) events.push_back(decode_event(rows.bytes(0)));
  std::ranges::reverse(events);
  events.insert(events.end(), unwritten.begin(), unwritten.end());
  std::ranges::stable_sort(events, {}, &Notice::time);
  const auto kept = static_cast<std::ptrdiff_t>(std::min(events.size(), kMostHistoryRows));
  events.erase(events.begin(), events.end() - kept);
  return events;
}

}  // namespace

void append_past(Sql& sql, const std::string& id, const PastChunk& chunk) {
  const Time last = last_row_before(sql, id, kNever);
  if (chunk.rows.times.front() > last) return insert_chunk(sql, id, chunk, false);
  PastChunk fresh{chunk.quantities, {}};
  copy_rows(chunk.rows, fresh.rows, [&](Time time) { return time > last; });
  insert_chunk(sql, id, fresh, false);
}

bool thin_past(Sql& sql, Time now) {
  std::string id;
  std::vector<std::int64_t> keys;
  Time first = kNever;
  {
    Sql::Rows due = sql.query("SELECT twin FROM past WHERE thin = 0 AND last < ? ORDER BY last",
                              now - kFineSpan - kThinnedTogether);
    if (!due.next()) return false;
    id = due.bytes(0);
    Sql::Rows fine = sql.query(
        "SELECT key, first FROM past INDEXED BY past_by_twin "
        "WHERE twin = ? AND thin = 0 AND last < ? ORDER BY last LIMIT ?",
        id, now - kFineSpan, kMostThinnedChunks);
    while (fine.next()) {
      keys.push_back(fine.whole(0));
      first = std::min(first, fine.time(1));
    }
  }
  Time previous = last_row_before(sql, id, first);
  std::vector<PastChunk> joined;
  std::size_t values = 0;
  for (const std::int64_t key : keys) {
    if (values > kMostThinnedValues) break;
    try {
      const PastChunk chunk = stored_chunk(sql, key);
      if (joined.empty() || !same_columns(joined.back(), chunk)) {
        joined.push_back({chunk.quantities, {}});
      }
      copy_rows(chunk.rows, joined.back().rows, [](Time) { return true; });
      values += chunk.rows.times.size() * chunk.quantities->size();
    } catch (const Damage& damage) {
      spdlog::warn("some stored history of {} is dropped: {}", in_quotes(id), damage.what());
    }
    sql.run("DELETE FROM past WHERE key = ?", key);
  }
  for (const PastChunk& chunk : joined) {
    insert_chunk(sql, id, {chunk.quantities, thinned_to_minutes(chunk, previous)}, true);
    if (!chunk.rows.times.empty()) previous = chunk.rows.times.back();
  }
  return true;
}

StoredPast select_past(Sql& sql, const PastQuery& query, const StoredPast& unwritten,
                       std::int64_t last_batch) {
  return {query.step ? stepped_rows(sql, query, *query.step, unwritten.chunks)
                     : newest_rows(sql, query, unwritten.chunks),
          newest_events(sql, query, unwritten.events, last_batch)};
}

}  // namespace twind::service
