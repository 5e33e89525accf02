#include "service/store/reshard.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

#include <SQLiteCpp/Transaction.h>
#include <fmt/core.h>

#include "service/store/codec.hpp"
#include "service/store/file.hpp"
#include "service/store/shard_mark.hpp"
#include "service/store/sql.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {
namespace {

/// Twins in one transaction, which bounds the write-ahead log.
constexpr std::size_t kMovedTogether = 64;

/// A twin's snapshot, with the samples since.
struct HeldTwin {
  Snapshot snapshot;
  std::optional<Time> dormant_since;
};

/// One of the stores among which twins move.
class MovingStore {
 public:
  explicit MovingStore(const std::string& path)
      : file_(std::filesystem::absolute(path), kLongestDuration),
        sql_(file_.sql()),
        clock_{file_.last_batch(), file_.resumption().reached, file_.resumption().skew} {}

  Sql& sql() { return sql_; }

  void mark(const std::optional<ShardMark>& mark) {
    file_.begin_writing();
    sql_.database().exec("PRAGMA synchronous = FULL");
    SQLite::Transaction transaction(sql_.database());
    write_shard_mark(sql_, mark);
    transaction.commit();
  }

  /// Retired twins too, whose history is still kept.
  std::vector<std::string> ids() {
    std::vector<std::string> ids;
    Sql::Rows rows = sql_.query(
        "SELECT twin FROM twins UNION SELECT twin FROM past UNION SELECT twin FROM events");
    while (rows.next()) ids.push_back(rows.bytes(0));
    return ids;
  }

  void take(std::span<const std::string> ids, MovingStore& from, StoreMoves& moves) {
    SQLite::Transaction transaction(sql_.database());
    std::vector<LoggedSamples> log;
    for (const std::string& id : ids) {
      take_history(id, from.sql_);
      const std::optional<HeldTwin> theirs = from.find(id), ours = find(id);
      if (!theirs) continue;
      ++moves.came;
      moves.doubles += ours ? 1 : 0;
      // The one that was running wins: a newer one is of a shard that started before its time.
      if (ours && theirs->dormant_since && ours->snapshot.time > theirs->snapshot.time) continue;
      // The snapshot counts as of our last batch, so that only the samples of the next are added.
      file_.save(theirs->snapshot, clock_.batch, theirs->dormant_since);
      log.push_back({id, theirs->snapshot.later});
    }
    // Our clock must not stand before anything that the twins have seen.
    if (clock_.now == kDawn) clock_.skew = from.clock_.skew;
    clock_.now = std::max(clock_.now, from.clock_.now);
    sql_.run("INSERT INTO batches VALUES (?, ?)", ++clock_.batch, AsBlob{encode_log(log)});
    sql_.run("REPLACE INTO daemon VALUES ('clock', ?)", AsBlob{encode_clock(clock_)});
    transaction.commit();
    for (LoggedSamples& logged : log) file_.later()[logged.id] = std::move(logged.samples);
  }

  void drop(std::span<const std::string> ids, StoreMoves& moves) {
    SQLite::Transaction transaction(sql_.database());
    for (const std::string& id : ids) {
      moves.left += sql_.whole("SELECT count(*) FROM twins WHERE twin = ?", id);
      sql_.run("DELETE FROM twins WHERE twin = ?", id);
      sql_.run("DELETE FROM dormant WHERE twin = ?", id);
      sql_.run("DELETE FROM past WHERE twin = ?", id);
      sql_.run("DELETE FROM events WHERE twin = ?", id);
    }
    transaction.commit();
  }

 private:
  std::optional<HeldTwin> find(const std::string& id) {
    Sql::Rows row = sql_.query("SELECT data FROM twins WHERE twin = ?", id);
    if (!row.next()) return {};
    HeldTwin twin{decode_twin(row.bytes(0)).snapshot, {}};
    twin.snapshot.later = file_.later().at(id);
    Sql::Rows dormant = sql_.query("SELECT since FROM dormant WHERE twin = ?", id);
    if (dormant.next()) twin.dormant_since = dormant.time(0);
    return twin;
  }

  /// All but what we have already: chunks never overlap, and no event is there twice.
  void take_history(const std::string& id, Sql& from) {
    for (Sql::Rows row = from.query("SELECT thin, first, last, data FROM past WHERE twin = ?", id);
         row.next();) {
      sql_.run(
          "INSERT INTO past(twin, thin, first, last, data) SELECT ?1, ?2, ?3, ?4, ?5 WHERE "
          "ifnull((SELECT first FROM past WHERE twin = ?1 AND last >= ?3 ORDER BY last LIMIT 1) "
          "> ?4, 1)",
          id, row.whole(0), row.whole(1), row.whole(2), AsBlob{row.bytes(3)});
    }
    for (Sql::Rows row =
             from.query("SELECT time, data FROM events WHERE twin = ? ORDER BY time, key", id);
         row.next();) {
      sql_.run(
          "INSERT INTO events(twin, time, batch, data) SELECT ?1, ?2, 0, ?3 WHERE NOT EXISTS "
          "(SELECT 1 FROM events WHERE twin = ?1 AND time = ?2 AND data = ?3)",
          id, row.whole(0), AsBlob{row.bytes(1)});
    }
  }

  StoreFile file_;
  Sql& sql_;
  StoredClock clock_;
};

/// A mistyped name must not pass for a new shard's store, whose twins would then be missed.
void open_in_order(const std::vector<std::string>& paths, std::uint32_t shards,
                   std::deque<MovingStore>& stores) {
  std::size_t expected = 1;  // By the first store's mark.
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!std::filesystem::exists(paths[i]) && (i < expected || i >= shards)) {
      throw InputError({paths[i]}, fmt::format("there is no such store of shard {}; mend the name, "
                                               "or if it is lost, put an empty file there",
                                               i));
    }
    const std::optional<ShardMark> mark = read_shard_mark(stores.emplace_back(paths[i]).sql());
    if (!mark) continue;
    if (mark->shard.index != i || mark->shard.count > paths.size()) {
      throw InputError({paths[i]},
                       fmt::format("this store belongs to shard {}, but is number {} of the {} "
                                   "given; name every shard's store, in order from shard 0",
                                   mark->shard.text(), i, paths.size()));
    }
    if (i == 0) expected = mark->shard.count;
  }
}

}  // namespace

std::vector<StoreMoves> reshard(const std::vector<std::string>& paths, std::uint32_t shards) {
  if (shards < 1 || shards > paths.size() || paths.size() > Shard::kMost) {
    throw InputError({"--shards"},
                     fmt::format("{} cannot be used with {} stores; give from 1 to {} shards, and "
                                 "name a store for each, old or new",
                                 shards, paths.size(), Shard::kMost));
  }
  std::deque<MovingStore> stores;
  open_in_order(paths, shards, stores);
  const auto count = static_cast<std::uint32_t>(paths.size());
  for (std::uint32_t i = 0; i < count; ++i) stores[i].mark(ShardMark{{i, count}, true});

  std::vector<StoreMoves> moves(count);
  for (std::uint32_t from = 0; from < count; ++from) {
    std::map<std::uint32_t, std::vector<std::string>> bound_for;
    for (const std::string& id : stores[from].ids()) {
      bound_for[Shard::owner_of(id, shards).index].push_back(id);
    }
    bound_for.erase(from);
    for (const auto& [to, ids] : bound_for) {
      for (std::size_t i = 0; i < ids.size(); i += kMovedTogether) {
        const auto some = std::span(ids).subspan(i, std::min(kMovedTogether, ids.size() - i));
        stores[to].take(some, stores[from], moves[to]);
        stores[from].drop(some, moves[from]);
      }
    }
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    stores[i].mark(i < shards ? std::optional(ShardMark{{i, shards}}) : std::nullopt);
    moves[i].held = stores[i].sql().whole("SELECT count(*) FROM twins");
  }
  return moves;
}

}  // namespace twind::service
