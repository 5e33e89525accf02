#include <cmath>
#include <iostream>
#include <map>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/log.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kLagModel = R"(
[parameters]
K = { value = 6, min = 0 }
tau = { value = 0.33, min = 0 }
c = { value = 0, max = 20 }
spare = 1
[inputs]
u = 0
[states]
y = { rate = "(K*u + c - y) / tau" }
)";

/// Of tau y' = 2 u + offset - y with tau 1, solved exactly, and read with noise of sd 0.1.
struct LagRun {
  unsigned seed = 1;
  int rows = 600;
  double memory = 0;  ///< The correlation of neighbouring errors.
  double start = 1, offset = 0;

  std::string csv() const {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal(0, 0.1);
    std::string text = "time,u,y\n";
    double y = start, error = normal(random);
    for (int i = 0; i < rows; ++i) {
      const int u = i / 37 % 3;
      text += fmt::format("{:.1f},{},{}\n", 0.1 * i, u, i % 50 == 7 ? std::nan("") : y + error);
      y += (2 * u + offset - y) * (1 - std::exp(-0.1));
      error = memory * error + std::sqrt(1 - memory * memory) * normal(random);
    }
    return text;
  }
};

class FitCommand : public testing::Test {
 protected:
  RunResult attempt(const std::string& twin, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"fit", folder_.write("twin.toml", twin), "--report",
                                         folder_.file("fit.json")});
    return run_twind(arguments);
  }

  /// The report. Leaves tuned.toml in the folder.
  nlohmann::json fitted(const std::string& twin, const std::vector<std::string>& arguments) {
    last_ = attempt(twin, arguments);
    EXPECT_EQ(last_.status, 0) << last_.err;
    folder_.write("tuned.toml", last_.out);
    return nlohmann::json::parse(folder_.read("fit.json"));
  }

  std::string lag(std::string_view sensors = "y = { noise = 0.3 }", std::string_view head = "") {
    folder_.write("lag.toml", kLagModel);
    return fmt::format("model = 'lag.toml'\n{}\n[inputs]\nu = {{}}\n[sensors]\n{}\n", head,
                       sensors);
  }

  std::string saved(const LagRun& run, const std::string& name = "log.csv") {
    return folder_.write(name, run.csv());
  }

  static testing::AssertionResult finds(const nlohmann::json& entry, double truth) {
    const double value = entry.at("value"), sd = entry.at("sd");
    if (std::abs(value - truth) < std::min(4 * sd, 0.25)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << entry << " misses " << truth;
  }

  static void expect_honest(const nlohmann::json& sensor) {
    EXPECT_THAT(sensor.at("nis_holdout").get<double>(),
                testing::AllOf(testing::Ge(0.5), testing::Le(2)));
  }

  TempFolder folder_;
  RunResult last_;
};

TEST_F(FitCommand, RecoversParametersAndNoiseAndPrintsAWorkingTwin) {
  const std::string log = saved({.rows = 2000});
  const auto report =
      fitted(lag("y = { noise = 0.3 }  # mine\nspy = { measures = 'y', field = 'u', fuse = false }",
                 "id = 'a'\ntopic = 'lab/a'"),
             {log, "--free", "K,tau", "--holdout", "0.5", "--plot", folder_.file("fit.svg")});
  EXPECT_TRUE(finds(report["parameters"]["K"], 2));
  EXPECT_TRUE(finds(report["parameters"]["tau"], 1));
  const auto& y = report["sensors"]["y"];
  EXPECT_EQ(y["readings"], 980);
  EXPECT_NEAR(y["noise"].get<double>(), 0.1, 0.01);
  EXPECT_NEAR(y["rmse_holdout"].get<double>(), 0.1, 0.01);
  EXPECT_GT(y["rmse_before"].get<double>(), 1);
  EXPECT_GT(report["sensors"]["spy"]["rmse"].get<double>(), 1);
  expect_honest(y);
  EXPECT_THAT(last_.out, HasSubstr("# mine"));
  EXPECT_THAT(last_.out, HasSubstr("model = 'lag.toml'"));
  EXPECT_THAT(last_.out, testing::ContainsRegex("K = . value = [0-9.]+, sd = 0.00"));
  EXPECT_THAT(last_.err, HasSubstr("keep it beside"));
  EXPECT_THAT(report["warnings"], ElementsAre(HasSubstr("the reference 'spy' is within 2 sd")));
  EXPECT_THAT(folder_.read("fit.svg"), HasSubstr("held out"));
  const RunResult again = run_twind(
      {"estimate", folder_.file("tuned.toml"), log, "--report", folder_.file("again.json")});
  ASSERT_EQ(again.status, 0) << again.err;
  const auto scores = nlohmann::json::parse(folder_.read("again.json"))["sensors"]["y"];
  EXPECT_NEAR(scores["nis"].get<double>(), 1, 0.15);
}

TEST_F(FitCommand, TheTruthIsWithinTheStatedSdAboutAsOftenAsStated) {
  constexpr unsigned kSeeds = 20;
  for (const double memory : {0.0, 0.9}) {
    double squares = 0;
    for (unsigned seed = 1; seed <= kSeeds; ++seed) {
      const auto report = fitted(lag(), {saved({seed, 400, memory}), "--free", "K,tau"});
      for (const auto& [name, truth] : {std::pair("K", 2), std::pair("tau", 1)}) {
        const auto& entry = report["parameters"][name];
        squares += std::pow((entry["value"].get<double>() - truth) / entry["sd"].get<double>(), 2);
      }
    }
    // Taking errors of correlation 0.9 for independent ones would make this about 4.
    EXPECT_NEAR(std::sqrt(squares / (2 * kSeeds)), 1, 0.4) << memory;
  }
}

TEST_F(FitCommand, EachLogHasItsOwnStartAndPerLogParameters) {
  const auto report = fitted(lag(), {saved({.start = 5, .offset = 1}, "a.csv"),
                                     saved({.seed = 2, .start = -3, .offset = 4}, "b.csv"),
                                     "--free", "K,tau", "--per-log", "c"});
  EXPECT_TRUE(finds(report["parameters"]["K"], 2));
  EXPECT_TRUE(finds(report["logs"][0]["values"]["y"], 5));
  EXPECT_TRUE(finds(report["logs"][1]["values"]["y"], -3));
  EXPECT_TRUE(finds(report["logs"][0]["values"]["c"], 1));
  EXPECT_TRUE(finds(report["logs"][1]["values"]["c"], 4));
}

TEST_F(FitCommand, SaysWhichMethodItUsedAndWhy) {
  const std::string log = saved({});
  for (const std::string method : {"likelihood", "simulation"}) {
    const auto report = fitted(lag(), {log, "--free", "K,tau", "--method", method});
    EXPECT_EQ(report["method"], method);
    EXPECT_TRUE(finds(report["parameters"]["tau"], 1));
    EXPECT_GT(report["sensors"]["y"]["whiteness"].get<double>(), 0.01);
  }
  fitted(lag(), {log, "--free", "K,tau"});
  EXPECT_THAT(last_.err,
              HasSubstr("by likelihood.\nThat is because the filter's innovations are white"));
  EXPECT_TRUE(
      refused(attempt(lag(), {log, "--free", "K", "--method", "best"}), {"'best'", "auto"}));
  EXPECT_TRUE(refused(attempt(lag(), {log}), {"--free"}));
}

// Its logger reads the voltage a little before the current, so each step is seen only in part.
TEST_F(FitCommand, TheTunedTwinBelievesALogWhoseChannelsAreSkewed) {
  folder_.write("cell.toml",
                "parameters.R = 0.01\ninputs.I = 0\nstates.E = 4\noutputs.V = 'E + R*I'");
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::string log = "time,I,V\n";
  double current = 0;
  for (int row = 0; row < 1000; ++row) {
    const double before = std::exchange(current, row % 10 == 0 ? 3 * normal(random) : current);
    log += fmt::format("{},{},{}\n", row, current,
                       4 + 0.01 * (current + before) + 2e-4 * normal(random));
  }
  const auto report =
      fitted("model = 'cell.toml'\nstates.E.sd = 0.1\ninputs.I = {}\nsensors.V = {}",
             {folder_.write("log.csv", log), "--free", "R"});
  EXPECT_LT(report["sensors"]["V"]["refused"].get<double>(), 0.01);
}

TEST_F(FitCommand, NeitherMethodIsMisledBySpikesOrASaturatedSensor) {
  std::string text = LagRun().csv();
  text.replace(text.find("0.0,0,"), text.find("\n0.1,") - text.find("0.0,0,"), "0.0,0,-999");
  text += "60.0,1,9999\n";
  for (const std::string method : {"auto", "simulation"}) {
    const auto report =
        fitted(lag("y = { range = [-1, 3] }"),
               {folder_.write("log.csv", text), "--free", "K,tau", "--method", method});
    EXPECT_TRUE(finds(report["parameters"]["K"], 2));
    EXPECT_TRUE(finds(report["parameters"]["tau"], 1));
    EXPECT_THAT(last_.err, HasSubstr("left out as spikes: 2"));
  }
}

// The tank is dosed once, and its flow meter gives the same value whether that is real or not.
TEST_F(FitCommand, KeepsTheSpikeOfAnInputOnlyIfTheSensorBearsItOut) {
  folder_.write("tank.toml", "parameters.K = 6\ninputs.u = 0\nstates.y.rate = 'K*u'");
  for (const bool real : {true, false}) {
    std::mt19937 random(1);
    std::normal_distribution<double> noise(0, 0.1);
    std::string log = "time,u,y\n";
    double y = 0;
    for (int row = 0; row < 200; ++row) {
      const double usual = row / 20 % 2 == 0 ? 1 : -1, u = row == 110 ? 300 : usual;
      log += fmt::format("{},{},{}\n", row, u, y + noise(random));
      y += 2 * (real ? u : usual);
    }
    const auto report = fitted("model = 'tank.toml'\ninputs.u = {}\nsensors.y = {}",
                               {folder_.write("log.csv", log), "--free", "K"});
    EXPECT_TRUE(finds(report["parameters"]["K"], 2)) << real;
    EXPECT_EQ(last_.err.find("left out as spikes: 1") == std::string::npos, real);
  }
}

TEST_F(FitCommand, WarnsOfABoundAndOfAParameterWithNoEffect) {
  const auto report =
      fitted(lag(), {saved({.start = 21, .offset = 20.3}), "--free", "K,tau,c,spare"});
  EXPECT_EQ(report["parameters"]["c"]["value"], 20);
  EXPECT_TRUE(report["parameters"]["spare"]["sd"].is_null());
  EXPECT_THAT(last_.err, HasSubstr("c rests on its bound, max = 20"));
  EXPECT_THAT(last_.err, HasSubstr("spare has no effect"));
}

TEST_F(FitCommand, FollowsAWrappedAngleThroughADelayAndAnEvent) {
  folder_.write("wheel.toml", R"toml(history = "5s"
[parameters]
w = { value = 6, min = 0 }
lag = { value = 0.5, min = 0, max = 4 }
[states]
on = 0
angle = { rate = "w * (1 + on(t - lag))" }
[events.boost]
when = "t > 10"
set = { on = "1" }
)toml");
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.02);
  std::string log = "time,angle\n";
  for (int i = 0; i < 400; ++i) {
    const double t = 0.05 * i, angle = 2 * (t + std::max(t - 11.53, 0.0)) + noise(random);
    log += fmt::format("{:.2f},{}\n", t, std::remainder(angle, 6));
  }
  const auto report = fitted("model = 'wheel.toml'\n[sensors]\nangle = { noise = 0.1, wrap = 6 }",
                             {folder_.write("log.csv", log), "--free", "w,lag"});
  EXPECT_TRUE(finds(report["parameters"]["w"], 2));
  EXPECT_TRUE(finds(report["parameters"]["lag"], 1.53));
}

TEST_F(FitCommand, RewritesATwinFileWhoseLinesEndInCarriageReturns) {
  std::string twin = lag();
  std::ranges::replace(twin, '\n', '\r');
  fitted(twin, {saved({.rows = 200}), "--free", "K,tau"});
  EXPECT_THAT(last_.out, HasSubstr("# fit: "));
}

TEST_F(FitCommand, PicksOneAssetOfAFleet) {
  const std::string twin = lag("y = { noise = 1, field = 'y_{id}' }");
  std::string text = "time,u,y_a,y_b\n";
  for (int i = 0; i < 20; ++i) text += fmt::format("{},1,{},{}\n", 9 * i, 3 + 0.01 * (i % 2), 7);
  const std::string log = folder_.write("log.csv", text);
  EXPECT_TRUE(refused(attempt(twin, {log, "--free", "K"}), {"2 assets", "--id"}));
  EXPECT_TRUE(finds(fitted(twin, {log, "--free", "K", "--id", "a"})["parameters"]["K"], 3.005));
}

TEST_F(FitCommand, RefusesWhatCannotBeFitted) {
  const std::string log = saved({});
  EXPECT_TRUE(refused(attempt(lag(), {log, "--free", "tao"}), {"'tao'", "'tau'"}));
  EXPECT_TRUE(refused(attempt(lag(), {log, "--free", "u"}), {"fed from the log"}));
  EXPECT_TRUE(refused(attempt(lag(), {log, "--free", "K", "--holdout", "1"}), {"--holdout"}));
  EXPECT_TRUE(refused(attempt(lag(), {log, "--free", "K", "--holdout", "0.99"}), {"too few"}));
  EXPECT_TRUE(refused(attempt(lag("y = { fuse = false }"), {log, "--free", "K"}), {"no fused"}));
  EXPECT_TRUE(refused(attempt(lag() + "[parameters]\ntau = 0", {log, "--free", "K"}),
                      {"from the first guess"}));
  const std::string line = TWIND_SOURCE_DIR "/examples/line/twin.toml";
  EXPECT_TRUE(refused(run_twind({"fit", line, log, "--free", "K"}), {"production line"}));
}

TEST_F(FitCommand, LargeLogsOfTheLabEcaMotor) {
  const auto log = measured_data("motor-labeca/WV_2O_5.CSV");
  if (!log) GTEST_SKIP() << "the lab-eca log is absent";
  const auto report = fitted(R"(model = "dc_motor"
parameters = { R = 0.1792, L = 1.749e-4, K = 0.03573, J = 0.00711, b = 0.00709, load = 0.8124 }
inputs.voltage = { field = "C1 in V" }
sensors.speed = { field = "C3 in V", scale = 6.548788, noise = 1 }
sensors.current = { field = "C2 in V", scale = 20, noise = 1 })",
                             {*log, "--free", "R,L,K,J,b,load", "--holdout", "0.5"});
  EXPECT_LE(report["sensors"]["current"]["rmse_holdout"].get<double>(), 0.33);
  EXPECT_LE(report["sensors"]["speed"]["rmse_holdout"].get<double>(), 1.85);
  expect_honest(report["sensors"]["speed"]);
  const RunResult backtest =
      run_twind({"backtest", folder_.file("tuned.toml"), *log, "--horizon", "0.2s"});
  for (const auto& [name, scores] : nlohmann::json::parse(backtest.out)
                                        .at("sensors")
                                        .get<std::map<std::string, nlohmann::json>>()) {
    double widths = 0, errors = 0;
    for (std::size_t i = 0; i < scores["width"].size(); ++i) {
      widths += scores["width"][i].get<double>();
      errors += scores["rmse"][i].get<double>();
    }
    std::cout << fmt::format("bands of {} are {:.2f} times as wide as is right\n", name,
                             widths / errors / 3.29);
    EXPECT_NEAR(std::log(widths / errors / 3.29), 0, std::log(1.4));
  }
}

TEST_F(FitCommand, UndcMotor) {
  const auto log = measured_data("motor-undc/DCmotor_prbs_open_exp.csv");
  if (!log) GTEST_SKIP() << "the UNDC log is absent";
  const auto report = fitted("model = '" TWIND_SOURCE_DIR R"(/examples/undc/first_order.toml'
parameters = { K = 536, tau = 1.365, c = -1441 }
inputs.u = {}
sensors.y = { noise = 10 })",
                             {*log, "--free", "K,tau,c", "--holdout", "0.5"});
  EXPECT_LE(report["sensors"]["y"]["rmse_holdout"].get<double>(), 7.0);
  expect_honest(report["sensors"]["y"]);
}

TEST_F(FitCommand, TclabHasThreeParametersThatCanBeToldApartButNotFour) {
  const auto sine = measured_data("tclab/tclab_sine_test_5min_period.csv");
  const auto step = measured_data("tclab/tclab_step_test.csv");
  if (!sine || !step) GTEST_SKIP() << "the TCLab logs are absent";
  const std::string model = TWIND_SOURCE_DIR "/examples/tclab/heater_board.toml";
  const std::string twin = "model = '" + model + R"('
parameters = { Ua = 0.124, Ub = 0.00333, CpH = 18.3 }
inputs.Q1 = {}
sensors.T1 = { noise = 0.5 })";
  const auto four = fitted(twin, {*sine, "--free", "Ua,Ub,CpH,CpS", "--holdout", "0.5"});
  EXPECT_THAT(last_.err, HasSubstr("cannot be told apart"));
  EXPECT_THAT(four["indistinguishable"][0].get<std::vector<std::string>>(),
              ElementsAre("Ub", "CpH", "CpS"));
  const auto three = fitted(twin, {*sine, "--free", "Ua,Ub,CpH", "--holdout", "0.5"});
  EXPECT_THAT(three["indistinguishable"], IsEmpty());
  expect_honest(three["sensors"]["T1"]);

  std::vector<std::string> arguments{"simulate", model,   "--until", "900",   "--every",
                                     "1",        "--set", "Q1=50",   "--set", "Tamb=22.84"};
  for (const auto& [name, entry] : three["parameters"].items()) {
    arguments.insert(arguments.end(), {"--set", name + "=" + entry["value"].dump()});
  }
  const auto column = [](const std::string& path) {
    return ingest::read_log(ingest::InputFile(path), {.columns = {"T1"}}).columns.front();
  };
  const auto simulated = column(folder_.write("step.csv", run_twind(arguments).out));
  const auto measured = column(*step);
  double squares = 0;
  for (std::size_t i = 0; i < measured.size(); ++i) {
    squares += std::pow(measured[i] - simulated.at(i), 2);
  }
  const double rmse = std::sqrt(squares / static_cast<double>(measured.size()));
  std::cout << "RMSE on the step test: " << rmse << '\n';
  EXPECT_LE(rmse, 0.55);
}

}  // namespace
}  // namespace twind
