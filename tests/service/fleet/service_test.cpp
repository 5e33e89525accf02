#include <gmock/gmock.h>

#include "ingest/payload/json_document.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::HasSubstr;

std::string fleet_twin() {
  std::string text = kMotorTwin;
  const std::string single = "id = \"m\"\ntopic = \"plant/m\"";
  return text.replace(text.find(single), single.size(), "topic = \"plant/{id}\"");
}

TEST(Service, ATwinWaitsThenSaysWhatItWaitsForThenIsLive) {
  FakeHost host;
  EXPECT_EQ(host.on("twind/m/state").back()["status"], "waiting");
  EXPECT_EQ(host.on("twind/m/info").back()["variables"]["speed"]["unit"], "rad/s");
  host.send(1, 1, {{"voltage", 12}});
  host.run_until(1.5);
  Json state = host.ask("get");
  EXPECT_EQ(state["status"], "degraded");
  EXPECT_EQ(state["signals"]["speed"]["status"], "waiting");
  EXPECT_EQ(state["signals"]["voltage"]["age"], 0.5);
  EXPECT_GT(state["values"]["speed"], 100);
  host.send(1.6, 1.6, {{"speed", 148}});
  state = host.ask("get", R"({"token": "abc"})");
  EXPECT_EQ(state["status"], "live");
  EXPECT_EQ(state["token"], "abc");
  EXPECT_EQ(state["time"], "2026-03-01T10:00:01.600Z");
}

TEST(Service, PublishesOnceAPeriodOrAfterEachMessage) {
  for (const auto& [setting, states] : {std::pair("'500ms'", 4), std::pair("'each'", 20)}) {
    FakeHost host(kMotorTwin + "[sync]\npublish = " + setting);
    host.published.clear();
    for (int i = 0; i < 20; ++i) host.send(i * 0.1, i * 0.1, {{"speed", 0}, {"voltage", 0}});
    host.service.run();
    EXPECT_EQ(host.on("twind/m/state").size(), states) << setting;
  }
}

TEST(Service, MessagesThatAreReadInOneTurnEachGetTheirState) {
  FakeHost host(kMotorTwin + "[sync]\npublish = 'each'");
  host.published.clear();
  for (int volts = 0; volts < 5; ++volts) {
    host.service.receive({.topic = "plant/m",
                          .payload = Json{{"voltage", volts}}.dump(),
                          .arrival = host.clock += Duration(1000)});
  }
  host.service.run();
  std::vector<double> shown;
  for (const Json& state : host.on("twind/m/state")) shown.push_back(state["values"]["voltage"]);
  EXPECT_EQ(shown, (std::vector<double>{0, 1, 2, 3, 4}));
}

TEST(Service, TheFirstMessagesOfALargeFleetAreNoFlood) {
  FakeHost host(fleet_twin());
  for (int twin = 0; twin < 1000; ++twin)
    host.send(0, 0, {{"voltage", 12}}, "plant/m" + std::to_string(twin));
  EXPECT_FALSE(host.service.fleet().traffic_is_live());
  host.clock = host.at(1);
  EXPECT_TRUE(host.service.fleet().traffic_is_live());
}

TEST(Service, TheBufferAddsNoLag) {
  FakeHost host(kMotorTwin + "[sync]\nbuffer = '5s'");
  host.send(0, 0, {{"voltage", 7}});
  EXPECT_EQ(host.ask("get")["values"]["voltage"], 7);
}

TEST(Service, AFleetsTwinsAppearAsTheirMessagesDo) {
  FakeHost host(fleet_twin());
  host.send(0, 0, {{"voltage", 6}}, "plant/a");
  host.send(0, 0, {{"voltage", 12}}, "plant/b");
  host.run_until(1);
  EXPECT_EQ(host.on("twind/a/state").back()["values"]["voltage"], 6);
  EXPECT_EQ(host.on("twind/b/state").back()["values"]["voltage"], 12);
  EXPECT_EQ(host.on("twind/b/info").size(), 1);
  host.service.publish_status();
  const Json status = host.on("twind/_service/twind").back();
  EXPECT_EQ(status["twins"], 2);
  EXPECT_EQ(status["counts"]["accepted"], 2);
}

TEST(Service, RefusesTwoFilesWithOneId) {
  const auto spec = FakeHost::load(kMotorTwin);
  EXPECT_THROW(FakeHost({spec, spec}), InputError);
}

TEST(Service, ABadRequestGetsAnErrorThatNamesTheCause) {
  FakeHost host;
  EXPECT_THAT(host.ask("get", "[1")["error"], HasSubstr("JSON object"));
  EXPECT_THAT(host.ask("get", std::string(5000, '['))["error"], HasSubstr("nests"));
  EXPECT_THAT(host.ask("get", "", "nobody")["error"], HasSubstr("no twin 'nobody'"));
  const Json reply = host.ask("history", R"({"form": 1, "token": 7})");
  EXPECT_THAT(reply["error"], HasSubstr("did you mean 'from'"));
  EXPECT_EQ(reply["token"], 7);
}

TEST(Service, AVerbThatTheDeskDoesNotKnowIsAnError) {
  FakeHost host;
  Answer answer;
  host.service.handler().ask({"m", "explain", "", host.clock},
                             [&](Answer given) { answer = std::move(given); });
  EXPECT_EQ(answer.kind, Answer::Kind::bad_request);
  EXPECT_THAT(answer.text, HasSubstr("no request 'explain'"));
}

TEST(Service, RepliesGoWhereAskedUnlessThatTopicHasAUse) {
  FakeHost host;
  host.receive(0, {.topic = "twind/m/get", .response_topic = "mine", .correlation = "7"});
  EXPECT_EQ(host.published.back().topic, "mine");
  EXPECT_EQ(host.published.back().correlation, "7");
  for (const char* topic : {"plant/m", "twind/m/state", "twind/m/get", "a/#"}) {
    host.receive(0, {.topic = "twind/m/get", .response_topic = topic});
    EXPECT_EQ(host.published.back().topic, "twind/m/reply");
    EXPECT_THAT(host.published.back().payload, HasSubstr("cannot take a reply"));
  }
}

TEST(Service, CountsOversizedPayloadsAndKeepsOutsideTextOutOfTopics) {
  FakeHost host(R"(model = "dc_motor"
id = { field = "id" }
topic = "plant/m"
[sensors]
speed = { noise = 2.0 })");
  for (const char* id : {"a/set", "#", "+", "$SYS", "a\nb", "_service", "m"}) {
    host.send(0, 0, {{"id", id}, {"speed", 1}});
  }
  const std::string padding(ingest::kMaxPayloadBytes, ' ');
  host.receive(0, {.topic = "plant/m", .payload = R"({"id": "big", "speed": 1})" + padding});
  EXPECT_EQ(host.counts().malformed, 7);
  EXPECT_EQ(host.ask("get", R"({"token": "/#\n\""})")["token"], "/#\n\"");
  for (const ingest::Message& message : host.published) {
    EXPECT_THAT(message.topic, testing::MatchesRegex("twind/m/[a-z]+"));
  }
}

TEST(Service, IgnoresRetainedRequestsAndThoseAnotherDaemonMayAnswer) {
  FakeHost host;
  host.published.clear();
  host.receive(0, {.topic = "twind/m/get", .retained = true});
  host.receive(0, {.topic = "twind/_service/other", .payload = R"({"status":"online"})"});
  host.receive(0, {.topic = "twind/theirs/get"});
  EXPECT_TRUE(host.published.empty());
}

TEST(Service, SpellsOutListedTwinsForABrokerWithNoWildcards) {
  const TempFolder folder;
  const std::string list = folder.write("assets.csv", "id\na\nb\n");
  const FakeHost host("assets = '" + list + R"('
model = "cooling"
topic = "plant/{id}"
[sensors]
T = { noise = 0.1 })");
  EXPECT_THAT(
      host.service.subscriptions(false),
      testing::ElementsAre("plant/a", "plant/b", "twind/a/advise", "twind/a/forecast",
                           "twind/a/get", "twind/a/history", "twind/a/set", "twind/b/advise",
                           "twind/b/forecast", "twind/b/get", "twind/b/history", "twind/b/set"));
}

TEST(Service, RepeatsAnUnchangedStatusOnceAMinute) {
  FakeHost host;
  for (int second = 0; second < 180; ++second) {
    host.run_until(second);
    host.service.refresh_status();
  }
  EXPECT_EQ(host.on("twind/_service/twind").size(), 3);
}

TEST(Service, HistoryGivesSampleTimesOrAGrid) {
  FakeHost host;
  for (int i = 0; i < 5; ++i) host.send(i, i, {{"voltage", i}});
  EXPECT_EQ(host.ask("history")["values"]["voltage"], Json({0, 1, 2, 3, 4}));
  const Json grid = host.ask("history", R"({"from": "2026-03-01T10:00:02.5Z", "step": "500ms"})");
  EXPECT_EQ(grid["values"]["voltage"], Json({2, 3, 3, 4}));
  EXPECT_EQ(grid["time"][0], "2026-03-01T10:00:02.500Z");
  EXPECT_THAT(host.ask("history", R"({"step": "1us"})")["error"], HasSubstr("rows"));
}

}  // namespace
}  // namespace twind::service
