#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/input_error.hpp"
#include "sim_core/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind {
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
    return to_seconds(parse_stamp(text, {}).value().time - kStart);
  }

  bool submit(const Job& job) override {
    if (!holds_jobs) return FakeHost::submit(job);
    held.push_back(job);
    return true;
  }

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
  EXPECT_EQ(tank.shown("full"), Json({{"active", false}}));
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
    const auto count = std::ranges::count_if(fleet.published, [](const Message& message) {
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
    const auto load = [&line = line] { FakeHost::load(tank_twin(line), kTank); };
    EXPECT_THAT(load, testing::ThrowsMessage<InputError>(
                          testing::AllOf(HasSubstr("twin.toml:6"), HasSubstr(remedy))))
        << line;
  }
}

}  // namespace
}  // namespace twind
