#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The level is the exact integral of the flow.
const std::string kTank =
    "parameters.limit = 10\ninputs.flow = 0\nstates.level = { rate = 'flow' }";

std::string tank_twin(const std::string& tables, const std::string& whose = "id = 'm'") {
  return "model = 'model.toml'\ntopic = 'plant/{id}'\nsync.publish = '1h'\n"
         "inputs.flow = { timeout = false }\n" +
         whose + "\n" + tables;
}

class Tank : public FakeHost {
 public:
  explicit Tank(const std::string& tables, const std::string& whose = "id = 'm'")
      : FakeHost(tank_twin(tables, whose), kTank) {}

  void flow(double time, double value) { send(time, time, {{"flow", value}}); }
  Json shown(const std::string& name) { return on("twind/m/state").back()["alarms"][name]; }

  /// Of the last message on that topic.
  double time_of(const std::string& leaf) const {
    const std::string text = on("twind/m/" + leaf).back()["time"];
    return to_seconds(ingest::parse_stamp(text, {}).value().time - kStart);
  }

  bool submit(const Job& job) override {
    if (!holds_jobs) return FakeHost::submit(job);
    held.push_back(job);
    return true;
  }

  /// Does the job that has been held longest.
  void work_one() {
    const Job job = held.front();
    held.erase(held.begin());
    job.work();
    job.done();
  }

  Json asked(const std::string& name) { return ask("get")["alarms"][name]; }

  bool holds_jobs = false;
  std::vector<Job> held;
};

TEST(Alarms, ForIsTimedExactlyAndAChangeIsPublishedAtOnce) {
  Tank tank("alarms.fast = { when = 'flow > 1', for = '2.5s' }");
  tank.flow(0, 2);
  tank.flow(2, 0);  // Too short.
  tank.flow(3.25, 2);
  tank.run_until(5.7);
  EXPECT_EQ(tank.shown("fast"), Json({{"active", false}}));
  tank.run_until(5.86);
  EXPECT_EQ(tank.shown("fast"), Json({{"active", true}}));
  EXPECT_EQ(tank.time_of("state"), 5.75);
  EXPECT_EQ(tank.time_of("events"), 5.75);
  tank.flow(7, 0);
  tank.run_until(20);
  EXPECT_THAT(tank.events(), ElementsAre("alarm fast", "cleared fast"));
  EXPECT_EQ(tank.time_of("events"), 9.5);
}

TEST(Alarms, AValueThatHoversAtTheLimitDoesNotFlap) {
  Tank tank(
      "alarms.a = { when = 'flow > 1' }\nalarms.b = { when = 'flow > 1', clear = 'flow < 0' }");
  Random random(1);
  for (int i = 0; i < 600; ++i) tank.flow(i * 0.1, 1 + 0.1 * random.normal());
  tank.flow(60, 0.5);
  tank.run_until(70);
  EXPECT_THAT(tank.events(), ElementsAre("alarm a", "alarm b", "cleared a"));
  tank.flow(70, -1);
  tank.run_until(70.2);
  EXPECT_EQ(tank.events().back(), "cleared b");
}

TEST(Alarms, TheyAreJudgedThroughASilenceAndKnowConstantsAndClocks) {
  Tank tank(
      "parameters.limit = 5000\nalarms.full.when = 'level > limit'\n"
      "alarms.noon.when = 'hour >= 12 and t > 7000'");
  tank.flow(0, 1);
  tank.clock = FakeHost::at(86'400);
  tank.service.flush();
  const std::vector<Json> events = tank.on("twind/m/events");
  ASSERT_THAT(tank.events(), ElementsAre("alarm full", "alarm noon", "cleared noon"));
  EXPECT_THAT(events[0]["time"].get<std::string>(), testing::ContainsRegex("T11:2[34]"));
  EXPECT_THAT(events[1]["time"].get<std::string>(), HasSubstr("T12:00"));
}

TEST(Alarms, ALateSampleRetractsOne) {
  Tank tank("alarms.fast = { when = 'flow > 1', for = '2s' }");
  tank.flow(0, 2);
  tank.send(3, 1, {{"flow", 0}});
  tank.run_until(5);
  EXPECT_THAT(tank.events(), ElementsAre("alarm fast", "retracted fast"));
  EXPECT_EQ(tank.shown("fast")["active"], false);
}

TEST(Alarms, AStaleValueChangesNothing) {
  FakeHost host(
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nalarms.hot.when = 'x > 5'\n"
      "sensors.x = { noise = 0.1, timeout = 1, dropout = 'stale' }",
      "states.x = { rate = '-x/10' }");
  host.send(0, 0, {{"x", 10}});
  host.run_until(50);
  EXPECT_THAT(host.events(), ElementsAre("alarm hot", "dropout x"));
  EXPECT_EQ(host.ask("get")["alarms"]["hot"], Json({{"active", true}, {"judged", false}}));
}

TEST(Alarms, TheyChangeNoBitOfTheEstimate) {
  FakeHost plain, alarmed(kMotorTwin +
                          "[alarms]\na = { when = 'speed - speed_sd > 100', for = 0.123 }\n"
                          "b = { when = 'speed > 150', within = 1, members = 8 }");
  for (FakeHost* host : {&plain, &alarmed}) {
    Random random(1);
    for (double time = 0; time < 30; time += random.uniform(0, 3)) {  // NOLINT(*FloatLoopCounter)
      const double speed = 171.4 * (1 - std::exp(-3.5 * time)) + 2 * random.normal();
      host->send(time, time, {{"voltage", 12}, {"speed", speed}});
    }
    host->run_until(100);
  }
  const Json with = alarmed.ask("get"), without = plain.ask("get");
  EXPECT_EQ(with["values"], without["values"]);
  EXPECT_EQ(with["sd"], without["sd"]);
  EXPECT_TRUE(with["alarms"]["a"]["active"] == true && with["alarms"]["b"]["active"] == true);
}

TEST(Alarms, OneOnTheFutureCountsDownAndClearsWhenTheDangerHasPassed) {
  Tank tank("alarms.full = { when = 'level > 100', within = '30s', every = '5s' }");
  tank.flow(0, 1);
  tank.run_until(69.9);
  EXPECT_THAT(tank.events(), IsEmpty());
  tank.run_until(75.1);
  EXPECT_EQ(tank.shown("full")["probability"], 1);
  EXPECT_EQ(tank.time_of("state"), tank.time_of("events"));
  tank.run_until(81);
  EXPECT_NEAR(tank.ask("get")["alarms"]["full"]["in"].get<double>(), 19, 0.01);
  tank.flow(81, 0);
  tank.flow(86, 1);  // One forecast that sees no danger is not enough.
  tank.flow(91, 0);
  EXPECT_THAT(tank.events(), ElementsAre("alarm full"));
  tank.run_until(101.1);
  EXPECT_THAT(tank.events(), ElementsAre("alarm full", "cleared full"));
  EXPECT_EQ(tank.shown("full"), Json({{"active", false}, {"age", 0}}));
}

TEST(Alarms, OneOnTheFutureWaitsForItsClear) {
  Tank tank(
      "alarms.full = { when = 'level > 100', within = '14d', every = 1, clear = 'flow < 0' }");
  tank.flow(0, 1e-4);
  tank.flow(2, 0);
  tank.flow(10, -1);
  EXPECT_NEAR(tank.shown("full")["in"].get<double>(), 1e6, 100);
  EXPECT_THAT(tank.events(), ElementsAre("alarm full"));
  tank.run_until(11.1);
  EXPECT_EQ(tank.events().back(), "cleared full");
}

TEST(RecurringForecasts, AreRetainedAndSpreadOverThePeriod) {
  Tank fleet(
      "forecasts.next = { horizon = 10, step = 5, members = 1, every = '100s', plan = "
      "[{ after = 5, values = { flow = 2 } }] }",
      "");
  for (int i = 0; i < 200; ++i) fleet.send(0, 0, {{"flow", 0}}, fmt::format("plant/m{}", i));
  fleet.run_until(10.1);
  const Json reply = fleet.on("twind/m7/forecasts/next").at(0);
  EXPECT_NEAR(reply["values"]["level"]["mean"][2].get<double>(), 10, 1e-6);
  std::ptrdiff_t total = 0;
  for (int tenth = 1; tenth <= 10; ++tenth) {
    fleet.published.clear();
    fleet.run_until(10.1 + 10 * tenth);
    const auto count = std::ranges::count_if(fleet.published, [](const ingest::Message& message) {
      return message.retained && message.topic.ends_with("/forecasts/next");
    });
    EXPECT_NEAR(static_cast<double>(count), 20, 15);  // 3.5 sd of a binomial.
    total += count;
  }
  EXPECT_EQ(total, 200);
}

TEST(RecurringForecasts, OnlyOneOfEachIsUnderWay) {
  Tank tank("alarms.full = { when = 'level > 100', within = '1h', every = 1 }");
  tank.holds_jobs = true;
  tank.flow(0, 1);
  tank.run_until(10);
  ASSERT_EQ(tank.held.size(), 1U);
  tank.held[0].work();
  tank.held[0].done();
  tank.run_until(10);
  EXPECT_NEAR(tank.shown("full")["in"].get<double>(), 90, 0.01);
  tank.run_until(11);
  EXPECT_EQ(tank.held.size(), 2U);
}

TEST(UnjudgedAlarms, NoneIsClearBeforeItsTwinStartsOrItsValuesAreKnown) {
  FakeHost host(
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\ninputs.u = {}\n"
      "sensors.x = { noise = 0.1, timeout = 5, dropout = 'stale' }\n[alarms]\n"
      "hot.when = 'x > 5'\non.when = 'u > 5'\nsoon = { when = 'x > 5', within = 10, members = 4 }",
      "inputs.u = 0\nstates.x = { rate = '-x/10' }");
  const auto actives = [&] {
    const Json alarms = host.ask("get")["alarms"];
    return Json{alarms["hot"]["active"], alarms["on"]["active"], alarms["soon"]["active"]}.dump();
  };
  EXPECT_EQ(host.on("twind/m/state").back()["alarms"], Json::parse(R"({"hot": {"active": null},
      "on": {"active": null}, "soon": {"active": null, "age": null}})"));
  EXPECT_EQ(host.service.status()["unjudged_alarms"], 3);
  host.send(0, 0, {{"u", 1}});
  host.run_until(3);
  EXPECT_EQ(actives(), "[null,false,null]");
  EXPECT_EQ(host.service.status()["unjudged_alarms"], 2);
  host.send(3, 3, {{"x", 1}});
  host.run_until(6);
  EXPECT_EQ(actives(), "[false,false,false]");
  EXPECT_EQ(host.service.status()["unjudged_alarms"], 0);
  host.run_until(12);
  EXPECT_EQ(host.ask("get")["alarms"]["hot"], Json({{"active", nullptr}}));  // It is stale.
}

TEST(UnjudgedAlarms, AVerdictRunsOutAfterThreePeriodsButAnActiveAlarmStaysSo) {
  Tank tank(
      "alarms.full = { when = 'level > 100', within = '1h', every = 2 }\n"
      "alarms.dry = { when = 'level < -100', within = '1h', every = 2 }");
  tank.flow(0, 1);
  tank.run_until(10);
  tank.holds_jobs = true;
  const double judged = 10 - tank.asked("dry")["age"].get<double>();
  tank.run_until(judged + 5.99);
  EXPECT_EQ(tank.asked("dry")["active"], false);
  tank.run_until(judged + 6.01);
  EXPECT_EQ(tank.asked("dry")["active"], nullptr);
  EXPECT_NEAR(tank.asked("dry")["age"].get<double>(), 6.01, 1e-6);
  tank.run_until(30);
  EXPECT_EQ(tank.asked("full")["active"], true);
  EXPECT_EQ(tank.asked("full")["judged"], false);
  EXPECT_EQ(tank.counts().forecasts_skipped, 18);

  tank.holds_jobs = false;
  while (!tank.held.empty()) tank.work_one();
  EXPECT_EQ(tank.asked("dry")["active"], nullptr);  // That forecast began too long ago.
  tank.run_until(32);
  EXPECT_EQ(tank.asked("dry")["active"], false);
  EXPECT_FALSE(tank.asked("full").contains("judged"));
}

TEST(UnjudgedAlarms, UnderOverloadNoneIsClearAndEachTwinGetsItsTurn) {
  constexpr int kTwins = 200;
  Tank fleet("alarms.full = { when = 'level > 100', within = '1h', every = 1, members = 1 }", "");
  fleet.holds_jobs = true;
  for (int i = 0; i < kTwins; ++i) fleet.send(0, 0, {{"flow", 1}}, fmt::format("plant/m{}", i));
  fleet.run_until(2);
  EXPECT_EQ(fleet.service.status()["unjudged_alarms"], kTwins);
  for (int done = 1; done <= kTwins; ++done) {
    ASSERT_EQ(fleet.held.size(), ForecastQueue::kMostCalled);
    fleet.work_one();
    fleet.run_until(2 + 0.1 * done);
  }
  for (int i = 0; i < kTwins; ++i) {
    const std::string id = fmt::format("m{}", i);
    EXPECT_THAT(fleet.events(id), ElementsAre("alarm full")) << id;
    for (const Json& state : fleet.on("twind/" + id + "/state")) {
      EXPECT_NE(state["alarms"]["full"]["active"], false) << id;
    }
  }
  // A forecast begins when it is called, not when it fell due 20 s ago.
  const std::size_t before = fleet.published.size();
  fleet.service.introduce();
  double youngest = 20;
  for (std::size_t i = before; i < fleet.published.size(); ++i) {
    if (!fleet.published[i].topic.ends_with("/state")) continue;
    const Json state = Json::parse(fleet.published[i].payload);
    youngest = std::min(youngest, state["alarms"]["full"]["age"].get<double>());
  }
  EXPECT_LT(youngest, 0.1 * ForecastQueue::kMostCalled + 0.2);
}

TEST(RecurringForecasts, ATurnThatIsNotTakenUpOrIsGoneHoldsUpNoOther) {
  ForecastQueue queue;
  std::size_t calls = 0;
  std::vector<std::shared_ptr<ForecastQueue::Turn>> turns(ForecastQueue::kMostCalled + 4);
  for (auto& turn : turns) turn = queue.join([&] { ++calls; });
  queue.run(FakeHost::kStart);
  EXPECT_EQ(calls, ForecastQueue::kMostCalled);
  for (std::size_t i = 1; i < ForecastQueue::kMostCalled; ++i) turns[i]->begun = true;
  turns[1] = turns[ForecastQueue::kMostCalled] = nullptr;
  queue.run(FakeHost::kStart);
  EXPECT_EQ(calls, ForecastQueue::kMostCalled + 1);
  turns[ForecastQueue::kMostCalled + 1]->begun = true;
  queue.run(FakeHost::kStart + ForecastQueue::kLongestHeld);
  EXPECT_EQ(calls, ForecastQueue::kMostCalled + 2);
  EXPECT_EQ(turns.back()->called, kNever);
}

TEST(Alarms, MistakesAreRefusedAtLoadWithTheirLine) {
  for (const auto& [line, remedy] : std::vector<std::pair<std::string, std::string>>{
           {"alarms.a = 'level > 1'", "must be a table"},
           {"alarms.a = { when = 'levle > 1' }", "'level'"},
           {"alarms.a = { when = 'levle > 1', within = 5 }", "'level'"},
           {"alarms.a = { when = 'level > 1', every = 5 }", "within"},
           {"alarms.a = { when = 'level > 1', within = 5, probability = 50 }", "at most 1"},
           {"forecasts.a = { horizon = 5, every = 0 }", "at least 100 ms"},
           {"forecasts.a = { horizn = 5 }", "'horizon'"},
           {"forecasts.'a/b' = { horizon = 5 }", "topic"},
           {"forecasts.a = { horizon = 5, plan = [{ after = 1, values.flwo = 1 }] }", "'flow'"}}) {
    const auto load = [twin = tank_twin(line)] { FakeHost::load(twin, kTank); };
    EXPECT_THAT(load, testing::ThrowsMessage<InputError>(
                          testing::AllOf(HasSubstr("twin.toml:6"), HasSubstr(remedy))))
        << line;
  }
}

}  // namespace
}  // namespace twind::service
