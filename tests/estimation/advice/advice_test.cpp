#include <cmath>

#include "estimation/advice/trust_region.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/ahead/lag_twin.hpp"

namespace twind::service {
namespace {

constexpr double kRoomLag = 18'000, kRoomGain = 0.012, kOutdoors = 5, kFullPower = 2000;

const std::string kHeatedRoom = R"(
parameters = { tau = { value = 18000, min = 0 }, k = { value = 0.012, min = 0 } }
inputs = { heater = {}, price = { value = 1 } }
states.T = { value = 19, rate = "(5 + k*heater - T)/tau" }
states.cost.rate = "price*heater/3.6e6"
)";

std::string room_twin(const std::string& more) {
  return "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\ninputs.heater = {}\nsensors.T.noise = "
         "0.1\n"
         "sync.publish = '1h'\n" +
         more;
}

const std::string kKnownRoom = "states.T = { value = 19, sd = 0, drift = 0 }\n";

constexpr const char* kWarmBy8 =
    R"({"horizon": "9h", "choose": {"heater": {"to": 2000, "between": ["0s", "9h"]}},
    "require": {"warm": {"holds": "T >= 21", "from": "8h"}}, "minimize": "cost"})";

/// The room at 8 h, if the heating starts after `start` seconds.
double warmth_at_8(double now, double gain, double start) {
  return kOutdoors + (now - kOutdoors) * std::exp(-28'800 / kRoomLag) -
         gain * kFullPower * std::expm1((start - 28'800) / kRoomLag);
}

double latest_start(double now, double gain, double level) {
  return 28'800 + kRoomLag * std::log(1 - (level - warmth_at_8(now, 0, 0)) / (gain * kFullPower));
}

// The point of a ball that goes furthest in a direction lies in that direction from its centre.
TEST(Advice, TheSearchBySlopesFollowsACurvedConstraintToItsOptimum) {
  Random random(3);
  const std::vector<std::size_t> all{0, 1, 2, 3};
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<double> direction, start;
    double squares = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      squares += std::pow(direction.emplace_back(random.normal()), 2);
      start.push_back(random.uniform());
    }
    const auto function = [&](std::span<const double> point) {
      estimation::ConstrainedValue value{0, {0.4 * 0.4}};
      for (const std::size_t i : all) {
        value.cost -= direction[i] / std::sqrt(squares) * (point[i] - 0.5);
        value.slacks[0] -= std::pow(point[i] - 0.5, 2);
      }
      return value;
    };
    const std::vector<double> far = estimation::minimise_by_sqp(function, start, all);
    const auto found = function(estimation::minimise_in_trust_region(function, far, start, all));
    EXPECT_GE(found.slacks[0], 0) << trial;
    EXPECT_NEAR(found.cost, -0.4, 0.001) << trial;
  }
}

TEST(Advice, TheLatestStartIsThatOfTheClosedForm) {
  FakeHost host(room_twin(kKnownRoom + "parameters.price = 1"), kHeatedRoom);
  host.send(0, 0, {{"heater", 0}, {"T", 19}});
  const Json reply = host.ask("advise", kWarmBy8);
  EXPECT_EQ(reply.at("feasible"), true);
  const double start = reply["plan"][0]["after"], exact = latest_start(19, kRoomGain, 21);
  std::cout << "starts after " << start << " s, for " << exact << '\n';
  EXPECT_NEAR(start, exact, 0.01 * exact);
  EXPECT_LE(start, exact);
  EXPECT_EQ(host.ask("advise", kWarmBy8), reply);
  const Json again = host.ask("forecast", Json{{"horizon", "9h"}, {"plan", reply["plan"]}}.dump());
  EXPECT_NEAR(again["values"]["cost"]["mean"].back().get<double>(),
              reply["objective"]["mean"].get<double>(), 1e-6);
}

// With one condition, at the end, the linear programme is a fractional knapsack.
TEST(Advice, WithATariffItFindsTheOptimumOfTheLinearProgramme) {
  Random random(5);
  Json request{{"horizon", "24h"}, {"minimize", "cost"}};
  request["require"]["warm"] = {{"holds", "T >= 15"}, {"from", "24h"}};
  std::vector<std::array<double, 3>>
      hours;  // The price of a kelvin at the end, its kelvins, and its price.
  for (int hour = 0; hour < 24; ++hour) {
    const double price = random.uniform(0.05, 0.5);
    const double kelvins = -kRoomGain * kFullPower * std::expm1(-3600 / kRoomLag) *
                           std::exp((hour - 23) * 3600 / kRoomLag);
    hours.push_back({2 * price / kelvins, kelvins, 2 * price});
    request["plan"].push_back({{"after", 3600 * hour}, {"values", {{"price", price}}}});
  }
  std::ranges::sort(hours);
  double lacking = 10 - 14 * std::exp(-86'400 / kRoomLag), optimum = 0;
  for (const auto& [each, kelvins, price] : hours) {
    optimum += each * std::clamp(lacking, 0.0, kelvins);
    lacking -= kelvins;
  }
  FakeHost host(room_twin(kKnownRoom + "parameters.price = 1"), kHeatedRoom);
  host.send(0, 0, {{"heater", 0}, {"T", 19}});
  request["choose"]["heater"] = {{"min", 0}, {"max", 2000}, {"every", "1h"}};
  const Json reply = host.ask("advise", request.dump());
  EXPECT_EQ(reply.at("feasible"), true);
  std::cout << "costs " << reply["objective"]["mean"] << ", for " << optimum << '\n';
  EXPECT_NEAR(reply["objective"]["mean"].get<double>(), optimum, 0.02 * optimum);

  request["choose"]["heater"] = {{"values", {0, 2000}}, {"every", "1h"}};
  const Json switched = host.ask("advise", request.dump());
  EXPECT_EQ(switched.at("feasible"), true);
  for (const Json& step : switched["plan"])
    EXPECT_THAT(step["values"]["heater"].get<double>(), testing::AnyOf(0, 2000));
}

// Each has its own gain, which its twin learns from two hours of readings. Its best plan, if that
// gain were known, aims above 21 by the margin that 0.95 asks of the twin's own doubt.
TEST(Advice, AssetsThatFollowItMeetTheConditionAtLittleMoreThanTheLeastCost) {
  constexpr int kAssets = 200;
  const auto spec = FakeHost::load(
      room_twin("states.T.drift = 0\nparameters = { k.sd = 0.001, price = 1 }"), kHeatedRoom);
  Random random(11);
  double met = 0, spent = 0, least = 0;
  for (int asset = 0; asset < kAssets; ++asset) {
    FakeHost host(std::vector{spec});
    const double gain = kRoomGain + 0.001 * random.normal();
    const auto truth = [&](int t) {
      return 19 - (kOutdoors + gain * 500 - 19) * std::expm1(-t / kRoomLag);
    };
    for (int t = 0; t <= 7200; t += 600)
      host.send(t, t, {{"heater", t < 7200 ? 500 : 0}, {"T", truth(t) + 0.1 * random.normal()}});
    Json request = Json::parse(kWarmBy8);
    request["seed"] = asset;
    request["step"] = "8h";
    const Json reply = host.ask("advise", request.dump());
    const double start = reply.at("plan").at(0).at("after");
    const Json& fan = reply["forecast"]["values"]["T"];
    const double margin = (fan["p95"][1].get<double>() - fan["p05"][1].get<double>()) / 2;
    met += warmth_at_8(truth(7200), gain, start) >= 21 ? 1 : 0;
    spent += 32'400 - start;
    least += 32'400 - std::max(latest_start(truth(7200), gain, 21 + margin), 0.0);
  }
  std::cout << met << " met it, at " << spent / least << " times the least cost\n";
  EXPECT_GE(met, 0.9 * kAssets);
  EXPECT_LE(spent, 1.1 * least);
}

TEST(Advice, WhatIsImpossibleGetsTheNearestMiss) {
  FakeHost host(room_twin("states.T.drift = 0.002\nparameters.price = 1"), kHeatedRoom);
  host.send(0, 0, {{"heater", 0}, {"T", 19}});
  const Json reply =
      host.ask("advise", R"({"horizon": "4h", "minimize": "cost", "require": {"hot": "T > 40"},
      "choose": {"heater": {"min": 0, "max": 2000, "every": "1h"}}})");
  EXPECT_EQ(reply.at("feasible"), false);
  EXPECT_EQ(reply["require"]["hot"]["probability"], 0);
  for (const Json& step : reply["plan"])
    EXPECT_NEAR(step["values"]["heater"].get<double>(), 2000, 20);
}

// The current leaps to about the step of the voltage over R, within milliseconds.
const std::string kBoundedTank = R"toml(
inputs.pump = {}
states.V = { value = 5, min = 0, max = 12, rate = "(3*pump - 1)/3600" }
states.cost.rate = "if(t < 6*3600, 1, 4)*pump/3600"
)toml";
const std::string kTankTwin = R"(model = "model.toml"
id = "m"
topic = "plant/m"
inputs.pump = {}
states = { V = { sd = 0.001, drift = 0 }, cost.drift = 0 }
sensors.V.noise = 0.01)";

// The cheap hours can only fill it, which takes 13. The other 18 hours then lack 6.
TEST(Advice, GetsPastTheBoundsOfAStateWhereThereIsNoSlope) {
  FakeHost host(kTankTwin, kBoundedTank);
  host.send(0, 0, {{"pump", 0}, {"V", 5}});
  const Json reply = host.ask("advise", R"({"horizon": "24h", "require": {"wet": "V > 0.01"},
      "choose": {"pump": {"min": 0, "max": 1, "every": "1h"}}, "minimize": "cost"})");
  EXPECT_EQ(reply.at("feasible"), true);
  EXPECT_NEAR(reply["objective"]["mean"].get<double>(), (13 + 4 * 6) / 3.0, 0.25);
}

TEST(Advice, AConditionThatIsFalseAtTheStartEndsTheSearchAndIsNamed) {
  FakeHost host(kTankTwin, kBoundedTank);
  host.send(0, 0, {{"pump", 0}, {"V", 5}});
  const Json reply = host.ask("advise", R"({"horizon": "6h", "require": {"full": "V >= 6"},
      "choose": {"pump": {"min": 0, "max": 1, "every": "1h"}}, "minimize": "cost"})");
  EXPECT_EQ(reply.at("feasible"), false);
  EXPECT_THAT(warnings_of(reply), testing::HasSubstr("'full' is false at the start"));
}

TEST(Advice, SeesAPeakBetweenItsChecksAndAConditionThatTheClockTurnsOn) {
  FakeHost motor;
  for (int i = 0; i <= 50; ++i) motor.send(0.1 * i, 0.1 * i, {{"voltage", 0}, {"speed", 0}});
  const Json fastest =
      motor.ask("advise", R"({"horizon": "60s", "choose": {"voltage": {"min": 0, "max": 48}},
      "require": {"amps": "current < 6"}, "maximize": "speed"})");
  const Json peaks =
      motor.ask("forecast", Json{{"horizon", 1},
                                 {"plan", fastest.at("plan")},
                                 {"watch", {{"over", "current > 6.05"}, {"near", "current > 5.7"}}}}
                                .dump())["watch"];
  EXPECT_EQ(peaks["over"]["probability"], 0);
  EXPECT_EQ(peaks["near"]["probability"], 1);

  FakeHost host(room_twin(kKnownRoom + "parameters.price = 1"), kHeatedRoom);
  host.send(0, 0, {{"heater", 0}, {"T", 19}});
  const Json reply = host.ask("advise", R"({"horizon": "11h", "choose": {"heater": {"to": 2000}},
      "require": {"warm": "hour < 18 or T >= 21"}})");
  EXPECT_NEAR(reply.at("plan").at(0).at("after").get<double>(), latest_start(19, kRoomGain, 21) - 5,
              5);
}

// Parts come every 10 s, and the machine takes 5, so 59 are done after 10 min.
TEST(Advice, ChoosesALinesCapacityCycleAndStop) {
  FakeHost host("model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'", R"(kind = "line"
sources.orders = { every = 10, to = "inbox" }
queues.inbox.capacity = 5
machines.saw = { from = "inbox", to = "done", cycle = 5 }
sinks.done = {})");
  const auto advised = [&](const std::string& keys) {
    const Json reply = host.ask("advise", R"({"horizon": 602, "members": 20, )" + keys + "}");
    EXPECT_EQ(reply.value("feasible", false), true) << reply;
    return reply.at("plan");
  };
  const Json stop = advised(R"("choose": {"saw.status": {"to": "off"}}, "minimize": "saw.count",
      "require": {"order": {"holds": "done.count >= 30", "from": 602}})")[0];
  EXPECT_EQ(stop["values"]["saw.status"], "off");
  EXPECT_NEAR(stop["after"].get<double>(), 305, 10);
  EXPECT_NEAR(advised(R"("choose": {"saw.cycle": {"min": 1, "max": 30}}, "maximize": "saw.cycle",
      "require": {"order": {"holds": "done.count >= 30", "from": 602}})")[0]["values"]["saw.cycle"]
                  .get<double>(),
              19.9, 0.2);
  EXPECT_EQ(
      advised(R"("choose": {"inbox.capacity": {"min": 0, "max": 100}}, "minimize": "inbox.capacity",
      "plan": [{"after": 107, "values": {"saw.status": "off"}}], "require": {"none": "orders.lost < 1"})")
          [0]["values"]["inbox.capacity"],
      50);
}

TEST(Advice, IsPublishedAgainAndAgain) {
  FakeHost host(room_twin(kKnownRoom + R"(parameters.price = 1
[advice.morning]
every = "1h"
horizon = "9h"
choose.heater = { to = 2000 }
require.warm = { holds = "T >= 21", from = "8h" })"),
                kHeatedRoom);
  host.send(0, 0, {{"heater", 0}, {"T", 19}});
  host.run_until(7300);
  const std::vector<Json> told = host.on("twind/m/advice/morning");
  ASSERT_GE(told.size(), 3U);
  EXPECT_LT(told[2]["plan"][0]["after"], told[0]["plan"][0]["after"]);
  EXPECT_TRUE(std::ranges::find(host.published, "twind/m/advice/morning", &ingest::Message::topic)
                  ->retained);
}

TEST(Advice, BadAndOversizedRequestsAreRefused) {
  FakeHost host(room_twin(kKnownRoom + "parameters.price = 1"), kHeatedRoom);
  host.send(0, 0, {{"heater", 0}, {"T", 19}});
  for (const auto& [patch, words] : std::vector<std::array<std::string, 2>>{
           {R"({"choose": null})", "say what may vary"},
           {R"({"choose": {"heatr": {"to": 1}}})", "'heater'"},
           {R"({"choose": {"heater": {"min": 0}}})", "choose 'heater'"},
           {R"({"choose": {"k": {"min": 2, "max": 1}}})", "min the smaller"},
           {R"({"choose": {"k": {"values": []}}})", "list from 1"},
           {R"({"choose": {"price": {"min": 0, "max": 1, "every": "1s"}}})", "over 400 choices"},
           {R"({"plan": [{"after": "1h", "values": {"heater": 1}}]})", "sets it too"},
           {R"({"require": {"warm": {"probability": 95}}})", "at most 1"},
           {R"({"require": {"warm": {"to": "10h"}}})", "past the horizon"},
           {R"({"require": {"warm": {"holds": "X > 1"}}})", "require 'warm'"},
           {R"({"minimize": "costs"})", "'cost'"},
           {R"({"members": 19})", "at least 20 `members`"},
           {R"({"maximize": "T"})", "not both"},
           {R"({"minimize": null, "require": null})", "what makes a plan good"},
           {R"({"members": 100000, "step": "9h", "watch": {"w": "T > 0"}})",
            "the search would take"}}) {
    Json request = Json::parse(kWarmBy8);
    request.merge_patch(Json::parse(patch));
    EXPECT_THAT(host.ask("advise", request.dump()).value("error", ""), testing::HasSubstr(words))
        << patch;
  }
  EXPECT_EQ(host.counts().forecasts + host.counts().forecasts_failed, 0);
}

}  // namespace
}  // namespace twind::service
