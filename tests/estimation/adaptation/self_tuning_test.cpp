// The figures of docs/reference/filter.md.

#include <cmath>
#include <iostream>
#include <numbers>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/ensemble/forecasts.hpp"
#include "tests/estimation/exact_motor.hpp"

namespace twind::estimation {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kRuns = 8;

/// Other units for time and for what is measured.
struct Units {
  double second = 1, size = 1, zero = 0;
};

struct Outcome {
  Score estimate, hidden;
  double bands = 0, held = 0, half_widths = 0;
  double noise = 0;  ///< The sum of those that the runs ended with.
};

enum class Room { exact, process_noise, sun, stronger_heater };

/// Two weeks of a room that is read every five minutes, with six-hour forecasts.
void run_room(Room room, bool states_noise, std::uint64_t seed, Units units, Outcome& outcome) {
  constexpr int kDay = 288, kRows = 14 * kDay, kAhead = 72;
  constexpr std::size_t kMembers = 200;
  const auto heat = [](int row) { return row % kDay >= 72 && row % kDay < 264 ? 2500.0 : 0; };
  const auto wave = [](int row) { return std::sin(2 * std::numbers::pi * row / kDay); };
  const auto time = [&](int row) { return 300.0 * row * units.second; };
  Random random(seed);
  std::vector<double> truth{15};
  double sunny = 0;
  for (int row = 0; row < kRows; ++row) {
    if (row % kDay == 0) sunny = room == Room::sun ? random.uniform(0, 6) : 0;
    const double target = 5 + 4 * wave(row) + sunny * std::max(wave(row - 72), 0.0) +
                          0.006 * heat(row) * (room == Room::stronger_heater ? 1.2 : 1);
    truth.push_back(target + (truth.back() - target) * std::exp(-1.0 / 60) +
                    (room == Room::process_noise ? 0.03 * random.normal() : 0));
  }
  for (double& value : truth) value = value * units.size + units.zero;

  BenchTwin twin(
      fmt::format("inputs = {{ heat = 0, out = 0 }}\nstates.T = {{ value = {2:e}, rate = '({1} * "
                  "(out + 0.006*heat) + {2} - T) / {0}' }}",
                  18000 * units.second, units.size, units.zero));
  twin.input("heat").input("out").sensor("T", states_noise ? 0.1 * units.size : 0);
  for (int row = 0; row < kRows; ++row) {
    const auto now = static_cast<std::size_t>(row);
    twin.take(time(row), 0, heat(row));
    twin.take(time(row), 1, 5 + 4 * wave(row));
    twin.take(time(row), 2, truth[now] + 0.1 * units.size * random.normal());
    if (row < kRows / 8) continue;
    outcome.estimate.add((twin.value("T") - truth[now]) / units.size, twin.sd("T") / units.size);
    if (row % 107 != 0 || row + kAhead > kRows) continue;
    ForecastSpec asked = spec(from_seconds(time(kAhead)), 1, kMembers);
    asked.seed = now;
    for (int later = row + 1; later < row + kAhead; ++later) {
      asked.plan.push_back(setting(twin, time(later), "heat", heat(later)));
      asked.plan.push_back(setting(twin, time(later), "out", 5 + 4 * wave(later)));
    }
    const Numbers members = at(twin, forecast(twin, asked), "T", 1, kMembers);
    const double low = percentile(members, 0.05), high = percentile(members, 0.95);
    ++outcome.bands;
    outcome.held += low <= truth[now + kAhead] && truth[now + kAhead] <= high ? 1 : 0;
    outcome.half_widths += (high - low) / 2 / units.size;
  }
  outcome.noise += twin.report().signals[2].noise / units.size;
}

/// A minute at 100 Hz, through steps of the voltage.
void run_motor(double friction, bool states_noise, std::uint64_t seed, double second,
               Outcome& outcome) {
  BenchTwin twin("dc_motor");
  twin.tune("L", {.value = 0.004 * second}).tune("J", {.value = 5e-4 * second});
  twin.input("voltage").sensor("speed", states_noise ? 2 : 0);
  ExactMotor motor{.friction = friction};
  Random random(seed);
  for (std::size_t row = 0; row < 6000; ++row) {
    const double volts = std::array{12, 6, 18, 9, 15, 3}[row / 500 % 6];
    const double time = static_cast<double>(row) * 0.01 * second;
    twin.take(time, 0, volts);
    twin.take(time, 1, motor.speed + 2 * random.normal());
    if (row >= 750) {
      outcome.estimate.add(twin.value("speed") - motor.speed, twin.sd("speed"));
      outcome.hidden.add(twin.value("current") - motor.current, twin.sd("current"));
    }
    motor.run(volts, 0.01);
  }
  outcome.noise += twin.report().signals[1].noise;
}

void expect_honest(const Outcome& outcome, double most_rms, bool exact, double noise) {
  const Score& score = outcome.estimate;
  std::cout << fmt::format("rms {:.3g}, sd {:.3g}, within 2 sd {:.3f}, noise {:.3g}\n", score.rms(),
                           score.sd(), score.coverage(), outcome.noise / kRuns);
  EXPECT_LE(score.rms(), most_rms);
  EXPECT_GE(score.coverage(), 0.88);
  EXPECT_TRUE(exact || score.sd() <= 2 * score.rms());
  EXPECT_NEAR(outcome.noise / kRuns, noise, 0.1 * noise);
}

struct RoomCase {
  Room room;
  double most_rms, most_half_width;
};

TEST(SelfTuning, ARoomIsEstimatedAndForecastHonestly) {
  for (const bool states_noise : {true, false}) {
    for (const auto [room, most_rms, most_half_width] : {RoomCase{Room::exact, 0.03, 0.15},
                                                         {Room::process_noise, 0.0765, 0.45},
                                                         {Room::sun, 0.069, 2.85},
                                                         {Room::stronger_heater, 0.075, 2.85}}) {
      SCOPED_TRACE(fmt::format("room {}, noise stated: {}", static_cast<int>(room), states_noise));
      Outcome outcome;
      for (std::uint64_t seed = 1; seed <= kRuns; ++seed)
        run_room(room, states_noise, seed, {}, outcome);
      expect_honest(outcome, most_rms, room == Room::exact, 0.1);
      const double held = outcome.held / outcome.bands,
                   half_width = outcome.half_widths / outcome.bands;
      std::cout << fmt::format("  bands hold {:.3f}, half-width {:.3g}\n", held, half_width);
      EXPECT_GE(held, 0.8);
      EXPECT_TRUE(room == Room::exact || held <= 0.97);
      EXPECT_LE(half_width, most_half_width);
    }
  }
}

TEST(SelfTuning, AMotorIsEstimatedHonestlyWhateverItsFriction) {
  for (const bool states_noise : {true, false}) {
    for (const auto& [friction, most_rms] :
         {std::pair(5e-4, 0.2), {5.5e-4, 0.84}, {6.5e-4, 1.125}}) {
      SCOPED_TRACE(fmt::format("friction {}, noise stated: {}", friction, states_noise));
      Outcome outcome;
      for (std::uint64_t seed = 1; seed <= kRuns; ++seed)
        run_motor(friction, states_noise, seed, 1, outcome);
      expect_honest(outcome, most_rms, friction == 5e-4, 2);
      std::cout << fmt::format("  current within 2 sd {:.3f}\n", outcome.hidden.coverage());
      EXPECT_GE(outcome.hidden.coverage(), 0.88);
    }
  }
}

TEST(SelfTuning, NoUnitMatters) {
  for (const bool states_noise : {true, false}) {
    Outcome room, motor;
    run_room(Room::sun, states_noise, 1, {}, room);
    run_motor(5.5e-4, states_noise, 1, 1, motor);
    for (const Units units : {Units{1000, 1, 0}, {0.001, 1, 0}, {1, 1800, 32}}) {
      SCOPED_TRACE(fmt::format("{} s, noise stated: {}", units.second, states_noise));
      Outcome other_room, other_motor;
      run_room(Room::sun, states_noise, 1, units, other_room);
      run_motor(5.5e-4, states_noise, 1, units.second, other_motor);
      EXPECT_NEAR(other_room.estimate.rms() / room.estimate.rms(), 1, 1e-3);
      EXPECT_NEAR(other_room.estimate.sd() / room.estimate.sd(), 1, 1e-3);
      EXPECT_NEAR(other_room.half_widths / room.half_widths, 1, 1e-2);
      EXPECT_NEAR(other_motor.estimate.rms() / motor.estimate.rms(), 1, 1e-3);
      EXPECT_NEAR(other_motor.hidden.sd() / motor.hidden.sd(), 1, 1e-2);
    }
  }
}

/// The twin of the README, beside a motor at 12 V that is read at 100 Hz.
struct ReadmeMotor {
  explicit ReadmeMotor(std::uint64_t seed, double noise = 2) : random(seed) {
    twin.tune("b", {.value = 5.5e-4, .sd = 1e-4}).input("voltage").sensor("speed", noise);
  }

  void read(int readings) {
    for (int i = 0; i < readings; ++i) {
      motor.run(12, 0.01);
      twin.take(time += 0.01, 0, 12);
      twin.take(time, 1, motor.speed + 2 * random.normal());
    }
  }

  int readings_until_an_event() {
    const std::size_t before = twin.notices.size();
    int readings = 0;
    for (; twin.notices.size() == before && readings < 2000; ++readings) read(1);
    return readings;
  }

  BenchTwin twin{"dc_motor"};
  ExactMotor motor;
  Random random;
  double time = 0;
};

TEST(SelfTuning, FrictionIsLearnedAndALoadIsStillAnnounced) {
  double worst_friction = 0, worst_speed = 0;
  int worst_delay = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    ReadmeMotor rig(seed);
    rig.read(1000);
    worst_friction = std::max(worst_friction, std::abs(rig.twin.value("b") / 5e-4 - 1));
    Score speed;
    for (int i = 0; i < 1000; ++i) {
      rig.read(1);
      speed.add(rig.twin.value("speed") - rig.motor.speed, 0);
    }
    worst_speed = std::max(worst_speed, speed.rms());
    for (int step = 0; step < 2; ++step) {
      rig.motor.load += 0.05;
      worst_delay = std::max(worst_delay, rig.readings_until_an_event());
      rig.read(1000);
    }
    EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch", "mismatch")) << seed;
  }
  std::cout << fmt::format("at worst: friction {:.2g}%, speed {:.2g} rad/s, {} readings\n",
                           100 * worst_friction, worst_speed, worst_delay);
  EXPECT_LT(worst_friction, 0.01);
  EXPECT_LT(worst_speed, 0.2);
  EXPECT_LE(worst_delay, 20);
}

TEST(SelfTuning, AQuietAssetShowsASmallFault) {
  int worst = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    ReadmeMotor rig(seed);
    rig.read(3000);
    rig.motor.load = 0.005;  // In the end it takes 1.4 times the noise off the speed.
    worst = std::max(worst, rig.readings_until_an_event());
  }
  std::cout << fmt::format("at worst {} readings\n", worst);
  EXPECT_LE(worst, 100);
}

TEST(SelfTuning, AMillionSoundReadingsRaiseOneEventAtMost) {
  for (const double noise : {2, 0}) {
    ReadmeMotor rig(1, noise);
    rig.read(1'000'000);
    std::cout << fmt::format("{} events\n", rig.twin.notices.size());
    EXPECT_LE(rig.twin.notices.size(), 1);
  }
}

TEST(SelfTuning, AParameterThatCannotBeSeenStaysPut) {
  for (const auto drift : {std::optional<double>(), std::optional(0.1)}) {
    BenchTwin twin("dc_motor");
    twin.tune("b", {.value = 5.5e-4, .sd = 1e-4})
        .tune("J", {.sd = 1e-4})
        .tune("voltage", {.value = 12});
    twin.tune("speed", {.drift = drift}).sensor("speed", 2);
    Random random(1);
    for (int i = 0; i < 36'000; ++i) twin.take(i / 10.0, 0, 1200.0 / 7 + 2 * random.normal());
    EXPECT_NEAR(twin.value("J"), 5e-4, 0.2e-4);
    EXPECT_GT(twin.sd("J"), 0.95e-4);
  }
}

TEST(SelfTuning, AStatedDriftIsKeptAndItsSdStillCoversALastingError) {
  for (const double friction : {5.1e-4, 5.5e-4, 6.5e-4}) {
    Score score;
    for (std::uint64_t seed = 1; seed <= kRuns; ++seed) {
      BenchTwin twin("dc_motor");
      twin.tune("current", {.sd = 0.1, .drift = 0}).tune("speed", {.sd = 5, .drift = 0.1});
      twin.tune("voltage", {.value = 12}).sensor("speed", 2);
      ExactMotor motor{.friction = friction};
      Random random(seed);
      for (int row = 0; row < 6000; ++row, motor.run(12, 0.01)) {
        twin.take(row * 0.01, 0, motor.speed + 2 * random.normal());
        if (row >= 750) score.add(twin.value("speed") - motor.speed, twin.sd("speed"));
      }
      EXPECT_THAT(twin.events(), ElementsAre("mismatch"));
      EXPECT_THAT(twin.report().drift, ElementsAre(0, 0.1));
    }
    std::cout << fmt::format("friction {}: rms {:.2g}, within 2 sd {:.3f}\n", friction, score.rms(),
                             score.coverage());
    EXPECT_GE(score.coverage(), 0.88);
    EXPECT_LT(score.rms(), 0.5);
  }
}

TEST(SelfTuning, UnderstatedErrorsDoNotRunAParameterAway) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    BenchTwin twin(
        "parameters = { tau = { value = 3, min = 0.1 }, k = 2 }\ninputs.u = 0\n"
        "states = { ambient = 0, x.rate = '(ambient + k*u - x) / tau' }");
    twin.tune("tau", {.sd = 1}).tune("k", {.sd = 2}).tune("x", {.drift = 0});
    twin.tune("ambient", {.sd = 1, .drift = 0.03}).input("u").sensor("x", 0.05);
    Random random(seed);
    double ambient = 0, x = 0, u = 0;
    for (int row = 0; row < 2000; ++row) {
      if (row % 5 == 0) u = std::floor(random.uniform(0, 2));
      twin.take(row, 0, u);
      twin.take(row, 1, x + 0.1 * random.normal());
      for (int part = 0; part < 10; ++part) {
        ambient += 0.3 * std::sqrt(0.1) * random.normal();
        x -= (ambient + 3 * u - x) * std::expm1(-0.1 / 2);
      }
    }
    EXPECT_NEAR(twin.value("tau"), 2, 0.3) << seed;
    EXPECT_NEAR(twin.value("k"), 3, 0.45) << seed;
  }
}

TEST(SelfTuning, AStatedNoiseThatIsFarTooSmallIsNotFollowed) {
  Score score;
  BenchTwin twin("states.x.rate = '-x/5000'");
  twin.sensor("x", 0.1);
  Random random(1);
  for (int row = 0; row < 5000; ++row) {
    const double truth = 10 * std::sin(row / 200.0);
    twin.take(row, 0, truth + 0.5 * random.normal());
    if (row >= 600) score.add(twin.value("x") - truth, twin.sd("x"));
  }
  EXPECT_LT(score.rms(), 0.25);
  EXPECT_GE(score.coverage(), 0.88);
  EXPECT_EQ(twin.report().signals[0].noise, 0.1);
}

// With so many sources, each sensor learns its own errors alone.
TEST(SelfTuning, EachOfManySensorsLearnsItsOwnErrors) {
  constexpr std::uint32_t kTanks = 8;
  std::string model;
  for (std::uint32_t i = 0; i < kTanks; ++i) {
    model += fmt::format("states.x{0}.rate = '(x{1} - 3*x{0}) / 60'\n", i, (i + 1) % kTanks);
  }
  BenchTwin twin(model);
  for (std::uint32_t i = 0; i < kTanks; ++i) twin.sensor(fmt::format("x{}", i), 0);
  ASSERT_EQ(twin.design().sources.groups, kTanks);
  Random random(1);
  std::array<double, kTanks> truth{};
  std::array<Score, kTanks> scores;
  const auto noise = [](std::uint32_t i) { return 0.1 * (i + 1); };
  for (int row = 0; row < 3000; ++row) {
    for (std::uint32_t i = 0; i < kTanks; ++i)
      twin.take(row, i, truth[i] + noise(i) * random.normal());
    const Report report = twin.report();
    for (std::uint32_t i = 0; i < kTanks; ++i) {
      if (row >= 500) scores[i].add(report.values[i] - truth[i], report.sd[i]);
      truth[i] += (truth[(i + 1) % kTanks] - 3 * truth[i]) / 60 + (i % 2) * 0.1 * random.normal();
    }
  }
  for (std::uint32_t i = 0; i < kTanks; ++i) {
    EXPECT_NEAR(twin.report().signals[i].noise, noise(i), 0.1 * noise(i)) << i;
    EXPECT_NEAR(twin.report().drift[i], (i % 2) * 0.1, 0.05) << i;
    EXPECT_GE(scores[i].coverage(), 0.88) << i;
  }
}

TEST(SelfTuning, HundredsOfSensorsTakeNoColumnsAndStillTuneTheTwin) {
  constexpr std::uint32_t kSensors = 300;
  BenchTwin twin("states.x.rate = '-x / 600'");
  for (std::uint32_t i = 0; i < kSensors; ++i) twin.sensor("x", 1);
  Random random(1);
  double truth = 0;
  Score score;
  for (int row = 0; row < 400; ++row) {
    for (std::uint32_t i = 0; i < kSensors; ++i) twin.take(row, i, truth + random.normal());
    if (row >= 50) score.add(twin.value("x") - truth, twin.sd("x"));
    truth += -truth / 600 + 0.05 * random.normal();
  }
  EXPECT_LE(twin.state().belief().size(), 2);
  EXPECT_LT(score.rms(), 1 / std::sqrt(kSensors));  // Better than the mean of each row.
  EXPECT_GE(score.coverage(), 0.88);
}

}  // namespace
}  // namespace twind::estimation
