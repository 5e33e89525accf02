#include "ingest/mqtt/link.hpp"

#include <atomic>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "ingest/mqtt/mailboxes.hpp"
#include "ingest/mqtt/paho/socket_options.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/ingest/mqtt/link_fixture.hpp"
#include "tests/ingest/mqtt/mock_broker.hpp"

namespace twind::ingest {
namespace {

using testing::HasSubstr;

TEST_F(Link, SpeaksVersion5WithItsProperties) {
  const tools::PrivateBroker broker;
  Client client(broker.url(), {"a/+"});
  EXPECT_THAT(broker.log(), HasSubstr("(p5, c1"));
  const Time before = std::chrono::system_clock::now();
  const std::string binary("\0\xff", 2);
  client.publish({"a/b", binary, false, 1, "reply/here", binary});
  const Message message = client.wait_for("a/b").value();
  EXPECT_EQ(message.payload, binary);
  EXPECT_EQ(message.response_topic, "reply/here");
  EXPECT_EQ(message.correlation, binary);
  EXPECT_GE(message.arrival, before);
}

TEST_F(Link, SendsAtOnceInSegmentsThatFitASmallWindow) {
  const tools::PrivateBroker broker;
  const Client client(broker.url());
  const auto option = [](int descriptor, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    getsockopt(descriptor, IPPROTO_TCP, name, &value, &size);
    return value;
  };
  std::vector<int> segment_sizes;
  for (int descriptor = 0; descriptor < 256; ++descriptor) {
    if (option(descriptor, TCP_NODELAY) != 0)
      segment_sizes.push_back(option(descriptor, TCP_MAXSEG));
  }
  EXPECT_THAT(segment_sizes, testing::ElementsAre(testing::Le(kLargestTcpSegment)));
}

TEST_F(Link, IgnoresAWebProxy) {
  const tools::PrivateBroker broker;
  setenv("http_proxy", ("http://127.0.0.1:" + std::to_string(tools::free_port())).c_str(), 1);
  EXPECT_TRUE(MqttLink({.broker = broker.url()}).wait_until_up(kPatience));
}

TEST_F(Link, MarksOnlyStoredMessagesAsRetained) {
  const tools::PrivateBroker broker;
  ASSERT_EQ(run({"mosquitto_pub", "-L", broker.url() + "/t", "-m", "old", "-r", "-q", "1"}).status,
            0);
  Client client(broker.url(), {"t", "t"});
  EXPECT_TRUE(client.wait_for("t").value().retained);
  client.publish("t", "new", true);
  EXPECT_FALSE(client.wait_for("t").value().retained);
}

TEST_F(Link, LosesNothingAndKeepsOrderInABurst) {
  constexpr int kCount = 5000;
  const tools::PrivateBroker broker("max_inflight_messages 5");
  Client client(broker.url(), {"t"});
  for (const int qos : {0, 1}) {
    for (int i = 0; i < kCount; ++i) {
      ASSERT_TRUE(client.link().wait_for_room(kPatience));
      client.link().publish({"t", std::to_string(i), i % 500 < 2, qos});
    }
    for (int i = 0; i < kCount; ++i) {
      ASSERT_EQ(client.wait_for("t").value().payload, std::to_string(i));
    }
  }
  EXPECT_TRUE(client.link().close(kPatience));
}

TEST_F(Link, ReadsInBulkWhatPahoWouldHaveRead) {
  const tools::PrivateBroker broker;
  EXPECT_GT(echo_in_bulk({.broker = broker.url()}), 0U);
}

TEST_F(Link, LeavesMessagesToPahoUnlessAskedAndOneEveryNowAndThen) {
  const tools::PrivateBroker broker;
  Client client(broker.url(), {"t"});
  const std::uint64_t before = messages_on_fast_path();
  for (int i = 0; i < 50; ++i) client.publish({"t", "", false, 0});
  for (int i = 0; i < 50; ++i) ASSERT_TRUE(client.wait_for("t"));
  client.link().read_in_bulk(true);
  for (int i = 0; i < 3; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    client.publish({"t", "", false, 0});
    ASSERT_TRUE(client.wait_for("t"));
  }
  EXPECT_EQ(messages_on_fast_path(), before);
}

TEST_F(Link, ReadsInBulkAgainAfterABreak) {
  tools::PrivateBroker broker;
  MqttLink link({.broker = broker.url(), .filters = {"t"}});
  link.read_in_bulk(true);
  for (int round = 0; round < 3; ++round) {
    ASSERT_TRUE(eventually([&] { return link.drain().came_up; }));
    const std::uint64_t before = messages_on_fast_path();
    ASSERT_TRUE(eventually([&] {
      for (int i = 0; i < 100; ++i) link.publish({"t", "", false, 0});
      return messages_on_fast_path() > before;
    }));
    ASSERT_TRUE(link.flush(kPatience));  // Paho leaks what it holds unsent at a break.
    broker.restart();
  }
}

TEST_F(Link, WakesOnceABatchAndKeepsRequestsOutOfAFlood) {
  const tools::PrivateBroker broker;
  std::atomic<int> wakes = 0;
  std::atomic<bool> last_came = false;
  MqttLink link({.broker = broker.url(),
                 .filters = {"#"},
                 .is_request =
                     [&](std::string_view topic) {
                       if (topic == "last") last_came = true;
                       return topic == "get";
                     },
                 .wake = [&] { ++wakes; }});
  constexpr std::size_t kFitting = 2048;
  const std::string payload(kInboxLimit.bytes / kFitting - 1, 'x');
  for (std::size_t i = 0; i <= kFitting; ++i) {
    ASSERT_TRUE(link.wait_for_room(kPatience));
    ASSERT_TRUE(link.publish({"t", payload, false, 1}));
  }
  link.publish({"get", "", false, 1});
  link.publish({"last", "", false, 1});
  ASSERT_TRUE(eventually([&] { return last_came.load(); }));
  link.close(kPatience);
  const Arrivals arrivals = link.drain();
  EXPECT_EQ(wakes, 1);
  EXPECT_EQ(arrivals.messages.size(), kFitting);
  EXPECT_EQ(arrivals.overflow, 2U);
  EXPECT_EQ(arrivals.requests.size(), 1U);
}

TEST_F(Link, WakesAPollingOwnerOnlyForRequestsUntilReadingsStop) {
  const tools::PrivateBroker broker;
  std::atomic<int> wakes = 0, arrived = 0;
  MqttLink link({.broker = broker.url(),
                 .filters = {"#"},
                 .is_request =
                     [&](std::string_view topic) {
                       ++arrived;
                       return topic == "get";
                     },
                 .wake = [&] { ++wakes; }});
  link.publish({"t", "", false, 1});
  ASSERT_TRUE(eventually([&] { return !link.drain(true, true).messages.empty(); }));
  wakes = 0;
  link.publish({"t", "", false, 1});
  link.publish({"t", "", false, 1});
  ASSERT_TRUE(eventually([&] { return arrived == 3; }));  // So the second is in the inbox.
  EXPECT_EQ(wakes, 0);
  link.publish({"get", "", false, 1});
  ASSERT_TRUE(eventually([&] { return wakes == 1; }));
  EXPECT_EQ(link.drain(true, true).messages.size(), 2U);
  EXPECT_TRUE(link.drain(true, true).messages.empty());
  link.publish({"t", "", false, 1});
  EXPECT_TRUE(eventually([&] { return wakes == 2; }));
}

TEST_F(Link, WaitsForABrokerAndSubscribesOnEveryConnect) {
  tools::PrivateBroker broker;
  broker.stop();
  MqttLink link({.broker = broker.url(), .filters = {"t"}});
  ASSERT_TRUE(logs("start a broker there"));
  for (int round = 0; round < 2; ++round) {
    link.publish({"t", "queued", false, 1});
    broker.restart();
    ASSERT_TRUE(link.wait_until_up(kPatience));
    EXPECT_TRUE(logs("with MQTT 5"));
    EXPECT_THAT(folder_.read("log"), testing::Not(testing::HasSubstr("with MQTT 3.1.1")));
    bool came_up = false;
    ASSERT_TRUE(eventually([&] {
      const Arrivals arrivals = link.drain();
      came_up |= arrivals.came_up;
      return !arrivals.messages.empty();
    }));
    EXPECT_TRUE(came_up);
    broker.stop();
    ASSERT_TRUE(eventually([&] { return !link.is_up(); }));
  }
  EXPECT_TRUE(logs("lost the broker"));
  link.publish({"t", "unsent"});
  EXPECT_FALSE(link.close(kLongestDuration));
}

TEST_F(Link, FlushesOnCloseAndLeavesNoWill) {
  const tools::PrivateBroker broker;
  MqttLink link({.broker = broker.url(), .client_id = "me", .will = Message{"s", "will", true, 1}});
  link.publish({"s", "goodbye", true, 1});
  EXPECT_TRUE(link.close(kPatience));
  EXPECT_TRUE(
      eventually([&] { return broker.log().find("me disconnected") != std::string::npos; }));
  EXPECT_EQ(first_on(broker, "s"), "goodbye\n");
}

TEST_F(Link, LeavesItsWillWhenDisplaced) {
  const tools::PrivateBroker broker;
  MqttLink link({.broker = broker.url(), .client_id = "me", .will = Message{"s", "will", true, 1}});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  run({"mosquitto_pub", "-L", broker.url() + "/t", "-n", "-i", "me"});
  EXPECT_EQ(first_on(broker, "s"), "will\n");
  EXPECT_TRUE(logs("no other client is named 'me'"));
}

TEST_F(Link, CountsMessagesThatTheBrokerRefuses) {
  const tools::PrivateBroker broker("max_packet_size 200\nacl_file " +
                                    folder_.write("acl", "topic t\n"));
  Client client(broker.url(), {"t"});
  client.publish("forbidden", "");
  client.publish("t", std::string(300, 'x'));
  client.publish("t", "fine");
  EXPECT_EQ(client.wait_for("t").value().payload, "fine");
  EXPECT_EQ(client.link().dropped(), 2U);
  EXPECT_TRUE(logs("Not authorized"));
}

TEST_F(Link, FallsBackToVersion311) {
  for (const auto manner : {MockBroker::OnVersion5::refuse, MockBroker::OnVersion5::hang_up}) {
    const MockBroker broker(manner);
    Client client(broker.url(), {"t"});
    EXPECT_TRUE(logs(broker.url() + " with MQTT 3.1.1"));
    client.publish({.topic = "t", .payload = "hello", .response_topic = "left/out"});
    EXPECT_EQ(client.wait_for("t").value().payload, "hello");
  }
}

TEST_F(Link, IsNotUpUntilEverySubscriptionIsGranted) {
  MockBroker broker(MockBroker::OnVersion5::refuse);
  MqttLink link({.broker = broker.url(), .filters = {"open", "secret"}});
  ASSERT_TRUE(logs("refused the subscription to 'secret'"));
  EXPECT_FALSE(link.is_up());
  broker.guarding = false;
  EXPECT_TRUE(link.wait_until_up(kPatience));
}

TEST_F(Link, RefusesBadOptions) {
  const std::string address = "127.0.0.1:" + std::to_string(tools::free_port());
  const std::string file = folder_.write("ca.pem", "");
  for (const LinkOptions& options :
       {LinkOptions{.broker = address, .cafile = file},
        LinkOptions{.broker = "mqtts://" + address, .cafile = folder_.file("absent")},
        LinkOptions{.broker = "mqtts://" + address, .key = file},
        LinkOptions{.broker = address, .password = "alone"},
        LinkOptions{.broker = address, .client_id = "a\nb"},
        LinkOptions{.broker = address, .will = Message{"a/+"}},
        LinkOptions{.broker = address, .filters = {"a/#/b"}}}) {
    EXPECT_THROW(MqttLink{options}, InputError);
  }
}

}  // namespace
}  // namespace twind::ingest
