// Twins with thousands of signals, topics, filters, ids and outputs lose no reading.

#include <gmock/gmock.h>

#include "service/fleet/absences.hpp"
#include "service/twin/timers.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/fleet/wide_plant.hpp"

namespace twind::service {
namespace {

constexpr int kWide = 5000;

/// What a twin knows after three seconds of readings and a reload.
Report after_traffic(Width width, const std::string& id = "m") {
  const WidePlant plant(width, kWide);
  const TwinSpecs specs = plant.load();
  FakeHost host(specs);
  for (int second = 0; second < 3; ++second) {
    host.run_until(second - 0.001);
    host.clock = FakeHost::at(second);
    for (const ingest::Message& message : plant.messages(second)) host.service.receive(message);
  }
  host.service.reload(specs);
  EXPECT_EQ(host.counts().accepted, 3 * kWide);
  EXPECT_EQ(host.counts().malformed, 0);
  Report report;
  host.service.find(id)->present(host.clock, host.clock, report);
  for (const SignalReport& signal : report.signals) EXPECT_EQ(signal.last, FakeHost::at(2));
  return report;
}

TEST(Widths, TheSameReadingsGiveTheSameStateHoweverTheyAreSent) {
  const Report first = after_traffic(Width::keys);
  for (const Width width : {Width::sparse_keys, Width::topics, Width::each, Width::where}) {
    const Report report = after_traffic(width);
    EXPECT_EQ(report.values, first.values);
    EXPECT_EQ(report.sd, first.sd);
  }
  EXPECT_NEAR(after_traffic(Width::outputs).values[0], first.values[0], 1e-4);
}

TEST(Widths, AnIdInAKeyGetsWhatAFileOfItsOwnDoes) {
  const Report by_key = after_traffic(Width::ids, "s4321");
  EXPECT_EQ(by_key.values, after_traffic(Width::files, "s4321").values);
  EXPECT_NE(by_key.values[0], 20);
}

TEST(Widths, EachInputIsPublishedUnderItsOwnName) {
  const WidePlant plant(Width::inputs, kWide);
  FakeHost host(plant.load());
  const ingest::Message message = plant.messages(0)[0];
  host.receive(0, message);
  host.run_until(1.5);
  const auto sent = nlohmann::json::parse(message.payload);
  const auto last = std::ranges::find(host.published.rbegin(), host.published.rend(),
                                      "twind/m/state", &ingest::Message::topic);
  const auto state = nlohmann::json::parse(last->payload);
  ASSERT_EQ(state["signals"].size(), kWide);
  for (const auto& [name, signal] : state["signals"].items()) {
    ASSERT_EQ(state["values"][name], sent[name]);
    ASSERT_EQ(signal["status"], "ok");
  }
}

TEST(Widths, SignalsThatTakeTurnsOnATopicAreNotCalledAbsent) {
  const WidePlant plant(Width::where, 100);
  ingest::Decoder decoder(plant.load()[0]->sources);
  Absences absences(decoder);
  std::vector<std::uint32_t> overdue;
  for (int second = 0; second < 3; ++second) {
    for (const ingest::Message& message : plant.messages(second)) {
      if (message.payload.find(R"("s7")") != std::string::npos) continue;
      std::ranges::copy(absences.note(decoder, decoder.decode(message)),
                        std::back_inserter(overdue));
    }
  }
  EXPECT_THAT(overdue, testing::ElementsAre(7));
}

TEST(Widths, TimersRingByTimeAndThenBySubject) {
  Random random(1);
  Timers timers(100);
  std::vector<std::pair<Time, std::uint32_t>> wanted, rung;
  for (std::uint32_t subject = 0; subject < 100; ++subject) {
    timers.set(subject, FakeHost::at(random.uniform(0, 20)));
    timers.set(subject, FakeHost::at(std::floor(random.uniform(0, 20))));
    if (timers.time_of(subject) > FakeHost::at(15)) continue;
    wanted.emplace_back(timers.time_of(subject), subject);
  }
  std::ranges::sort(wanted);
  timers.run(FakeHost::at(15), [&](std::uint32_t one, Time time) { rung.emplace_back(time, one); });
  EXPECT_EQ(rung, wanted);
}

}  // namespace
}  // namespace twind::service
