#include <fstream>
#include <random>

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include "ingest/clocks/stamp.hpp"
#include "service/requests/history.hpp"
#include "service/store/blob.hpp"
#include "service/store/codec.hpp"
#include "service/store/file.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/service/store/kept_motors.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Time kBegin = KeptMotors::kStart;

class Store : public testing::Test {
 protected:
  void execute(const std::string& sql) const {
    SQLite::Database(options.path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
  }
  std::int64_t number(const std::string& sql) const {
    return SQLite::Database(options.path, SQLite::OPEN_READWRITE).execAndGet(sql).getInt64();
  }

  /// The bytes of a closed store with something in each table that a restart reads.
  std::string sound_store() const {
    {
      KeptMotors motors(options, {"a", "b"});
      motors.run(200);
      motors.store_writer.announced("a", {kBegin, NoticeKind::alarm, "hot", "too hot"});
      motors.store_writer.close(motors.now, {});
    }
    return folder.read("store");
  }

  void expect_refusal(const std::string& cause) const {
    const std::string before = folder.read("store");
    EXPECT_THAT([&] { StoreWriter{options}; }, ThrowsMessage<InputError>(HasSubstr(cause)));
    EXPECT_TRUE(folder.read("store") == before);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  }

  static HistoryAnswer window_of(KeptMotors& motors, const Json& request) {
    HistoryAnswer answer(motors.twins.at("a"), request, motors.now, {});
    EXPECT_TRUE(answer.run());
    return answer;
  }

  static Json history(KeptMotors& motors, const Json& request) {
    const HistoryAnswer answer = window_of(motors, request);
    return answer.reply(motors.store_writer.read_past(answer.query())());
  }

  /// Writes a row a second, whose value is its second, and an event a chunk.
  static void write_past(StoreFile& file, int from, int to) {
    const auto quantities = std::make_shared<std::vector<Quantity>>(1, Quantity{"speed", "", ""});
    for (int second = from; second < to;) {
      PastRows rows;
      for (const int end = second + 300; second < end; ++second) {
        rows.times.push_back(kBegin + std::chrono::seconds(second));
        rows.values.push_back({1.0 * second});
        rows.sd.push_back({1});
      }
      Batch batch;
      batch.number = second;
      batch.now = rows.times.back();
      batch.events.push_back({"a", batch.now, {batch.now}});
      batch.pasts.push_back({"a", {quantities, rows}});
      file.write(batch);
      file.prune(batch);
    }
  }

  std::vector<double> stored_seconds(const PastQuery& query) const {
    std::vector<double> seconds;
    for (const PastChunk& chunk : read_stored_past(options.path, query, {}, 0).chunks) {
      for (const auto& row : chunk.rows.values) seconds.push_back(row[0]);
    }
    return seconds;
  }

  TempFolder folder;
  StoreOptions options{folder.file("store")};
};

TEST_F(Store, TwinsGoOnToTheBitWhereverTheyWereCutOff) {
  KeptMotors unbroken({folder.file("other")}, {"a", "b"});
  for (const int ticks : {5, 10, 160, 5, 310, 20}) {
    KeptMotors motors(options, {"a", "b"});
    ASSERT_EQ(motors.now, unbroken.now);
    EXPECT_THAT(motors.dropped, ElementsAre());
    motors.run(ticks);
    unbroken.run(ticks);
    for (const char* id : {"a", "b"}) {
      EXPECT_EQ(motors.look(id).values, unbroken.look(id).values);
      EXPECT_EQ(motors.twins.at(id).timeline().journal().samples().back().time, motors.now);
    }
    if (ticks == 160) motors.store_writer.close(motors.now, {});
  }
  EXPECT_EQ(number("SELECT count(*) FROM pragma_integrity_check WHERE integrity_check = 'ok'"), 1);
}

TEST_F(Store, KeepsClockAndFiltersAndDeletesWhatIsCoveredOrForgotten) {
  {
    KeptMotors motors(options, {"a", "b"});
    EXPECT_EQ(motors.store_writer.resumption().reached, kDawn);
    motors.store_writer.subscribed({"plant/#"});
    motors.run(620);
    EXPECT_EQ(number("SELECT min(number) FROM batches"), 452);  // The fourth round began in 451.
    motors.store_writer.forget("b");
    motors.store_writer.close(motors.now, 3s);
  }
  const KeptMotors motors(options, {});
  EXPECT_EQ(motors.store_writer.resumption().reached, kBegin + 124s);
  EXPECT_EQ(motors.store_writer.resumption().skew, 3s);
  EXPECT_THAT(motors.store_writer.resumption().filters, ElementsAre("plant/#"));
  EXPECT_THAT(motors.found, ElementsAre(testing::Key("a")));
}

TEST_F(Store, AnEventIsSavedAtOnceAndAnIdleTwinNeverAgain) {
  Time announced;
  {
    KeptMotors motors(options, {"a"});
    motors.run(20);
    motors.run(50, false);
    const Json events = history(motors, {{"from", ingest::format_time(kBegin)}})["events"];
    ASSERT_GT(events.size(), 0U);
    EXPECT_EQ(events[0]["event"], "dropout");
    announced = motors.now;
    motors.run(400, false);
  }
  KeptMotors motors(options, {"a"});
  EXPECT_LE(motors.found.at("a").time, announced);
  const std::int64_t events = number("SELECT count(*) FROM events");
  motors.run(20, false);
  EXPECT_EQ(number("SELECT count(*) FROM events"), events);
}

TEST_F(Store, AKillRightAfterAnEventIsWrittenDoesNotRepeatIt) {
  {
    KeptMotors motors(options, {"a"});
    motors.run(20);
    motors.now += 5s;
    motors.look("a");
    motors.run(1, false);
  }
  const std::int64_t dropouts = number("SELECT count(*) FROM events");
  ASSERT_GT(dropouts, 0);
  KeptMotors(options, {"a"}).run(20, false);
  EXPECT_EQ(number("SELECT count(*) FROM events"), dropouts);
}

TEST_F(Store, ATwinThatNobodyFollowsLastsForKeepWithItsSamples) {
  options.keep = 100s;
  KeptMotors(options, {"a", "b"}).run(20);
  const std::vector<Sample> later = KeptMotors(options, {}).found.at("b").later;
  EXPECT_EQ(later.size(), 2U * 19);
  for (int i = 0; i < 2; ++i) {
    KeptMotors(options, {"a"}).run(200);
    EXPECT_EQ(KeptMotors(options, {}).found.at("b").later, later);
  }
  KeptMotors(options, {"a"}).run(150);
  EXPECT_THAT(KeptMotors(options, {}).found, ElementsAre(testing::Key("a")));
}

TEST_F(Store, ATwinThatIsShelvedLastsForKeepFromThen) {
  options.keep = 100s;
  Report last;
  {
    KeptMotors motors(options, {"a", "b"});
    motors.run(520);
    last = motors.look("b");
    motors.store_writer.forget("b");
    motors.store_writer.shelve(motors.twins.at("b").remember(motors.now));
    motors.twins.erase("b");
    motors.run(400);
  }
  {
    KeptMotors motors(options, {"b"});
    motors.now = kBegin + 104s;
    EXPECT_EQ(motors.look("b").values, last.values);
  }
  KeptMotors(options, {"a"}).run(150);
  EXPECT_THAT(KeptMotors(options, {}).found, ElementsAre(testing::Key("a")));
}

TEST_F(Store, ABackupTakenWhileItIsWrittenIsAStore) {
  KeptMotors motors(options, {"a"});
  motors.run(40);
  execute("VACUUM INTO '" + folder.file("copy") + "'");
  EXPECT_EQ(KeptMotors({folder.file("copy")}, {"a"}).look("a").values, motors.look("a").values);
}

TEST_F(Store, HistoryHasNoGapOrOverlapAcrossAKill) {
  Json early;
  const Json request{{"from", ingest::format_time(kBegin + 1s)}, {"step", 1}};
  {
    KeptMotors motors(options, {"a"});
    motors.run(40);
    early = history(motors, request);
    motors.run(180);
    history(motors, request);
    motors.run(5);
  }
  KeptMotors motors(options, {"a"});
  motors.run(100);
  const Json reply = history(motors, request);
  ASSERT_EQ(reply["time"].size(), 65U);
  for (std::size_t i = 0; i < 65; ++i) {
    EXPECT_EQ(reply["time"][i], ingest::format_time(kBegin + std::chrono::seconds(i + 1)));
    if (i >= early["time"].size()) continue;
    EXPECT_EQ(reply["values"]["speed"][i], early["values"]["speed"][i]);
    EXPECT_EQ(reply["sd"]["b"][i], early["sd"]["b"][i]);
  }
  const Json all = history(motors, {{"from", ingest::format_time(kBegin)}})["time"];
  EXPECT_EQ(all[0], reply["time"][0]);
  EXPECT_EQ(std::adjacent_find(all.begin(), all.end(), std::greater_equal<>()), all.end());
  Json window = history(motors, Json::object());
  window.erase("events");
  EXPECT_EQ(window, window_of(motors, Json::object()).reply());
}

TEST_F(Store, HistoryIsThinnedAndPrunedSoThatTheFileStopsGrowing) {
  constexpr int kHour = 3600;
  StoreFile file(options.path, 4h);
  write_past(file, 0, 6 * kHour);
  const std::int64_t pages = number("PRAGMA page_count");
  write_past(file, 6 * kHour, 12 * kHour);
  EXPECT_LE(number("PRAGMA page_count"), pages + 1);
  EXPECT_EQ(number("SELECT count(*) FROM events"), 4 * 12 + 1);

  PastQuery query{.id = "a", .from = kBegin, .rows_to = kBegin + 12h};
  const std::vector<double> all = stored_seconds(query);
  EXPECT_NEAR(all.front(), 7.75 * kHour, 0.25 * kHour);
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (all[i] > 11 * kHour) {
      ASSERT_EQ(all[i] - all[i - 1], 1);
    } else if (all[i] < 10.5 * kHour) {
      ASSERT_EQ(all[i] - all[i - 1], 60);
    }
  }
  query.most_rows = 2;
  EXPECT_THAT(stored_seconds(query), ElementsAre(12 * kHour - 2, 12 * kHour - 1));
  query = {.id = "a", .from = kBegin + 9h + 10s, .rows_to = kBegin + 12h, .step = 1h};
  EXPECT_THAT(stored_seconds(query), ElementsAre(9 * kHour + 60, 10 * kHour + 60, 11 * kHour + 10));
}

TEST_F(Store, HistoryLeavesOutAnEditedUnitAndRefusesTooManyRows) {
  KeptMotors motors(options, {"a"});
  motors.run(5);
  const HistoryAnswer answer = window_of(motors, {{"step", 1}});
  auto quantities = std::make_shared<std::vector<Quantity>>(motors.spec().blueprint->quantities);
  std::ranges::reverse(*quantities);
  std::ranges::find(*quantities, "speed", &Quantity::name)->unit = "rpm";
  std::vector<double> row;
  for (const Quantity& quantity : *quantities) row.push_back(quantity.name == "b" ? 7 : 1);
  StoredPast stored{{{quantities, {{kBegin}, {row}, {row}}}}, {}};
  const Json values = answer.reply(stored)["values"];
  EXPECT_TRUE(values["speed"][0].is_null());
  EXPECT_EQ(values["b"][0], 7);
  stored.chunks[0].rows.times.resize(kMostHistoryRows);
  EXPECT_THAT([&] { answer.reply(stored); }, ThrowsMessage<InputError>(HasSubstr("longer step")));
}

TEST_F(Store, RefusesBadFilesAndLeavesThemAlone) {
  const std::string sound = sound_store();
  for (const std::size_t size : {std::size_t{50}, sound.size() / 2, sound.size() - 1}) {
    folder.write("store", sound.substr(0, size));
    expect_refusal("damaged");
  }
  std::mt19937 random(1);
  for (std::size_t page = 0; page < sound.size(); page += 8192) {
    std::string bytes = sound;
    std::generate_n(&bytes[page], 8192, [&] { return static_cast<char>(random()); });
    folder.write("store", bytes);
    expect_refusal("damaged");
  }
  for (const std::string table : {"daemon", "twins", "batches", "past", "events"}) {
    folder.write("store", sound);
    execute("UPDATE " + table + " SET data = substr(data, 2)");
    expect_refusal("checksum");
  }
  folder.write("store", sound);
  execute("PRAGMA user_version = 2");
  expect_refusal("a newer twind");
  folder.write("store", "time,speed\n");
  expect_refusal("not a twind store");
  folder.write("store", "");
  execute("CREATE TABLE invoices(sum)");
  expect_refusal("another program's database");
}

TEST_F(Store, RefusalLeavesTheLogOfAKilledDaemonAlone) {
  KeptMotors motors({folder.file("live")}, {"a"});
  motors.run(5);
  SQLite::Database(folder.file("live"), SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 2");
  const std::string file = folder.read("live"), log = folder.read("live-wal");
  folder.write("store", file);
  folder.write("store-wal", log);
  EXPECT_THAT([&] { StoreWriter{options}; }, ThrowsMessage<InputError>(HasSubstr("a newer twind")));
  EXPECT_TRUE(folder.read("store") == file && folder.read("store-wal") == log);
}

TEST_F(Store, TellsTheNextDaemonSinceWhenTheBrokerWasAway) {
  for (const Duration away : {Duration(1h), Duration(10s)}) {
    {
      KeptMotors motors(options, {"a"});
      motors.store_writer.heard_until(motors.now - away);
      motors.store_writer.close(motors.now, {});
    }
    EXPECT_EQ(StoreWriter(options).resumption().away_since,
              away == 1h ? std::optional(KeptMotors::kStart - 1h) : std::nullopt);
  }
}

TEST_F(Store, HasOneOwner) {
  const StoreWriter first(options);
  expect_refusal("another twind holds");
}

TEST_F(Store, OutlastsAFullDisk) {
  Report last;
  {
    KeptMotors motors(options, {"a"});
    motors.run(20);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit full{std::filesystem::file_size(options.path + "-wal"), usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &full);
    motors.run(400);  // More than the queue holds.
    const bool failing = motors.store_writer.failing();
    const Json during = history(motors, {{"from", ingest::format_time(kBegin + 1s)}, {"step", 1}});
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_TRUE(failing);
    EXPECT_EQ(during["time"].size(), 84U);
    for (int i = 0; i < 3; ++i) motors.run(5);
    EXPECT_FALSE(motors.store_writer.failing());
    last = motors.look("a");
  }
  EXPECT_EQ(KeptMotors(options, {"a"}).look("a").values, last.values);
}

TEST(StoreCodec, GivesBackEveryBitAndRefusesEveryCut) {
  const Record::Fields fields{{"x", -0.0},
                              {"n", INT64_MIN},
                              {"w", Record::Words{"", "ü"}},
                              {"v", Record::Numbers{std::nan("5"), HUGE_VAL}}};
  const Sample sample{kBegin, SampleKind::setting, UINT32_MAX, 0.1};
  const std::string blob = encode_twin(9, {"a", kDawn, {"", fields}, {sample}});
  const StoredTwin twin = decode_twin(blob);
  EXPECT_THAT(twin.snapshot.journal, ElementsAre(sample));
  EXPECT_EQ(encode_twin(twin.batch, twin.snapshot), blob);
  for (std::size_t size = 0; size < blob.size(); ++size) {
    EXPECT_THROW(decode_twin(blob.substr(0, size)), Damage);
  }
}

// The fixture is a released store, and is never made again: every release has to read it.
TEST_F(Store, ReadsFormat1) {
  std::ifstream dump(TWIND_SOURCE_DIR "/tests/service/store/format1.sql");
  execute({std::istreambuf_iterator<char>(dump), {}});
  // What that release took for granted.
  const auto as_released =
      KeptMotors::spec_with("states = { current = { sd = 0, drift = 0 }, speed.drift = 2 }");
  KeptMotors motors(options, {"a", "b"}, *as_released);
  EXPECT_THAT(motors.store_writer.resumption().filters, ElementsAre("plant/m"));
  EXPECT_EQ(motors.found.size(), 2U);
  EXPECT_EQ(motors.found.at("a").later.size(), 2U * 5);
  EXPECT_EQ(motors.found.at("b").later.size(), 2U * 4);
  EXPECT_THAT(motors.dropped, ElementsAre());

  KeptMotors unbroken({folder.file("other")}, {"a"}, *as_released);
  unbroken.run(static_cast<int>((motors.now - kBegin) / StoreWriter::kPeriod));
  EXPECT_THAT(motors.look("a").values,
              testing::Pointwise(testing::DoubleNear(1e-6), unbroken.look("a").values));
  const Json reply = history(motors, {{"from", ingest::format_time(kBegin + 1s)}, {"step", 1}});
  EXPECT_EQ(reply["time"].size(), 23U);
  EXPECT_EQ(reply["events"].back()["message"], "too hot");
}

TEST_F(Store, ATwinOfFormat1GoesOnFromWhatItHadLearnedAndTunesItself) {
  std::ifstream dump(TWIND_SOURCE_DIR "/tests/service/store/format1.sql");
  execute({std::istreambuf_iterator<char>(dump), {}});
  KeptMotors motors(options, {"a"});
  EXPECT_THAT(motors.dropped, ElementsAre());
  const Report resumed = motors.look("a");
  EXPECT_NEAR(resumed.values.back(), 5e-4, 2e-6);  // The friction, which began at 5.5e-4 and 1e-4.
  EXPECT_LT(resumed.sd.back(), 1e-5);
  motors.run(1000);
  const Report later = motors.look("a");
  EXPECT_NEAR(later.values.back(), 5e-4, 2e-6);
  EXPECT_LT(later.sd[2], resumed.sd[2] / 2);
}

}  // namespace
}  // namespace twind::service
