#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The motor twin, with `top` among its top-level keys and `keys` among those of its sensor.
std::string motor(const std::string& top, const std::string& keys = "") {
  std::string text = top + kMotorTwin;
  return text.insert(text.rfind(" }"), keys);
}

Json running() { return {{"voltage", 12}, {"speed", 171}}; }
Json at_rest() { return {{"voltage", 0}, {"speed", 0}}; }

/// Ten messages a second from `from` until before `to`, from a clock that is `ahead`.
void stream(FakeHost& host, int from, int to, double ahead = 0, const Json& fields = at_rest()) {
  for (int i = 10 * from; i < 10 * to; ++i) host.send(i / 10.0, i / 10.0 + ahead, fields);
}

void send_text(FakeHost& host, double arrival, std::string payload, bool retained = false) {
  host.receive(arrival, {.topic = "plant/m", .payload = std::move(payload), .retained = retained});
}

std::string last_event(const FakeHost& host) { return host.on("twind/m/events").back()["message"]; }

/// Keeps the log for the test to read.
class Faults : public testing::Test {
 protected:
  void SetUp() override {
    const auto sink = std::make_shared<spdlog::sinks::ostream_sink_st>(log_);
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("test", sink));
  }
  void TearDown() override { spdlog::set_default_logger(usual_); }

  std::string log() const { return log_.str(); }
  std::ptrdiff_t log_lines() const { return std::ranges::count(log(), '\n'); }

 private:
  std::ostringstream log_;
  std::shared_ptr<spdlog::logger> usual_ = spdlog::default_logger();
};

TEST_F(Faults, AModelsOwnEventIsInformationAndADropoutIsAWarning) {
  FakeHost host("model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n[inputs]\nu = {}\n",
                "inputs.u = 0\nstates.x = { rate = 'u' }\nevents.full = { when = 'x > 1' }");
  stream(host, 0, 2, 0, {{"u", 1}});
  host.run_until(10);
  EXPECT_THAT(log(), HasSubstr("[info] m: model: "));
  EXPECT_THAT(log(), HasSubstr("[warning] m: dropout: "));
}

TEST_F(Faults, ALineThatOverflowsIsAWarning) {
  FakeHost host("model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n",
                "kind = 'line'\nsources.orders = { every = '1ms', to = 'inbox' }\n"
                "queues.inbox = {}\nsinks.done = {}\n"
                "machines.M = { from = 'inbox', to = 'done', cycle = '60' }");
  host.run_until(110);
  EXPECT_THAT(log(), HasSubstr("[warning] m: model: 'inbox' has reached the limit"));
}

TEST_F(Faults, OneStampFarAheadIsRefusedAndOneALittleAheadWaits) {
  FakeHost host;
  host.send(0, 7200, at_rest());
  stream(host, 0, 1);
  host.send(1, 6, {{"voltage", 3}});
  EXPECT_EQ(host.counts().future, 2);
  EXPECT_EQ(host.counts().accepted, 21);
  host.run_until(5.99);
  EXPECT_EQ(host.ask("get")["values"]["voltage"], 0);
  host.run_until(6);
  EXPECT_EQ(host.ask("get")["values"]["voltage"], 3);
}

TEST_F(Faults, AFloodFromTomorrowIsOneEventAndKeepsNothing) {
  FakeHost host;
  for (int i = 0; i < 3000; ++i) host.send(i / 1e3, 86400 + i / 1e3, at_rest());
  EXPECT_EQ(host.counts().future, 6000);
  EXPECT_THAT(host.service.find("m")->timeline().journal().samples(), IsEmpty());
  EXPECT_THAT(host.events(), ElementsAre("clock voltage"));
  EXPECT_EQ(log_lines(), 1);
  EXPECT_THAT(log(), AllOf(HasSubstr(describe(24h) + " ahead"), HasSubstr("clock = \"device\"")));
}

TEST_F(Faults, LocalTimeIsNamedAndEitherRemedyWorks) {
  for (const std::string top : {"", "zone = 'America/Denver'", "time = { clock = 'device' }"}) {
    FakeHost host(motor(top));
    for (int i = 0; i < 10; ++i) {
      send_text(host, i, fmt::format(R"({{"timestamp":"2026-03-01T03:00:0{}","speed":0}})", i));
    }
    EXPECT_EQ(host.counts().accepted, 10);
    EXPECT_EQ(std::ranges::count(host.events(), "clock speed"), top.empty() ? 1 : 0);
    EXPECT_EQ(host.ask("get")["signals"]["speed"]["status"], top.empty() ? "predicted" : "ok");
  }
  EXPECT_THAT(log(), AllOf(HasSubstr("7 h behind"), HasSubstr("zone ="), HasSubstr("\"device\"")));
}

TEST_F(Faults, ADeviceClockMayFindTheDateOrStartAgain) {
  for (const double restart : {1'772'359'200.0, -30.0}) {
    FakeHost host(motor("time = { clock = 'device' }"));
    for (int i = 0; i < 60; ++i) {
      const double stamp = i + (i < 30 ? 100 : restart);
      send_text(host, i, fmt::format(R"({{"timestamp":{},"speed":0}})", stamp));
      EXPECT_EQ(host.ask("get")["signals"]["speed"]["age"], 0) << i;
    }
    EXPECT_EQ(host.counts().accepted, 60);
    EXPECT_THAT(host.events(), ElementsAre("clock voltage"));
  }
}

TEST_F(Faults, AStepOfTheHostClockLosesNothingWhetherOrNotTheDeviceFollows) {
  for (const double step : {3e8, -3600.0}) {
    for (const double followed : {0.0, step}) {
      FakeHost host;
      stream(host, 0, 2);
      host.host_skew = from_seconds(step);
      stream(host, 2, 4, followed);
      EXPECT_EQ(host.counts().accepted, 80);
      EXPECT_THAT(host.events(), IsEmpty());
      EXPECT_EQ(host.on("twind/m/state").back()["time"],
                ingest::format_time(FakeHost::at(3 + step)));
    }
  }
}

TEST_F(Faults, ALateRepeatIsNotMistakenForAStepOfTheHostClock) {
  FakeHost host;
  host.host_skew = -2s;
  stream(host, 0, 4);
  host.send(4, 2, at_rest());
  EXPECT_EQ(host.counts().duplicate, 2);
}

TEST_F(Faults, AShuffledBatchSentTwiceGivesTheOrderlyState) {
  FakeHost orderly, shuffled(kMotorTwin + "[sync]\nbuffer = 0\nrollback = 0");
  Json batch;
  for (const int i : {1, 2, 3, 4}) orderly.send(4, i, {{"speed", i}});
  for (const int i : {4, 1, 3, 2}) {
    batch.push_back({{"timestamp", ingest::format_time(FakeHost::at(i))}, {"speed", i}});
  }
  send_text(shuffled, 4, batch.dump());
  send_text(shuffled, 4, batch.dump());
  EXPECT_EQ(shuffled.ask("get"), orderly.ask("get"));
  EXPECT_EQ(shuffled.counts().accepted, 4);
}

TEST_F(Faults, TheWindowEndsAtItsEdgeAndATwinStartsAtItsEarliestSample) {
  FakeHost host(kMotorTwin + "[sync]\nrollback = '10s'");
  host.send(20, 20, {{"speed", 0}});
  for (const double stamp : {10 + 1e-9, 10.0, 10 - 1e-9}) host.send(21, stamp, {{"speed", 0}});
  EXPECT_EQ(host.counts().accepted, 3);
  EXPECT_EQ(host.counts().too_late, 1);
  EXPECT_EQ(host.ask("history")["time"][0], "2026-03-01T10:00:10.000Z");
}

TEST_F(Faults, ABacklogIsTakenWholeWhileAnotherTwinStaysOnTime) {
  std::string other = kMotorTwin;
  other.replace(other.find("\"m\""), 3, "'n'").replace(other.find("plant/m"), 7, "plant/n");
  FakeHost host({FakeHost::load(kMotorTwin), FakeHost::load(other)});
  host.send(0, 0, at_rest());
  host.send(0, 0, at_rest(), "plant/n");
  for (int i = 1; i <= 3000; ++i) host.send(60 + i / 1e3, i / 50.0, at_rest());
  EXPECT_EQ(host.counts().accepted, 6004);
  EXPECT_EQ(host.counts().late, 0);
  EXPECT_EQ(host.on("twind/n/state").size(), 1 + 64);
}

TEST_F(Faults, ABatchEachMinuteIsNoDropoutInEitherOrder) {
  for (const bool newest_first : {false, true}) {
    FakeHost host;
    for (int end = 60; end <= 300; end += 60) {
      Json batch;
      for (int i = 0; i < 60; ++i) {
        const Time stamp = FakeHost::at(end - (newest_first ? i : 59 - i));
        batch.push_back({{"timestamp", ingest::format_time(stamp)}, {"speed", 0}});
      }
      send_text(host, end, batch.dump());
    }
    EXPECT_THAT(host.events(), IsEmpty());
    host.run_until(901);
    EXPECT_THAT(host.events(), ElementsAre("dropout speed"));
  }
}

TEST_F(Faults, ATinyBacklogIsNamedAsTheCause) {
  FakeHost host(kMotorTwin + "[sync]\nbacklog = '1ms'");
  stream(host, 0, 2, -0.02);
  ASSERT_THAT(host.events(), ElementsAre("clock voltage"));
  EXPECT_THAT(last_event(host), HasSubstr("raise backlog under [sync] from 1 ms"));
}

TEST_F(Faults, ANamedStampThatMessagesLackIsLoggedOnce) {
  for (const char* top : {"", "time = false", "time = 'ts'"}) {
    FakeHost host(motor(top));
    for (int i = 0; i < 5; ++i) send_text(host, i, R"({"Time":1,"speed":0})");
  }
  EXPECT_EQ(log_lines(), 1);
  EXPECT_THAT(log(), AllOf(HasSubstr("no stamp in 'ts'"), HasSubstr("'Time', 'speed'")));
}

TEST_F(Faults, WordsForNoValueAreCountedQuietlyAndResetNoTimer) {
  FakeHost host(motor("", ", timeout = 2"));
  host.send(0, 0, {{"speed", 0}});
  double time = 0;
  for (const char* word : {"nan", "None", "null", "inf", "1e999", ""}) {
    send_text(host, time += 0.5, word);
  }
  EXPECT_EQ(host.counts().missing, 12);
  EXPECT_THAT(host.events(), ElementsAre("dropout speed"));
  EXPECT_EQ(log_lines(), 1);
}

TEST_F(Faults, AFailingModelIsResetAndOtherTwinsGoOn) {
  FakeHost host("model = 'model.toml'\ntopic = 'plant/{id}'\n[inputs]\nu = {}",
                "[inputs]\nu = 1\n[states]\nx = { value = 0, rate = '1/u' }");
  for (int i = 0; i <= 5; ++i) {
    host.send(i, i, {{"u", i < 2 ? 1 : 0}});
    host.send(i, i, {{"u", 1}}, "plant/n");
  }
  EXPECT_THAT(host.events(), ElementsAre("reset x"));
  EXPECT_NEAR(host.on("twind/m/state").back()["values"]["x"].get<double>(), 2, 1e-9);
  EXPECT_NEAR(host.on("twind/n/state").back()["values"]["x"].get<double>(), 5, 1e-9);
  EXPECT_THAT(host.events("n"), IsEmpty());
}

TEST_F(Faults, ARetainedReadingIsNotFusedButARetainedInputIsUsed) {
  FakeHost host;
  send_text(host, 0, running().dump(), true);
  const Json state = host.ask("get");
  EXPECT_EQ(host.counts().retained, 1);
  EXPECT_EQ(state["values"]["voltage"], 12);
  EXPECT_EQ(state["signals"]["speed"]["status"], "waiting");
}

TEST_F(Faults, ASilentSignalIsPredictedHeldOrStaleWhileTheOtherGoesOn) {
  for (const auto& [strategy, status] :
       {std::pair("predict", "predicted"), {"hold", "held"}, {"stale", "stale"}}) {
    FakeHost host(motor("", fmt::format(", dropout = '{}'", strategy)));
    stream(host, 0, 2);
    const Json before = host.ask("get");
    stream(host, 2, 6, 0, {{"voltage", 12}});
    const Json state = host.ask("get"), &speed = state["values"]["speed"];
    EXPECT_EQ(state["status"], "degraded");
    EXPECT_EQ(state["signals"]["speed"]["status"], status);
    EXPECT_EQ(state["signals"]["voltage"]["status"], "ok");
    EXPECT_THAT(host.events(), ElementsAre("dropout speed"));
    if (std::string_view(strategy) == "predict") {
      EXPECT_NEAR(speed.get<double>(), 12 * 0.05 / (0.05 * 0.05 + 2 * 5.5e-4), 0.01);
      EXPECT_GT(state["sd"]["speed"], before["sd"]["speed"]);
    } else {
      EXPECT_EQ(speed, std::string_view(strategy) == "hold" ? before["values"]["speed"] : Json());
    }
  }
}

TEST_F(Faults, ARetractionNamesTheEventAsItWasTold) {
  FakeHost host(motor("", ", timeout = 1"));
  host.send(0, 0, {{"speed", 0}});
  host.send(3, 3, {{"speed", 0}});
  for (const double stamp : {0.5, 1.4, 2.3}) {
    host.send(3.5, stamp, {{"speed", 0}});
    host.ask("get");
  }
  ASSERT_THAT(host.events(), ElementsAre("dropout speed", "recovered speed", "retracted speed",
                                         "retracted speed"));
  const std::vector<Json> events = host.on("twind/m/events");
  for (const std::size_t i : {0U, 1U}) {
    EXPECT_EQ(events[i + 2]["undoes"], events[i]["event"]);
    EXPECT_EQ(events[i + 2]["time"], events[i]["time"]);
  }
  EXPECT_THAT(log(), AllOf(HasSubstr("[warning] m: dropout"), HasSubstr("[info] m: recovered")));
}

TEST_F(Faults, ASampleThatWaitsForItsStampRetractsNoDropout) {
  FakeHost host;
  stream(host, 0, 5, 3, {{"speed", 0}});
  stream(host, 15, 20, 3, {{"speed", 0}});
  EXPECT_THAT(host.events(), ElementsAre("dropout speed", "recovered speed"));
}

TEST_F(Faults, AChangeOfStatusDoesNotWaitForTheNextPeriod) {
  FakeHost host(motor("", ", timeout = 2.25") + "[sync]\npublish = '1h'");
  stream(host, 0, 1, 0, {{"voltage", 0}});
  host.send(1, 1, at_rest());
  stream(host, 1, 6, 0, {{"voltage", 0}});
  host.send(6, 6, at_rest());
  host.run_until(6.5);
  std::vector<std::string> states;
  for (const Json& state : host.on("twind/m/state")) {
    states.push_back(state["time"].get<std::string>().substr(18, 4) + " " +
                     state["status"].get<std::string>());
  }
  EXPECT_THAT(states, ElementsAre("0.00 waiting", "0.00 degraded", "1.00 live", "3.35 degraded",
                                  "6.00 live"));
}

TEST_F(Faults, AMissedDeadlineIsLateDroppedOrFatal) {
  for (const std::string policy : {"soft", "firm", "hard"}) {
    const std::string sync = fmt::format("[sync]\ndeadline = '200ms'\nrealtime = '{}'", policy);
    FakeHost host(kMotorTwin + sync);
    host.send(0, 0, at_rest());
    host.run_until(0.5);
    host.published.clear();
    for (const double wake : {1.2, 12.0}) {  // Just in time, and after a suspension.
      host.clock = FakeHost::at(wake);
      host.service.run();
    }
    EXPECT_EQ(host.on("twind/m/state").size(), policy == "soft" ? 2 : 1);
    EXPECT_EQ(host.counts().late, policy == "soft" ? 1 : 0);
    EXPECT_EQ(host.counts().dropped, policy == "soft" ? 0 : 1);
    EXPECT_EQ(host.events().size(), policy == "hard" ? 1 : 0);
    EXPECT_EQ(host.service.overrun().empty(), policy != "hard");
    host.service.publish_status();
    EXPECT_EQ(host.on("twind/_service/twind").back()["lag"], 10);
  }
}

TEST_F(Faults, AFullJournalRefusesAndCounts) {
  FakeHost host;
  std::vector<ingest::Reading> readings(kMostJournalSamples + 3, {.value = 0});
  Time stamp = FakeHost::at(-1);
  for (ingest::Reading& reading : readings) reading.stamp = ingest::Stamp{stamp += 1ns};
  std::vector<Sample> entered;
  host.service.find("m")->receive(readings, {host.clock}, entered);
  EXPECT_EQ(entered.size(), kMostJournalSamples);
  EXPECT_EQ(host.counts().overflow, 3);
}

}  // namespace
}  // namespace twind::service
