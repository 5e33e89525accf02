#include <cmath>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class BacktestCommand : public testing::Test {
 protected:
  RunResult attempt(const std::string& twin, const std::string& log,
                    std::vector<std::string> flags) {
    folder_.write("tank.toml", "inputs.u = 0\nstates.x.rate = 'u'");
    flags.insert(flags.begin(),
                 {"backtest", folder_.write("twin.toml", "model = 'tank.toml'\n" + twin),
                  folder_.write("log.csv", log)});
    return run_twind(flags);
  }

  nlohmann::json scores(const std::string& twin, const std::string& log,
                        const std::vector<std::string>& flags) {
    const RunResult result = attempt(twin, log, flags);
    EXPECT_EQ(result.status, 0) << result.err;
    return nlohmann::json::parse(result.out);
  }

  static std::vector<double> list(const nlohmann::json& report, const std::string& key) {
    return report["sensors"]["x"][key].get<std::vector<double>>();
  }

  static constexpr const char* kExact =
      "states.x = { sd = 1, drift = 0 }\nsensors.x.noise = 0.01\n";

  TempFolder folder_;
};

TEST_F(BacktestCommand, ScoresARandomWalkAsTheoryDoes) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::string log = "time,x\n";
  double x = 0;
  for (int i = 0; i <= 1204; ++i)
    log += fmt::format("{},{}\n", i, (x += normal(random)) + normal(random));
  const auto report =
      scores("parameters.u = 0\nstates.x.drift = 1\nsensors.x.noise = 1", log,
             {"--horizon", "4s", "--every", "4s", "--plot", folder_.file("plot.svg")});
  EXPECT_EQ(report["origins"], 300);
  EXPECT_THAT(report["after"].get<std::vector<double>>(), ElementsAre(1, 2, 3, 4));
  for (std::size_t i = 0; i < 4; ++i) {
    const double lead = report["after"][i], sd = std::sqrt((std::sqrt(5) - 1) / 2 + lead + 1);
    EXPECT_NEAR(list(report, "rmse")[i] / sd, 1, 0.12);
    EXPECT_NEAR(list(report, "persistence")[i] / std::sqrt(lead + 2), 1, 0.12);
    EXPECT_NEAR(list(report, "width")[i] / (3.29 * sd), 1, 0.03);
  }
  EXPECT_THAT(list(report, "coverage"), Each(DoubleNear(0.9, 0.06)));
  EXPECT_THAT(folder_.read("plot.svg"), HasSubstr("inside the band"));
}

TEST_F(BacktestCommand, KnowsTheComingInputsOnlyIfTheyAreMeasured) {
  std::string log = "time,u,x\n";
  for (int i = 0; i <= 40; ++i)
    log += fmt::format("{},{},{}\n", i, 2 * i, i * i + (i == 30 ? 500 : 0));
  const std::string twin = std::string(kExact) + "inputs.u.interpolate = true";
  const auto measured = scores(twin, log, {"--horizon", "3s", "--every", "3s"});
  EXPECT_THAT(list(measured, "rmse"), Each(DoubleNear(0, 0.01)));
  EXPECT_THAT(list(measured, "count"), ElementsAre(12, 12, 11));
  const auto ahead = scores(twin, log, {"--horizon", "3s", "--every", "3s", "--inputs", "ahead"});
  EXPECT_THAT(list(ahead, "rmse"),
              ElementsAre(DoubleNear(1, 0.01), DoubleNear(4, 0.01), DoubleNear(9, 0.01)));
}

// The tank fills at 1 a second until 50 s, and then at 2, which no forecast is told.
TEST_F(BacktestCommand, ScoresTheTimeUntilACondition) {
  std::string log = "time,u,x\n";
  for (int i = 0; i <= 80; ++i)
    log += fmt::format("{},{},{}\n", i, i < 50 ? 1 : 2, i + std::max(i - 50, 0));
  const auto watch = scores(
      std::string(kExact) + "inputs.u = {}", log,
      {"--horizon", "200s", "--every", "10s", "--inputs", "ahead", "--watch", "x > 99"})["watch"];
  EXPECT_EQ(watch["events"], 1);
  ASSERT_EQ(watch["origins"], 7);
  EXPECT_NEAR(watch["forecasts"][0]["actual"].get<double>(), 64.5, 0.01);
  EXPECT_NEAR(watch["forecasts"][0]["p50"].get<double>(), 89, 0.01);
  EXPECT_NEAR(watch["rmse"].get<double>(), 24.5 * std::sqrt(4.0 / 7), 0.01);
  EXPECT_NEAR(watch["coverage"].get<double>(), 3.0 / 7, 1e-9);
  EXPECT_NEAR(watch["prognostic_horizon"].get<double>(), 24.5, 0.01);
}

TEST_F(BacktestCommand, RefusesWhatItCannotScore) {
  const std::string twin = std::string(kExact) + "inputs.u = {}",
                    log = "time,u,x\n0,0,0\n1,0,0\n2,0,0\n3,0,0\n";
  EXPECT_TRUE(refused(attempt(twin, log, {}), {"--horizon"}));
  EXPECT_TRUE(refused(attempt(twin, log, {"--horizon", "1h"}), {"lasts 3 s"}));
  EXPECT_TRUE(refused(attempt(twin, log, {"--horizon", "1ms"}), {"1 s apart"}));
  EXPECT_TRUE(
      refused(attempt(twin, log, {"--horizon", "1s", "--inputs", "known"}), {"measured or ahead"}));
  EXPECT_TRUE(
      refused(attempt(twin, log, {"--horizon", "1s", "--watch", "y > 1"}), {"--watch", "'y'"}));
  EXPECT_TRUE(
      refused(attempt(twin, log, {"--horizon", "1s", "--watch", "x < 1"}), {"still false"}));
}

}  // namespace
}  // namespace twind
