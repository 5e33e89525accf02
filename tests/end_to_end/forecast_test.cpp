#include <cmath>

#include <fmt/core.h>

#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

using testing::HasSubstr;

/// Far longer for a worker than a request takes to arrive.
constexpr const char* kHeavy = R"("horizon": "60s", "members": 20000)";

class Forecasts : public Live {
 protected:
  std::string twin(const std::string& head) {
    return folder_.write("twin.toml", "model = 'dc_motor'\n" + head + R"(
[states]
current = { sd = 0.1, drift = 0 }
speed = { sd = 5, drift = 0.1 }
[inputs]
voltage = {}
[sensors]
speed = { noise = 2 }
[sync]
publish = "100ms"
deadline = "2s"
)");
  }
};

TEST_F(Forecasts, SaturatedWorkersHoldUpNeitherStatesNorAStop) {
  constexpr int kRequests = 80;
  start({twin("id = 'm'\ntopic = 'plant/m'"), "--allow-set"});
  client().publish("plant/m", R"({"voltage": 12, "speed": 171})");
  EXPECT_EQ(ask("m", "set", R"({"values": {"voltage": 7}})").at("values").at("voltage"), 7);
  const Json reply = ask("m", "forecast", R"({"horizon": "10s"})");
  EXPECT_NEAR(reply.at("values")["speed"]["p50"].back().get<double>(), 100, 0.1);
  EXPECT_THAT(ask("m", "forecast", fmt::format(R"({{{}, "deadline": "50ms"}})", kHeavy)).dump(),
              HasSubstr("deadline"));

  for (int i = 0; i < kRequests; ++i) {
    client().publish("twind/m/forecast", fmt::format("{{{}}}", kHeavy));
  }
  EXPECT_THAT(next("twind/m/reply").value("error", ""), HasSubstr("full"));
  client().take_all();
  for (int i = 0; i < 25; ++i) next("twind/m/state");
  client().take_all();
  client().publish("plant/m", R"({"speed": 100})");  // Only news brings a status.
  const Json counts = counts_after(2);
  EXPECT_EQ(counts["late"], 0);
  EXPECT_GT(counts["forecasts_refused"], 0);

  EXPECT_EQ(daemon_->stop(kPatience), 0);
  next("twind/m/reply",
       [](const Json& last) { return last.value("error", "").ends_with("stopping"); });
  expect_status("offline");
}

TEST_F(Forecasts, TheCommandAnswersAtTheLastSampleOfTheAssetNamed) {
  const std::string fleet = twin("topic = 'plant/{id}'");
  const std::string log =
      folder_.write("log.csv", "time,id,voltage,speed\n4,a,7,100\n5,a,7,100\n9,b,0,0\n");
  const std::string request = R"({"until": 15, "step": 5, "watch": {"fast": "speed > 150"},
      "plan": [{"at": 10, "values": {"voltage": 14}}]})";
  const std::string svg = folder_.file("fan.svg");
  const RunResult result =
      run_twind({"forecast", fleet, log, "-", "--id", "a", "--plot", svg}, request);
  ASSERT_EQ(result.status, 0) << result.err;
  const Json reply = Json::parse(result.out);
  EXPECT_EQ(reply["id"], "a");
  EXPECT_EQ(reply["after"], Json::array({0, 5, 10}));
  EXPECT_NEAR(reply["values"]["speed"]["p50"][1].get<double>(), 100, 0.1);
  EXPECT_NEAR(reply["values"]["speed"]["p50"][2].get<double>(), 200, 0.1);
  EXPECT_NEAR(reply["watch"]["fast"]["p50"].get<double>(), 5.002 + std::log(2) / 3.5, 0.003);
  EXPECT_THAT(read_file(svg), testing::AllOf(HasSubstr("voltage = 14"), HasSubstr("fast 100%")));

  EXPECT_TRUE(refused(run_twind({"forecast", fleet, log, "-"}, request), {"2 assets", "--id"}));
  const auto with = [&](const std::string& text) {
    return run_twind({"forecast", fleet, log, folder_.write("ask.json", text), "--id", "a"});
  };
  EXPECT_TRUE(refused(with("{"), {"ask.json", "JSON object"}));
  EXPECT_TRUE(refused(with(R"({"until": 3})"), {"ask.json", "until"}));
  EXPECT_TRUE(refused(with(R"({"horizon": 1, "watch": {"w": "x > 1"}})"), {"ask.json", "'x'"}));
  EXPECT_TRUE(refused(with(fmt::format(R"({{{}, "deadline": "1ms"}})", kHeavy)), {"deadline"}));
}

TEST_F(Forecasts, TheCommandTakesADaysPlanAtOneHertzAndARecordingsWeather) {
  folder_.write("model.toml", "inputs = { u = {}, v = {} }\nstates.sum.rate = 'u + v'");
  const std::string twin = folder_.write("twin.toml", R"(model = "model.toml"
id = "m"
topic = "plant/m"
states.sum = { sd = 0, drift = 0 }
inputs.u = {}
inputs.v.ahead = { topic = "weather", each = "list" })");
  const std::string log = folder_.write(
      "log.jsonl",
      R"({"tst": 1772359200, "topic": "weather", "payload": {"list": [{"timestamp": 1772359200, "v": 0}, {"timestamp": 1772402400, "v": 2}]}}
{"tst": 1772359200, "topic": "plant/m", "payload": {"u": 0}}
)");
  std::string request = R"({"horizon": "1d", "step": "1d", "members": 2, "plan": [)";
  for (int i = 0; i < 86'400; ++i) {
    request +=
        fmt::format(R"({}{{"after": {}, "values": {{"u": {}}}}})", i == 0 ? "" : ",\n", i, i % 2);
  }
  const RunResult result = run_twind({"forecast", twin, log, "-"}, request + "]}");
  ASSERT_EQ(result.status, 0) << result.err;
  const Json reply = Json::parse(result.out);
  EXPECT_NEAR(reply["values"]["sum"]["p50"][1].get<double>(), 43'200 + 2 * 43'200, 1e-3);
  EXPECT_EQ(reply["assumes"], Json({{"u", "plan"}, {"v", "topic"}}));
}

}  // namespace
}  // namespace twind
