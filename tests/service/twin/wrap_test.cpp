#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "sim_core/base/input_error.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kCraneTop = "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n";

/// It slews at `rate`, which starts as 4 degrees a second.
std::string crane_model(const std::string& jib_keys = "") {
  return "parameters.rate = { value = 4, unit = 'deg/s' }\n"
         "states.jib = { unit = 'deg', rate = 'rate'" +
         jib_keys + " }\n";
}

std::string crane_error(const std::string& twin, const std::string& model) {
  try {
    FakeHost::load(kCraneTop + twin, model);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Wrap, HoldsInStatesAlarmsAndHistory) {
  FakeHost host(kCraneTop +
                    "sensors.jib = { noise = 0.2, wrap = 360 }\n"
                    "alarms.over_road = { when = 'jib > 10 and jib < 50' }",
                crane_model());
  for (int t = 0; t <= 8; ++t) host.send(t, t, {{"jib", (345 + 4 * t) % 360}});
  host.run_until(8.5);
  EXPECT_NEAR(host.ask("get")["values"]["jib"], 19, 1e-6);
  EXPECT_THAT(host.events(), ElementsAre("alarm over_road"));
  const Json past = host.ask("history")["values"]["jib"];
  ASSERT_EQ(past.size(), 9);
  EXPECT_NEAR(past[3], 357, 1e-6);
  EXPECT_NEAR(past[4], 1, 1e-6);
  EXPECT_EQ(host.on("twind/m/info").back()["variables"]["jib"]["wrap"], Json({0, 360}));
}

TEST(Wrap, TheModelsServesItsSensorsWhateverTurnTheyReport) {
  FakeHost host(kCraneTop + "sensors.jib.noise = 0.2", crane_model(", wrap = [-180, 180]"));
  for (int t = 0; t <= 60; ++t) host.send(t, t, {{"jib", (170 + 4 * t) % 360}});
  EXPECT_NEAR(host.ask("get")["values"]["jib"], 50, 1e-6);
  EXPECT_NEAR(host.ask("history")["values"]["jib"].back(), 50, 1e-6);
  host.send(61, 61, {{"jib", 54}});
  host.run_until(101);
  EXPECT_NEAR(host.ask("get")["values"]["jib"], -146, 1e-6);
  EXPECT_EQ(host.counts().gated, 0);
}

TEST(Wrap, ASensorsTurnIsConvertedToItsVariablesUnit) {
  FakeHost host(kCraneTop + "sensors.a = { unit = 'deg', noise = 1, wrap = [-180, 180] }",
                "states.a = { unit = 'rad', rate = '1' }");
  host.send(0, 0, {{"a", 90}});
  host.run_until(2);
  EXPECT_NEAR(host.ask("get")["values"]["a"], 2 - 1.5 * std::numbers::pi, 1e-9);
}

TEST(Wrap, AFirstReadingIsBroughtWithinAJointsStops) {
  FakeHost host(kCraneTop + "sensors.a = { noise = 1, wrap = 360 }",
                "states.a = { min = -100, max = 100 }\noutputs.signed = 'a'");
  host.send(0, 0, {{"a", 340}});
  EXPECT_EQ(host.ask("get")["values"], Json({{"a", 340}, {"signed", -20}}));
}

TEST(Wrap, AHeldValueIsInDoubtByTheShortWayRound) {
  FakeHost host(kCraneTop +
                    "states.jib.drift = 0\n"
                    "sensors.jib = { noise = 0.01, wrap = 360, timeout = '1s', dropout = 'hold' }",
                crane_model());
  host.send(0, 0, {{"jib", 358}});
  host.run_until(3);
  const Json state = host.ask("get");
  EXPECT_EQ(state["values"]["jib"], 358);
  EXPECT_NEAR(state["sd"]["jib"], 12, 0.01);
}

TEST(Wrap, AForecastsBandAcrossTheSeamStaysNarrow) {
  FakeHost host(kCraneTop + "states.jib.drift = 0\nsensors.jib = { noise = 2, wrap = 360 }",
                crane_model() +
                    "outputs.back = { equals = 'atan2(sin(jib), cos(jib)) + pi', wrap = '2*pi' }");
  host.send(0, 0, {{"jib", 320}});
  const Json values =
      host.ask("forecast", R"({"horizon": 55, "step": 5, "members": 4000})")["values"];
  const Json& north = values["jib"];
  EXPECT_NEAR(std::remainder(north["mean"][2].get<double>(), 360), 0, 0.15);
  EXPECT_NEAR(north["p05"][2], 360 - 2 * 1.645, 0.25);
  EXPECT_NEAR(north["p95"][2], 2 * 1.645, 0.25);
  EXPECT_NEAR(north["p50"][11], 180, 0.15);
  // The output itself jumps by a turn among the members.
  EXPECT_NEAR(values["back"]["p05"][11], 2 * std::numbers::pi - 0.0574, 0.005);
  EXPECT_NEAR(values["back"]["p95"][11], 0.0574, 0.005);
}

TEST(Wrap, AWatchIsTimedOnTheAngleAsItIsShown) {
  for (const double rate : {4.0, -4.0, 9000.0}) {
    FakeHost host(kCraneTop + "sensors.jib.noise = 1\nparameters.rate = " + std::to_string(rate),
                  crane_model(", wrap = 360"));
    host.send(0, 0, {{"jib", 300}});
    const Json watch = host.ask("forecast", R"({"horizon": 100, "members": 1, "watch": {
        "slot": "jib > 20 and jib < 20.1", "north": "jib < 0.01", "never": "jib >= 360"}})")
                           ["watch"];
    EXPECT_NEAR(watch["slot"]["p50"], (rate > 0 ? 80 : -279.9) / rate, 1e-6) << rate;
    EXPECT_NEAR(watch["north"]["p50"], (rate > 0 ? 60 : -299.99) / rate, 1e-6) << rate;
    EXPECT_EQ(watch["never"]["probability"], 0) << rate;
  }
}

TEST(Wrap, WhatDisagreesIsRefused) {
  const std::string two =
      "[sensors]\na = { measures = 'jib', noise = 1, wrap = [0, 360] }\n"
      "b = { measures = 'jib', noise = 1, wrap = ";
  EXPECT_THAT(crane_error(two + "180 }", crane_model()), HasSubstr("the sensor 'a' gives it 360"));
  EXPECT_THAT(crane_error(two + "[-180, 180] }", crane_model()), HasSubstr("`wrap` in the model"));
  EXPECT_EQ(crane_error(two + "[-180, 180] }", crane_model(", wrap = 360")), "");
  EXPECT_EQ(crane_error(two + "6.2832, unit = 'rad' }", crane_model()), "");
  const std::string one = "sensors.jib = { noise = 1, wrap = 360 }";
  EXPECT_THAT(crane_error(one, crane_model(", wrap = '2*pi'")), HasSubstr("the model gives it"));
  EXPECT_THAT(crane_error(one, crane_model(", min = 0, max = 360")), HasSubstr("would stop it"));
  for (const std::string bad : {"0", "[180, -180]", "[1, 2, 3]", "true", "'1/0'"}) {
    EXPECT_THAT(crane_error(one, crane_model(", wrap = " + bad)), HasSubstr("[-180, 180]")) << bad;
  }
}

}  // namespace
}  // namespace twind::service
