// Which messages the broker kept while the link was away, and for how long at most.

#include "ingest/mqtt/offline_queue.hpp"

#include <map>

#include <gmock/gmock.h>

#include "tests/ingest/mqtt/link_fixture.hpp"
#include "tests/ingest/mqtt/mock_broker.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;

/// Last connected at 0, and resumed at 100 s.
class Resumed : public testing::Test {
 protected:
  static constexpr Duration kNotice = 15s;

  Resumed() { resume(); }

  void resume() {
    offline_queue_.connecting();
    offline_queue_.connected(now_, true, kNotice);
  }
  void pass(std::chrono::seconds length) {
    for (; length > 0s; --length) offline_queue_.still_connected(now_ += 1s);
  }
  Duration queued(const std::string& payload = "reading", int qos = 1, bool retained = false) {
    return offline_queue_.queued(
        {.topic = "t", .payload = payload, .retained = retained, .qos = qos, .arrival = now_});
  }
  void mark() {
    offline_queue_.expect({"t", "marker"});
    EXPECT_EQ(queued("marker"), 0s);
  }
  /// With a message each second, until one is no longer taken for queued.
  Duration length_of_queue() {
    const Time start = now_;
    while (now_ - start < 1h && queued() > 0s) pass(1s);
    return now_ - start;
  }

  Time now_{100s};
  OfflineQueue offline_queue_{Time()};
};

TEST_F(Resumed, TheQueueEndsAtAMarkerOfThisConnection) {
  offline_queue_.expect({"t", "old marker"});
  resume();
  EXPECT_EQ(queued("old marker"), 100s);
  pass(2s);
  EXPECT_EQ(queued(), 102s);
  EXPECT_EQ(queued("live", 0), 0s);
  offline_queue_.expect({"t", "status"});
  EXPECT_EQ(queued("status", 1, true), 0s);
  EXPECT_EQ(queued(), 102s) << "a retained copy is no marker";
  mark();
  EXPECT_EQ(queued(), 0s);
}

TEST_F(Resumed, WithNoMarkerItEndsAtALull) {
  pass(OfflineQueue::kLull - 1s);
  EXPECT_GT(queued(), 0s);
  pass(OfflineQueue::kLull);
  EXPECT_EQ(queued(), 0s);
}

TEST_F(Resumed, WithNoLullEitherItEndsInTime) {
  EXPECT_EQ(length_of_queue(), OfflineQueue::kLongestQueue);
  resume();
  offline_queue_.expect_no_marker();
  EXPECT_EQ(length_of_queue(), OfflineQueue::kLongestUnmarkedQueue);
}

TEST_F(Resumed, HoldingTheBrokerBackDoesNotEndIt) {
  offline_queue_.hold();
  pass(100s);
  offline_queue_.release(now_);
  EXPECT_EQ(queued(), 200s);
}

TEST_F(Resumed, AFreezeCountsFromTheLastThatWasHeard) {
  mark();
  pass(20s);
  queued();
  pass(12s);
  resume();
  EXPECT_EQ(queued(), 12s);
  mark();
  pass(1h);
  resume();
  EXPECT_EQ(queued(), kNotice) << "when nothing was heard";
}

TEST_F(Resumed, ABreakWithinTheQueueLeavesTheRestAsOld) {
  queued();
  pass(14s);
  resume();
  EXPECT_EQ(queued(), 114s);
}

TEST_F(Resumed, TimeInWhichTheProcessStoodStillCounts) {
  mark();
  now_ += 1h;
  queued();  // It was waiting in the socket.
  pass(1s);
  resume();
  EXPECT_EQ(queued(), 1h + 1s);
}

TEST_F(Resumed, SendsNoSecondMarkerUntilOneHasComeBack) {
  EXPECT_TRUE(offline_queue_.take_turn_to_mark());
  resume();
  EXPECT_FALSE(offline_queue_.take_turn_to_mark());
  mark();
  resume();
  EXPECT_TRUE(offline_queue_.take_turn_to_mark());
}

class LinkAway : public Link {
 protected:
  /// As after a stop of an hour.
  static LinkOptions options_for(const std::string& broker, const std::string& marker = "marker") {
    return {.broker = broker,
            .client_id = "me",
            .filters = {"kept", "set", "marker"},
            .persistent = true,
            .last_connected = std::chrono::system_clock::now() - 1h,
            .marker_topic = marker,
            .is_request = [](std::string_view topic) { return topic == "set"; }};
  }

  static void send(const tools::PrivateBroker& broker, const std::string& topic,
                   const std::string& lines, const std::string& qos = "1") {
    ASSERT_EQ(
        run({"mosquitto_pub", "-L", broker.url() + "/" + topic, "-q", qos, "-l"}, lines).status, 0);
  }

  bool has_come(MqttLink& link, const std::string& payload) {
    const Arrivals arrivals = link.drain();
    for (const Message& one : arrivals.messages) queued_[one.payload] = one.queued;
    for (const Message& one : arrivals.requests) queued_[one.payload] = one.queued;
    return queued_.contains(payload);
  }

  /// Waits for the message.
  Duration queued(MqttLink& link, const std::string& payload) {
    EXPECT_TRUE(eventually([&] { return has_come(link, payload); })) << payload;
    return queued_[payload];
  }

  Duration queued_of_echo(MqttLink& link, const std::string& payload) {
    link.publish({"kept", payload, false, 1});
    return queued(link, payload);
  }

  static std::string numbers_up_to(int last) {
    std::string lines;
    for (int i = 1; i <= last; ++i) lines += std::to_string(i) + '\n';
    return lines;
  }

  std::map<std::string, Duration> queued_;  ///< By payload.
};

TEST_F(LinkAway, MarksReadingsAndRequestsThatWereKeptAndNoOthers) {
  const tools::PrivateBroker broker;
  {
    MqttLink first(options_for(broker.url()));
    EXPECT_EQ(queued_of_echo(first, "in a new session"), 0s);
  }
  send(broker, "kept", numbers_up_to(500));
  send(broker, "set", "request\n");
  MqttLink link(options_for(broker.url()));
  EXPECT_EQ(queued_of_echo(link, "live"), 0s);
  for (const char* payload : {"1", "500", "request"}) {
    EXPECT_GE(queued(link, payload), 1h) << payload;
    EXPECT_LT(queued(link, payload), 2h) << payload;
  }
}

TEST_F(LinkAway, CountsAReconnectFromTheLastConnection) {
  const tools::PrivateBroker broker;
  std::atomic<bool> held = false, released = false;
  LinkOptions options = options_for(broker.url());
  // The first request stops Paho's thread, so that the link cannot come back before its time.
  options.is_request = [&](std::string_view topic) {
    if (topic == "set" && !held.exchange(true)) eventually([&] { return released.load(); });
    return topic == "set";
  };
  MqttLink link(options);
  EXPECT_EQ(queued_of_echo(link, "before"), 0s);
  send(broker, "set", "hold\n");
  ASSERT_TRUE(eventually([&] { return held.load(); }));
  // A client with our id takes the session over, and leaves it.
  ASSERT_EQ(run({"mosquitto_pub", "-L", broker.url() + "/other", "-i", "me", "-c", "-n"}).status,
            0);
  send(broker, "kept", "meanwhile\n");
  const Time sent = std::chrono::system_clock::now();
  released = true;
  Message kept;
  ASSERT_TRUE(eventually([&] {
    for (const Message& one : link.drain().messages) kept = one.topic == "kept" ? one : kept;
    return kept.payload == "meanwhile";
  }));
  EXPECT_GE(kept.queued, kept.arrival - sent);
  EXPECT_LT(kept.queued, 1h);
  EXPECT_EQ(queued_of_echo(link, "after"), 0s);
}

TEST_F(LinkAway, WhatTheOwnerPublishesStandsInForAMarkerThatAFullQueueDropped) {
  const tools::PrivateBroker broker("max_queued_messages 50\nmax_inflight_messages 1");
  ASSERT_TRUE(MqttLink(options_for(broker.url())).wait_until_up(kPatience));
  send(broker, "kept", numbers_up_to(100));
  MqttLink link(options_for(broker.url()));
  EXPECT_GE(queued(link, "50"), 1h);
  link.publish({"marker", "status", true, 1});
  EXPECT_EQ(queued_of_echo(link, "live"), 0s);
}

TEST_F(LinkAway, ADeniedMarkerDoesNoHarm) {
  const std::string rules = folder_.write("acl", "topic readwrite kept\ntopic read marker\n");
  const tools::PrivateBroker broker("acl_file " + rules);
  ASSERT_TRUE(MqttLink(options_for(broker.url())).wait_until_up(kPatience));
  send(broker, "kept", "old\n");
  MqttLink link(options_for(broker.url()));
  EXPECT_GE(queued(link, "old"), 1h);
  send(broker, "kept", "at QoS 0\n", "0");
  EXPECT_EQ(queued(link, "at QoS 0"), 0s);
  int sent = 0;
  EXPECT_TRUE(eventually([&] { return queued_of_echo(link, std::to_string(++sent)) == 0s; }));
  EXPECT_EQ(link.dropped(), 0U);
  EXPECT_THAT(folder_.read("log"), testing::Not(testing::HasSubstr("lost")));
}

TEST_F(LinkAway, FindsTheEndOfTheQueueInVersion311) {
  const MockBroker broker(MockBroker::OnVersion5::refuse, {.kept = {"old"}});
  MqttLink link(options_for(broker.url()));
  EXPECT_EQ(queued_of_echo(link, "live"), 0s);
  EXPECT_GE(queued(link, "old"), 1h);
}

TEST_F(LinkAway, IsHungUpOnForAMarkerOnlyOnce) {
  const MockBroker broker(MockBroker::OnVersion5::accept, {.kept = {"old"}});
  LinkOptions options = options_for(broker.url(), "secret");
  options.last_connected.reset();
  MqttLink link(options);
  ASSERT_TRUE(link.wait_until_up(kPatience));
  EXPECT_GE(queued(link, "old"), options.terms.session_expiry);
  EXPECT_EQ(broker.connections, 2);
}

TEST_F(LinkAway, SendsNoMarkerAtQos0) {
  const MockBroker broker(MockBroker::OnVersion5::accept,
                          {.connack_properties = {'\x24', '\0'}, .kept = {"old"}});
  MqttLink link(options_for(broker.url()));
  EXPECT_EQ(queued_of_echo(link, "live"), 0s);
  EXPECT_GE(queued(link, "old"), 1h);
  EXPECT_EQ(broker.publications, 1);
}

}  // namespace
}  // namespace twind::ingest
