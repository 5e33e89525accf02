#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using testing::HasSubstr;

const std::string kLine = TWIND_SOURCE_DIR "/examples/line/line.toml";
const std::string kLineTwin = TWIND_SOURCE_DIR "/examples/line/twin.toml";

TEST(LineCommands, TheSummaryCountsOnePartAndTwoParts) {
  const auto summary = [](const std::string& until) {
    return run_twind({"simulate", kLine, "--until", until, "--every", until}).err;
  };
  EXPECT_THAT(summary("5s"), HasSubstr(", 1 part in progress"));
  EXPECT_THAT(summary("10s"), HasSubstr(", 2 parts in progress"));
}

TEST(LineCommands, ASimulatedFactoryFeedsItsTwin) {
  const TempFolder folder;
  const RunResult factory =
      run_twind({"simulate", kLine, "--until", "8h", "--every", "1h", "--seed", "3", "--messages",
                 folder.file("status.csv"), "--plot", folder.file("line.svg")});
  ASSERT_EQ(factory.status, 0) << factory.err;
  EXPECT_THAT(factory.err, HasSubstr(", the bottleneck"));
  EXPECT_THAT(folder.read("line.svg"), HasSubstr("inbox.length"));
  EXPECT_THAT(folder.read("status.csv"), HasSubstr(",M-02,failed\n"));

  const std::string recording = folder.file("status.jsonl");
  ASSERT_EQ(run_twind({"replay", folder.file("status.csv"), "--topic", "plant/line1/status",
                       "--jitter", "1s", "--out", recording})
                .status,
            0);
  const RunResult twin = run_twind({"estimate", kLineTwin, recording, "--report",
                                    folder.file("report.json"), "--plot", folder.file("twin.svg")});
  ASSERT_EQ(twin.status, 0) << twin.err;
  EXPECT_THAT(twin.out, HasSubstr(",failed,"));
  const auto report = nlohmann::json::parse(folder.read("report.json"));
  EXPECT_EQ(report["counts"]["malformed"], 0);
  EXPECT_NEAR(report["states"][0]["values"]["throughput"], 1 / 12.5, 0.006);

  const RunResult forecast = run_twind(
      {"forecast", kLineTwin, recording,
       folder.write(
           "ask.json",
           R"({"horizon": "10min", "watch": {"w": "M-02.failed and t > 0 and hour < 24"}})"),
       "--plot", folder.file("fan.svg")});
  ASSERT_EQ(forecast.status, 0) << forecast.err;
  const auto done = nlohmann::json::parse(forecast.out)["values"]["done.count"];
  EXPECT_LT(done["p05"].back(), done["p95"].back());
}

TEST(LineCommands, ACsvOfStatusesGivesWhatItsMessagesGive) {
  std::string log = "Timestamp;new_status;machine_id\n", recording;
  for (const auto& [minute, machine, status] : {std::tuple("00", "M-01", "running"),
                                                {"10", "M-02", "FAILED"},
                                                {"10", "M-03", "off"},
                                                {"25", "M-02", "running"},
                                                {"40", "M-03", "running"}}) {
    const std::string time = fmt::format("2026-03-01T10:{}:00Z", minute);
    log += fmt::format("{};{};{}\n", time, status, machine);
    const nlohmann::json payload{
        {"timestamp", time}, {"machine_id", machine}, {"new_status", status}};
    recording +=
        nlohmann::json{{"tst", time}, {"topic", "plant/line1/status"}, {"payload", payload}}
            .dump() +
        '\n';
  }
  const auto estimate = [](const std::string& text) {
    return run_twind({"estimate", kLineTwin, "-"}, text);
  };
  const RunResult result = estimate(log);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr(",failed,"));
  EXPECT_EQ(result.out, estimate(recording).out);
  EXPECT_TRUE(refused(estimate(log + "2026-03-01T11:00:00Z;off;M-5\n"), {":7", "'M-5'", "'M-05'"}));
  EXPECT_TRUE(refused(estimate(log + "2026-03-01T11:00:00Z;faild;M-05\n"), {":7", "'failed'"}));
}

TEST(LineCommands, CheckGivesEachMachinesLoad) {
  for (const std::string& file : {kLine, kLineTwin}) {
    const RunResult result = run_twind({"check", file, "--json"});
    ASSERT_EQ(result.status, 0) << result.err;
    const auto machines = nlohmann::json::parse(result.out)["machines"];
    EXPECT_NEAR(machines["M-04"]["load"], 8 / 12.5 / 0.95, 1e-6);
    EXPECT_NEAR(machines["M-02"]["load"], machines["M-03"]["load"], 1e-6);
  }
  EXPECT_TRUE(refused(
      run_twind({"simulate", kLine, "--until", "1", "--every", "1", "--set", "M-01.cycel=3"}),
      {"did you mean 'M-01.cycle'"}));
}

TEST(LineCommands, TheExampleAgreesWithSimPy) {
  const RunResult result =
      run({"/usr/bin/python3", TWIND_SOURCE_DIR "/tools/benchmarks/baselines/line_simpy.py",
           tested_twind(), "6"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace twind
