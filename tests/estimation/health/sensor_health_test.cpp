#include <cmath>
#include <iostream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t kSeeds = 20;

/// A twin beside an asset that settles exponentially towards `target`, read by its sensor 0.
struct Rig {
  BenchTwin twin;
  Random random;
  double noise, period, settling, target;
  double quantum = 0;
  double truth = target;
  double time = 0;

  void wait(double seconds) {
    time += seconds;
    truth = target + (truth - target) * std::exp(-seconds / settling);
  }
  Verdict send(double value) {
    wait(period);
    return twin.take(time, 0, value);
  }
  Verdict read() {
    wait(period);
    const double value = truth + noise * random.normal();
    return twin.take(time, 0, quantum > 0 ? quantum * std::round(value / quantum) : value);
  }
  /// Returns how many were refused.
  int read(int readings) {
    int refused = 0;
    for (int i = 0; i < readings; ++i) refused += read().refused ? 1 : 0;
    return refused;
  }
  int readings_until_an_event() {
    const std::size_t before = twin.notices.size();
    int readings = 0;
    for (; twin.notices.size() == before && readings < 1000; ++readings) read();
    return readings;
  }
  bool faulty() { return twin.report().signals[0].faulty; }
};

/// The bundled motor at 12 V, whose current is so fast that it is as good as of first order.
double steady_speed(double load) { return (0.3 - load) / 1.75e-3; }

Rig motor(std::uint64_t seed, const std::string& learned, double period = 0.01) {
  Rig rig{BenchTwin("dc_motor"), Random(seed), 2, period, 5e-4 / 1.75e-3, steady_speed(0)};
  rig.twin.tune("voltage", {.value = 12})
      .tune("current", {.value = 12.0 / 7, .sd = 0.1, .drift = 0});
  rig.twin.tune("speed", {.drift = 0.1}).sensor("speed", 2);
  if (learned == "load") rig.twin.tune("load", {.sd = 0.01});
  if (learned == "b") rig.twin.tune("b", {.value = 5.5e-4, .sd = 1e-4, .drift = 1e-7});
  return rig;
}

/// Water held at 60 degrees, read every five minutes.
Rig tank(std::uint64_t seed, double drift = 1e-3) {
  const std::string model = "[states]\nwater = { value = 60, rate = '(60 - water) / 36000' }";
  Rig rig{BenchTwin(model), Random(seed), 0.2, 300, 36000, 60};
  rig.twin.tune("water", {.drift = drift}).sensor("water", 0.2);
  return rig;
}

class Load : public testing::TestWithParam<std::tuple<const char*, double>> {};

TEST_P(Load, AddedDuringAnOutageIsLockedOnToForGood) {
  const auto [learned, period] = GetParam();
  double worst = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Rig rig = motor(seed, learned, period);
    rig.read(1000);
    rig.target = steady_speed(0.05);
    rig.wait(30);
    EXPECT_EQ(rig.read(4), 3);
    EXPECT_NEAR(rig.twin.value("speed"), rig.truth, 4 * rig.noise);
    constexpr int kReadings = 2000;
    double squares = 0;
    int refused = 0;
    for (int i = 0; i < kReadings; ++i) {
      refused += rig.read(1);
      squares += std::pow(rig.twin.value("speed") - rig.truth, 2);
    }
    EXPECT_LE(refused, 1);  // With a bias of 1 sd, noise alone passes the gate once in 30,000.
    worst = std::max(worst, std::sqrt(squares / kReadings));
    EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch"));
    if (learned == std::string("load")) {
      EXPECT_NEAR(rig.twin.value("load"), 0.05, 0.002);
    }
  }
  std::cout << fmt::format("worst rms error {:.2f} rad/s\n", worst);
  EXPECT_LT(worst, 2.2);  // No worse than the sensor, to within the scatter of this figure.
}

INSTANTIATE_TEST_SUITE_P(Learning, Load,
                         testing::Combine(testing::Values("load", "b", "nothing"),
                                          testing::Values(0.001, 0.01, 0.1, 1.0)));

TEST(Health, ALoadAddedInPlainSightIsNoticedInsideTheGate) {
  int total = 0, worst = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    Rig rig = motor(seed, "b");
    rig.read(1000);
    rig.target = steady_speed(0.05);
    const int delay = rig.readings_until_an_event();
    total += delay;
    worst = std::max(worst, delay);
    rig.read(1000);
    EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch")) << seed;
  }
  std::cout << fmt::format("mean delay {}, worst {}\n", total / double{kSeeds}, worst);
  EXPECT_LE(worst, 15);  // The speed needs 11 readings to fall by 4.5 sd.
}

TEST(Health, ASmallErrorThatNothingExplainsIsNotAnnouncedAgainAndAgain) {
  std::size_t total = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    Rig rig = motor(seed, "nothing");
    rig.target += seed % 2 == 0 ? 2 * rig.noise : -2 * rig.noise;
    rig.read(6000);
    EXPECT_THAT(rig.twin.events(), testing::Contains("mismatch")) << seed;
    total += rig.twin.notices.size();
  }
  std::cout << fmt::format("{} events in {} runs\n", total, kSeeds);
  EXPECT_LT(total, 2 * kSeeds);
}

TEST(Health, EachOpeningOfADoorIsAnnouncedOnce) {
  int total = 0, worst = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    Rig rig = tank(seed);
    for (int opening = 0; opening < 2; ++opening) {
      rig.target = 60;
      rig.read(200);
      rig.target = 40;  // It cools by 0.8 sd a reading.
      const int delay = rig.readings_until_an_event();
      total += delay;
      worst = std::max(worst, delay);
      rig.read(100);
      EXPECT_NEAR(rig.twin.value("water"), rig.truth, 4 * rig.noise) << seed;
    }
    EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch", "mismatch")) << seed;
  }
  std::cout << fmt::format("mean delay {}, worst {}\n", total / (2.0 * kSeeds), worst);
  EXPECT_LE(worst, 12);
}

TEST(Health, ABathIsLockedOnToEvenByACoarseSensor) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Rig rig = tank(seed);
    rig.quantum = seed % 2 == 0 ? 0.25 : 0;
    rig.read(100);
    rig.truth -= 15;
    rig.read(5);
    EXPECT_NEAR(rig.twin.value("water"), rig.truth, 4 * rig.noise);
    EXPECT_EQ(rig.read(300), 0);
    EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch"));
  }
}

TEST(Health, ASensorOfAnOutputMovesTheStatesUpstream) {
  BenchTwin twin("dc_motor");
  twin.tune("voltage", {.value = 12}).tune("speed", {.sd = 200, .drift = 0.1});
  twin.tune("current", {.sd = 0, .drift = 0}).sensor("torque", 0.002);
  Rig rig{std::move(twin), Random(1), 0.002, 0.01, 1e-9, 0.6 / 7};
  rig.wait(5);
  rig.twin.take(0, 0, 0);
  rig.read(500);
  rig.target = 0.05 + 5e-4 * steady_speed(0.05);
  EXPECT_EQ(rig.read(500), 3);
  EXPECT_NEAR(rig.twin.value("speed"), steady_speed(0.05), 5);
  EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch"));
}

TEST(Health, TwoSensorsShareOneEpisodeAndNeitherDragsTheTwinFromTheOther) {
  Rig rig = tank(1);
  rig.twin.sensor("water", 0.2);
  const auto read_both = [&](double offset) {
    for (int i = 0; i < 100; ++i) {
      rig.read();
      rig.twin.take(rig.time, 1, rig.truth + offset + rig.noise * rig.random.normal());
    }
    EXPECT_NEAR(rig.twin.value("water"), rig.truth, 3 * rig.noise);
  };
  read_both(0);
  rig.truth -= 15;
  read_both(0);
  read_both(10);
  EXPECT_THAT(rig.twin.events(), ElementsAre("mismatch", "sensor_fault"));
}

TEST(Health, AWildReadingIsRefusedAndLeavesNoTrace) {
  for (const double wild : {0.0, 200.0, -1e300}) {
    Rig rig = motor(1, "b"), spared = motor(1, "b");
    rig.read(500);
    spared.read(500);
    EXPECT_TRUE(rig.send(wild).refused);
    spared.wait(spared.period);
    EXPECT_EQ(rig.read(500), 0);
    spared.read(500);
    EXPECT_NEAR(rig.twin.value("b"), spared.twin.value("b"), 1e-3 * rig.twin.sd("b"));
    EXPECT_THAT(rig.twin.events(), IsEmpty());
  }
}

TEST(Health, AStuckProbeIsNeverAdoptedHoweverItGetsThere) {
  const std::vector<std::vector<double>> ways{{}, {72}, {68, 77}, {84.9}};
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Rig rig = tank(seed, 0.05);  // In the end this opens the gate past 85.
    rig.read(100);
    for (const double value : ways[seed % ways.size()]) EXPECT_TRUE(rig.send(value).refused);
    for (int i = 0; i < 500; ++i) ASSERT_TRUE(rig.send(i == 400 ? -127 : 85).refused) << i;
    EXPECT_GT(5 * rig.twin.sd("water"), 25);
    EXPECT_TRUE(rig.faulty());
    EXPECT_EQ(rig.read(100), 0);
    EXPECT_FALSE(rig.faulty());
    EXPECT_THAT(rig.twin.events(), ElementsAre("sensor_fault", "recovered"));
  }
}

TEST(Health, AProbeThatSticksWhileTheLoadChangesIsLockedOnToOnceItRecovers) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Rig rig = motor(seed, seed % 2 == 0 ? "load" : "nothing", 1);
    rig.read(200);
    for (const double load : {0.05, 0.1}) {
      rig.target = steady_speed(load);
      for (int i = 0; i < 200; ++i) ASSERT_TRUE(rig.send(0).refused);
      EXPECT_LE(rig.read(200), 4);
      EXPECT_NEAR(rig.twin.value("speed"), rig.truth, 4 * rig.noise);
      EXPECT_FALSE(rig.faulty());
    }
    EXPECT_EQ(rig.twin.events().at(2), "mismatch");
  }
}

TEST(Health, ReadingsThatAgreeWithNothingAreAFaultThatNamesTheNoise) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    Rig rig = motor(seed, "b");
    rig.read(200);
    rig.noise = 1e5;
    rig.read(200);
    ASSERT_THAT(rig.twin.events(), ElementsAre("sensor_fault")) << seed;
    EXPECT_THAT(rig.twin.notices[0].message, HasSubstr("noise"));
  }
}

TEST(Health, ASensorThatTurnsTwiceAsNoisyIsAnnouncedOnceAtMost) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    Rig rig = tank(seed);
    rig.read(1000);
    rig.noise *= 2;
    rig.read(5000);
    EXPECT_LE(rig.twin.notices.size(), 1) << seed;
  }
}

TEST(Health, WithoutAGateAChangeIsAnnouncedAndTheFilterStaysTheTextbooks) {
  BenchTwin twin("[states]\nx = { value = 0, rate = '0' }");
  twin.tune("x", {.sd = 1, .drift = 0}).sensor("x", 1, std::nullopt);
  for (int i = 0; i < 199; ++i) EXPECT_FALSE(twin.take(i, 0, i < 99 ? 0 : 50).refused);
  EXPECT_NEAR(twin.value("x"), 25, 1e-8);
  EXPECT_NEAR(twin.sd("x"), 1 / std::sqrt(200), 1e-10);
  EXPECT_THAT(twin.events(), ElementsAre("mismatch"));
}

TEST(Health, AnAngleThatWrapsIsNoSurprise) {
  BenchTwin twin("[states]\nangle = { value = 0, rate = '1' }");
  twin.signal("angle", {.name = "", .noise = 0.1, .wrap = 360}).take(0, 0, 359);
  for (int i = 0; i < 800; ++i)
    ASSERT_NEAR(twin.take(i + 1, 0, i % 360).normalised_innovation, 0, 1e-3);
}

TEST(Health, ASmallBiasIsFoundInTheEnd) {
  for (const auto& [bias, most] : {std::pair(1.0, 150), {0.3, 1500}}) {
    for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
      Cusum detector;
      Random random(seed);
      for (int i = 0; i < 500; ++i) ASSERT_EQ(detector.add(random.normal()), Cusum::Alarm::none);
      int readings = 0;
      while (readings < most && detector.add(bias + random.normal()) == Cusum::Alarm::none)
        ++readings;
      EXPECT_LT(readings, most) << bias << ", " << seed;
    }
  }
}

TEST(Health, TwoSensorsThatDifferALittleAreAnnouncedOnceAtMost) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    Rig rig = tank(seed);
    rig.twin.sensor("water", 0.2);
    for (int i = 0; i < 10'000; ++i) {
      rig.read();
      rig.twin.take(rig.time, 1, rig.truth + rig.noise * (1.5 + rig.random.normal()));
    }
    EXPECT_LE(rig.twin.notices.size(), 1) << seed;
  }
}

TEST(Health, AFlawedButSteadySensorStaysQuietForAMillionReadings) {
  struct Flaw {
    double bias, scale, correlation;
  };
  for (const Flaw flaw : {Flaw{0, 1, 0}, {0, 1.5, 0}, {0, 2, 0}, {0, 0.5, 0}, {0, 1, 0.9}}) {
    Cusum detector;
    Random random(1);
    const double fresh = std::sqrt(1 - flaw.correlation * flaw.correlation);
    double noise = 0;
    for (int i = 0; i < 1'000'000; ++i) {
      noise = flaw.correlation * noise + fresh * random.normal();
      ASSERT_EQ(detector.add(flaw.bias + flaw.scale * noise), Cusum::Alarm::none)
          << i << ": " << flaw.bias << ", " << flaw.scale << ", " << flaw.correlation;
    }
  }
}

}  // namespace
}  // namespace twind::estimation
