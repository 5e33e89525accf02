// What the default rollback window takes, what it names, and what bounds it.

#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

const std::string kMeterModel = "inputs.flow = 0\nstates.total = { rate = 'flow / 60' }";
const std::string kMeterTwin = "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n";

struct SlowMeter : FakeHost {
  explicit SlowMeter(const std::string& more = "inputs.flow = {}")
      : FakeHost(kMeterTwin + more, kMeterModel) {}

  double total() { return ask("get").at("values").at("total"); }

  /// A flow of 1 in each of the first ten minutes, and then none.
  void live_for_ten_minutes() {
    for (int minute = 0; minute <= 10; ++minute) {
      send(60 * minute, 60 * minute, {{"flow", minute < 10 ? 1 : 0}});
    }
  }

  void receive_queued(const Json& fields, Duration queued) {
    service.receive(
        {.topic = "plant/m", .payload = fields.dump(), .arrival = clock, .queued = queued});
  }
};

TEST(Window, AWeekOfBacklogIsTakenNewestFirstWhileLiveReadingsGoOn) {
  constexpr int kWeek = 7 * 1440;
  SlowMeter meter;
  meter.live_for_ten_minutes();
  double now = 60 * (kWeek + 11);
  for (int minute = kWeek + 10; minute > 10; --minute, now += 0.125) {
    if (std::fmod(now, 60) == 0) meter.send(now, now, {{"flow", 0}});
    meter.clock = FakeHost::at(now);
    meter.receive_queued(
        {{"flow", 2}, {"timestamp", ingest::format_time(FakeHost::at(60 * minute))}}, {});
  }
  EXPECT_EQ(meter.counts().accepted, meter.counts().samples);
  EXPECT_NEAR(meter.total(), 10 + 2 * kWeek, 1e-3);
}

TEST(Window, AMismatchAfterAnOutageWaitsForTheBacklogThatMayExplainIt) {
  for (const bool explained : {true, false}) {
    SlowMeter meter(
        "inputs.flow = {}\nstates.total = { sd = 1, drift = 0 }\nsensors.total.noise = 0.1");
    const auto send = [&](double arrival, int minute) {
      const double total = std::max(minute - 30, 0) + 0.05 * std::sin(minute);
      meter.send(arrival, 60 * minute, {{"flow", minute < 30 ? 0 : 1}, {"total", total}});
    };
    for (int minute = 0; minute < 20; ++minute) send(60 * minute, minute);
    for (int minute = 200; minute >= (explained ? 20 : 100); --minute) {
      send(60 * 200 + (200 - minute) * 0.1, minute);
    }
    EXPECT_THAT(meter.events(), testing::Not(Contains("mismatch total")));
    meter.run_until(60 * 200 + 40);
    EXPECT_EQ(std::ranges::count(meter.events(), "mismatch total"), explained ? 0 : 1);
  }
}

TEST(Window, AGapThatNothingFillsIsGivenUpOn) {
  SlowMeter meter;
  meter.live_for_ten_minutes();
  for (int minute = 70; minute < 70 + 600; ++minute)
    meter.send(60 * minute, 60 * minute, {{"flow", 0}});
  const Journal& journal = meter.service.find("m")->timeline().journal();
  EXPECT_GT(journal.size(), 600);
  for (int minute = 670; minute < 900; ++minute)
    meter.send(60 * minute, 60 * minute, {{"flow", 0}});
  EXPECT_LT(journal.size(), 60);
}

TEST(Window, AStatedRollbackOrBacklogIsNotStretched) {
  for (const char* key : {"sync.rollback = '10s'", "sync.backlog = '1h'"}) {
    SlowMeter meter(std::string("inputs.flow = {}\n") + key);
    meter.live_for_ten_minutes();
    meter.send(3 * 3600, 3 * 3600, {{"flow", 0}});
    meter.send(3 * 3600 + 1, 3600, {{"flow", 1}});
    EXPECT_EQ(meter.counts().too_late, 1) << key;
  }
}

TEST(Window, StampsThatStayHoursBehindAreNamedAndNotShownAsLive) {
  for (const int batch : {1, 20}) {
    SlowMeter meter;
    for (int second = 0; second < 100; second += batch) {
      for (int i = batch; i > 0; --i) meter.send(second, second - i - 7200, {{"flow", 1}});
    }
    meter.run_until(102);
    const std::vector<std::string> events = meter.events();
    EXPECT_EQ(std::ranges::count(events, "clock flow"), 1);
    EXPECT_THAT(meter.on("twind/m/events"),
                Contains(testing::ResultOf([](const Json& event) { return event.dump(); },
                                           HasSubstr("stay 2 h behind"))));
    EXPECT_EQ(meter.ask("get").at("status"), "degraded");
  }
}

TEST(Window, AStatedBacklogSaysThatSuchADelayIsUsual) {
  SlowMeter meter("inputs.flow = {}\nsync.backlog = '3h'");
  for (int second = 0; second < 100; ++second) meter.send(second, second - 7200, {{"flow", 1}});
  EXPECT_THAT(meter.events(), testing::IsEmpty());
  EXPECT_EQ(meter.ask("get").at("status"), "live");
}

TEST(Window, AFleetWithDeadSensorsKeepsNoMoreThanItsShare) {
  const WindowLimits alone = WindowLimits::of_fleet(10'000, 1'000'000);
  const WindowLimits shared = WindowLimits::of_fleet(10'000, 100'000'000);
  EXPECT_EQ(alone.waiting, WindowLimits().waiting);
  EXPECT_EQ(10'000 * shared.waiting, 4'000'000);
  EXPECT_EQ(10'000 * shared.most, 48'000'000);
  for (const WindowLimits& limits : {alone, shared}) {
    Counts counts;
    const auto spec = FakeHost::load(kMotorTwin);
    Twin twin(*spec, {"m"}, counts);
    twin.limit_window(limits);
    std::vector<Sample> entered;
    Report report;
    for (int i = 0; i < 5000; ++i) {
      const Time now = FakeHost::at(i);
      twin.receive(std::array{ingest::Reading{"", 0, ingest::Stamp{now}, 12.0}}, {now}, entered);
      twin.present(now, now, report);
    }
    const std::size_t kept = twin.timeline().journal().size();
    EXPECT_GE(kept, std::min<std::size_t>(limits.waiting, 5000));
    EXPECT_LE(kept, 2 * limits.waiting);
  }
}

TEST(Queued, ReadingsWithNoStampAreCountedAndTheLastInputHolds) {
  FakeHost host;
  for (int second = 0; second < 10; ++second) {
    host.receive(second, {.topic = "plant/m", .payload = R"({"voltage": 12, "speed": 171})"});
  }
  host.run_until(1800);
  for (int i = 0; i < 30; ++i) {
    host.receive(1800, {.topic = "plant/m",
                        .payload = Json{{"voltage", i}, {"speed", 5}}.dump(),
                        .queued = 30min});
  }
  EXPECT_EQ(host.counts().too_late, 60);
  EXPECT_THAT(host.events(), Contains("clock voltage"));
  const Json state = host.ask("get");
  EXPECT_EQ(state["values"]["voltage"], 29);
  EXPECT_EQ(state["signals"]["speed"]["age"], 1791);
}

TEST(Queued, AWaitShorterThanTheUsualGapCostsNothing) {
  SlowMeter meter;
  for (int minute = 0; minute < 5; ++minute) {
    meter.receive(60 * minute, {.topic = "plant/m", .payload = R"({"flow": 1})"});
  }
  meter.run_until(310);
  meter.receive_queued({{"flow", 0}}, 20s);
  EXPECT_EQ(meter.counts().accepted, 6);
}

TEST(Queued, ADeviceClockPlacesThemUnlessTheDeviceHasRestarted) {
  SlowMeter meter("inputs.flow = {}\ntime = { field = 'up', unit = 's', clock = 'device' }");
  for (int second = 0; second < 10; ++second) {
    meter.run_until(second);
    meter.receive_queued({{"flow", 0}, {"up", 5000 + second}}, {});
  }
  meter.run_until(1810);
  meter.receive_queued({{"flow", 1}, {"up", 5600}}, 30min);
  meter.receive_queued({{"flow", 0}, {"up", 6200}}, 30min);
  EXPECT_NEAR(meter.total(), 10, 1e-6);
  EXPECT_EQ(meter.counts().too_late, 0);
  meter.receive_queued({{"flow", 0}, {"up", 20}}, 30min);
  EXPECT_EQ(meter.counts().too_late, 1);
}

TEST(Queued, ASetExpiresAndAGetDoesNot) {
  SlowMeter meter;
  meter.service.allow_set();
  meter.live_for_ten_minutes();
  const auto ask = [&](const std::string& verb, const std::string& body, Duration queued) {
    meter.service.receive(
        {.topic = "twind/m/" + verb, .payload = body, .arrival = meter.clock, .queued = queued});
    return meter.on("twind/m/reply").back();
  };
  EXPECT_THAT(ask("set", R"({"reset": true})", 3h).value("error", ""), HasSubstr("expired"));
  EXPECT_NEAR(ask("get", "", 3h)["values"]["total"], 10, 1e-6);
  EXPECT_EQ(ask("set", R"({"reset": true})", 3s)["values"]["total"], 0);
}

}  // namespace
}  // namespace twind::service
