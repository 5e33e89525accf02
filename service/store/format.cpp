#include "service/store/format.hpp"

#include <array>
#include <filesystem>
#include <system_error>

#include <SQLiteCpp/Transaction.h>
#include <boost/endian/conversion.hpp>
#include <fmt/core.h>
#include <sys/file.h>

#include "service/store/blob.hpp"
#include "service/store/codec.hpp"
#include "service/store/sql.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// Past this size, history and events are checked only as they are read, to keep the start quick.
constexpr std::uintmax_t kLargestCheckedWhole = std::uintmax_t{128} << 20;

constexpr const char* kTables = R"(
CREATE TABLE daemon(name TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE twins(twin TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE batches(number INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE dormant(twin TEXT PRIMARY KEY, since INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE past(key INTEGER PRIMARY KEY, twin TEXT NOT NULL, thin INTEGER NOT NULL,
  first INTEGER NOT NULL, last INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX past_by_twin ON past(twin, last, first, thin);
CREATE INDEX past_by_age ON past(thin, last);
CREATE TABLE events(key INTEGER PRIMARY KEY, twin TEXT NOT NULL, time INTEGER NOT NULL,
  batch INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX events_by_twin ON events(twin, time);
CREATE INDEX events_by_age ON events(time);
)";

void create_tables(Sql& sql) {
  sql.run("PRAGMA page_size = 8192");
  SQLite::Transaction transaction(sql.database());
  sql.database().exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                  kStoreApplication, kStoreFormat, kTables));
  transaction.commit();
}

void check_pages(Sql& sql, std::string_view pragma) {
  Sql::Rows rows = sql.query(pragma);
  rows.next();
  if (rows.bytes(0) != "ok") throw Damage(fmt::format("SQLite finds {}", in_quotes(rows.bytes(0))));
}

}  // namespace

StoreLock::StoreLock(const std::string& path)
    : file_(std::fopen(path.c_str(), "a+e"), std::fclose) {
  const auto refuse = [&](std::string_view why) { throw InputError({path}, why); };
  if (!file_ && (errno == ENOSPC || errno == EDQUOT || errno == EIO)) {
    const std::string cause = std::generic_category().message(errno);
    throw std::runtime_error(Place{path}.say(
        fmt::format("cannot open the store: {}; see that its disk has room and works", cause)));
  }
  if (!file_) {
    refuse(fmt::format("cannot open the store: {}; name a file in a folder that twind may write to",
                       std::generic_category().message(errno)));
  }
  if (!std::filesystem::is_regular_file(path)) refuse("a store must be a plain file; name one");
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0) {
    refuse(errno == EWOULDBLOCK
               ? "another twind holds this store; stop it, or give each daemon its own --store"
               : "cannot lock the store; put it on a local disk");
  }
  constexpr std::string_view kMagic = "SQLite format 3";
  constexpr std::size_t kApplicationAt = 68;
  std::array<unsigned char, kApplicationAt + 4> header{};
  const std::size_t size = std::fread(header.data(), 1, header.size(), file_.get());
  if (size == 0) return;
  if (!std::equal(kMagic.begin(), kMagic.end(), header.begin())) {
    refuse("this is not a twind store, or its header is damaged; name another file for --store");
  }
  if (size == header.size() &&
      boost::endian::load_big_u32(&header[kApplicationAt]) != kStoreApplication) {
    refuse("this is another program's database, not a twind store; name another file for --store");
  }
}

void create_or_check(Sql& sql, const std::string& path) {
  // This first read also rolls back a creation that was cut short, which leaves the file empty.
  const std::int64_t format = sql.whole("PRAGMA user_version");
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size == 0) return create_tables(sql);
  if (format > kStoreFormat) {
    throw InputError({path},
                     fmt::format("a newer twind wrote this store, in format {}, and this one "
                                 "reads up to {}; upgrade, or name another file for --store",
                                 format, kStoreFormat));
  }
  if (format < 1) throw Damage("it has no format version");
  // SQLite would read the missing end of the last page as zeros. With a log, the log has that page.
  std::error_code no_log;
  const bool logged = std::filesystem::file_size(path + "-wal", no_log) > 0 && !no_log;
  if (!logged && size % static_cast<std::uintmax_t>(sql.whole("PRAGMA page_size")) != 0) {
    throw Damage("it is cut short");
  }
  if (size > kLargestCheckedWhole) {
    for (const char* pragma :
         {"PRAGMA integrity_check(daemon)", "PRAGMA integrity_check(twins)",
          "PRAGMA integrity_check(batches)", "PRAGMA integrity_check(dormant)"}) {
      check_pages(sql, pragma);
    }
    return;
  }
  check_pages(sql, "PRAGMA integrity_check(1)");
  for (Sql::Rows rows = sql.query("SELECT data FROM past"); rows.next();)
    decode_past(rows.bytes(0));
  for (Sql::Rows rows = sql.query("SELECT data FROM events"); rows.next();) {
    decode_event(rows.bytes(0));
  }
}

}  // namespace twind::service
