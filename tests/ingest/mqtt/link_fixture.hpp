#pragma once

#include <array>
#include <random>

#include <gtest/gtest.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

#include "ingest/mqtt/paho/fast_path.hpp"
#include "tests/support/client.hpp"
#include "tools/process/private_broker.hpp"

namespace twind::ingest {

/// Keeps all that is logged, down to the trace level.
class Link : public testing::Test {
 protected:
  Link() {
    auto sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(folder_.file("log"));
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("test", sink));
    spdlog::set_level(spdlog::level::trace);
    spdlog::flush_on(spdlog::level::trace);
  }
  ~Link() override { spdlog::set_default_logger(usual_logger_); }

  testing::AssertionResult logs(std::string_view words) const {
    const bool found =
        eventually([&] { return folder_.read("log").find(words) != std::string::npos; });
    return testing::AssertionResult(found) << "the log is: " << folder_.read("log");
  }

  // What mosquitto's own client prints for the first message on a topic.
  static std::string first_on(const tools::PrivateBroker& broker, const std::string& topic) {
    return run({"mosquitto_sub", "-L", broker.url() + "/" + topic, "-C", "1", "-W", "20"}).out;
  }

  /// A link that reads in bulk sends itself packets of all kinds and sizes. Each must come back
  /// once and unchanged, in the order of its QoS. Gives how many took the fast path.
  static std::uint64_t echo_in_bulk(LinkOptions options) {
    options.filters = {"0/+", "0/#", "1/+"};  // So those at QoS 0 come with a copy.
    MqttLink link(std::move(options));
    link.read_in_bulk(true);
    const std::uint64_t before = messages_on_fast_path();
    std::mt19937 random(7);
    std::array<std::vector<std::string>, 2> sent, came;
    const auto note = [](auto& lists, const Message& message) {
      lists.at(message.qos)
          .push_back(message.topic + ' ' + message.response_topic + ' ' + message.correlation +
                     ' ' + std::to_string(std::hash<std::string>()(message.payload)));
    };
    constexpr std::size_t kCount = 1000;
    for (std::size_t i = 0; i < kCount; ++i) {
      const int qos = random() % 10 == 0 ? 1 : 0;
      // Its bytes look like headers, should one be sought in the wrong place.
      Message message{std::to_string(qos) + '/' + std::to_string(i),
                      std::string(random() % (i % 50 == 0 ? 40'000 : 200), '\x30'), false, qos};
      if (random() % 4 == 0) message.response_topic = message.correlation = std::to_string(i);
      note(sent, message);
      EXPECT_TRUE(link.publish(std::move(message)));
    }
    EXPECT_TRUE(eventually([&] {
      for (const Message& message : link.drain().messages) note(came, message);
      return came[0].size() + came[1].size() >= kCount;
    }));
    EXPECT_EQ(came, sent);
    return messages_on_fast_path() - before;
  }

  TempFolder folder_;
  std::shared_ptr<spdlog::logger> usual_logger_ = spdlog::default_logger();
};

}  // namespace twind::ingest
