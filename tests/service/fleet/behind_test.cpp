// A twin whose work does not fit the loop, beside one whose work does.

#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// A spring so stiff that each second of it takes thousands of steps, and a motor. Its workers
/// do nothing until they are told to.
class BesideAHeavyTwin : public testing::Test, public FakeHost {
 protected:
  BesideAHeavyTwin() : FakeHost(specs()) { service.allow_set(); }

  static TwinSpecs specs() {
    return {load(kMotorTwin),
            load("model = 'model.toml'\nid = 'h'\ntopic = 'plant/h'\ninputs.u.timeout = '1h'\n"
                 "alarms.far.when = 'x > 100'",
                 "inputs.u = 0\nstates.x = { value = 1, rate = '300 * v' }\n"
                 "states.v = { rate = '300 * (u - x)' }")};
  }

  TimeSlice::Clock work_clock() const override {
    return [] {
      static Duration used;
      return used += 1ms;
    };
  }
  bool submit(const Job& job) override {
    held.push_back(job);
    return true;
  }

  void live(int from, int until) {
    for (int second = from; second < until; ++second) {
      send(second, second, {{"voltage", 12}, {"speed", 171 + std::sin(second)}});
      send(second, second, {{"u", 0.5}}, "plant/h");
    }
    run_until(until - 0.5);
  }

  /// Returns how many jobs it took.
  int work_off() {
    int jobs = 0;
    for (; !held.empty(); ++jobs) {
      const Job job = held.front();
      held.pop_front();
      job.work();
      job.done();
      run_until(clock);
    }
    return jobs;
  }

  void request(const std::string& verb, const std::string& body = "") {
    service.receive({.topic = "twind/h/" + verb, .payload = body, .arrival = clock});
    run_until(clock);
  }

  std::deque<Job> held;
};

TEST_F(BesideAHeavyTwin, ItSaysThatItIsBehindAndTheOtherStaysOnTime) {
  live(0, 30);
  EXPECT_EQ(held.size(), 1);
  EXPECT_GE(on("twind/m/state").size(), 30);
  EXPECT_EQ(on("twind/m/state").back()["status"], "live");
  EXPECT_EQ(service.status()["twins_behind"], 1);
  EXPECT_THAT(events("h"), ElementsAre("behind state"));
  const Json stale = on("twind/h/state").back();
  EXPECT_EQ(stale["status"], "degraded");
  EXPECT_EQ(stale["time"], ingest::format_time(at(0)));
  EXPECT_EQ(stale["behind"], 29);
  EXPECT_EQ(stale["alarms"]["far"]["active"], nullptr);

  EXPECT_GT(work_off(), 2) << "its work is cut into slices";
  EXPECT_THAT(events("h"), ElementsAre("behind state", "caught_up state"));
  const Json fresh = on("twind/h/state").back();
  EXPECT_EQ(fresh["status"], "live");
  EXPECT_FALSE(fresh.contains("behind"));
  EXPECT_EQ(fresh["alarms"]["far"]["active"], false);
  EXPECT_NEAR(fresh["values"]["x"], 0.5 + 0.5 * std::cos(300 * 29.5), 0.01);
}

TEST_F(BesideAHeavyTwin, OneThatIsBehindFromItsStartPublishesOnceAPeriod) {
  Json stored;
  for (int second = -5; second < 0; ++second)
    stored.push_back({{"timestamp", ingest::format_time(at(second))}, {"u", 0.5}});
  receive(0, {.topic = "plant/h", .payload = stored.dump()});
  for (int tick = 1; tick < 200; ++tick) send(tick / 20.0, tick / 20.0, {{"u", 0.5}}, "plant/h");
  EXPECT_THAT(events("h"), ElementsAre("behind state"));
  EXPECT_LE(on("twind/h/state").size(), 11);
}

TEST_F(BesideAHeavyTwin, ARequestWaitsForAWorkerAndSeesWhatCameBeforeIt) {
  live(0, 2);
  request("set", R"({"values": {"x": 7}})");
  EXPECT_TRUE(on("twind/h/reply").empty());
  work_off();
  ASSERT_EQ(on("twind/h/reply").size(), 1);
  EXPECT_EQ(on("twind/h/reply")[0]["values"]["x"], 7);
}

TEST_F(BesideAHeavyTwin, OnceItIsBehindRequestsAreAnsweredAtOnceAndSaySo) {
  live(0, 2);
  request("get");
  live(2, 5);
  request("forecast", R"({"horizon": "1s"})");
  const std::vector<Json> replies = on("twind/h/reply");
  ASSERT_EQ(replies.size(), 2);
  EXPECT_GT(replies[0]["behind"], 1);
  EXPECT_THAT(replies[1].value("error", ""), testing::HasSubstr("not up to date"));
}

TEST_F(BesideAHeavyTwin, HistoryTakesTurnsOnTheWorkersAndStopsForAClientThatHasLeft) {
  live(0, 30);
  work_off();
  request("history", R"({"step": "5ms"})");
  EXPECT_GT(work_off(), 2);
  EXPECT_GT(on("twind/h/reply").at(0)["time"].size(), 2000);

  std::stop_source client;
  Answer answer;
  service.handler().ask(
      {.id = "h", .verb = "history", .body = R"({"step": "5ms"})", .abandoned = client.get_token()},
      [&](Answer given) { answer = std::move(given); });
  client.request_stop();
  EXPECT_EQ(work_off(), 1);
  EXPECT_EQ(answer.kind, Answer::Kind::busy);
}

TEST_F(BesideAHeavyTwin, AReloadCancelsItsJobAndLosesNoSample) {
  live(0, 5);
  const Job before = held.front();
  service.reload(specs());
  EXPECT_TRUE(*before.cancelled);
  run_until(clock);
  work_off();  // The old job runs too, as it may if a worker had it already.
  EXPECT_NEAR(on("twind/h/state").back()["values"]["x"], 0.5 + 0.5 * std::cos(300 * 4.5), 0.01);
}

}  // namespace
}  // namespace twind::service
