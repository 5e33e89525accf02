#include <cmath>
#include <thread>

#include <sys/resource.h>

#include "tests/end_to_end/meters.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Restart : public Live {
 protected:
  void start_stored(const std::string& twin) { start({twin, "--store", store_}); }

  void terminate() {
    EXPECT_EQ(daemon_->stop(kPatience), 0);
    expect_status("offline");
  }

  void expect_store(const std::string& health) {
    next(kStatus, [&](const Json& status) { return status.value("store", "") == health; });
  }

  /// Sends the meter a flow of k at k seconds after `origin_`, and then none.
  void send_ramp(int first, int end) {
    for (int k = first; k < end; ++k) client().publish("plant/m", flow_at(origin_ + k * 1s, k));
    client().publish("plant/m", flow_at(origin_ + end * 1s, 0));
  }

  double total() { return ask("m", "get").at("values").at("total"); }

  /// Makes the daemon's writes fail beyond this size of file, as they do on a full disk.
  void limit_files(rlim_t bytes) {
    rlimit limit{};
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    ASSERT_EQ(prlimit(daemon_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  const std::string store_ = folder_.file("twins.db");
  const Time origin_ = ago(30min);
};

TEST_F(Restart, ADayOfReadingsKeptMeanwhileIsTakenAndThoseWithNoStampAreCounted) {
  const std::string twin = write_meter(folder_, kOneMeter);
  const Time origin = ago(24h);
  start_stored(twin);
  client().publish("plant/m", flow_at(origin, 0));
  counts_after(1);
  terminate();
  for (int minute = 600; minute > 0; --minute) {
    client().publish("plant/m", flow_at(origin + minute * 1min, minute < 600 ? 1 : 0));
  }
  for (int i = 0; i < 5; ++i) client().publish("plant/m", R"({"flow": 0})");
  std::this_thread::sleep_for(2500ms);  // A shorter stop passes for the link's delay.
  start_stored(twin);
  const Json counts = counts_after(605);
  EXPECT_EQ(counts["accepted"], 600);
  EXPECT_EQ(counts["too_late"], 5);
  EXPECT_NEAR(total(), 599 * 60, 1e-3);
  EXPECT_THAT(log(), HasSubstr("waited at the broker"));
}

TEST_F(Restart, AfterSigtermAndABacklogTheTwinIsWhatEstimateGives) {
  const std::string twin = TWIND_SOURCE_DIR "/examples/motor/motor.toml";
  std::string csv = "timestamp,voltage,speed,speed_true\n";
  const auto send = [&, origin = ago(1min)](int first, int end) {
    for (int k = first; k < end; ++k) {
      const std::string stamp = ingest::format_time(origin + k * 100ms);
      const double truth = 171.4 * (1 - std::exp(-0.35 * k));
      const double speed = truth + 2 * std::sin(k * k);
      csv += fmt::format("{},12,{},{}\n", stamp, speed, truth);
      const Json payload{
          {"timestamp", stamp}, {"voltage", 12}, {"speed", speed}, {"speed_true", truth}};
      client().publish("plant/motor1/telemetry", payload.dump());
    }
  };
  start_stored(twin);
  send(0, 150);  // More than the rollback window, and some are under way at the signal.
  terminate();
  send(150, 300);
  start_stored(twin);
  send(300, 320);

  const Words rows = split(run_twind({"estimate", twin, folder_.write("log.csv", csv)}).out, '\n');
  ASSERT_EQ(rows.size(), 1 + 320U);
  const Words names = split(rows.front(), ','), last = split(rows.back(), ',');
  Json live;
  ASSERT_TRUE(eventually([&] {
    live = ask("motor1", "history");
    return live.at("time").back() == last[1];
  }));
  ASSERT_EQ(names.size(), 10U);
  for (std::size_t i = 2; i < names.size(); i += 2) {
    EXPECT_EQ(live["values"][names[i]].back().get<double>(), std::stod(last[i])) << names[i];
    EXPECT_EQ(live["sd"][names[i]].back().get<double>(), std::stod(last[i + 1])) << names[i];
  }
}

TEST_F(Restart, ASignalThatIsRepeatedAtOnceDoesNotCutTheStopShort) {
  start_stored(write_meter(folder_, kOneMeter));
  daemon_->signal(SIGTERM);
  daemon_->wait(5ms);
  daemon_->signal(SIGTERM);
  EXPECT_EQ(daemon_->wait(kPatience), 0);
}

TEST_F(Restart, HistoryReachesBackIntoTheStore) {
  const std::string twin = write_meter(folder_, kOneMeter);
  start_stored(twin);
  send_ramp(0, 600);
  counts_after(601);
  terminate();
  start_stored(twin);

  const Time from = std::chrono::ceil<std::chrono::minutes>(origin_);
  const Json request{{"from", ingest::format_time(from)},
                     {"to", ingest::format_time(from + 5min)},
                     {"step", "1min"}};
  const Json history = ask("m", "history", request.dump());
  ASSERT_EQ(history.value("time", Json::array()).size(), 6U) << history;
  for (std::size_t row = 0; row < 6; ++row) {
    const Time time = from + static_cast<int>(row) * 1min;
    const double k = to_seconds(time - origin_);
    EXPECT_EQ(history["time"][row], ingest::format_time(time));
    EXPECT_NEAR(history["values"]["total"][row].get<double>(), k * (k - 1) / 2, 1e-6);
  }
}

TEST_F(Restart, ASecondDaemonIsRefusedTheStore) {
  const std::string twin = write_meter(folder_, kOneMeter);
  start_stored(twin);
  const RunResult second =
      run_twind({"run", twin, "--broker", broker_.url(), "--name", "second", "--store", store_});
  EXPECT_TRUE(refused(second, {"twins.db", "another"}));
  send_ramp(0, 10);
  terminate();
  start_stored(twin);
  EXPECT_TRUE(eventually([&] { return std::abs(total() - 45) < 1e-9; }));
}

TEST_F(Restart, ATwinThatAReloadLeftOutComesBackFromTheStore) {
  folder_.write("assets.csv", "id\nother\nm\n");
  const std::string twin = write_meter(folder_, "topic = 'plant/{id}'\nassets = 'assets.csv'");
  start_stored(twin);
  send_ramp(0, 10);
  counts_after(11);
  folder_.write("assets.csv", "id\nother\n");
  daemon_->signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return lines_with(log(), "reloaded the files") > 0; }));
  terminate();
  folder_.write("assets.csv", "id\nother\nm\n");
  start_stored(twin);
  EXPECT_NEAR(total(), 45, 1e-9);
  EXPECT_THAT(log(), HasSubstr("m: goes on from a snapshot that has lain unused"));
}

TEST_F(Restart, WhatAFileCutShortHadDroppedComesBackFromTheStore) {
  const std::string whole = read_file(TWIND_SOURCE_DIR "/examples/motor/motor.toml");
  const std::string twin = folder_.write("motor.toml", whole);
  start_stored(twin);
  for (int k = 0; k < 100; ++k) {
    const Json payload{{"timestamp", ingest::format_time(origin_ + k * 100ms)},
                       {"voltage", 12},
                       {"speed", 171.4 * (1 - std::exp(-0.35 * k)) + 2 * std::sin(k * k)}};
    client().publish("plant/motor1/telemetry", payload.dump());
  }
  counts_after(100);
  const double learned = ask("motor1", "get").at("values").at("b");
  ASSERT_GT(std::abs(learned - 5.5e-4), 2e-5);
  folder_.write("motor.toml", whole.substr(0, whole.find("[sensors]")));
  daemon_->signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return lines_with(log(), "reloaded the files") > 0; }));
  terminate();
  folder_.write("motor.toml", whole);
  start_stored(twin);
  EXPECT_NEAR(ask("motor1", "get").at("values").at("b").get<double>(), learned, 1e-9);
}

TEST_F(Restart, AnotherNumberOfShardsIsRefusedTheStoreUntilItsTwinsAreMoved) {
  const std::string twin = write_meter(folder_, kOneMeter), second = folder_.file("second.db");
  start_stored(twin);
  send_ramp(0, 10);
  counts_after(11);
  terminate();
  EXPECT_TRUE(refused(
      run_twind({"run", twin, "--broker", broker_.url(), "--store", store_, "--shard", "0/2"}),
      {"twins.db", "shard 0/1", "twind reshard --shards 2"}));
  const RunResult moved = run_twind({"reshard", "--shards", "2", store_, second});
  ASSERT_EQ(moved.status, 0) << moved.err;
  const bool stayed = lines_with(moved.out, "shard 0/2; twins: 1") > 0;
  start({twin, "--store", stayed ? store_ : second, "--shard", stayed ? "0/2" : "1/2"});
  EXPECT_NEAR(total(), 45, 1e-9);
}

TEST_F(Restart, AStartOnAFullDiskEndsSoAsToBeRetried) {
  const std::string twin = write_meter(folder_, kOneMeter);
  const auto expect_retry = [&] {
    const RunResult full = run({"prlimit", "--fsize=4096", tested_twind(), "run", twin, "--broker",
                                broker_.url(), "--store", store_});
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, HasSubstr("see that its disk has room"));
  };
  expect_retry();
  start_stored(twin);
  send_ramp(0, 10);
  counts_after(11);
  terminate();
  expect_retry();
  start_stored(twin);
  EXPECT_NEAR(total(), 45, 1e-9);
}

TEST_F(Restart, AFullDiskIsReportedWhileTwinsGoOnAndNothingIsLostOnceItHasRoom) {
  const std::string twin = write_meter(folder_, kOneMeter);
  client();
  launch({"env", "--ignore-signal=XFSZ", tested_twind(), "run", twin, "--broker", broker_.url(),
          "--store", store_});
  expect_store("ok");
  limit_files(4096);  // Room for the log, but not for a page of the store.
  const std::size_t logged = log().size();
  send_ramp(0, 50);
  expect_store("failing");
  EXPECT_THAT(log().substr(logged), HasSubstr("twins.db"));

  send_ramp(51, 100);
  counts_after(101);
  EXPECT_NEAR(total(), 4950 - 50, 1e-6);

  limit_files(RLIM_INFINITY);
  client().take_all();
  expect_store("ok");
  daemon_->signal(SIGKILL);
  expect_status("offline");
  start_stored(twin);
  EXPECT_NEAR(total(), 4950 - 50, 1e-6);
}

}  // namespace
}  // namespace twind
