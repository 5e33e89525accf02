#include <gtest/gtest.h>

#include "service/daemon/backlog.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

/// A loop that takes 100 messages in each tick of 10 ms.
class Flood : public testing::Test {
 protected:
  void offer(std::size_t each_tick, int ticks, int qos = 0) {
    for (int tick = 0; tick < ticks; ++tick) {
      refused_ += backlog_.add(std::vector(each_tick, ingest::Message{.qos = qos, .arrival = now_}),
                               terms_);
      for (int i = 0; i < 100 && !backlog_.empty(); ++i, ++taken_) backlog_.take();
      now_ += 10ms;
    }
  }

  Backlog backlog_;
  Backlog::Terms terms_;
  Time now_;
  std::int64_t refused_ = 0, taken_ = 0;
};

TEST_F(Flood, ThreeTimesTooMuchIsThinnedAndOverWithinTwoSeconds) {
  offer(300, 1000);
  EXPECT_EQ(taken_, 100'000);
  offer(0, 200);
  EXPECT_TRUE(backlog_.empty());
  EXPECT_EQ(taken_ + refused_, 300'000);
}

TEST_F(Flood, HoweverHeavyItIsTheWaitSettlesBelowTheLongest) {
  for (const std::size_t each_tick : {200U, 300U, 2000U}) {
    offer(each_tick, 2000);
    const std::int64_t before = taken_;
    for (int tick = 0; tick < 300; ++tick) {
      offer(each_tick, 1);
      ASSERT_LE(now_ - backlog_.oldest().arrival, Backlog::kLongestWait) << each_tick;
    }
    EXPECT_EQ(taken_ - before, 30'000);
    offer(0, 30);
    EXPECT_TRUE(backlog_.empty());
  }
}

TEST_F(Flood, OnceItIsOverABurstIsTakenWholeAgain) {
  offer(300, 500);
  offer(50, 100);
  refused_ = 0;
  offer(1000, 30);
  EXPECT_EQ(refused_, 0);
}

TEST_F(Flood, AClumpBehindABurstCostsTheTrafficAfterItLittle) {
  offer(1000, 30);
  offer(90, 5);
  offer(400, 1);
  offer(90, 4000);
  EXPECT_TRUE(backlog_.empty());
  EXPECT_GT(refused_, 0);
  EXPECT_LT(refused_, 400);
}

TEST_F(Flood, ABurstIsTakenWholeAndSoIsTheTrafficBehindIt) {
  offer(1000, 30);
  offer(90, 4000);
  EXPECT_TRUE(backlog_.empty());
  EXPECT_EQ(refused_, 0);
}

TEST_F(Flood, WhatGathersWhileTheLoopIsHeldUpIsNoFlood) {
  offer(150, 1);
  now_ += 5s;
  offer(25'000, 1);
  offer(50, 600);
  EXPECT_TRUE(backlog_.empty());
  EXPECT_EQ(refused_, 0);
}

TEST_F(Flood, AtQos1OnlyTheLimitDropsAny) {
  offer(300, 990, 1);
  EXPECT_EQ(refused_, 0);
  offer(300, 100, 1);
  EXPECT_GT(refused_, 0);
  EXPECT_LE(backlog_.size(), Backlog::kMostMessages);
}

TEST_F(Flood, ADevicesStoredPastIsNotThinned) {
  FakeHost host;
  for (int i = 0; i < 300; ++i) host.send(i / 100.0, i / 100.0, {{"speed", 0}});
  EXPECT_TRUE(host.service.fleet().traffic_is_live());
  for (int i = 0; i < 300; ++i) host.send(600, 3 + i, {{"speed", 0}});
  terms_.live = host.service.fleet().traffic_is_live();
  offer(300, 900);
  EXPECT_EQ(refused_, 0);
}

TEST(Slack, IsFarBelowEveryWaitThatAFileSets) {
  const auto slack = [](const std::string& more) {
    return FakeHost(kMotorTwin + more).service.slack();
  };
  EXPECT_EQ(slack(""), 10ms);
  EXPECT_EQ(slack("[sync]\npublish = '20ms'"), 1ms);
  EXPECT_EQ(slack("[sync]\ndeadline = '40ms'"), 2ms);
  EXPECT_EQ(slack("[sync]\npublish = 'each'"), 0ms);
  EXPECT_EQ(slack("[alarms]\nfast = { when = 'speed > 9' }"), 5ms);
}

TEST(Expendable, ReadingsAreWorkedOffAsTheyComeAndGiveTheSameState) {
  std::vector<Json> states;
  std::vector<std::size_t> pending;
  for (const int qos : {0, 1}) {
    FakeHost host;
    host.send(0, 0, {{"voltage", 0}, {"speed", 0}});
    for (int i = 1; i < 900; ++i) {
      const Json reading{{"timestamp", ingest::format_time(FakeHost::at(i / 1e3))},
                         {"speed", i % 3 - 1}};
      host.receive(i / 1e3, {.topic = "plant/m", .payload = reading.dump(), .qos = qos});
    }
    pending.push_back(host.service.find("m")->timeline().pending());
    states.push_back(host.ask("get"));
  }
  EXPECT_LT(pending[0], 100U);
  EXPECT_GT(pending[1], 800U);
  EXPECT_EQ(states[0], states[1]);
}

TEST(StateMessages, OfDifferentFilesKeepNothingOfEachOther) {
  const std::string cup = "model = 'cooling'\nid = 'cup'\ntopic = 'cup'\n";
  FakeHost host({FakeHost::load(kMotorTwin + "[alarms]\nfast = { when = 'speed > 9' }"),
                 FakeHost::load(cup + "sensors.T.noise = 1")});
  host.run_until(1.5);
  for (const std::string id : {"m", "cup"}) {
    Json published = host.on("twind/" + id + "/state").back(), asked = host.ask("get", "", id);
    published["time"] = asked["time"];
    EXPECT_EQ(published, asked);
  }
}

}  // namespace
}  // namespace twind::service
