// A production line: against queueing theory, under any messages, and as a live twin.

#include <algorithm>
#include <cmath>
#include <iostream>

#include <gmock/gmock.h>

#include "service/files/models/line_file.hpp"
#include "sim_core/line/line_state.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::line {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

Layout layout_of(const std::string& text) {
  return service::read_line(service::parse_toml("kind = 'line'\n" + text, "line.toml"));
}

/// Orders, a queue, one machine and a sink.
std::string one_machine(const std::string& every, const std::string& machine) {
  return "sources.orders = { every = '" + every + "', to = 'inbox' }\nqueues.inbox = {}\n" +
         "sinks.done = {}\nsinks.scrap = {}\nmachines.M = { from = 'inbox', to = 'done', " +
         machine + " }";
}

double read(const Floor& floor, const std::string& name) {
  for (const Gauge& gauge : gauges_of(floor.layout())) {
    if (gauge.quantity.name == name) return gauge.read(floor);
  }
  throw std::out_of_range(name);
}

Floor after(const Layout& layout, Duration time) {
  Floor floor(layout, 1, Time());
  floor.allow_failures();
  floor.run(Time(time));
  return floor;
}

TEST(LineTheory, QueuesAgreeWithPollaczekAndKhinchine) {
  // At load r, with a cycle of variance v and mean m, the mean queue is r^2 (1 + v/m^2) / 2(1 - r).
  for (const auto& [cycle, variation] :
       {std::pair("exponential(6)", 1.0), std::pair("6", 0.0), std::pair("uniform(0, 12)", 1 / 3.0),
        std::pair("lognormal(6, 3)", 0.25), std::pair("triangular(0, 6, 12)", 1 / 6.0),
        std::pair("normal(6, 1.5)", 1 / 16.0)}) {
    const Layout layout =
        layout_of(one_machine("exponential(10)", std::string("cycle = '") + cycle + "'"));
    const Floor floor = after(layout, 2'000'000s);
    const double length = 0.36 * (1 + variation) / 0.8;
    std::cout << cycle << ": " << read(floor, "inbox.mean_length") << " for " << length << '\n';
    EXPECT_NEAR(read(floor, "inbox.mean_length") / length, 1, 0.05) << cycle;
    EXPECT_NEAR(read(floor, "lead_time") / (10 * length + 6), 1, 0.03) << cycle;
    EXPECT_NEAR(read(floor, "M.utilization"), 0.6, 0.006) << cycle;
  }
}

TEST(LineTheory, AvailabilityIsUptimeOverUptimeAndRepair) {
  const Layout layout = layout_of(
      "sinks.done = {}\n"
      "machines.M = { to = 'done', cycle = 50, uptime = 'exponential(900)', "
      "repair = 'lognormal(100, 30)' }");
  const Floor floor = after(layout, 5'000'000s);
  std::cout << "availability " << read(floor, "M.utilization") << '\n';
  EXPECT_NEAR(read(floor, "M.failed_share"), 0.1, 0.004);
  EXPECT_NEAR(read(floor, "throughput") * 50, read(floor, "M.utilization"), 1e-4);
}

TEST(LineTheory, BlockingWithNoBufferGivesTwoThirds) {
  const Layout layout = layout_of(
      "queues.gap.capacity = 0\nsinks.done = {}\n"
      "machines.A = { to = 'gap', cycle = 'exponential(1)' }\n"
      "machines.B = { from = 'gap', to = 'done', cycle = 'exponential(1)' }");
  const Floor floor = after(layout, 100'000s);
  EXPECT_NEAR(read(floor, "throughput"), 2.0 / 3, 0.007);
  EXPECT_NEAR(read(floor, "A.blocked_share"), 1.0 / 3, 0.007);
}

TEST(LineTheory, TheTimeLeftIsDrawnGivenTheTimeSpent) {
  for (const char* text : {"uniform(5, 15)", "triangular(5, 9, 15)", "lognormal(10, 3)",
                           "normal(10, 8)", "exponential(10)", "12"}) {
    const Distribution time = Distribution::parse(text, {});
    Random random(1);
    double drawn = 0, sifted = 0, all = 0, tries = 0;
    for (int i = 0; i < 10'000; ++i) {
      drawn += time.draw_rest(10, random) / 10'000;
      double whole = 0;
      for (; whole <= 10; ++tries) all += whole = time.draw(random);
      sifted += (whole - 10) / 10'000;
    }
    EXPECT_NEAR(drawn / sifted, 1, 0.045) << text;
    EXPECT_NEAR(all / tries / time.mean(), 1, 0.02) << text;
  }
}

void expect_consistent(const Floor& floor) {
  const Layout& layout = floor.layout();
  ASSERT_EQ(read(floor, "orders.count") + read(floor, "adjusted"),
            read(floor, "wip") + read(floor, "done.count") + read(floor, "scrap.count"));
  for (std::size_t m = 0; m < layout.machines.size(); ++m) {
    const Floor::Station& station = floor.stations()[m];
    ASSERT_EQ(station.status == Status::idle, station.mode == Mode::running && !station.part);
    if (station.status == Status::blocked) {
      const Floor::Stock& stock = floor.stocks()[*station.bound_for];
      ASSERT_EQ(stock.parts.size(), stock.capacity);
    }
    for (const std::uint32_t queue : layout.machines[m].from) {
      ASSERT_LE(floor.stocks()[queue].parts.size(), floor.stocks()[queue].capacity);
      ASSERT_TRUE(station.status != Status::idle || floor.stocks()[queue].parts.empty());
    }
  }
}

TEST(Line, PartsAreConservedUnderAnyMessages) {
  Layout layout =
      service::read_line(service::read_toml(TWIND_SOURCE_DIR "/examples/line/line.toml"));
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    layout.stores[2].capacity = seed % 3;
    layout.stores[4].capacity = seed % 4 < 2 ? 2 : kMostQueued;
    const bool corrects = seed % 2 == 0;
    Floor floor(layout, seed, Time());
    Random random(seed);
    for (int i = 0; i < 150; ++i) {
      floor.run(floor.now() + from_seconds(random.chance(0.3) ? 0 : random.uniform(0, 60)));
      const auto which = static_cast<std::uint32_t>(random.bits() % 5);
      const auto amount = static_cast<std::int64_t>(random.bits() % 9);
      if (!corrects || random.chance(0.4)) {
        floor.set_mode(which, static_cast<Mode>(amount % 6 < 3 ? amount % 3 : 0));
      } else if (random.chance(0.5)) {
        const std::int64_t count = std::max(floor.stations()[which].count + amount - 4, 0L);
        floor.correct_count(which, count);
        ASSERT_EQ(floor.stations()[which].count, count);
      } else {
        const Floor::Stock& stock = floor.stocks()[which];
        floor.correct_length(which, static_cast<std::size_t>(amount));
        ASSERT_EQ(stock.parts.size(), std::min(static_cast<std::size_t>(amount), stock.capacity));
      }
      ASSERT_NO_FATAL_FAILURE(expect_consistent(floor));
    }
    EXPECT_TRUE(corrects || floor.adjusted() == 0);
    EXPECT_GT(read(floor, "orders.count"), 0);
  }
}

TEST(Line, WarnsOfDeadEndsLocksAndOverload) {
  EXPECT_THAT(warnings_of(service::read_line(
                  service::read_toml(TWIND_SOURCE_DIR "/examples/line/line.toml"))),
              testing::IsEmpty());
  const auto warnings =
      warnings_of(layout_of("sources.orders = { every = 5, to = 'a' }\nsinks.done = {}\n"
                            "queues = { a = { capacity = 2 }, end = {}, unfed = {} }\n"
                            "machines.M = { from = ['a', 'unfed'], to = { a = 0.1, end = 0.4, done "
                            "= 0.5 }, cycle = 9 }"));
  for (const char* words :
       {"'end' is a dead end", "'unfed' never gets", "'a' is in a loop", "'M' is overloaded"}) {
    EXPECT_THAT(warnings, Contains(HasSubstr(words)));
  }
}

TEST(Line, ABadFileNamesItsLineAndRemedy) {
  for (const auto& [machine, words] :
       {std::pair("cycle = 'expo(3)'", "line.toml:6: 'expo(3)' is no time"),
        std::pair("cycle = 'uniform(3, 1)'", "write uniform(low, high)"),
        std::pair("cycle = 0", "has a mean of 0"), std::pair("cycle = 1, uptime = 9", "no repair"),
        std::pair("cycle = 1, on_failure = 'inbx'", "did you mean 'inbox'")}) {
    const std::string text = one_machine("1", machine);
    EXPECT_THAT([&] { layout_of(text); }, testing::ThrowsMessage<InputError>(HasSubstr(words)));
  }
}

/// Endless material, a press of 10 s, room for two, and a packer of 4 s.
class LiveLine : public testing::Test {
 protected:
  void start(const std::string& more = "", const std::string& cycle = "10") {
    host_.emplace(
        "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n" + more,
        "kind = 'line'\nqueues = { belt = { capacity = 2 }, rework = {} }\nsinks.done = {}\n"
        "machines.press = { to = 'belt', cycle = '" +
            cycle +
            "' }\n"
            "machines.pack = { from = ['rework', 'belt'], to = 'done', cycle = 4, "
            "on_failure = 'rework', uptime = '1000d', repair = 100 }");
  }

  void tell(double arrival, double stamp, const char* machine, const char* status) {
    host_->send(arrival, stamp, {{"machine_id", machine}, {"new_status", status}});
  }

  service::Json at(double seconds) {
    host_->run_until(seconds);
    return host_->ask("get")["values"];
  }

  std::optional<service::FakeHost> host_;
};

TEST_F(LiveLine, RunsFromLaunchByItsOwnEvents) {
  start();
  EXPECT_EQ(at(105)["done.count"], 10);
  const service::Json state = host_->on("twind/m/state").back();
  EXPECT_EQ(state["time"], "2026-03-01T10:01:45.000Z");
  EXPECT_EQ(state["status"], "live");
  EXPECT_EQ(state["values"]["pack.status"], "idle");
  EXPECT_EQ(state["values"]["bottleneck"], "press");
  EXPECT_EQ(state["values"]["lead_time"], 14);
}

TEST_F(LiveLine, AFailureSpreadsUpTheLineUntilItIsToldOfTheRepair) {
  start();
  tell(12, 12, "pack", "FAILED");
  tell(13, 13, "pack", "failed");
  service::Json values = at(500);
  EXPECT_EQ(values["pack.status"], "failed");
  EXPECT_EQ(values["press.status"], "blocked");
  EXPECT_EQ(values["rework.length"], 1);
  EXPECT_EQ(values["done.count"], 0);
  tell(500, 500, "pack", "running");
  EXPECT_EQ(at(504)["done.count"], 1);
  tell(507, 507, "press", "off");  // With 7 s of its part to go.
  tell(600, 600, "press", "running");
  EXPECT_EQ(at(606.9)["press.count"], 4);
  EXPECT_EQ(at(607)["press.count"], 5);
}

TEST_F(LiveLine, AFailureAndItsRepairAreEventsThatLateNewsCanMove) {
  start();
  tell(10, 10, "pack", "failed");
  tell(11, 11, "pack", "failed");
  tell(12, 12, "press", "off");
  tell(40, 40, "pack", "running");
  tell(50, 50, "pack", "failed");
  host_->run_until(55);
  EXPECT_THAT(host_->events(), testing::ElementsAre("failed pack", "repaired pack", "failed pack"));
  EXPECT_EQ(host_->on("twind/m/events")[1]["message"], "pack runs again after 30 s");

  tell(60, 5, "pack", "failed");  // It only moves the first failure.
  host_->run_until(65);
  EXPECT_EQ(host_->events().size(), 3);
  tell(70, 20, "pack", "running");
  tell(70, 30, "pack", "failed");
  host_->run_until(75);
  EXPECT_EQ(host_->events().size(), 5);
}

TEST_F(LiveLine, LateNewsTakesPartsBack) {
  start();
  EXPECT_EQ(at(105)["done.count"], 10);
  tell(105, 45, "press", "failed");
  EXPECT_EQ(at(105)["done.count"], 4);
}

TEST_F(LiveLine, NewsFromBeforeLaunchSetsTheStatusAndMakesNoPast) {
  start();
  tell(25, -100, "pack", "failed");
  tell(25, -200, "pack", "running");
  EXPECT_EQ(at(25)["pack.status"], "failed");
  EXPECT_EQ(at(25)["press.count"], 2);
  EXPECT_EQ(host_->ask("history")["time"][0], "2026-03-01T10:00:00.000Z");
}

TEST(Line, ACounterThatStandsStillUndoesOnlyWhatCameAfterIt) {
  const Layout layout =
      service::read_line(service::read_toml(TWIND_SOURCE_DIR "/examples/line/line.toml"));
  Floor floor(layout, 1, Time());
  floor.run(Time(600s));
  const std::int64_t count = floor.stations()[4].count;
  const double done = read(floor, "done.count"), scrap = read(floor, "scrap.count");
  for (Time time(600s); time < Time(2h); time += 10s) {
    floor.run(time);
    floor.correct_count(4, count);
  }
  EXPECT_EQ(read(floor, "done.count"), done);
  EXPECT_EQ(read(floor, "scrap.count"), scrap);
}

TEST_F(LiveLine, AnUnknownMachineOrStatusIsCounted) {
  start("[status]\nmachine = 'm'\nfield = 's'\nwords.failed = ['down', 3]\nnames.press = 7");
  host_->send(1, 1, {{"m", "drill"}, {"s", "down"}});
  host_->send(1, 1, {{"m", "pack"}, {"s", "sleepy"}});
  host_->send(1, 1, {{"m", 7}, {"s", 3}});
  EXPECT_EQ(host_->counts().malformed, 2);
  EXPECT_EQ(at(2)["press.status"], "failed");
}

TEST_F(LiveLine, ACounterAndALevelKeepItInStep) {
  start(
      "[sensors]\n'press.count' = { field = 'n', timeout = '30s', dropout = 'stale' }\n"
      "level = { measures = 'belt.length', timeout = false }");
  for (int part = 0; part <= 10; ++part)
    host_->send(25.3 * part, 25.3 * part, {{"n", 7000 + part}});
  EXPECT_EQ(at(253)["press.count"], 10);
  EXPECT_NEAR(at(253)["done.count"], 10, 1);
  host_->send(255, 255, {{"n", 0}, {"level", 2}});  // The counter was reset.
  EXPECT_EQ(at(255)["press.count"], 10);
  EXPECT_EQ(at(255)["belt.length"], 2);
  host_->send(256, 256, {{"n", 3}});
  EXPECT_EQ(at(256)["press.count"], 13);
  host_->send(257, 257, {{"n", 7011}});  // No, the zero was a glitch.
  EXPECT_EQ(at(257)["press.count"], 13);
  EXPECT_EQ(at(290)["press.count"], nullptr);
}

TEST_F(LiveLine, AForecastSaysWhenAnOrderWillBeDone) {
  start();
  host_->run_until(5);
  const auto when = [&](const std::string& plan) {
    return host_
        ->ask("forecast", R"({"horizon": "1h", "members": 3, "step": "30min", "plan": [)" + plan +
                              R"(], "watch": {"order": "done.count >= 50"}})")
        .at("watch")["order"]["p50"];
  };
  EXPECT_EQ(when(""), 499);
  EXPECT_EQ(when(R"({"after": 0, "values": {"press.cycle": 5}})"), 251.5);
  const std::string fail = R"({"after": 0, "values": {"pack.status": "failed"}})";
  EXPECT_EQ(when(fail), 499 + 75);  // The belt and the press hold three parts of its 100 s.
  EXPECT_EQ(when(fail + R"(, {"after": 0, "values": {"belt.capacity": 20}})"), 499);
  EXPECT_EQ(when(fail + R"(, {"after": 300, "values": {"pack.failed": 0}})"), 499 + 275);
  EXPECT_EQ(when(fail + R"(, {"after": 900, "values": {"pack.status": "off"}},
                              {"after": 999, "values": {"pack.status": "running"}})"),
            499 + 75);
}

TEST_F(LiveLine, AForecastDrawsTheFutureAgain) {
  start("", "uniform(10, 30)");
  host_->run_until(8);
  const service::Json first = host_->ask("forecast", R"({"horizon": 30, "step": 30, "members": 1000,
      "watch": {"first": "press.count >= 1"}})")["watch"]["first"];
  EXPECT_NEAR(first["p05"], 3, 0.5);
  EXPECT_NEAR(first["p50"], 12, 1);
  EXPECT_NEAR(first["p95"], 21, 0.5);
}

TEST(Line, AnOverloadedQueueStopsAtItsLimit) {
  const LineBlueprint blueprint(layout_of(one_machine("10ms", "cycle = '1h'")));
  const auto state = blueprint.make_state({"m"});
  Notices notices;
  feed(*state, *blueprint.launch(Time()), notices);
  settle(*state, Time(1100s), notices);
  EXPECT_EQ(read(static_cast<const LineState&>(*state).floor(), "inbox.length"), kMostQueued);
  ASSERT_EQ(notices.size(), 1);
  EXPECT_THAT(notices[0].message, HasSubstr("'inbox' has reached the limit"));
}

}  // namespace
}  // namespace twind::line
