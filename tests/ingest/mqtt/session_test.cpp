// What outlasts a connection: persistent sessions, changing filters, and the next broker.

#include <atomic>

#include <gmock/gmock.h>

#include "ingest/mqtt/mailboxes.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/ingest/mqtt/link_fixture.hpp"

namespace twind::ingest {
namespace {

using Payloads = std::vector<std::string>;

/// Each line goes as a message at QoS 1.
void send_lines(const std::string& broker, const std::string& topic, const std::string& lines) {
  ASSERT_EQ(run({"mosquitto_pub", "-L", broker + "/" + topic, "-q", "1", "-l"}, lines).status, 0);
}

/// All that arrives up to the payload "end", which is left out.
Payloads until_end(MqttLink& link) {
  Payloads all;
  EXPECT_TRUE(eventually([&] {
    for (Message& message : link.drain().messages) all.push_back(std::move(message.payload));
    return std::erase(all, "end") > 0;
  }));
  return all;
}

void expect_backlog_but_no_stale_filter(const std::string& broker) {
  LinkOptions options{
      .broker = broker, .client_id = "me", .filters = {"a/+", "old"}, .persistent = true};
  ASSERT_TRUE(MqttLink(options).wait_until_up(kPatience));
  send_lines(broker, "a/b", "1\n2\nend\n");
  options.stale_filters = std::exchange(options.filters, {"a/+"});
  MqttLink link(options);
  EXPECT_EQ(until_end(link), (Payloads{"1", "2"}));
  ASSERT_TRUE(link.wait_until_up(kPatience));
  send_lines(broker, "old", "unwanted\n");
  send_lines(broker, "a/b", "3\nend\n");
  EXPECT_EQ(until_end(link), Payloads{"3"});
}

TEST_F(Link, ResumesASessionInVersion5) {
  expect_backlog_but_no_stale_filter(tools::PrivateBroker().url());
  EXPECT_TRUE(logs("with MQTT 5"));
}

TEST_F(Link, ResumesASessionInVersion311OnNats) {
  const std::string address = "127.0.0.1:" + std::to_string(tools::free_port());
  const std::string settings = folder_.write(
      "nats.conf", fmt::format("server_name: one\nlisten: \"127.0.0.1:-1\"\n"
                               "jetstream {{ store_dir: \"{}\" }}\nmqtt {{ listen: \"{}\" }}\n",
                               folder_.file("store"), address));
  const tools::ChildProcess nats({"/usr/sbin/nats-server", "-c", settings},
                                 {.errors = folder_.file("nats.log")});
  expect_backlog_but_no_stale_filter("mqtt://" + address);
  EXPECT_TRUE(logs("with MQTT 3.1.1"));
}

TEST_F(Link, LosesNothingOfABacklogBeyondItsInboxOrAtAClose) {
  constexpr std::size_t kFitting = 64;
  constexpr std::size_t kCount = 2 * kFitting + 10;
  const tools::PrivateBroker broker;
  std::atomic<std::size_t> seen = 0;
  const LinkOptions options{.broker = broker.url(),
                            .client_id = "me",
                            .filters = {"t"},
                            .persistent = true,
                            .is_request = [&](std::string_view) { return ++seen == 0; }};
  ASSERT_TRUE(MqttLink(options).wait_until_up(kPatience));
  const std::string big = folder_.write("big", std::string(kInboxLimit.bytes / kFitting - 1, 'x'));
  ASSERT_EQ(run({"mosquitto_pub", "-L", broker.url() + "/t", "-q", "1", "-f", big, "--repeat",
                 std::to_string(kCount)})
                .status,
            0);
  send_lines(broker.url(), "t", "end\n");

  std::size_t taken = 0;
  {
    MqttLink link(options);
    ASSERT_TRUE(eventually([&] { return seen > kFitting; }));
    EXPECT_TRUE(link.drain(false).messages.empty());
    taken = link.drain().messages.size();
    EXPECT_EQ(taken, kFitting);
    ASSERT_TRUE(eventually([&] { return seen > 2 * kFitting; }));
    link.close(kPatience);
    const Arrivals last = link.drain();
    EXPECT_EQ(last.overflow, 0U);
    taken += std::ranges::count_if(last.messages, [](auto& one) { return one.payload != "end"; });
  }
  send_lines(broker.url(), "t", "end\n");
  MqttLink link(options);
  EXPECT_GE(taken + until_end(link).size(), kCount);  // QoS 1 may bring one twice.
}

TEST_F(Link, ChangesThousandsOfFiltersWithoutGoingDown) {
  const tools::PrivateBroker broker("log_type all");
  std::vector<std::string> filters(5000);
  for (std::size_t i = 0; i < filters.size(); ++i) filters[i] = fmt::format("a/{}", i);
  MqttLink link({.broker = broker.url(), .filters = filters});
  ASSERT_TRUE(link.wait_until_up(kPatience));
  for (const std::string& topic : filters) link.publish({topic, "x"});
  link.publish({"a/0", "end"});
  EXPECT_EQ(until_end(link).size(), filters.size());

  EXPECT_THROW(link.resubscribe({"a/#/b"}), InputError);
  link.resubscribe({"a/7", "b"});
  // The log has a filter alone on its line when it is unsubscribed, and this one goes last.
  ASSERT_TRUE(eventually([&] { return broker.log().find("\ta/0\n") != std::string::npos; }));
  for (const std::string& topic : filters) link.publish({topic, topic});
  link.publish({"b", "end"});
  EXPECT_EQ(until_end(link), Payloads{"a/7"});
  EXPECT_THAT(folder_.read("log"), testing::Not(testing::HasSubstr("lost")));
}

TEST_F(Link, TurnsToTheNextBrokerAndComesRoundAgain) {
  tools::PrivateBroker first, second;
  const std::string absent = "127.0.0.1:" + std::to_string(tools::free_port());
  MqttLink link({.brokers = {absent, first.url(), second.url()}, .filters = {"t"}});
  const auto expect_on = [&](const tools::PrivateBroker& broker) {
    ASSERT_TRUE(eventually([&] { return link.drain().came_up; }));
    send_lines(broker.url(), "t", "here\nend\n");
    EXPECT_EQ(until_end(link), Payloads{"here"});
  };
  expect_on(first);
  first.stop();
  expect_on(second);
  first.restart();
  second.stop();
  expect_on(first);
  EXPECT_TRUE(logs(absent + ": nothing answers (Connection refused)"));
}

}  // namespace
}  // namespace twind::ingest
