#include "service/store/file.hpp"

#include <csignal>
#include <filesystem>

#include <SQLiteCpp/Transaction.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include "service/store/blob.hpp"
#include "service/store/codec.hpp"
#include "service/store/past_table.hpp"
#include "service/store/shard_mark.hpp"
#include "service/store/sql.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

// What one prune() does at most, besides keeping up with its batch.
constexpr std::int64_t kBatchesPerTidy = 16;
constexpr std::int64_t kRowsPerTidy = 256;
constexpr std::int64_t kThinningsPerTidy = 4;

[[noreturn]] void refuse_damaged(const std::string& path, std::string_view cause) {
  throw InputError({path}, fmt::format("the store is damaged ({}); restore a backup, or move it "
                                       "away to start afresh",
                                       cause));
}

/// Whether closing the connection folds the write-ahead log into the file.
void fold_log_on_close(Sql& sql, bool fold) {
  sqlite3_db_config(sql.database().getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, fold ? 0 : 1,
                    nullptr);
}

}  // namespace

StoreFile::StoreFile(const std::string& path, Duration keep)
    : lock_(path), path_(path), keep_(keep) {
  // A limit on file size is then a failed write, and not the end of the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    // A log that a killed daemon left is part of the store, and stays as it is if that is refused.
    const bool killed = std::filesystem::exists(path + "-wal");
    sql_ = std::make_unique<Sql>(path, SQLite::OPEN_READWRITE);
    fold_log_on_close(*sql_, !killed);
    create_or_check(*sql_, path);
    read_shard_mark(*sql_);
    load();
  } catch (const Damage& damage) {
    refuse_damaged(path, damage.what());
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode();
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
      refuse_damaged(path, in_quotes(error.what()));
    }
    const std::string why = fmt::format(
        "cannot open the store: {}; see that its disk has room, and that twind alone writes to it "
        "and its folder",
        error.what());
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (access(folder.c_str(), W_OK) != 0) throw InputError({path}, why);
    throw std::runtime_error(Place{path}.say(why));
  }
}

StoreFile::~StoreFile() = default;

// Decodes all that a restart needs, so that damage is found before anything is written.
void StoreFile::load() {
  for (Sql::Rows rows = sql_->query("SELECT name, data FROM daemon"); rows.next();) {
    if (rows.bytes(0) == "filters") {
      resumption_.filters = decode_filters(rows.bytes(1));
      continue;
    }
    const StoredClock clock = decode_clock(rows.bytes(1));
    if (rows.bytes(0) == "away") {
      resumption_.away_since = clock.now;
      continue;
    }
    last_batch_ = clock.batch;
    resumption_.reached = clock.now;
    resumption_.skew = clock.skew;
  }
  std::map<std::string, std::int64_t> saved_in;
  for (Sql::Rows rows = sql_->query("SELECT twin, data FROM twins"); rows.next();) {
    const StoredTwin twin = decode_twin(rows.bytes(1));
    if (twin.snapshot.id != rows.bytes(0)) throw Damage("a twin is stored under another's id");
    saved_in[twin.snapshot.id] = twin.batch;
    later_[twin.snapshot.id] = {};
  }
  const auto add = [&](const std::string& blob, std::int64_t batch) {
    for (const LoggedSamples& logged : decode_log(blob)) {
      const auto saved = saved_in.find(logged.id);
      if (saved == saved_in.end() || saved->second >= batch) continue;
      std::vector<Sample>& later = later_[logged.id];
      later.insert(later.end(), logged.samples.begin(), logged.samples.end());
    }
  };
  for (Sql::Rows rows = sql_->query("SELECT data FROM dormant"); rows.next();) {
    add(rows.bytes(0), INT64_MAX);
  }
  for (Sql::Rows rows = sql_->query("SELECT data, number FROM batches ORDER BY number");
       rows.next();) {
    add(rows.bytes(0), rows.whole(1));
  }
}

void StoreFile::claim(const Shard& shard) {
  check_shard(*sql_, path_, shard);
  shard_ = shard;
}

std::map<std::string, Time> StoreFile::dormant() {
  std::map<std::string, Time> since;
  for (Sql::Rows rows = sql_->query("SELECT twin, since FROM dormant"); rows.next();) {
    since[rows.bytes(0)] = rows.time(1);
  }
  return since;
}

void StoreFile::restore(const std::function<void(Snapshot)>& visit) {
  for (Sql::Rows rows = sql_->query("SELECT data FROM twins ORDER BY twin"); rows.next();) {
    Snapshot snapshot = decode_twin(rows.bytes(0)).snapshot;
    snapshot.later = later_.at(snapshot.id);
    visit(std::move(snapshot));
  }
}

void StoreFile::begin_writing() {
  fold_log_on_close(*sql_, true);
  sql_->database().exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
      "PRAGMA journal_size_limit = 16777216");
}

// Every twin that was found is dormant until its next snapshot. It takes its samples out of the
// old batches, which can then go whether or not anyone follows it.
void StoreFile::shelve_all(Time now) {
  for (const auto& [id, later] : later_) {
    sql_->run("INSERT INTO dormant VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data",
              id, now, AsBlob{encode_log({{id, later}})});
  }
  sql_->run("DELETE FROM batches");
}

void StoreFile::save(const Snapshot& snapshot, std::int64_t batch,
                     std::optional<Time> dormant_since) {
  const std::string& id = snapshot.id;
  sql_->run("INSERT INTO twins VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data", id,
            AsBlob{encode_twin(batch, snapshot)});
  sql_->run("DELETE FROM dormant WHERE twin = ?", id);
  if (!dormant_since) return;
  sql_->run("INSERT INTO dormant VALUES (?, ?, ?)", id, *dormant_since,
            AsBlob{encode_log({{id, {}}})});
}

void StoreFile::write(const Batch& batch) {
  Sql& sql = *sql_;
  if (!written_) begin_writing();
  SQLite::Transaction transaction(sql.database());
  sql.run("REPLACE INTO daemon VALUES ('clock', ?)",
          AsBlob{encode_clock({batch.number, batch.now, batch.skew})});
  if (!written_) {
    write_shard_mark(sql, ShardMark{shard_});
    shelve_all(batch.now);
  }
  if (batch.away_since) {
    sql.run("REPLACE INTO daemon VALUES ('away', ?)",
            AsBlob{encode_clock({0, *batch.away_since, {}})});
  } else {
    sql.run("DELETE FROM daemon WHERE name = 'away'");
  }
  if (batch.filters) {
    sql.run("REPLACE INTO daemon VALUES ('filters', ?)", AsBlob{encode_filters(*batch.filters)});
  }
  if (!batch.log.empty()) {
    sql.run("INSERT INTO batches VALUES (?, ?)", batch.number, AsBlob{encode_log(batch.log)});
  }
  for (const std::string& id : batch.forgotten) {
    sql.run("DELETE FROM twins WHERE twin = ?", id);
    sql.run("DELETE FROM dormant WHERE twin = ?", id);
  }
  for (const auto& [id, snapshot] : batch.shelved) save(snapshot, batch.number, batch.now);
  for (const Snapshot& snapshot : batch.snapshots) save(snapshot, batch.number);
  for (const KeptPast& past : batch.pasts) append_past(sql, past.id, past.chunk);
  for (const KeptEvent& event : batch.events) {
    sql.run("INSERT INTO events(twin, time, batch, data) VALUES (?, ?, ?, ?)", event.id, event.time,
            batch.number, AsBlob{encode_event(event.notice)});
  }
  // A round has ended, so every twin that is followed has had a snapshot.
  if (batch.covered > 0) {
    sql.run("DELETE FROM twins WHERE twin IN (SELECT twin FROM dormant WHERE since < ?)",
            batch.now - keep_);
    sql.run("DELETE FROM dormant WHERE since < ?", batch.now - keep_);
  }
  transaction.commit();
  written_ = true;
  later_.clear();
  covered_ = std::max(covered_, batch.covered);
}

void StoreFile::prune(const Batch& batch) {
  Sql& sql = *sql_;
  SQLite::Transaction transaction(sql.database());
  sql.run(
      "DELETE FROM batches WHERE number IN "
      "(SELECT number FROM batches WHERE number <= ? ORDER BY number LIMIT ?)",
      covered_, kBatchesPerTidy);
  sql.run(
      "DELETE FROM past WHERE key IN "
      "(SELECT key FROM past WHERE thin IN (0, 1) AND last < ? LIMIT ?)",
      batch.now - keep_, kRowsPerTidy + std::ssize(batch.pasts));
  sql.run("DELETE FROM events WHERE key IN (SELECT key FROM events WHERE time < ? LIMIT ?)",
          batch.now - keep_, kRowsPerTidy + std::ssize(batch.events));
  std::int64_t thinnings = kThinningsPerTidy + std::ssize(batch.pasts);
  while (thinnings > 0 && thin_past(sql, batch.now)) --thinnings;
  transaction.commit();
}

StoredPast read_stored_past(const std::string& path, const PastQuery& query,
                            const StoredPast& unwritten, std::int64_t last_batch) {
  try {
    Sql sql(path, SQLite::OPEN_READONLY);
    const SQLite::Transaction one_view(sql.database());
    return select_past(sql, query, unwritten, last_batch);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the stored history cannot be read: {}", error.what()));
  }
}

}  // namespace twind::service
