#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/log.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kMotor = TWIND_SOURCE_DIR "/examples/motor/motor.toml";

/// A level that never moves and starts unknown, so that its estimate is the mean of its readings.
constexpr std::string_view kTank = R"(
model = "still.toml"
[states]
level = { sd = 1e4, drift = 0 }
[sensors]
)";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

double rms_difference(const std::vector<double>& a, const std::vector<double>& b,
                      std::size_t from) {
  double sum = 0;
  for (std::size_t i = from; i < a.size(); ++i) sum += std::pow(a[i] - b.at(i), 2);
  return std::sqrt(sum / static_cast<double>(a.size() - from));
}

class Estimate : public testing::Test {
 protected:
  /// Leaves out.csv, report.json and plot.svg in the folder.
  RunResult estimate(const std::string& twin, const std::string& log,
                     std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"estimate", twin, log, "--report", folder_.file("report.json"),
                                 "--plot", folder_.file("plot.svg")});
    RunResult result = run_twind(flags);
    folder_.write("out.csv", result.out);
    return result;
  }

  Json report() const { return Json::parse(folder_.read("report.json")); }

  std::vector<double> column(const std::string& name, const std::string& file = "out.csv") const {
    return ingest::read_log(ingest::InputFile(folder_.file(file)), {.columns = {name}})
        .columns.front();
  }

  std::string tank(std::string_view head, std::string_view sensors = "level = { noise = 1 }") {
    folder_.write("still.toml", "[states]\nlevel = { value = 0, rate = \"0\" }\n");
    return folder_.write("tank.toml", fmt::format("{}{}{}\n", head, kTank, sensors));
  }

  std::string csv(std::string_view text) const { return folder_.write("log.csv", text); }

  /// The true motor through voltage steps: 30 s at 100 Hz, in truth.csv.
  void simulate() {
    const std::string steps = csv("time,voltage\n0,12\n5,18\n10,6\n15,15\n20,9\n25,12\n");
    const RunResult truth =
        run_twind({"simulate", "dc_motor", "--until", "30s", "--every", "10ms", "--inputs", steps});
    ASSERT_EQ(truth.status, 0) << truth.err;
    folder_.write("truth.csv", truth.out);
  }

  std::string record(int seed, std::vector<std::string> faults = {}) {
    faults.insert(faults.begin(),
                  {"replay", folder_.file("truth.csv"), "--topic", "plant/motor1/telemetry",
                   "--noise", "speed=2", "--seed", std::to_string(seed), "--out", "-"});
    const RunResult result = run_twind(faults);
    EXPECT_EQ(result.status, 0) << result.err;
    return folder_.write("run.jsonl", result.out);
  }

  TempFolder folder_;
};

TEST_F(Estimate, TracksSpeedAndLearnsFriction) {
  constexpr std::size_t kRowAt10s = 1000;
  simulate();
  const std::vector<double> truth = column("speed", "truth.csv");
  for (int seed = 1; seed <= 8; ++seed) {
    const RunResult result = estimate(kMotor, record(seed));
    ASSERT_EQ(result.status, 0) << result.err;
    const std::vector<double> friction = column("b");
    ASSERT_EQ(friction.size(), truth.size());
    double worst = 0;
    for (std::size_t row = kRowAt10s; row < friction.size(); ++row) {
      worst = std::max(worst, std::abs(friction[row] / 5e-4 - 1));
    }
    const double error = rms_difference(column("speed"), truth, kRowAt10s);
    const double nis = report()["sensors"]["speed"]["nis"];
    std::cout << fmt::format("seed {}: speed {:.3f} rad/s, friction {:.2f}%, nis {:.3f}\n", seed,
                             error, 100 * worst, nis);
    EXPECT_LE(error, 0.2);
    EXPECT_LE(worst, 0.01);
    EXPECT_NEAR(nis, 1, 0.1);
    EXPECT_EQ(report()["events"], Json::array());
    EXPECT_NEAR(report()["sensors"]["speed"]["rmse"], 2, 0.1);
  }
  EXPECT_EQ(lines_of(folder_.read("out.csv")).front(),
            "id,time,current,current_sd,speed,speed_sd,torque,torque_sd,b,b_sd");
  EXPECT_EQ(report()["states"][0]["values"]["b"], column("b").back());
}

TEST_F(Estimate, FindsTheCurrentOfARealMotor) {
  const auto log = measured_data("motor-labeca/WV_2O_5.CSV");
  if (!log) GTEST_SKIP() << "the measurements of motor-labeca are absent";
  const RunResult result = estimate(TWIND_SOURCE_DIR "/examples/labeca/labeca.toml", *log);
  ASSERT_EQ(result.status, 0) << result.err;
  std::vector<double> amps =
      ingest::read_log(ingest::InputFile(*log), {.columns = {"C2 in V"}}).columns.front();
  for (double& value : amps) value *= 20;
  const double error = rms_difference(amps, column("current"), amps.size() / 2);
  const double load = column("load").back();
  std::cout << fmt::format("current {:.4f} A, load {:.4f} N m\n", error, load);
  EXPECT_LE(error, 0.33);
  EXPECT_NEAR(load, 0.27, 0.01);
  EXPECT_NEAR(report()["sensors"]["current"]["rmse"], rms_difference(amps, column("current"), 0),
              1e-9);
  EXPECT_EQ(report()["events"], Json::array());
  EXPECT_EQ(report()["counts"]["gated"], 0);
  EXPECT_TRUE(report()["sensors"]["current"]["nis"].is_null());
}

TEST_F(Estimate, LargeLogsOfRealAssetsNeedNoNoiseOrDrift) {
  struct Example {
    std::string twin, model, log, sensor;
  };
  for (const auto& [twin, model, name, sensor] :
       {Example{"tclab/tclab.toml", "heater_board", "tclab/tclab_sine_test_5min_period.csv", "T1"},
        {"undc/undc.toml", "first_order", "motor-undc/DCmotor_prbs_open_exp.csv", "y"},
        {"labeca/labeca.toml", "", "motor-labeca/WV_2O_5.CSV", "speed"}}) {
    const auto log = measured_data(name);
    if (!log) GTEST_SKIP() << name << " is absent";
    const std::filesystem::path path = TWIND_SOURCE_DIR "/examples/" + twin;
    std::ifstream file(path);
    std::string text{std::istreambuf_iterator<char>(file), {}};
    text = std::regex_replace(
        text, std::regex(R"(, (noise|drift) = [\d.]+|(noise|drift) = [\d.]+,?)"), "");
    if (!model.empty()) text.insert(text.find(model + ".toml"), path.parent_path().string() + "/");
    ASSERT_EQ(estimate(folder_.write("bare.toml", text), *log).status, 0);
    const Json outcome = report();
    const double nis = outcome["sensors"][sensor]["nis"],
                 latest = outcome["states"][0]["signals"][sensor]["nis"];
    std::cout << fmt::format("{}: nis {:.2f}, of late {:.2f}, noise {:.3g}, {} events\n", twin, nis,
                             latest, outcome["states"][0]["signals"][sensor]["noise"].get<double>(),
                             outcome["events"].size());
    EXPECT_THAT((std::array{nis, latest}),
                testing::Each(testing::AllOf(testing::Gt(0.5), testing::Lt(2))));
    EXPECT_GT(outcome["states"][0]["drift"][sensor], 0);
    if (!model.empty()) continue;
    std::vector<double> amps =
        ingest::read_log(ingest::InputFile(*log), {.columns = {"C2 in V"}}).columns.front();
    for (double& value : amps) value *= 20;
    const double error = rms_difference(amps, column("current"), amps.size() / 2);
    std::cout << fmt::format("current {:.3f} A\n", error);
    EXPECT_LE(error, 0.35);
  }
}

TEST_F(Estimate, SmoothsAndGivesInnovations) {
  const std::string twin = tank(""), log = csv("time,level\n0,1\n1,3\n2,\n3,500\n4,5\n");
  ASSERT_EQ(estimate(twin, log, {"--smooth", "--innovations"}).status, 0);
  EXPECT_THAT(column("level"), testing::Each(testing::DoubleNear(3, 1e-6)));
  EXPECT_THAT(column("level_sd"), testing::Each(testing::DoubleNear(std::sqrt(1.0 / 3), 1e-6)));
  const auto near = [](double value) { return testing::DoubleNear(value, 1e-3); };
  EXPECT_THAT(column("level_residual"), ElementsAre(near(1), near(2), near(498), near(3)));
  EXPECT_THAT(column("level_z"), ElementsAre(near(0), near(std::sqrt(2)),
                                             near(498 / std::sqrt(1.5)), near(std::sqrt(6))));
  EXPECT_NEAR(report()["sensors"]["level"]["rmse_predicted"].get<double>(), std::sqrt(14.0 / 3),
              1e-3);
}

TEST_F(Estimate, JudgesAnAlarmOnTheFutureAsOftenAsItsFileSays) {
  folder_.write("ramp.toml", "inputs.u = 0\nstates.x.rate = 'u - x'");
  const std::string twin = folder_.write(
      "twin.toml",
      "model = 'ramp.toml'\ninputs.u.timeout = false\n"
      "alarms.soon = { when = 'x > 1 and t > 650', within = '10s', every = '1s', members = 1 }");
  ASSERT_EQ(estimate(twin, csv("time,u\n0,2\n660,0\n900,0\n")).status, 0);
  const Json events = report()["events"];
  ASSERT_EQ(events.size(), 2) << events;
  EXPECT_THAT(events[0]["time"], StartsWith("1970-01-01T00:10:40"));
  EXPECT_EQ(events[1]["event"], "cleared");
}

TEST_F(Estimate, NoiseBiasAndRangeAreInTheSignalsUnit) {
  folder_.write("oven.toml", "states.T = { value = 100, unit = 'degC' }");
  const std::string twin = folder_.write("twin.toml", R"(model = "oven.toml"
    states.T = { sd = 1e3, drift = 0 }
    sensors.T = { unit = "degF", noise = 5.4, bias.sd = 7.2, range = [32, 212] })");
  ASSERT_EQ(estimate(twin, csv("time,T\n0,122\n1,32\n")).status, 0);
  EXPECT_NEAR(column("T").front(), 50, 0.01);
  EXPECT_NEAR(column("T_sd").front(), 5, 0.01);
  const Json state = report()["states"][0];
  EXPECT_NEAR(state["signals"]["T"]["noise"], 5.4, 1e-9);
  EXPECT_EQ(state["drift"], Json({{"T", 0}}));
  ASSERT_EQ(estimate(twin, csv("time,T\n0,212\n")).status, 0);
  EXPECT_GT(column("T").front(), 500);
}

TEST_F(Estimate, RefusedReadingsAreCountedAndMarkedAndAStuckProbeIsFaulty) {
  std::string log = "time,level\n0,4\n0.1,90\n0.2,6\n";
  for (int i = 3; i < 9; ++i) log += fmt::format("0.{},85\n", i);
  ASSERT_EQ(estimate(tank(""), csv(log)).status, 0);
  const Json outcome = report();
  EXPECT_NEAR(column("level").back(), 5, 1e-6);
  EXPECT_EQ(outcome["counts"]["accepted"], 9);
  EXPECT_EQ(outcome["counts"]["gated"], 7);
  ASSERT_EQ(outcome["events"].size(), 1);
  EXPECT_EQ(outcome["events"][0]["event"], "sensor_fault");
  EXPECT_EQ(outcome["states"][0]["status"], "degraded");
  EXPECT_EQ(outcome["states"][0]["signals"]["level"]["status"], "faulty");
  EXPECT_THAT(folder_.read("plot.svg"), HasSubstr(">refused"));
}

TEST_F(Estimate, DisorderAndDuplicatesChangeNoBit) {
  simulate();
  ASSERT_EQ(estimate(kMotor, record(1)).status, 0);
  const std::vector<double> speed = column("speed"), friction_sd = column("b_sd");
  ASSERT_EQ(estimate(kMotor, record(1, {"--jitter", "300ms", "--duplicate", "0.1"})).status, 0);
  EXPECT_EQ(column("speed"), speed);
  EXPECT_EQ(column("b_sd"), friction_sd);
  const Json counts = report()["counts"];
  EXPECT_EQ(counts["accepted"], 3 * speed.size());
  EXPECT_GT(counts["duplicate"], 0);
  EXPECT_GT(counts["rollbacks"], 0);
  EXPECT_THAT(folder_.read("plot.svg"), HasSubstr(">late"));
}

TEST_F(Estimate, AnOutageIsADropoutAndNoMissedDeadline) {
  simulate();
  ASSERT_EQ(estimate(kMotor, record(1, {"--outage", "11s:3s"})).status, 0);
  const Json outcome = report();
  std::vector<std::string> events;
  for (const Json& event : outcome["events"]) {
    if (event["subject"] == "speed") events.push_back(event["event"]);
  }
  EXPECT_THAT(events, ElementsAre("dropout", "recovered"));
  EXPECT_EQ(outcome["counts"]["late"], 0);
  EXPECT_THAT(folder_.read("plot.svg"), HasSubstr(">dropout<"));
}

TEST_F(Estimate, CountsEveryCellOfACsvAndScoresItsReadings) {
  const std::string twin = tank(
      "", R"(level = { field = "/tank/cm", scale = 2, offset = 1, invalid = [-127], noise = 1 })");
  const RunResult result =
      estimate(twin, csv("time,cm\n0.2,5\n0,4\n0.1,\n0.1,-127\n0.2,5\n0.2,4.5\n"));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(lines_of(result.out), ElementsAre("id,time,level,level_sd", StartsWith("tank,0,"),
                                                StartsWith("tank,0.2,")));
  EXPECT_NEAR(column("level").back(), (9 + 10 + 11) / 3.0, 1e-6);
  EXPECT_NEAR(column("level_sd").back(), 1 / std::sqrt(3), 1e-6);
  const Json outcome = report();
  const std::map<std::string, int> counts{
      {"messages", 6}, {"samples", 6}, {"accepted", 3}, {"missing", 2}, {"duplicate", 1}};
  for (const auto& [name, count] : counts) EXPECT_EQ(outcome["counts"][name], count) << name;
  EXPECT_NEAR(outcome["sensors"]["level"]["rmse"], std::sqrt(1 / 3.0), 1e-6);
}

TEST_F(Estimate, AnAngleIsScoredTheShortWayRound) {
  const std::string twin = tank("", "level = { noise = 1, wrap = 360 }");
  ASSERT_EQ(estimate(twin, csv("time,level\n0,359\n0.1,1\n")).status, 0);
  EXPECT_NEAR(report()["sensors"]["level"]["rmse"], std::sqrt(0.5), 1e-6);
}

TEST_F(Estimate, AFleetIsMergedInTimeOrderAndEachTwinIsAsIfAlone) {
  const std::string twin = tank(R"(topic = "tanks/{id}")");
  const std::string log = csv("time,id,level\n0,b,7\n0,a,1\n0.2,a,3\n0.1,b,8\n");
  const std::vector<std::string> all = lines_of(estimate(twin, log).out);
  ASSERT_THAT(all, ElementsAre(StartsWith("id,"), StartsWith("a,0,"), StartsWith("b,0,"),
                               StartsWith("b,0.1,"), StartsWith("a,0.2,")));
  EXPECT_NEAR(report()["states"][1]["values"]["level"], 7.5, 1e-6);
  EXPECT_THAT(lines_of(estimate(twin, log, {"--id", "b"}).out),
              ElementsAre(all[0], all[2], all[3]));
  EXPECT_TRUE(refused(estimate(twin, log, {"--id", "c"}), {"log.csv", "'c'", "'a'"}));

  const std::string wide = tank("", R"(level = { field = "level_{id}", noise = 1 })");
  EXPECT_EQ(lines_of(estimate(wide, csv("time,level_b,level_a\n0,7,1\n0.1,8,\n0.2,,3\n")).out),
            all);
}

TEST_F(Estimate, ASilenceInACsvIsADropout) {
  const std::string twin = tank("", R"(level = { noise = 1, timeout = "2s" })");
  ASSERT_EQ(estimate(twin, csv("time,level\n0,1\n1,1\n9,1\n")).status, 0);
  const Json events = report()["events"];
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0]["event"], "dropout");
  EXPECT_THAT(events[0]["time"].get<std::string>(), StartsWith("1970-01-01T00:00:03.000"));
  EXPECT_EQ(events[1]["event"], "recovered");
}

TEST_F(Estimate, WarnsOfAColumnWithNoValue) {
  const RunResult result = estimate(kMotor, csv("time,voltage,speed\n0,,1\n1,#N/A,2\n"));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("the column 'voltage' has no usable value"));
}

TEST_F(Estimate, SaysWhyALogIsOfNoUse) {
  const auto recording = [&](const std::string& topic, const std::string& payload) {
    const Json line{{"tst", "2026-03-01T10:00:00Z"}, {"topic", topic}, {"payload", payload}};
    return estimate(kMotor, folder_.write("run.jsonl", line.dump() + "\n"));
  };
  const std::string topic = "plant/motor1/telemetry";
  EXPECT_TRUE(refused(recording("plant/pump", "{}"), {"run.jsonl", "'plant/pump'", topic}));
  EXPECT_TRUE(refused(recording(topic, R"({"rpm":1})"), {"'rpm'", "'speed'"}));
  const RunResult malformed = recording(topic, R"({"speed":)");
  EXPECT_EQ(malformed.status, 2);
  EXPECT_THAT(malformed.err, HasSubstr("no usable sample: on line 1, bad JSON"));
  EXPECT_TRUE(refused(estimate(kMotor, csv("time,voltage,sped\n0,1,2\n")),
                      {"log.csv:1", "'speed'", "'sped'"}));
  EXPECT_TRUE(refused(estimate(tank(""), csv("time,level\n0,nan\n")), {"no usable sample"}));
  EXPECT_TRUE(refused(estimate(tank(R"(topic = "t/{id}")"), csv("time,level\n0,1\n")), {"--id"}));
  EXPECT_TRUE(refused(run_twind({"estimate", tank(""), csv("time,level\n0,1\n"), "--plot",
                                 folder_.file("absent/plot.svg")}),
                      {"absent/plot.svg"}));
}

}  // namespace
}  // namespace twind
