#include "service/store/reshard.hpp"

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include "sim_core/base/input_error.hpp"
#include "tests/service/store/kept_motors.hpp"

namespace twind::service {
namespace {

class Reshard : public testing::Test {
 protected:
  static std::vector<std::string> ids_of(const Shard& shard) {
    std::vector<std::string> ids;
    for (int i = 0; i < 12; ++i) {
      if (const std::string id = "m" + std::to_string(i); shard.owns(id)) ids.push_back(id);
    }
    return ids;
  }

  StoreOptions store(std::uint32_t index, const Shard& shard) const {
    return {.path = paths[index], .shard = shard};
  }

  /// Runs each shard, and leaves it as a kill would, with samples that no snapshot has.
  void run_shards(std::uint32_t count, int ticks) const {
    for (std::uint32_t i = 0; i < count; ++i) {
      KeptMotors(store(i, {i, count}), ids_of({i, count})).run(ticks);
    }
  }

  void execute(std::uint32_t index, const std::string& sql) const {
    SQLite::Database(paths[index], SQLite::OPEN_READWRITE).exec(sql);
  }

  std::int64_t rows_in(const std::string& table) const {
    std::int64_t rows = 0;
    for (const std::string& path : paths) {
      if (!std::filesystem::exists(path)) continue;
      rows += SQLite::Database(path, SQLite::OPEN_READWRITE)
                  .execAndGet("SELECT count(*) FROM " + table)
                  .getInt64();
    }
    return rows;
  }

  /// Each shard has just its own twins, and they are what one is that ran `ticks` unbroken.
  void expect_whole(std::uint32_t count, int ticks) const {
    const TempFolder other;
    KeptMotors unbroken({other.file("store")}, {"m"});
    unbroken.run(ticks);
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::vector<std::string> ids = ids_of({i, count});
      KeptMotors motors(store(i, {i, count}), ids);
      ASSERT_FALSE(ids.empty());
      EXPECT_EQ(motors.found.size(), ids.size());
      EXPECT_EQ(motors.now, unbroken.now);
      for (const std::string& id : ids) {
        EXPECT_EQ(motors.look(id).values, unbroken.look("m").values) << id;
      }
    }
  }

  static auto refusal(const std::string& words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
  }

  TempFolder folder;
  std::vector<std::string> paths{folder.file("0.db"), folder.file("1.db"), folder.file("2.db")};
};

TEST_F(Reshard, FromTwoToThreeAndBackEveryTwinGoesOnToTheBit) {
  run_shards(2, 160);
  const std::string moved = ids_of({2, 3}).at(0);
  const Shard owner = Shard::owner_of(moved, 2);
  {
    KeptMotors motors(store(owner.index, owner), {});
    motors.store_writer.announced(moved, {motors.now, NoticeKind::alarm, "hot", "too hot"});
    motors.run(1, false);
    motors.store_writer.close(motors.now - StoreWriter::kPeriod, {});
  }
  const std::int64_t past = rows_in("past"), events = rows_in("events");
  ASSERT_GT(past, 0);
  const std::vector<StoreMoves> moves = reshard(paths, 3);
  EXPECT_EQ(moves[2].came, std::ssize(ids_of({2, 3})));
  EXPECT_EQ(moves[0].left + moves[1].left, moves[2].came);
  EXPECT_EQ(rows_in("past"), past);
  EXPECT_EQ(rows_in("events"), events);
  expect_whole(3, 160);
  const StoredPast history =
      StoreWriter(store(2, {2, 3})).read_past({.id = moved, .to = kLatestTime})();
  ASSERT_EQ(history.events.size(), 1U);
  EXPECT_EQ(history.events[0].message, "too hot");

  run_shards(3, 20);
  EXPECT_EQ(reshard(paths, 2)[2].held, 0);
  expect_whole(2, 180);
}

TEST_F(Reshard, AStoreIsRefusedToAnyOtherShard) {
  run_shards(2, 5);
  const std::string before = folder.read("0.db");
  for (const Shard& shard : {Shard{1, 2}, Shard{0, 3}, Shard{}}) {
    EXPECT_THAT([&] { StoreWriter{store(0, shard)}; }, refusal("belongs to shard 0/2"));
  }
  EXPECT_TRUE(folder.read("0.db") == before);
}

TEST_F(Reshard, AStoreWithNoMarkIsKnownByItsTwins) {
  run_shards(2, 5);
  for (const std::uint32_t i : {0U, 1U}) execute(i, "DROP TABLE shard");
  EXPECT_THAT([&] { StoreWriter{store(0, {1, 2})}; }, refusal("a twin of shard 0/2"));
  expect_whole(2, 5);
  reshard(paths, 3);
  expect_whole(3, 5);
}

TEST_F(Reshard, AShardThatStartedBeforeItsTimeDoesNotDisplaceWhatWasLearned) {
  run_shards(2, 20);
  KeptMotors(store(2, {2, 3}), ids_of({2, 3})).run(5);
  EXPECT_EQ(reshard(paths, 3)[2].doubles, std::ssize(ids_of({2, 3})));
  expect_whole(3, 20);
}

TEST_F(Reshard, OneThatIsCutShortKeepsDaemonsOutAndIsRepeated) {
  run_shards(2, 160);
  const std::int64_t past = rows_in("past");
  // The twins are then in their new store, and still in the old.
  execute(0, "CREATE TRIGGER cut BEFORE DELETE ON twins BEGIN SELECT RAISE(ABORT, 'cut'); END");
  execute(1, "CREATE TRIGGER cut BEFORE DELETE ON twins BEGIN SELECT RAISE(ABORT, 'cut'); END");
  EXPECT_THROW(reshard(paths, 3), SQLite::Exception);
  for (const std::uint32_t i : {0U, 1U}) execute(i, "DROP TRIGGER cut");
  EXPECT_THAT([&] { StoreWriter{store(0, {0, 2})}; }, refusal("run it again"));
  EXPECT_THAT([&] { StoreWriter{store(2, {2, 3})}; }, refusal("run it again"));
  reshard(paths, 3);
  EXPECT_EQ(rows_in("past"), past);
  expect_whole(3, 160);
}

TEST_F(Reshard, StoresThatAreMissingMisplacedOrInUseMoveNothing) {
  run_shards(2, 5);
  EXPECT_THAT([&] { reshard({paths[1], paths[0], paths[2]}, 3); }, refusal("in order"));
  EXPECT_THAT([&] { reshard({paths[0]}, 1); }, refusal("every shard's store"));
  EXPECT_THAT([&] { reshard({paths[0], paths[2]}, 2); }, refusal("no such store"));
  EXPECT_THAT([&] { reshard({paths[0], paths[1]}, 3); }, refusal("--shards"));
  {
    const StoreWriter running(store(1, {1, 2}));
    EXPECT_THAT([&] { reshard(paths, 3); }, refusal("another twind holds"));
  }
  expect_whole(2, 5);
}

}  // namespace
}  // namespace twind::service
