#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "service/fleet/shard.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const std::string kFoundMotors = R"(
model = "dc_motor"
topic = "plant/{id}"
inputs = { voltage = {} }
sensors = { speed = { noise = 2 } }
forecasts = { outlook = { horizon = "1s", every = "1h", members = 1 } }
)";

std::uint32_t owner_among(std::uint32_t count, const std::string& id) {
  std::vector<std::uint32_t> owners;
  for (std::uint32_t index = 0; index < count; ++index) {
    if (Shard{index, count}.owns(id)) owners.push_back(index);
  }
  EXPECT_EQ(owners.size(), 1) << id;
  return owners.at(0);
}

/// The topics whose retained message the last word has removed.
std::set<std::string> cleared_topics(const FakeHost& host) {
  std::set<std::string> cleared;
  for (const ingest::Message& message : host.published) {
    cleared.erase(message.topic);
    if (message.retained && message.payload.empty()) cleared.insert(message.topic);
  }
  return cleared;
}

void run_motor(FakeHost& host, const std::string& topic, int from, int to) {
  for (int tenth = 10 * from; tenth < 10 * to; ++tenth) {
    const double time = tenth / 10.0;
    const double speed = 171.4 * (1 - std::exp(-3.5 * time)) + 2 * Random(tenth).normal();
    host.send(time, time, {{"voltage", 12}, {"speed", speed}}, topic);
  }
}

TEST(Shards, ShareIdsEvenlyAndANewOneTakesOnlyItsShare) {
  constexpr int kIds = 10'000;
  std::array<int, 5> shares{};
  for (int i = 0; i < kIds; ++i) {
    const std::string id = fmt::format("pump-{}", i);
    const std::uint32_t before = owner_among(4, id), after = owner_among(5, id);
    EXPECT_TRUE(after == before || after == 4) << id;
    ++shares.at(after);
  }
  for (const int share : shares) EXPECT_NEAR(share, kIds / 5.0, 160);  // 4 sd
}

// Stores stay with their shards, so no release may change these.
TEST(Shards, OwnersAreFixedForGood) {
  std::vector<std::uint32_t> owners;
  for (const char* id : {"motor1", "motor2", "pump-7", "Kühler"})
    owners.push_back(owner_among(100, id));
  EXPECT_THAT(owners, testing::ElementsAre(56, 89, 91, 47));
}

TEST(Shards, AreCountedFromZero) {
  EXPECT_EQ(Shard::parse("1/2").text(), "1/2");
  for (const char* bad : {"2/2", "1", "-1/2", "0/0", "a/b", "0/2/3", "0/10001"}) {
    EXPECT_THROW(Shard::parse(bad), InputError) << bad;
  }
}

TEST(Shards, OneFindsAndAnswersForOnlyItsOwnTwins) {
  FakeHost host;
  const Shard shard{1, 3};
  Service service({FakeHost::load(kFoundMotors)}, Topics(), host, shard);
  service.receive(
      {.topic = "twind/_service/other", .payload = R"({"status":"online","shard":"0/3"})"});
  for (int i = 0; i < 20; ++i) {
    const std::string id = std::to_string(i);
    if (i < 10)
      service.receive({.topic = "plant/" + id, .payload = R"({"speed":1})", .arrival = host.clock});
    service.receive({.topic = fmt::format("twind/{}/get", id), .arrival = host.clock});
    EXPECT_EQ(service.find(id) != nullptr, shard.owns(id) && i < 10);
    EXPECT_EQ(host.on(fmt::format("twind/{}/reply", id)).size(), shard.owns(id) ? 1 : 0);
  }
}

TEST(Retirement, AFoundTwinGoesAfterItsSilenceAndCanComeBack) {
  FakeHost host(kFoundMotors + "sync = { retire = '5min' }");
  run_motor(host, "plant/a", 0, 1);
  host.send(1, 1, {{"speed", nullptr}}, "plant/never");
  host.send(200, 200, {{"speed", 1}}, "plant/b");
  host.run_until(300);
  EXPECT_EQ(host.service.size(), 3);
  host.run_until(302);
  EXPECT_EQ(host.counts().retired, 2);
  EXPECT_THAT(cleared_topics(host),
              testing::IsSupersetOf({"twind/a/state", "twind/a/info", "twind/never/info",
                                     "twind/a/forecasts/outlook"}));
  EXPECT_THAT(cleared_topics(host), Not(Contains("twind/b/state")));
  run_motor(host, "plant/a", 303, 304);
  EXPECT_EQ(host.ask("get", "", "a")["status"], "live");
}

TEST(Retirement, SparesListedTwinsAndCanBeSwitchedOff) {
  for (const std::string& twin :
       {kMotorTwin + "[sync]\nretire = 1", kFoundMotors + "sync = { retire = false }"}) {
    FakeHost host(twin);
    run_motor(host, "plant/m", 0, 1);
    host.run_until(100);
    EXPECT_EQ(host.service.size(), 1);
  }
}

TEST(Reload, WithTheSameFilesChangesNoBit) {
  FakeHost steady, reloaded;
  run_motor(steady, "plant/m", 0, 30);
  run_motor(reloaded, "plant/m", 0, 15);
  reloaded.service.reload({FakeHost::load(kMotorTwin)});
  run_motor(reloaded, "plant/m", 15, 30);
  EXPECT_EQ(reloaded.ask("get"), steady.ask("get"));
  EXPECT_EQ(reloaded.events(), steady.events());
}

TEST(Reload, FilesThatClashChangeNothing) {
  FakeHost host;
  run_motor(host, "plant/m", 0, 1);
  const Json before = host.ask("get");
  EXPECT_THROW(host.service.reload({FakeHost::load(kMotorTwin), FakeHost::load(kMotorTwin)}),
               InputError);
  EXPECT_EQ(host.ask("get"), before);
}

TEST(Reload, ATwinLeftOutByMistakeComesBackWithWhatItKnew) {
  FakeHost host;
  run_motor(host, "plant/m", 0, 5);
  const Json before = host.ask("get");
  host.service.reload({});
  EXPECT_THAT(cleared_topics(host), testing::ElementsAre("twind/m/info", "twind/m/state"));
  EXPECT_EQ(host.service.next_deadline(), kNever);
  host.service.reload({FakeHost::load(kMotorTwin)});
  EXPECT_EQ(host.ask("get"), before);
}

TEST(Reload, KeepsFoundTwinsAndClearsAForecastThatIsGone) {
  FakeHost host(kFoundMotors);
  run_motor(host, "plant/a", 0, 2);
  host.service.reload({FakeHost::load(kFoundMotors.substr(0, kFoundMotors.find("forecasts")))});
  EXPECT_EQ(host.ask("get", "", "a")["status"], "live");
  EXPECT_THAT(cleared_topics(host), testing::ElementsAre("twind/a/forecasts/outlook"));
}

TEST(Requests, TooManyAreRefusedAndCountedUntilTimeHasPassed) {
  FakeHost host;
  for (int i = 0; i < 2500; ++i) {
    host.service.receive({.topic = "twind/m/get", .payload = "{", .arrival = host.clock});
  }
  EXPECT_EQ(host.counts().requests, 2500);
  EXPECT_NEAR(host.counts().requests_refused, 500, 1);
  host.published.clear();
  EXPECT_EQ(host.ask("get", R"({"token": 7})"),
            Json({{"error", "too many requests; ask again later"}, {"token", 7}}));
  host.run_until(0.01);
  EXPECT_EQ(host.ask("get")["status"], "waiting");
}

TEST(Requests, RepliesStayUnderTheReplyPrefix) {
  FakeHost host;
  Service service({FakeHost::load(kMotorTwin)}, Topics("twind", "twind", "replies/"), host);
  const auto reply_to = [&](const std::string& topic) {
    service.receive({.topic = "twind/m/get", .response_topic = topic, .arrival = host.clock});
    return host.published.back();
  };
  EXPECT_EQ(reply_to("replies/me").topic, "replies/me");
  for (const char* bad : {"valve/open", "replies2/me", "replies/#", "$SYS/x", "plant/m"}) {
    const ingest::Message reply = reply_to(bad);
    EXPECT_EQ(reply.topic, "twind/m/reply");
    EXPECT_THAT(reply.payload, HasSubstr("cannot take a reply"));
  }
}

}  // namespace
}  // namespace twind::service
