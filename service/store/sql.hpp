#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include "sim_core/base/time.hpp"

namespace twind::service {

/// Marks bytes that are bound as a blob, not as text.
struct AsBlob {
  std::string_view bytes;
};

/// One connection, for one thread at a time, that prepares each statement once.
class Sql {
 public:
  /// A query in progress.
  class Rows {
   public:
    explicit Rows(SQLite::Statement& statement) : statement_(statement) {}
    ~Rows() { statement_.tryReset(); }
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;

    bool next() { return statement_.executeStep(); }
    std::int64_t whole(int column) const { return statement_.getColumn(column).getInt64(); }
    Time time(int column) const { return Time(Duration(whole(column))); }
    /// Of text or a blob.
    std::string bytes(int column) const { return statement_.getColumn(column).getString(); }

   private:
    SQLite::Statement& statement_;
  };

  Sql(const std::string& path, int flags) : database_(path, flags, kBusyMilliseconds) {}

  SQLite::Database& database() { return database_; }

  /// `text` is a literal. Throws SQLite::Exception, as does all else here.
  template <typename... Arguments>
  Rows query(std::string_view text, const Arguments&... arguments) {
    SQLite::Statement& statement =
        prepared_.try_emplace(text, database_, text.data()).first->second;
    [[maybe_unused]] int place = 0;
    (bind(statement, ++place, arguments), ...);
    return Rows(statement);
  }

  template <typename... Arguments>
  void run(std::string_view text, const Arguments&... arguments) {
    query(text, arguments...).next();
  }

  /// The one number that a query gives.
  template <typename... Arguments>
  std::int64_t whole(std::string_view text, const Arguments&... arguments) {
    Rows rows = query(text, arguments...);
    rows.next();
    return rows.whole(0);
  }

 private:
  /// How long to wait for another program, such as a backup, to let go of the file.
  static constexpr int kBusyMilliseconds = 2000;

  static void bind(SQLite::Statement& to, int place, std::int64_t value) { to.bind(place, value); }
  static void bind(SQLite::Statement& to, int place, const std::string& text) {
    to.bind(place, text);
  }
  static void bind(SQLite::Statement& to, int place, Time time) {
    bind(to, place, time.time_since_epoch().count());
  }
  static void bind(SQLite::Statement& to, int place, AsBlob blob) {
    to.bind(place, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
  }

  SQLite::Database database_;
  std::map<std::string_view, SQLite::Statement> prepared_;
};

}  // namespace twind::service
