// Each command on an FMU, beside the same equations in a model file.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "sim_core/base/random.hpp"
#include "tests/end_to_end/twind_program.hpp"
#include "tests/support/test_fmu.hpp"

namespace twind {
namespace {

const std::map<std::string, std::string> kSameEquations{{"lag", R"(
parameters.gain = { value = 2, unit = "K/V" }
parameters.tau = { value = 5, min = 0.1, unit = "s" }
parameters.x0 = { value = 0, unit = "K" }
inputs.u = { value = 1, unit = "V" }
states.x = { value = "x0", unit = "K", rate = "gap / tau" }
outputs.gap = { unit = "K", equals = "gain * u - x" })"},
                                                        {"ball", R"(
parameters = { g = 10, e = 0.8 }
states = { h = { value = 5, rate = "v" }, v = { rate = "-g" } }
events.reinit = { when = "h <= 0 and v < 0", set = { v = "-e * v" } })"}};

constexpr const char* kLagTwin = R"(
[parameters]
tau = { sd = 2 }
[inputs]
u = {}
[sensors]
probe = { measures = "2 * x - gap / 10" }
)";

class FmuCommands : public testing::Test {
 protected:
  using Json = nlohmann::json;

  /// Runs a command on the twin of the FMU, and on that of its equations.
  std::array<std::string, 2> both(const std::string& token, const std::string& twin,
                                  std::vector<std::string> arguments) {
    folder_.write("plant.fmu", test_fmu(2, token));
    folder_.write("plant.toml", kSameEquations.at(token.substr(0, token.find(' '))));
    arguments.insert(arguments.begin() + 1, {folder_.file("twin.toml"), folder_.file("log.csv")});
    std::array<std::string, 2> outputs;
    for (const bool is_fmu : {true, false}) {
      folder_.write("twin.toml", fmt::format("model = 'plant.{}'\ntopic = 'a'\n{}",
                                             is_fmu ? "fmu" : "toml", twin));
      const RunResult result = run_twind(arguments);
      EXPECT_EQ(result.status, 0) << result.err;
      outputs.at(is_fmu ? 0 : 1) = result.out;
    }
    return outputs;
  }

  /// Of a lag with a tau of 6, whose gain may change halfway.
  void write_lag_log(double later_gain = 2) {
    Random random(1);
    std::string log = "time,u,probe\n";
    double x = 0;
    for (int i = 0; i < 600; ++i) {
      const double u = i / 30 % 2 == 0 ? 1 : 3, goal = (i < 400 ? 2 : later_gain) * u;
      log +=
          fmt::format("{},{},{}\n", i / 2.0, u, 2 * x - (goal - x) / 10 + 0.05 * random.normal());
      x = goal + (x - goal) * std::exp(-0.5 / 6);
    }
    folder_.write("log.csv", log);
  }

  /// Columns come as a value and its sd, after the id and the time.
  static void expect_same_estimates(const std::array<std::string, 2>& tables) {
    std::array<std::vector<double>, 2> numbers;
    for (std::size_t i = 0; i < 2; ++i) {
      std::istringstream rows(tables.at(i).substr(tables.at(i).find('\n') + 1));
      for (std::string row, cell; std::getline(rows, row);) {
        std::istringstream cells(row);
        for (int column = 0; std::getline(cells, cell, ','); ++column) {
          if (column > 1) numbers.at(i).push_back(cell.empty() ? 0 : std::stod(cell));
        }
      }
    }
    const auto& [ours, wanted] = numbers;
    ASSERT_EQ(ours.size(), wanted.size());
    ASSERT_GT(ours.size(), 1000U);
    for (std::size_t i = 0; i < ours.size(); ++i)
      ASSERT_NEAR(ours[i], wanted[i], 0.05 * wanted[i | 1U] + 1e-9) << "number " << i;
  }

  TempFolder folder_;
};

TEST_F(FmuCommands, EstimatesAreThoseOfTheEquations) {
  write_lag_log();
  expect_same_estimates(both("lag", kLagTwin, {"estimate"}));
  expect_same_estimates(both("lag strict tunable", kLagTwin, {"estimate", "--smooth"}));
  expect_same_estimates(both(
      "lag", "inputs.u.interpolate = true\nsensors.probe.measures = 'gap + 3 * x'", {"estimate"}));
}

TEST_F(FmuCommands, UncertaintyPassesThroughABounceAsForTheEquations) {
  Random random(2);
  std::string log = "time,h\n";
  for (int i = 0; i < 350; ++i) {
    const double t = i / 100.0 + 0.003, bounce = t < 1 ? -1 : t < 2.5 ? 1 : 2.5;
    const double speed = t < 1 ? 10 : t < 2.5 ? 7.5 : 5.625, since = t - bounce;
    log += fmt::format("{},{}\n", t, speed * since - 5 * since * since + 0.02 * random.normal());
  }
  folder_.write("log.csv", log);
  const std::string twin =
      "parameters = { g.sd = 0.5, e.sd = 0.1 }\nsensors.h.noise = 0.02\n"
      "states = { h = { sd = 0.1, drift = 0 }, v = { sd = 0.1, drift = 0 } }";
  expect_same_estimates(both("ball signs", twin, {"estimate"}));
  expect_same_estimates(both("ball strict tunable saves", twin, {"estimate"}));
}

TEST_F(FmuCommands, ForecastsFollowRulesAndWatchOutputs) {
  write_lag_log();
  const std::string request = folder_.write("request.json", R"json({
    "horizon": 60, "step": 20, "watch": {"near": "gap > -1 and t > 301"},
    "plan": [{"after": 0, "values": {"u": "3 * (x < 2.5)"}}, {"after": 40, "values": {"u": 0}}]})json");
  const auto [fmu, equations] = both("lag", kLagTwin, {"forecast", request});
  const Json ours = Json::parse(fmu), wanted = Json::parse(equations);
  EXPECT_NEAR(ours["values"]["x"]["p50"][1], 2.5, 0.01);
  EXPECT_NEAR(ours["values"]["x"]["p50"][3], wanted["values"]["x"]["p50"][3], 0.01);
  EXPECT_NEAR(ours["watch"]["near"]["p50"], wanted["watch"]["near"]["p50"], 0.05);
}

TEST_F(FmuCommands, FitBacktestAndAdviceAgreeWithTheEquations) {
  write_lag_log();
  const auto fitted = both("lag", kLagTwin, {"fit", "--free", "tau,gain"});
  const auto tau_in = [](const std::string& twin) {
    return std::stod(twin.substr(twin.find("value = ", twin.find("tau")) + 8));
  };
  EXPECT_NEAR(tau_in(fitted[0]), 6, 0.05);
  EXPECT_NEAR(tau_in(fitted[0]), tau_in(fitted[1]), 0.002);

  const auto tested = both("lag", kLagTwin, {"backtest", "--horizon", "10s", "--every", "60s"});
  EXPECT_NEAR(Json::parse(tested[0])["sensors"]["probe"]["rmse"].back(),
              Json::parse(tested[1])["sensors"]["probe"]["rmse"].back(), 0.002);

  const std::string request = folder_.write("request.json", R"({"horizon": 12, "minimize": "u",
    "choose": {"u": {"min": 0, "max": 9}}, "require": {"a": {"holds": "x - gap > 6", "from": 11}}})");
  const auto advised = both("lag", kLagTwin, {"advise", request});
  EXPECT_EQ(Json::parse(advised[0])["feasible"], true);
  EXPECT_NEAR(Json::parse(advised[0])["objective"]["mean"],
              Json::parse(advised[1])["objective"]["mean"], 0.02);
}

TEST_F(FmuCommands, AFaultIsDiagnosed) {
  write_lag_log(2.6);
  folder_.write("plant.fmu", test_fmu(3, "lag strict"));
  const std::string twin = folder_.write(
      "twin.toml",
      fmt::format("model = 'plant.fmu'\ntopic = 'a'\n{}[faults]\nslow.parameter = 'tau'\n"
                  "strong.parameter = 'gain'",
                  kLagTwin));
  const RunResult result = run_twind(
      {"estimate", twin, folder_.file("log.csv"), "--report", folder_.file("report.json")});
  ASSERT_EQ(result.status, 0) << result.err;
  const Json cause = Json::parse(folder_.read("report.json"))["diagnoses"].back()["causes"][0];
  EXPECT_EQ(cause["name"], "strong");
  EXPECT_NEAR(cause["to"], 2.6, 0.03);
}

TEST_F(FmuCommands, WhatItPrintsGoesToTheLogAndNotIntoTheTable) {
  const std::string fmu = folder_.write("plant.FMU", test_fmu(2, "lag prints"));
  const RunResult result = run_twind({"simulate", fmu, "--until", "0", "--every", "1"});
  EXPECT_EQ(result.out, "time,u,x,gap\n0,1,0,2\n");
  EXPECT_THAT(result.err, testing::HasSubstr("plant.FMU: hello from the model"));
}

TEST_F(FmuCommands, WhatAnFmuCannotDoIsRefusedAtLoad) {
  const auto check = [&](const std::string& token, const std::string& rest) {
    folder_.write("plant.fmu", test_fmu(3, token));
    return run_twind({"check", folder_.write("twin.toml", "model = 'plant.fmu'\n" + rest)});
  };
  EXPECT_TRUE(
      refused(check("lag co_simulation", "sensors.x = {}"), {"twin.toml:1", "Model Exchange"}));
  EXPECT_TRUE(refused(check("lag history saves", "sensors.x = {}\nparameters.tau.sd = 1"),
                      {"twin.toml:3", "cannot be learned", "tunable"}));
  EXPECT_TRUE(refused(check("lag", "sensors.y.measures = 'x(t - 1)'"), {"an FMU's past"}));
  EXPECT_THAT(check("siphon", "sensors.volume = {}").out, testing::HasSubstr("is a valid twin"));
}

}  // namespace
}  // namespace twind
