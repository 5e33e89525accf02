#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

namespace twind::service {

class Sql;

/// SQLite's `application_id`: "twnd".
inline constexpr std::int64_t kStoreApplication = 0x74776E64;
/// SQLite's `user_version`.
inline constexpr std::int64_t kStoreFormat = 1;

/// Holds a store's file against other daemons. The kernel lets go of it when the process ends in
/// any way, and SQLite's own locks, which other programs use, are not affected.
class StoreLock {
 public:
  /// Creates the file if there is none. Throws InputError if it is held, or if its header is not a
  /// store's; SQLite, which might repair another program's file, has then not seen it.
  /// Throws std::runtime_error if the disk has no room for it.
  explicit StoreLock(const std::string& path);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Makes the tables in an empty file, or checks the version and the pages of another.
/// Throws InputError, Damage or SQLite::Exception.
void create_or_check(Sql& sql, const std::string& path);

}  // namespace twind::service
