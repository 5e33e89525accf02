// Each bundled model, through the binary, against an answer that owes nothing to the code.

#include <cmath>
#include <numbers>
#include <random>

#include <fmt/core.h>

#include "tests/end_to_end/rows.hpp"

namespace twind {
namespace {

constexpr double kGravity = 9.81;
constexpr double kSpecificHeat = 4186;

TEST(Library, TheMotorSettlesAtItsSteadySpeed) {
  EXPECT_NEAR(last("dc_motor --until 10s --every 10s --set voltage=12").at("speed"),
              0.05 * 12 / (2 * 5e-4 + 0.05 * 0.05), 1e-5);
}

TEST(Library, ALevelMovesInAStraightLine) {
  EXPECT_NEAR(
      last("level_and_trend --until 8s --every 8s --set level=3 --set trend=0.5").at("level"), 7,
      1e-9);
}

TEST(Library, CoolingIsExponentialAndOneEulerStepIsNot) {
  EXPECT_NEAR(last("cooling --until 1s --every 1s").at("T"), 20 + 10 * std::exp(-0.5), 1e-6);
  EXPECT_DOUBLE_EQ(last("cooling --until 1s --every 1s --solver euler --step 1s").at("T"), 25);
}

TEST(Library, AnIdleHeaterSettlesWhereItsLossEqualsItsPower) {
  EXPECT_NEAR(last("water_heater --until 60d --every 60d --set H=50").at("T"), 50 / 2.0 + 20, 1e-5);
}

TEST(Library, AFillingHeaterKeepsItsMassAndEnergyAndStopsWhenFull) {
  for (const Row& row : simulate("water_heater --until 10min --every 30s --set h=0 "
                                 "--set inflow=0.07")) {
    const double added = std::min(0.07 * row.at("time"), 20.0);
    EXPECT_NEAR(row.at("mass"), 100 + added, 1e-6);
    EXPECT_NEAR(row.at("mass") * row.at("T"),
                100 * 20 + added * 10 + 3000 * row.at("time") / kSpecificHeat, 1e-3);
  }
}

TEST(Library, AHeaterWithWaterRunningThroughBalancesItsHeat) {
  const Row row = last("water_heater --until 1d --every 1d --set inflow=0.02 --set outflow=0.02");
  EXPECT_NEAR(row.at("mass"), 100, 1e-9);
  EXPECT_NEAR(2 * (row.at("T") - 20) + 0.02 * kSpecificHeat * (row.at("T") - 10), 3000, 1e-3);
}

TEST(Library, TheThermostatCyclesAtTheTimesOfItsExponentials) {
  const double tau = 100 * kSpecificHeat / 2;
  const double off = tau * std::log(1500.0 / 1460);  // On the way from 20 to 1520, at 60.
  const double on = off + tau * std::log(40.0 / 35);
  const auto at = [](double time) {
    return last(fmt::format("water_heater --until {0:.3f} --every {0:.3f}", time)).at("power");
  };
  EXPECT_EQ(at(off - 0.1), 3000);
  EXPECT_EQ(at(off + 0.1), 0);
  EXPECT_EQ(at(on - 0.1), 0);
  EXPECT_EQ(at(on + 0.1), 3000);
}

TEST(Library, AProjectileWithNoDragFliesAParabolaAndStopsOnLanding) {
  const Rows rows = simulate("projectile --until 1min --every 0.5s --set Cd=0");
  for (const Row& row : rows) {
    const double time = row.at("time");
    EXPECT_NEAR(row.at("height"), 30 * time - kGravity * time * time / 2, 1e-6);
  }
  EXPECT_NEAR(rows.back().at("time"), 2 * 30 / kGravity, 1e-7);
}

TEST(Library, AFallingProjectileReachesItsTerminalVelocity) {
  const double terminal = std::sqrt(2 * 0.145 * kGravity / (0.35 * 1.225 * 0.0042));
  for (const Row& row :
       simulate("projectile --until 1min --every 2s --set height=5000 --set velocity=0")) {
    EXPECT_NEAR(row.at("velocity"), -terminal * std::tanh(kGravity * row.at("time") / terminal),
                1e-5);
  }
}

TEST(Library, ARocketInFreeSpaceObeysTheRocketEquation) {
  const Rows rows = simulate("rocket --until 1min --every 1s --set g0=0 --set rho0=0");
  EXPECT_NEAR(rows.at(10).at("fuel"), 100 - (12000 * 5 + 4000 * 5) / 2200.0, 1e-6);
  EXPECT_NEAR(rows.back().at("velocity"), 2200 * std::log(150.0 / 50), 1e-3);
}

TEST(Library, ARocketCoastingInVacuumKeepsItsEnergy) {
  const auto energy = [](const Row& row) {
    const double radius = 6.371e6;
    return std::pow(row.at("velocity"), 2) / 2 +
           kGravity * radius * row.at("height") / (radius + row.at("height"));
  };
  const Rows rows = simulate("rocket --until 400s --every 50s --set rho0=0");
  ASSERT_EQ(rows.size(), 9U);
  EXPECT_LT(rows.back().at("velocity"), 0);
  for (std::size_t i = 2; i < rows.size(); ++i) {
    EXPECT_NEAR(energy(rows[i]) / energy(rows[1]), 1, 1e-7);
  }
  EXPECT_LT(last("rocket --until 1h --every 1h").at("time"), 3600);
}

TEST(Library, ThePendulumHasThePeriodOfTheEllipticIntegral) {
  const double period =
      4 * std::sqrt(0.5 / kGravity) * std::comp_ellint_1(std::sin(std::numbers::pi / 12));
  // Near the top of its swing, omega over its rate is the time since it turned.
  const Row row = last("pendulum --until 1.4432 --every 1.4432");
  EXPECT_NEAR(row.at("theta"), std::numbers::pi / 6, 1e-6);
  EXPECT_NEAR(1.4432 + row.at("omega") / (kGravity / 0.5 * std::sin(row.at("theta"))), period,
              1e-6);
}

TEST(Library, TheCapacitorDecaysExponentiallyWhereItsTableIsFlat) {
  for (const Row& row : simulate("rc_circuit --until 5s --every 0.5s")) {
    EXPECT_NEAR(row.at("V"), 5 * std::exp(-row.at("time")), 1e-6);
  }
}

TEST(Library, TheCapacitorFollowsTheSlopeOfItsTable) {
  // There R = 1500 - 100 V, and the time is the integral of R C / V.
  for (const Row& row : simulate("rc_circuit --until 0.5s --every 0.1s --set V=12")) {
    const double volts = row.at("V");
    EXPECT_NEAR(1.5 * std::log(12 / volts) - 0.1 * (12 - volts), row.at("time"), 1e-6);
  }
}

TEST(Library, TheDelayLineGivesItsInputShifted) {
  const Rows rows = simulate("delay_line --until 20s --every 1s --inputs -",
                             "time,inlet,power\n0,20,0\n2.5,30,0\n6.5,30,2093\n9.5,15,0\n");
  ASSERT_EQ(rows.size(), 21U);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& then = rows[i < 5 ? 0 : i - 5];
    EXPECT_NEAR(rows[i].at("outlet"), then.at("inlet") + then.at("power") / 418.6, 1e-9) << i;
  }
  EXPECT_NEAR(rows[12].at("outlet"), 35, 1e-9);
}

TEST(Library, TheTankAndPipeMatchTheirReferenceValues) {
  const Rows rows = simulate("tank_and_pipe --until 10s --every 1s");
  EXPECT_NEAR(rows.at(1).at("C2"), 0.6990, 2e-4);
  EXPECT_NEAR(rows.at(10).at("C2"), 0.6952, 2e-4);
}

TEST(Library, TheBarrelEmptiesInTorricellisTime) {
  const double empty = 0.25 / 5e-4 * std::sqrt(2 * 0.8 / kGravity);
  for (const Row& row : simulate("leaky_barrel --until 5min --every 1s")) {
    EXPECT_NEAR(row.at("level"), 0.8 * std::pow(std::max(0.0, 1 - row.at("time") / empty), 2),
                1e-7);
  }
}

TEST(Library, PredatorsAndPreyCycleAndKeepTheirConservedQuantity) {
  const auto conserved = [](const Row& row) {
    return 0.0004 * row.at("prey") - 0.08 * std::log(row.at("prey")) + 0.005 * row.at("predators") -
           0.1 * std::log(row.at("predators"));
  };
  const Rows rows = simulate("predator_prey --until 365d --every 1d");
  int crossings = 0;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    EXPECT_NEAR(conserved(rows[i]), conserved(rows[0]), 1e-7);
    if (rows[i - 1].at("prey") > 200 && rows[i].at("prey") <= 200) ++crossings;
  }
  EXPECT_EQ(crossings, 5);  // A cycle takes a little over 2 pi / sqrt(birth death), or 70 days.
}

TEST(Library, TheEpidemicEndsAtItsFinalSize) {
  const Row row = last("epidemic --until 1000d --every 1000d");
  EXPECT_NEAR(std::log(0.999 / row.at("S")), 3 * (1 - row.at("S")), 1e-6);
  EXPECT_NEAR(row.at("S") + row.at("R"), 1, 1e-9);
}

/// The RMS error over the pipe's points.
double profile_error(const Row& estimate, const Row& truth) {
  double sum = 0;
  for (int point = 0; point < 51; ++point) {
    const std::string name = fmt::format("C1.{}", point);
    sum += std::pow(estimate.at(name) - truth.at(name), 2);
  }
  return std::sqrt(sum / 51);
}

TEST(Library, OneOutletSensorRecoversTheProfileOfThePipe) {
  constexpr double kNoise = 0.01;
  const Rows truth = simulate("tank_and_pipe --until 3s --every 20ms");
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, kNoise);
  std::string log = "time,probe\n";
  for (const Row& row : truth) {
    log += fmt::format("{},{}\n", row.at("time"), row.at("outlet") + noise(random));
  }
  const TempFolder folder;
  const auto estimate = [&](bool fuse) {
    const std::string twin = fmt::format(R"(model = "tank_and_pipe"
[states]
C1 = {{ value = 0, sd = 1, drift = 0 }}
C2 = {{ value = 0.3, sd = 1, drift = 0 }}
[sensors]
probe = {{ measures = "C1[1]", noise = {}, fuse = {} }}
)",
                                         kNoise, fuse);
    return rows_of(run_twind({"estimate", folder.write("pipe.toml", twin), "-"}, log));
  };
  const Rows seeing = estimate(true);
  const Rows blind = estimate(false);

  for (const std::size_t row : {0U, 10U, 25U, 50U, 100U, 150U}) {
    const double error = profile_error(seeing.at(row), truth.at(row));
    const double blind_error = profile_error(blind.at(row), truth.at(row));
    fmt::print("at {} s: {:.4f} with the sensor, {:.4f} without\n", truth[row].at("time"), error,
               blind_error);
    EXPECT_GT(blind_error, 0.3);
    if (row < 50) continue;
    EXPECT_LT(error, kNoise);
    EXPECT_NEAR(seeing[row].at("C1.25"), truth[row].at("C1.25"), 3 * seeing[row].at("C1.25_sd"));
  }
}

}  // namespace
}  // namespace twind
