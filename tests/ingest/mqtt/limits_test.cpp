// Brokers that allow less than mosquitto does by default, and those that stop answering.

#include <set>

#include <gmock/gmock.h>

#include "ingest/mqtt/copy_detector.hpp"
#include "ingest/mqtt/mailboxes.hpp"
#include "ingest/mqtt/paho/short_sleep.hpp"
#include "ingest/mqtt/rate_limiter.hpp"
#include "tests/ingest/mqtt/link_fixture.hpp"
#include "tests/ingest/mqtt/mock_broker.hpp"

namespace twind::ingest {
namespace {

constexpr auto kVersion5 = MockBroker::OnVersion5::accept;

std::vector<std::string> numbered_filters(std::size_t count) {
  std::vector<std::string> filters(count);
  for (std::size_t i = 0; i < count; ++i) filters[i] = fmt::format("a/{}", i);
  return filters;
}

std::multiset<std::string> first_payloads(MqttLink& link, std::size_t count) {
  std::multiset<std::string> payloads;
  EXPECT_TRUE(eventually([&] {
    for (const Message& message : link.drain().messages) payloads.insert(message.payload);
    return payloads.size() >= count;
  }));
  return payloads;
}

TEST_F(Link, GivesUpRetainingAndQos1IfTheBrokerHasNeither) {
  const tools::PrivateBroker broker("retain_available false\nmax_qos 0");
  MqttLink link({.broker = broker.url(), .will = Message{"s", "will", true, 1}, .filters = {"t"}});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  link.publish({"t", "state", true, 1});
  EXPECT_THAT(first_payloads(link, 1), testing::ElementsAre("state"));
  EXPECT_TRUE(link.flush(kPatience));
  EXPECT_TRUE(logs("retains no messages"));
  EXPECT_TRUE(logs("only QoS 0"));
}

TEST_F(Link, TakesTheServersKeepAlive) {
  const MockBroker broker(kVersion5, {.connack_properties = {'\x13', '\0', '\3'}});
  MqttLink link({.broker = broker.url()});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_EQ(broker.keep_alive, 3);
}

TEST_F(Link, NoticesAFrozenBroker) {
  MockBroker broker(kVersion5);
  MqttLink link({.broker = broker.url()});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_LE(2.5 * broker.keep_alive + 2.2, 15) << "how long Paho may take";
  broker.frozen = true;
  EXPECT_TRUE(logs("went silent"));
  EXPECT_FALSE(link.is_up());
}

TEST_F(Link, SendsNoWildcardOrSubscriptionIdWhereThereAreNone) {
  const MockBroker broker(kVersion5, {.connack_properties = {'\x28', '\0', '\x29', '\0'}});
  MqttLink link({.broker = broker.url(), .filters = {"a/+", "b"}});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_EQ(broker.filters_granted, 1);
  EXPECT_TRUE(logs("takes no wildcards"));
}

TEST_F(Link, TellsOfAShortSessionAndOfALostOne) {
  const MockBroker broker(kVersion5, {.connack_properties = {'\x11', '\0', '\0', '\x0e', '\x10'}});
  MqttLink link({.broker = broker.url(),
                 .client_id = "me",
                 .filters = {"t"},
                 .persistent = true,
                 .stale_filters = {"t"}});
  EXPECT_TRUE(logs("keeps a session for only 1 h"));
  EXPECT_TRUE(logs("has no session for 'me'"));
}

TEST_F(Link, NamesTheReasonOfAHangUpAndGetsPastTheDeniedMessage) {
  const MockBroker broker(kVersion5);
  MqttLink link({.broker = broker.url()});
  link.publish({"secret", "denied", false, 1});
  EXPECT_TRUE(logs("Not authorized. Reconnecting; if this repeats, let this client publish"));
  EXPECT_TRUE(link.flush(kPatience));
  EXPECT_EQ(link.dropped(), 1U);
}

TEST_F(Link, AsksInSmallerPacketsAfterAHangUp) {
  const MockBroker broker(kVersion5, {.most_filters = 8});
  MqttLink link({.broker = broker.url(), .filters = numbered_filters(100)});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_EQ(broker.filters_granted, 100);
}

TEST_F(Link, AsksMoreSlowlyAfterRepeatedHangUps) {
  const MockBroker broker(kVersion5, {.most_subscribes = 5});
  MqttLink link({.broker = broker.url(), .filters = numbered_filters(8)});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_EQ(broker.filters_granted, 8);
}

TEST_F(Link, HasOneSubscribeUnderWayAtATime) {
  const MockBroker broker(kVersion5);
  MqttLink link({.broker = broker.url(), .filters = numbered_filters(20)});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_EQ(broker.filters_granted, 20);
  EXPECT_FALSE(broker.overtaken);
}

TEST_F(Link, KeepsPahoAwakeWithoutPublishing) {
  const MockBroker broker(kVersion5);
  MqttLink link({.broker = broker.url()});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  const std::uint64_t before = sleeps_shortened();
  EXPECT_TRUE(eventually([&] { return sleeps_shortened() > before; }));
  EXPECT_EQ(broker.publications, 0);
}

TEST_F(Link, SlowsDownAndSendsAgainWhatWasThrottled) {
  const MockBroker broker(kVersion5, {.throttled = 2});
  MqttLink link({.broker = broker.url()});
  for (const char* payload : {"a", "b", "c"}) link.publish({"t", payload, false, 1});
  EXPECT_THAT(first_payloads(link, 3), testing::ElementsAre("a", "b", "c"));
  EXPECT_EQ(link.dropped(), 0U);
  EXPECT_TRUE(logs("slows to 100 messages a second"));
}

TEST_F(Link, KeepsToAStatedRateAndLeavesItsWillIfThatCutsItShort) {
  const tools::PrivateBroker broker;
  MqttLink link({.broker = broker.url(),
                 .will = Message{"s", "offline", true, 1},
                 .rates = {.publish = 0.1}});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  link.publish({"s", "online", true, 1});
  ASSERT_TRUE(link.flush(kPatience));
  for (int i = 0; i < 100; ++i) link.publish({"t", "x"});
  EXPECT_FALSE(link.close(std::chrono::seconds(1)));
  EXPECT_GE(link.backlog(), 90U);
  EXPECT_TRUE(eventually([&] { return first_on(broker, "s") == "offline\n"; }));
}

TEST_F(Link, TakesOneCopyUnderOverlappingFiltersButEveryRepeat) {
  const tools::PrivateBroker broker;
  std::vector<std::string> filters = numbered_filters(100);  // So many go in batches.
  filters.insert(filters.end(), {"p/kiln/+", "p/+/t", "+/kiln/t"});
  MqttLink link({.broker = broker.url(), .filters = filters});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  link.publish({"p/kiln/t", "1"});
  link.publish({"p/kiln/t", "1"});
  link.publish({"p/kiln/u", "2"});
  link.publish({"p/oven/t", "3"});
  EXPECT_THAT(first_payloads(link, 4), testing::ElementsAre("1", "1", "2", "3"));
}

TEST(CopyDetector, NeverDropsAMessageWithNoIdentifier) {
  CopyDetector detector;
  for (const int id : {0, 0, 7, 0}) EXPECT_FALSE(detector.is_copy({"t", "1"}, id));
}

TEST(MqttOutbox, PutsOffAThrottledMessageUnlessANewerOneFollows) {
  MqttOutbox outbox;
  outbox.push({"s", "old", true, 1});
  outbox.push({"e", "event", false, 1});
  while (outbox.next()) {
  }
  outbox.push({"s", "new", true, 1});
  outbox.put_off();
  outbox.put_off();
  EXPECT_EQ(outbox.next().value().payload, "new");
  EXPECT_EQ(outbox.next().value().payload, "event");
  EXPECT_FALSE(outbox.next());
}

TEST(RateLimiter, FitsNoMoreThanItsRateInAnySecond) {
  using std::chrono::milliseconds;
  for (const std::size_t rate : {1, 5, 100, 5000}) {
    RateLimiter pace(static_cast<double>(rate), 100);
    std::vector<int> sent;
    for (int ms = 1000; ms < 11'000; ms += 3) {
      const RateLimiter::Clock::time_point now{milliseconds(ms)};
      for (; pace.allows(now); pace.spend(now)) sent.push_back(ms);
    }
    EXPECT_GE(sent.size(), 9 * rate);
    for (std::size_t i = rate; i < sent.size(); ++i) ASSERT_GT(sent[i] - sent[i - rate], 1000);
  }
}

TEST(RateLimiter, HalvesDownToAFloorAndRecovers) {
  RateLimiter pace(0, 100);
  RateLimiter::Clock::time_point now{};
  for (const double rate : {100.0, 50.0, 25.0, 12.5, 6.25}) {
    now += std::chrono::seconds(2);
    EXPECT_TRUE(pace.slow_down(now) && pace.slow_down(now));
    EXPECT_EQ(pace.rate(), rate);
  }
  EXPECT_FALSE(pace.slow_down(now + std::chrono::seconds(2)));
  for (int minute = 0; minute < 30; ++minute) pace.spend(now += std::chrono::minutes(1));
  EXPECT_EQ(pace.rate(), 0);
}

}  // namespace
}  // namespace twind::ingest
