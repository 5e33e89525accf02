#include "ingest/mqtt/mailboxes.hpp"

#include <gtest/gtest.h>

#include "ingest/mqtt/address.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::ingest {
namespace {

// The payloads of all that may go now, joined.
std::string send_all(MqttOutbox& outbox, std::size_t window = kMostUnacknowledged) {
  std::string sent;
  while (const auto message = outbox.next(window)) sent += message->payload;
  return sent;
}

TEST(MqttInbox, CountsWhatExceedsEitherLimit) {
  MqttInbox inbox({.count = 2, .bytes = 10});
  for (const char* payload : {"1234", "too long", "1", "2"}) inbox.push({"t", payload});
  const auto taken = inbox.take();
  ASSERT_EQ(taken.size(), 2U);
  EXPECT_EQ(taken[1].payload, "1");
  EXPECT_EQ(inbox.take_overflow(), 2U);
  inbox.push({"t", "123456789"});
  EXPECT_EQ(inbox.take().size(), 1U);
  EXPECT_EQ(inbox.take_overflow(), 0U);
}

TEST(MqttOutbox, KeepsOnlyTheNewestUnsentRetainedMessageOfATopic) {
  MqttOutbox outbox;
  outbox.push({"t", "a", true});
  outbox.push({"t", "b"});
  outbox.push({"t", "c", true});
  EXPECT_FALSE(outbox.has_room());
  EXPECT_EQ(send_all(outbox), "cb");
  EXPECT_TRUE(outbox.has_room());
  outbox.push({"t", "d", true});
  EXPECT_EQ(send_all(outbox), "d");
  EXPECT_EQ(outbox.dropped(), 0U);
}

TEST(MqttOutbox, LimitsWhatIsInFlightWithoutReordering) {
  MqttOutbox outbox;
  for (int i = 0; i < 17; ++i) outbox.push({"t", "1", false, 1});
  for (int i = 0; i < 70; ++i) outbox.push({"t", "0"});
  EXPECT_EQ(send_all(outbox, 3), "111");
  EXPECT_EQ(send_all(outbox, 1000), std::string(13, '1'));
  outbox.settle(1);
  EXPECT_EQ(send_all(outbox), "1" + std::string(kMostUnwritten, '0'));
  EXPECT_EQ(outbox.backlog(), 86U);
}

TEST(MqttOutbox, SendsAgainAfterABreakButNotForEver) {
  MqttOutbox outbox;
  outbox.push({"t", "a", false, 1});
  outbox.push({"t", "b"});
  outbox.push({"t", "c", false, 1});
  EXPECT_EQ(send_all(outbox), "abc");
  for (int sending = 2; sending <= kMostSendings; ++sending) {
    outbox.rewind();
    EXPECT_EQ(send_all(outbox), "ac");
  }
  outbox.rewind();
  EXPECT_EQ(send_all(outbox), "c");
  EXPECT_EQ(outbox.dropped(), 2U);
}

TEST(MqttOutbox, RefusesAndCountsWhatDoesNotFit) {
  MqttOutbox outbox({.count = 1, .bytes = 100}, {.count = 5, .bytes = 4});
  EXPECT_FALSE(outbox.push({"a/#", "x"}));
  EXPECT_FALSE(outbox.push({.topic = "t", .response_topic = "+"}));
  EXPECT_TRUE(outbox.push({"t", "a"}));
  EXPECT_FALSE(outbox.push({"t", "x"}));
  EXPECT_TRUE(outbox.push({"t", "bbb", true}));
  EXPECT_TRUE(outbox.push({"t", "ccc", true}));
  EXPECT_FALSE(outbox.push({"t", "xxxx", true}));
  EXPECT_EQ(send_all(outbox), "accc");
  EXPECT_EQ(outbox.dropped(), 4U);
}

TEST(MqttOutbox, HoldsStateAndInfoOfAHundredThousandTwins) {
  MqttOutbox outbox;
  for (int twin = 0; twin < 100'000; ++twin) {
    outbox.push({std::to_string(twin) + "/state", std::string(400, 's'), true});
    outbox.push({std::to_string(twin) + "/info", std::string(600, 'i'), true, 1});
  }
  EXPECT_EQ(outbox.backlog(), 200'000U);
}

TEST(BrokerAddress, FillsInSchemeAndPort) {
  EXPECT_EQ(parse_broker_url("plant").url(), "mqtt://plant:1883");
  EXPECT_EQ(parse_broker_url("tcp://plant:7/").url(), "mqtt://plant:7");
  EXPECT_EQ(parse_broker_url("MQTTS://[::1]").url(), "mqtts://[::1]:8883");
  EXPECT_EQ(parse_broker_url("ws://[::1]:9001").url(), "ws://[::1]:9001");
  EXPECT_EQ(parse_broker_url("wss://plant/a:b").url(), "wss://plant:443/a:b");
}

TEST(BrokerAddress, RefusesWhatItCannotRead) {
  for (const char* url : {"", "mqtt://", "http://a", "a:", "a:0", "a:65536", "a:1x", "a b", "::1",
                          "mqtt://a/topic", "ws://a/b c", "mqtt://me:secret@a", "[]"}) {
    EXPECT_THROW(parse_broker_url(url), InputError) << url;
  }
}

TEST(MqttTopics, FollowTheStandard) {
  for (const char* topic : {"a", "/", "a b/\u00e9/\u20ac/\U0001F600"}) {
    EXPECT_TRUE(can_publish_to(topic)) << topic;
  }
  for (const char* topic : {"", "+", "a#", "a\n", "\x7f", "\xc2\x85", "\xc0\xaf", "\xe2\x82",
                            "\x80", "\xed\xa0\x80", "\xef\xbf\xbf", "\xf4\x90\x80\x80"}) {
    EXPECT_FALSE(can_publish_to(topic)) << topic;
  }
  EXPECT_FALSE(can_publish_to(std::string(65536, 'a')));
  for (const char* filter : {"#", "+", "a/+/b/#"}) EXPECT_TRUE(can_subscribe_to(filter)) << filter;
  for (const char* filter : {"", "a+", "+a", "#/a"})
    EXPECT_FALSE(can_subscribe_to(filter)) << filter;
}

}  // namespace
}  // namespace twind::ingest
