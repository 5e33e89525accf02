#pragma once

#include <optional>

#include "service/fleet/shard.hpp"

namespace twind::service {

class Sql;

/// Whose a store is.
struct ShardMark {
  Shard shard{};
  bool moving = false;  ///< A reshard has begun, and has not ended.
};

/// Nothing for a store that no shard has marked. Throws Damage or SQLite::Exception.
std::optional<ShardMark> read_shard_mark(Sql& sql);

/// Call it within a transaction. Without a mark, the store is free for any shard.
void write_shard_mark(Sql& sql, const std::optional<ShardMark>& mark);

/// Throws InputError if `shard` would miss twins, or leave them behind, on this store.
void check_shard(Sql& sql, const std::string& path, const Shard& shard);

}  // namespace twind::service
