#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "service/forecast/forecast.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::HasSubstr;

/// A motor that has run at 12 V for a second. Its jobs wait for the test, once it says so.
class RunningMotor : public FakeHost {
 public:
  RunningMotor() { drive(0, 1); }

  void drive(double from, double to) {
    for (auto i = std::lround(from * 50); i < std::lround(to * 50); ++i) {
      const double time = static_cast<double>(i) / 50;
      send(time, time, {{"voltage", 12}, {"speed", 171.4 * (1 - std::exp(-3.5 * time))}});
    }
    run_until(to);
  }

  bool submit(const Job& job) override {
    if (!room) return Host::submit(job);
    if (jobs.size() == *room) return false;
    jobs.push_back(job);
    return true;
  }

  void request(const std::string& body) {
    service.receive({.topic = "twind/m/forecast", .payload = body, .arrival = clock});
  }
  std::vector<Json> replies() const { return on("twind/m/reply"); }

  std::optional<std::size_t> room;
  std::vector<Job> jobs;
};

TEST(ForecastRequest, FollowsThePlanAndTimesTheCrossing) {
  RunningMotor host;
  const Json reply = host.ask("forecast", R"({"horizon": "10s", "step": 3, "members": 1,
      "plan": [{"after": "4s", "values": {"voltage": 24, "b": 5e-4}}, {"after": 0, "values": {"b": 5e-4}}],
      "watch": {"fast": "speed > 250", "never": "speed < 0"}, "token": [7]})");
  EXPECT_EQ(reply["token"], Json::array({7}));
  EXPECT_EQ(reply["time"], "2026-03-01T10:00:01.000Z");
  EXPECT_EQ(reply["after"], Json::array({0, 3, 6, 9, 10}));
  EXPECT_EQ(reply["members"], 1);
  EXPECT_EQ(reply["diverged"], 0);
  // Speed settles at V / 0.07, with a time constant of 1 / 3.5 s after the coil's 2 ms.
  const Json& speed = reply.at("values").at("speed");
  EXPECT_NEAR(speed["mean"].back().get<double>(), 24 / 0.07, 0.05);
  EXPECT_EQ(speed["p05"], speed["p95"]);
  EXPECT_NEAR(reply["watch"]["fast"]["p50"].get<double>(),
              4.002 + std::log((12 / 0.07) / (24 / 0.07 - 250)) / 3.5, 0.003);
  EXPECT_EQ(reply["watch"]["never"].dump(),
            R"({"probability":0.0,"p05":null,"p50":null,"p95":null,"at_end":0.0})");
}

TEST(ForecastRequest, TimesMeanTheSameAsDurationsOnTheWallClock) {
  RunningMotor host;
  host.host_skew = std::chrono::hours(1);
  const Json reply = host.ask("forecast", R"({"until": "2026-03-01T11:00:03Z",
      "plan": [{"at": "2026-03-01T11:00:02Z", "values": {"voltage": 6}}]})");
  EXPECT_EQ(reply.at("after").size(), 101U);
  EXPECT_EQ(reply["members"], 200);
  const std::string rest = R"("horizon": 2, "plan": [{"after": 1, "values": {"voltage": 6}}]})";
  EXPECT_EQ(reply, host.ask("forecast", "{" + rest));
  EXPECT_NE(reply["values"], host.ask("forecast", R"({"seed": 2, )" + rest).at("values"));
}

TEST(ForecastRequest, LeavesTheLiveTwinUnchangedBitForBit) {
  RunningMotor asked, left_alone;
  for (const double time : {1.0, 2.0}) {
    asked.run_until(time + 0.003);
    EXPECT_TRUE(asked
                    .ask("forecast", R"({"horizon": 2, "members": 20,
        "plan": [{"after": 0, "values": {"voltage": 3, "speed": 0, "b": 1e-3, "R": 5}}]})")
                    .contains("values"));
    for (RunningMotor* host : {&asked, &left_alone}) host->drive(time + 0.02, time + 1);
  }
  EXPECT_EQ(asked.on("twind/m/state"), left_alone.on("twind/m/state"));
  EXPECT_EQ(asked.ask("history"), left_alone.ask("history"));
  EXPECT_EQ(asked.counts().forecasts, 2);
}

TEST(ForecastRequest, EveryFaultIsRefusedBeforeAnyWork) {
  RunningMotor host;
  host.room = 100;
  Json watches;
  for (std::size_t i = 0; i <= kMostWatches; ++i) watches[std::to_string(i)] = "speed > 1";
  const auto with = [](const std::string& more) { return R"({"horizon": 10, )" + more + "}"; };
  const auto step = [&](const std::string& keys) { return with(R"("plan": [{)" + keys + "}]"); };
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "either horizon"},
      {R"({"horizn": 1})", "did you mean 'horizon'"},
      {R"({"horizon": 0})", "horizon is 0"},
      {R"({"horizon": -1})", "write a duration"},
      {R"({"until": "2026-03-01T09:00:00Z"})", "after the twin's present"},
      {R"({"until": "2026-03-01T09:00:00Z"})", "until is '2026-03-01T09:00:00Z';"},
      {with(R"("step": "0s")"), "step is '0s';"},
      {with(R"("until": "2026-03-01T11:00:00Z")"), "either horizon"},
      {with(R"("step": 0)"), "above 0"},
      {with(R"("step": 0.00099)"), "more than 10000 steps"},
      {with(R"("members": 0)"), "from 1 to 100000"},
      {with(R"("members": 100001)"), "from 1 to 100000"},
      {with(R"("members": 2.5)"), "whole number"},
      {with(R"("seed": -1)"), "whole number"},
      {with(R"("deadline": "soon")"), "write a duration"},
      {with(R"("plan": {})"), "write it as"},
      {with(R"("plan": [3])"), "step 1 of the plan"},
      {step(R"("after": 1)"), "no values"},
      {step(R"("values": {"voltage": 1})"), "either after"},
      {step(R"("after": 1, "values": {"voltge": 1})"), "did you mean 'voltage'"},
      {step(R"("after": 99, "values": {"torque": 1})"), "torque"},
      {step(R"("after": 1, "values": {"voltage": null})"), "give a number"},
      {with(R"("watch": ["speed > 1"])"), "name each condition"},
      {with(R"("watch": {"w": 1})"), "name each condition"},
      {with(R"("watch": {"w": "sped > 1"})"), "speed"},
      {with(R"("watch": )" + watches.dump()), "at most 32"},
  };
  for (const auto& [request, words] : faults) {
    EXPECT_THAT(host.ask("forecast", request).value("error", ""), HasSubstr(words)) << request;
  }
  EXPECT_TRUE(host.jobs.empty());

  const Json waiting = FakeHost().ask("forecast", R"({"horizon": 1, "token": "t"})");
  EXPECT_THAT(waiting.value("error", ""), HasSubstr("waiting"));
  EXPECT_EQ(waiting["token"], "t");
}

TEST(ForecastRequest, AReplyThatWouldBeTooLargeIsRefused) {
  std::string model = "[states]\n";
  for (int i = 0; i < 13; ++i) model += fmt::format("x{} = {{ rate = '1' }}\n", i);
  FakeHost host("model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n[sensors]\nx0 = { noise = 1 }",
                model);
  host.send(0, 0, {{"x0", 0}});
  EXPECT_THAT(host.ask("forecast", R"({"horizon": 10, "step": "1ms"})").value("error", ""),
              HasSubstr("520052 numbers"));
}

TEST(ForecastRequest, AFullQueueADeadlineAndAStopEachGiveOneError) {
  RunningMotor host;
  host.room = 3;
  host.request(R"({"horizon": 1, "token": "hurried", "deadline": "250ms"})");
  host.request(R"({"horizon": 1, "token": "served", "deadline": "1s"})");
  host.request(R"({"horizon": 1, "token": "stopped"})");
  host.request(R"({"horizon": 1, "token": "extra"})");
  host.run_until(1.249);
  EXPECT_EQ(host.replies().size(), 1U);
  host.run_until(1.25);
  EXPECT_EQ(host.replies().size(), 2U);
  EXPECT_TRUE(*host.jobs.at(0).cancelled);
  for (const std::size_t i : {0U, 1U}) {
    host.jobs[i].work();
    host.jobs[i].done();
  }
  host.run_until(3);
  host.service.stop();
  EXPECT_TRUE(*host.jobs.at(2).cancelled);

  std::vector<std::string> told;
  for (const Json& reply : host.replies()) {
    told.push_back(reply.value("token", "") + ": " + reply.value("error", "fine"));
  }
  using testing::MatchesRegex;
  EXPECT_THAT(
      told, testing::ElementsAre(MatchesRegex("extra.*full.*"), MatchesRegex("hurried.*deadline.*"),
                                 "served: fine", MatchesRegex("stopped.*stopping")));
  EXPECT_EQ(host.counts().forecasts, 1);
  EXPECT_EQ(host.counts().forecasts_refused, 1);
  EXPECT_EQ(host.counts().forecasts_failed, 2);
}

TEST(ForecastSummary, PercentilesAreOverTheMembersThatAreKnown) {
  struct Given : Branch {
    EnsembleResult run(const std::atomic<bool>& /*cancelled*/) override {
      const double never = INFINITY;
      return {.values = {{40, 10, kNoValue, 30, 20}},
              .first = {{never, 2, kNoValue, never, 1}},
              .at_end = {{0, 1, kNoValue, 0, 0}},
              .diverged = 1,
              .divergence = "it blew up"};
    }
    double least_work() const override { return 0; }
  } branch;
  const Question question{
      .forecast_spec = {.after = {Duration()}, .members = 5, .watches = {{"w", ""}}}};
  const auto spec = FakeHost::load(kMotorTwin);
  const Json reply =
      Json::parse(run_forecast(branch, question, *spec->blueprint, std::atomic(false)).reply);
  EXPECT_EQ(reply["values"].front().dump(),
            R"({"mean":[25.0],"p05":[11.5],"p50":[25.0],"p95":[38.5]})");
  EXPECT_EQ(reply["watch"]["w"].dump(),
            R"({"probability":0.5,"p05":1.0,"p50":2.0,"p95":null,"at_end":0.25})");
  EXPECT_EQ(reply["diverged"], 1);
  EXPECT_EQ(reply["divergence"], "it blew up");
}

TEST(SetRequest, NeedsLeaveAndIsAllOrNothing) {
  RunningMotor host;
  const Json before = host.ask("get");
  EXPECT_THAT(host.ask("set", R"({"reset": true})").value("error", ""), HasSubstr("--allow-set"));
  host.service.allow_set();
  for (const char* request :
       {"{}", R"({"reset": false})", R"({"reset": true, "values": {"b": 1}})", R"({"values": {}})",
        R"({"values": {"speed": 1, "b": -1}})", R"({"values": {"b": 1, "torque": 1}})",
        R"({"values": {"b": "high"}})"}) {
    EXPECT_TRUE(host.ask("set", request).contains("error")) << request;
  }
  EXPECT_EQ(host.ask("get"), before);

  FakeHost waiting;
  waiting.service.allow_set();
  EXPECT_THAT(waiting.ask("set", R"({"reset": true})").value("error", ""), HasSubstr("waiting"));
}

TEST(SetRequest, IsPublishedCountsAsNoSampleAndSurvivesARollback) {
  RunningMotor late, prompt;
  const Json reading{{"speed", 140}};
  prompt.send(1, 0.51, reading);
  for (RunningMotor* host : {&late, &prompt}) {
    host->service.allow_set();
    host->run_until(1.3);
    const std::int64_t samples = host->counts().samples;
    const Json reply = host->ask("set", R"({"values": {"b": 9e-4, "load": 0.01}})");
    EXPECT_EQ(reply.at("values").at("b"), 9e-4);
    EXPECT_EQ(host->on("twind/m/state").back(), reply);
    EXPECT_EQ(host->counts().samples, samples);
    EXPECT_EQ(reply["signals"]["voltage"]["age"], 0.32);
  }
  late.send(1.5, 0.51, reading);
  EXPECT_EQ(late.counts().rollbacks, 1);
  for (RunningMotor* host : {&late, &prompt}) host->run_until(1.8);
  const Json state = late.ask("get");
  EXPECT_EQ(state["values"]["b"], 9e-4);
  EXPECT_EQ(state, prompt.ask("get"));

  const Json reset = late.ask("set", R"({"reset": true})");
  EXPECT_EQ(reset.at("values").at("b"), 5.5e-4);
  EXPECT_DOUBLE_EQ(reset["sd"]["b"].get<double>(), 1e-4);
}

}  // namespace
}  // namespace twind::service
