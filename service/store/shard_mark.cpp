#include "service/store/shard_mark.hpp"

#include <fmt/core.h>

#include "service/store/blob.hpp"
#include "service/store/sql.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

std::optional<ShardMark> read_shard_mark(Sql& sql) {
  if (sql.whole("SELECT count(*) FROM sqlite_master WHERE name = 'shard'") == 0) return {};
  Sql::Rows rows = sql.query("SELECT number, shards, moving FROM shard");
  if (!rows.next()) return {};
  if (rows.whole(0) < 0 || rows.whole(0) >= Shard::kMost || rows.whole(1) < 1 ||
      rows.whole(1) > Shard::kMost) {
    throw Damage("it names a shard that cannot be");
  }
  return ShardMark{
      {static_cast<std::uint32_t>(rows.whole(0)), static_cast<std::uint32_t>(rows.whole(1))},
      rows.whole(2) != 0};
}

void write_shard_mark(Sql& sql, const std::optional<ShardMark>& mark) {
  sql.database().exec(
      "CREATE TABLE IF NOT EXISTS shard(number INTEGER NOT NULL, shards INTEGER NOT NULL, "
      "moving INTEGER NOT NULL); DELETE FROM shard");
  if (!mark) return;
  sql.run("INSERT INTO shard VALUES (?, ?, ?)", mark->shard.index, mark->shard.count,
          mark->moving ? 1 : 0);
}

void check_shard(Sql& sql, const std::string& path, const Shard& shard) {
  const auto refuse = [&](std::string_view whose) {
    throw InputError(
        {path}, fmt::format("this store {}, and this daemon is shard {}; give it its own --store, "
                            "or if the number of shards has changed, stop them all and run `twind "
                            "reshard --shards {}` on their stores",
                            whose, shard.text(), shard.count));
  };
  if (const std::optional<ShardMark> mark = read_shard_mark(sql)) {
    if (mark->moving) {
      throw InputError({path}, "`twind reshard` was cut short on this store; run it again");
    }
    if (mark->shard != shard) refuse("belongs to shard " + mark->shard.text());
    return;
  }
  for (Sql::Rows running = sql.query("SELECT twin FROM twins EXCEPT SELECT twin FROM dormant");
       running.next();) {
    const std::string id = running.bytes(0);
    if (shard.owns(id)) continue;
    refuse(fmt::format("was last used to run {}, which is a twin of shard {}", in_quotes(id),
                       Shard::owner_of(id, shard.count).text()));
  }
}

}  // namespace twind::service
