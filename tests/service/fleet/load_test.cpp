#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include "ingest/mqtt/mailboxes.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

/// Its messages wait in the link's outbox, as they do while the broker is away.
class CutOffHost : public FakeHost {
 public:
  ingest::MqttOutbox outbox;

 private:
  void publish(ingest::Message message) override { outbox.push(std::move(message)); }
};

class MuteHost : public FakeHost {
 public:
  using FakeHost::FakeHost;

 private:
  void publish(ingest::Message /*message*/) override {}
};

TEST(Load, TenMinutesWithNoBrokerQueueOneStateAndTheTwinPredictsOn) {
  CutOffHost host;
  for (int i = 0; i < 20; ++i) {
    host.send(0.1 * i, 0.1 * i, {{"voltage", 0}, {"speed", i % 2}});
  }
  host.send(2, 2, {{"voltage", 12}});
  host.run_until(5);
  const std::size_t waiting = host.outbox.backlog();
  EXPECT_EQ(waiting, 3U) << "a state, and a dropout for each signal";
  host.run_until(610);
  EXPECT_EQ(host.outbox.backlog(), waiting);
  EXPECT_EQ(host.outbox.dropped(), 0U);

  const Json state = Json::parse(host.outbox.next().value().payload);
  EXPECT_GE(state["time"], ingest::format_time(FakeHost::at(550)));
  EXPECT_EQ(state["signals"]["speed"]["status"], "predicted");
  // The motor's steady speed is V / (K + R b / K).
  const double friction = state["values"]["b"];
  EXPECT_NEAR(state["values"]["speed"].get<double>(), 12 / (0.05 + 2 * friction / 0.05), 0.01);
}

TEST(Load, EndlessNewIdsMeetACapACountAndOneLogLine) {
  MuteHost host("model = 'model.toml'\ntopic = 'plant/{id}'\n[inputs]\nflow = {}\n",
                "[inputs]\nflow = {}\n");
  std::ostringstream log;
  const auto usual = spdlog::default_logger();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "test", std::make_shared<spdlog::sinks::ostream_sink_st>(log)));
  const auto send = [&](std::size_t id, const char* flow) {
    host.service.receive(
        {.topic = fmt::format("plant/{}", id), .payload = flow, .arrival = host.clock});
  };
  for (std::size_t id = 0; id < kMostTwins + 1000; ++id) send(id, "1");
  send(0, "2");
  spdlog::set_default_logger(usual);

  EXPECT_EQ(host.service.size(), kMostTwins);
  EXPECT_EQ(host.counts().overflow, 1000);
  EXPECT_EQ(host.counts().accepted, kMostTwins + 1) << "the twins that it has go on";
  EXPECT_THAT(log.str(), testing::HasSubstr("at most 100000"));
  EXPECT_EQ(std::ranges::count(log.str(), '\n'), 1) << log.str();
}

}  // namespace
}  // namespace twind::service
