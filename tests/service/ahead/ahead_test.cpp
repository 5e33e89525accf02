#include <cmath>

#include "service/ahead/input_past.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/ahead/lag_twin.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr const char* kAnHour = R"({"horizon": "1h", "step": "1h"})";

std::vector<std::shared_ptr<const TwinSpec>> with_table(const std::string& twin,
                                                        const std::string& table) {
  const TempFolder folder;
  folder.write("model.toml", kLagModel);
  folder.write("table.csv", table);
  return {load_twin(folder.write("twin.toml", twin), TwinUse::broker)};
}

/// Values a step apart, from `first` on.
ingest::Message bulletin_of(double first, double step, const std::vector<double>& values,
                            const std::string& topic = "weather") {
  Json points = Json::array();
  for (const double value : values) {
    points.push_back(
        {{"when", ingest::format_time(FakeHost::at(std::exchange(first, first + step)))},
         {"v", value}});
  }
  return {.topic = topic, .payload = Json{{"list", points}}.dump()};
}

const std::string kByTopic =
    "ahead = { topic = 'weather', each = 'list', time = 'when', field = 'v' }";

TEST(InputsAhead, AreHeldByDefaultAndTheReplySaysSo) {
  FakeHost host(lag_twin("ahead = 'hold'"), kLagModel);
  host.send(0, 0, {{"u", 2}});
  const Json reply = host.ask("forecast", kAnHour);
  EXPECT_NEAR(gain_of(reply, "p50"), 7200, 1e-6);
  EXPECT_EQ(reply["assumes"], Json({{"u", "hold"}}));
  EXPECT_FALSE(reply.contains("warnings"));
}

TEST(InputsAhead, ThatAreSilentAreNamedWheneverTheyWidenTheBands) {
  FakeHost host(lag_twin(""), kLagModel);
  for (int t = 0; t <= 600; t += 10) host.send(t, t, {{"u", t < 300 ? 0 : 4}});
  int widened = 0;
  for (int t = 605; t < 800; t += 10) {
    host.run_until(t);
    const Json reply = host.ask("forecast", kAnHour);
    widened += sd_of(reply) > 1 ? 1 : 0;
    EXPECT_EQ(reply.contains("warnings"), sd_of(reply) > 1) << t;
  }
  EXPECT_EQ(widened, 17);  // From three gaps on.
  EXPECT_THAT(warnings_of(host.ask("forecast", kAnHour)), HasSubstr("u has been silent for 3"));
  EXPECT_FALSE(
      host.ask("forecast", R"({"horizon": "1h", "plan": [{"after": 0, "values": {"u": 1}}]})")
          .contains("warnings"));
}

TEST(InputsAhead, LikeTheRecentPastHaveItsMeanAndOnlyItsValues) {
  FakeHost host(lag_twin("ahead = { recent = '10min' }"), kLagModel);
  for (int t = 0; t <= 1800; t += 10) host.send(t, t, {{"u", t < 1200 ? 50 : t % 40 == 0 ? 4 : 0}});
  const Json reply = host.ask("forecast", kAnHour);
  EXPECT_EQ(reply["assumes"]["u"], "recent");
  EXPECT_NEAR(gain_of(reply, "mean"), 3600, 60);
  EXPECT_GT(sd_of(reply), 0);
  EXPECT_NEAR(
      gain_of(host.ask("forecast", R"({"horizon": "1h", "step": "1h", "members": 1})"), "mean"),
      3600, 1e-6);

  host.run_until(4000);
  EXPECT_THAT(warnings_of(host.ask("forecast", kAnHour)), HasSubstr("stale"));
  EXPECT_NEAR(gain_of(host.ask("forecast", kAnHour), "mean"), 3600, 60);
}

TEST(InputsAhead, OfYesterdayComeAgainAndAreAsFarOffAsTheyWere) {
  FakeHost host(lag_twin("ahead = { repeat = '1d' }"), kLagModel);
  const auto is_on = [](int t) { return t % 86'400 >= 3600 && t % 86'400 < 7200; };
  int t = 0;
  for (; t <= 43'200; t += 600) host.send(t, t, {{"u", is_on(t) ? 1 : 0}});
  EXPECT_THAT(warnings_of(host.ask("forecast", kAnHour)), HasSubstr("has only 12 h of the"));
  for (; t <= 2 * 86'400; t += 600) host.send(t, t, {{"u", is_on(t) ? 1 : 0}});
  const Json reply = host.ask("forecast", R"({"horizon": "2d", "step": "90min"})");
  EXPECT_NEAR(gain_of(reply, "p05", 1), 1800, 1e-6);
  EXPECT_NEAR(gain_of(reply, "p95", 32), 7200, 1e-6);
  EXPECT_FALSE(reply.contains("warnings"));

  for (; t <= 3 * 86'400; t += 600) host.send(t, t, {{"u", is_on(t) ? 3 : 2}});
  EXPECT_NEAR(sd_of(host.ask("forecast", kAnHour)), 2 * 3600, 1300);
}

TEST(InputsAhead, FromAFileAreFollowedUntilItRunsOut) {
  const std::string table =
      "Time;u\n2026-03-01 10:00;1,5\n2026-03-01 10:30;3\n2026-03-01 11:00;5\n";
  FakeHost host(with_table(lag_twin("ahead = { file = 'table.csv' }"), table));
  host.send(0, 0, {{"u", 1.5}});
  Json reply = host.ask("forecast", kAnHour);
  EXPECT_NEAR(gain_of(reply, "p95"), 1800 * 4.5, 1e-6);
  EXPECT_EQ(reply["assumes"]["u"], "file");
  EXPECT_THAT(warnings_of(host.ask("forecast", R"({"horizon": "2h"})")),
              HasSubstr("runs out after 1.5 h"));
  reply =
      host.ask("forecast",
               R"({"horizon": "1h", "step": "1h", "plan": [{"after": 900, "values": {"u": 0}}]})");
  EXPECT_NEAR(gain_of(reply, "p50"), 900 * 1.5, 1e-6);

  host.send(9000, 9000, {{"u", 7}});
  reply = host.ask("forecast", kAnHour);
  EXPECT_NEAR(gain_of(reply, "p50"), 3600 * 7, 1e-6);
  EXPECT_EQ(reply["assumes"]["u"], "hold");
  EXPECT_THAT(warnings_of(reply), HasSubstr("stale"));

  FakeHost smooth(
      with_table(lag_twin("interpolate = true, ahead = { file = 'table.csv' }"), table));
  smooth.send(0, 0, {{"u", 1.5}});
  EXPECT_NEAR(gain_of(smooth.ask("forecast", kAnHour), "p50"), 1800 * (2.25 + 4), 1e-3);
}

// The variance of a Gauss-Markov process's integral over T is 2 sd^2 tau (T - tau (1 -
// exp(-T/tau))).
TEST(InputsAhead, HaveTheErrorThatIsStated) {
  for (const double over : {5.0, 600.0, 0.0}) {
    const std::string lasting = over > 0 ? fmt::format(", over = {}", over) : "";
    FakeHost host(with_table(lag_twin("ahead = { file = 'table.csv', sd = 2" + lasting + " }"),
                             "time,u\n00:00,1\n"));
    host.send(0, 0, {{"u", 1}});
    const Json reply = host.ask("forecast", R"({"horizon": "1h", "step": "1h", "members": 1000})");
    const double sd =
        over > 0 ? 2 * std::sqrt(2 * over * (3600 + over * std::expm1(-3600 / over))) : 7200;
    EXPECT_NEAR(sd_of(reply) / sd, 1, 0.1) << over;
    EXPECT_NEAR(gain_of(reply, "mean"), 3600, 1e-3);
  }
}

// Summer time begins in Berlin on 29 March 2026, 28 days after the start.
TEST(InputsAhead, ADailyTableKeepsToTheLocalClockAndStandsInForReadings) {
  FakeHost host(with_table(R"(model = "model.toml"
id = "m"
zone = "Europe/Berlin"
states.sum = { value = 0, sd = 0, drift = 0 }
inputs.u.ahead.file = "table.csv"
sensors.x = { topic = "plant/m", noise = 1, fuse = false }
sync.publish = "1h")",
                           "from,cents\n07:00,2\n23:00,0\n"));
  host.receive(0, {.topic = "plant/m", .payload = "0.5"});
  host.run_until(1);
  EXPECT_EQ(host.ask("get")["values"]["u"], 2);
  const Json reply =
      host.ask("forecast", R"({"until": "2026-03-29T06:00Z", "step": "100d", "members": 1})");
  EXPECT_NEAR(gain_of(reply, "mean"), 2 * (3600 * (12 + 27 * 16 + 1) - 1), 1e-3);
}

TEST(InputsAhead, FromATopicServeAFleetAndItsAlarmsAndOutlastARestart) {
  const auto spec =
      FakeHost::load(lag_twin(kByTopic, "topic = 'plant/{id}'") +
                         "[alarms]\nhigh = { when = 'x > 5', within = '2h', every = '10min' }",
                     kLagModel);
  FakeHost host(std::vector{spec});
  EXPECT_THAT(host.service.subscriptions(), testing::Contains("weather"));
  host.receive(0, bulletin_of(0, 1800, {1, 1, 1, 1, 1, 1}));
  host.send(1, 1, {{"u", 1}});
  host.run_until(600);
  EXPECT_THAT(host.events(), testing::IsEmpty());
  host.receive(600, bulletin_of(1800, 1800, {9, 2}));
  host.run_until(1200);
  EXPECT_THAT(host.events(), testing::ElementsAre("alarm high"));
  const Json before = host.ask("forecast", kAnHour);
  EXPECT_NEAR(gain_of(before, "p50"), 600 + 1800 * 9 + 1200 * 2, 1e-6);
  EXPECT_EQ(before["assumes"]["u"], "topic");

  FakeHost again(std::vector{spec});
  again.clock = host.clock;
  again.service.recall(host.service.find("m")->remember(host.clock));
  EXPECT_EQ(again.ask("forecast", kAnHour), before);
  again.send(1200, 1200, {{"u", 1}}, "plant/new");
  EXPECT_NEAR(gain_of(again.ask("forecast", kAnHour, "new"), "p50"), gain_of(before, "p50"), 1e-6);
}

TEST(InputsAhead, ATopicThatIsWrongOrSilentSaysSo) {
  FakeHost host(lag_twin(kByTopic), kLagModel);
  host.send(0, 0, {{"u", 1}});
  EXPECT_THAT(warnings_of(host.ask("forecast", kAnHour)), HasSubstr("nothing from its topic"));
  host.receive(0, {.topic = "weather", .payload = R"({"list": [{"v": 1}]})"});
  EXPECT_EQ(host.counts().malformed, 1);
  for (int t = 0; t <= 4 * 3600; t += 600) {
    if (t % 3600 == 0) host.receive(t, bulletin_of(t, 3600, std::vector(24, 4.0)));
    host.send(t, t, {{"u", 1}});
  }
  Json reply = host.ask("forecast", kAnHour);
  EXPECT_FALSE(reply.contains("warnings"));
  EXPECT_NEAR(sd_of(reply), 3 * 3600, 2000);
  host.run_until(8 * 3600);
  reply = host.ask("forecast", kAnHour);
  EXPECT_THAT(warnings_of(reply), HasSubstr("for 4 h, so its future is stale"));
  EXPECT_NEAR(gain_of(reply, "mean"), 4 * 3600, 1e-3);
}

TEST(InputsAhead, ThePastIsTheSameInAnyOrderOfArrivalAndAfterARestart) {
  const auto spec = FakeHost::load(lag_twin("ahead = { recent = '100s' }"), kLagModel);
  FakeHost orderly(std::vector{spec}), shuffled(std::vector{spec}), restarted(std::vector{spec});
  for (int t = 0; t < 300; ++t) {
    orderly.send(t, t, {{"u", t * t % 17}});
    const int late = t ^ 1;
    shuffled.send(t | 1, late, {{"u", late * late % 17}});
  }
  restarted.clock = orderly.clock;
  restarted.service.recall(orderly.service.find("m")->remember(orderly.clock));
  const char* request = R"({"horizon": 60, "members": 16})";
  EXPECT_EQ(shuffled.ask("forecast", request), orderly.ask("forecast", request));
  EXPECT_EQ(restarted.ask("forecast", request), orderly.ask("forecast", request));
}

TEST(InputsAhead, APastOfFastSamplesIsBoundedAndKeepsTheirArea) {
  InputPast past(100s);
  Random random(1);
  std::vector<double> areas{0};
  for (int i = 0; i <= 300'000; ++i) {
    const double value = random.uniform();
    past.add({Time(1ms * i), value});
    areas.push_back(areas.back() + value * 1e-3);
  }
  const Series kept = past.series();
  EXPECT_LT(kept.size(), 1'700U);
  ASSERT_LE(kept.front().time, Time(200s));
  double area = 0;
  for (std::size_t i = 1; i < kept.size(); ++i)
    area += kept[i - 1].value * to_seconds(kept[i].time - kept[i - 1].time);
  EXPECT_NEAR(area,
              areas[300'000] - areas[static_cast<std::size_t>((kept.front().time - Time()) / 1ms)],
              1e-6);
}

TEST(InputsAhead, MistakesAreNamed) {
  for (const auto& [keys, table, words] : std::vector<std::array<std::string, 3>>{
           {"ahead = 'recent'", "", R"(must be "hold")"},
           {"ahead = { recnt = '1h' }", "", "'recent'"},
           {"ahead = { recent = '1h', sd = 1 }", "", "its own spread"},
           {"ahead = { topic = 'w', time = false }", "", "when each value is to come"},
           {"ahead = { file = 'none.csv' }", "", "not a file"},
           {"ahead = { file = 'table.csv' }", "time,a,b\n0,1,2\n", "`field`"},
           {"ahead = { file = 'table.csv' }", "time,u\n07:00,1\n07:00,2\n", "twice"},
           {"ahead = { file = 'table.csv', repeat = 5 }", "time,u\n0,1\n9,2\n", "cannot repeat"}}) {
    try {
      with_table(lag_twin(keys), table);
      ADD_FAILURE() << keys;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr(words));
    }
  }
}

}  // namespace
}  // namespace twind::service
