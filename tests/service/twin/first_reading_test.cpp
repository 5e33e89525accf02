#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A greenhouse, whose soil follows its air. `burnt` owes nothing to either.
const std::string kGreenhouse = R"(
inputs = { gas = 0, mains = 0 }
[states]
air = { rate = "1e-4 * gas" }
soil = { rate = "(air - soil) / 1e4" }
burnt = { rate = "gas" }
[outputs]
fahrenheit = "1.8 * air + 32"
)";

class Greenhouse : public FakeHost {
 public:
  explicit Greenhouse(const std::string& tables)
      : FakeHost(
            "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n"
            "inputs = { gas.timeout = false, mains.timeout = false }\n" +
                tables,
            kGreenhouse) {
    service.allow_set();
    send(0, 0, {{"gas", 1}});
    run_until(60);
  }
};

const std::string kAirSensor = "sensors.air = { noise = 0.1, timeout = false }\n";

TEST(FirstReading, AStateAndAllThatFollowsFromItAreNullUntilThen) {
  Greenhouse house(kAirSensor + "[alarms]\ncold.when = 'air < 4'\nicy.when = 'fahrenheit < 35'");
  const Json before = house.ask("get");
  for (const char* name : {"air", "soil", "fahrenheit"}) {
    EXPECT_EQ(before["values"][name], nullptr) << name;
    EXPECT_EQ(before["sd"][name], nullptr) << name;
  }
  EXPECT_NEAR(before["values"]["burnt"], 60, 1e-6);
  EXPECT_THAT(house.events(), IsEmpty());
  house.send(61, 61, {{"air", 3}});
  house.run_until(62);
  EXPECT_NEAR(house.ask("get")["values"]["fahrenheit"], 37.4, 0.01);
  EXPECT_THAT(house.events(), ElementsAre("alarm cold"));
}

TEST(FirstReading, AStateThatIsReadThroughAnOutputWaitsToo) {
  Greenhouse house("sensors.fahrenheit.noise = 0.2\nalarms.cold.when = 'air < 4'");
  EXPECT_EQ(house.ask("get")["values"]["air"], nullptr);
  EXPECT_THAT(house.events(), IsEmpty());
}

TEST(FirstReading, OneSensorDoesNotVouchForAnother) {
  Greenhouse house(kAirSensor + "sensors.soil.noise = 0.1\nalarms.cold.when = 'soil < 4'");
  house.send(61, 61, {{"air", 20}});
  house.run_until(70);
  EXPECT_EQ(house.ask("get")["values"]["soil"], nullptr);
  EXPECT_THAT(house.events(), IsEmpty());
}

TEST(FirstReading, AGuessIsShownButRaisesAnAlarmOnlyIfTheTwinFileStatesIt) {
  const std::string alarms =
      "[alarms]\ncold.when = 'air < 4'\nsoon = { when = 'air < 4', within = '1min' }";
  Greenhouse guessed(kAirSensor + "states.air.sd = 2\n" + alarms);
  EXPECT_NEAR(guessed.ask("get")["values"]["air"], 0.006, 1e-6);
  EXPECT_THAT(guessed.events(), IsEmpty());
  Greenhouse stated(kAirSensor + "states.air = { value = 1, sd = 2 }\n" + alarms);
  EXPECT_THAT(stated.events(), testing::UnorderedElementsAre("alarm cold", "alarm soon"));
}

TEST(FirstReading, WhatIsKnownMayStillDecideACondition) {
  Greenhouse house(kAirSensor +
                   "[alarms]\nany.when = 'air < 4 or gas > 0'\nboth.when = 'air < 4 and gas > 0'");
  EXPECT_THAT(house.events(), ElementsAre("alarm any"));
}

TEST(FirstReading, AnInputsDefaultRaisesNoAlarm) {
  Greenhouse house(kAirSensor + "alarms.outage.when = 'mains < 200'");
  EXPECT_THAT(house.events(), IsEmpty());
  house.send(61, 61, {{"mains", 0}});
  house.run_until(62);
  EXPECT_THAT(house.events(), ElementsAre("alarm outage"));
}

TEST(FirstReading, AForecastKnowsNoMoreUnlessItsPlanSaysSo) {
  Greenhouse house(kAirSensor + "alarms.frost = { when = 'air < 4', within = '1min' }");
  EXPECT_THAT(house.events(), IsEmpty());
  const std::string request = R"({"horizon": 10, "step": 10, "watch": {"cold": "air < 4"})";
  const Json blind = house.ask("forecast", request + "}");
  EXPECT_EQ(blind["values"]["air"]["p50"], Json({nullptr, nullptr}));
  EXPECT_EQ(blind["watch"]["cold"]["probability"], nullptr);
  EXPECT_NEAR(blind["values"]["burnt"]["p50"][1], 70, 1e-6);
  const Json told =
      house.ask("forecast", request + R"(, "plan": [{"after": 0, "values": {"air": 1}}]})");
  EXPECT_EQ(told["watch"]["cold"]["probability"], 1);
}

TEST(FirstReading, ASetTellsAndAResetForgets) {
  Greenhouse house(kAirSensor + "alarms.cold.when = 'air < 4'");
  EXPECT_EQ(house.ask("set", R"({"values": {"air": 12}})")["values"]["air"], 12);
  house.run_until(61);
  EXPECT_EQ(house.ask("set", R"({"reset": true})")["values"]["air"], nullptr);
  house.run_until(90);
  EXPECT_THAT(house.events(), ElementsAre("reset m"));
}

TEST(FirstReading, WhatIsAwaitedOutlastsAReload) {
  const std::string tables = kAirSensor + "alarms.outage.when = 'mains < 200'";
  Greenhouse house(tables);
  house.send(100, 100, {{"gas", 1}});
  house.run_until(200);
  const Snapshot snapshot = house.service.find("m")->remember(house.clock);
  Counts counts;
  Twin twin(house.service.find("m")->spec(), {"m"}, counts);
  EXPECT_THAT(twin.recall(snapshot), IsEmpty());
  Report report;
  twin.present(house.clock, house.clock, report);
  EXPECT_THAT(report.assumed, ElementsAre(1));
  EXPECT_THAT(report.values[2], testing::IsNan());
}

TEST(FirstReading, AQueueWithALevelSensorIsNotTakenForEmpty) {
  FakeHost host(
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n"
      "sensors.n = { measures = 'bin.length', timeout = false }\nalarms.low.when = 'bin.length < "
      "3'",
      "kind = 'line'\nsources.s = { every = 1000, to = 'bin' }\nqueues.bin = {}\nsinks.out = {}\n"
      "machines.saw = { from = 'bin', to = 'out', cycle = 500 }");
  host.run_until(20);
  EXPECT_THAT(host.events(), IsEmpty());
  host.send(21, 21, {{"n", 2}});
  host.run_until(22);
  EXPECT_THAT(host.events(), ElementsAre("alarm low"));
}

}  // namespace
}  // namespace twind::service
