#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "sim_core/base/temp_folder.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

/// The report on the heater's log, with its second half tampered with.
nlohmann::json tampered_report(const std::filesystem::path& log, double gain, double offset) {
  std::ifstream rows(log);
  std::string csv = "Time,T1,Q1\n", line;
  for (std::getline(rows, line); std::getline(rows, line);) {
    std::ranges::replace(line, ',', ' ');
    double time = 0, temperature = 0, other = 0, heat = 0;
    std::istringstream(line) >> time >> temperature >> other >> heat;
    csv += fmt::format("{},{},{}\n", time, temperature + (time < 450 ? 0 : offset),
                       heat * (time < 450 ? 1 : gain));
  }
  const TempFolder folder;
  const std::string twin = TWIND_SOURCE_DIR "/examples/tclab/tclab.toml";
  const RunResult result = run_twind(
      {"estimate", twin, folder.write("log.csv", csv), "--report", folder.file("report.json")});
  EXPECT_EQ(result.status, 0) << result.err;
  return nlohmann::json::parse(folder.read("report.json"));
}

TEST(Diagnosis, OfARealHeaterNamesAScaledInputAndAnOffsetSensor) {
  const auto log = measured_data("tclab/tclab_sine_test_5min_period.csv");
  if (!log) GTEST_SKIP() << "the TCLab measurements are not here";
  EXPECT_THAT(tampered_report(*log, 1, 0)["diagnoses"], testing::IsEmpty());

  // The model has a parameter, `gain`, that multiplies the input. No reading can tell the two
  // apart.
  const auto scaled = tampered_report(*log, 1.5, 0)["diagnoses"].at(0);
  const auto offset = tampered_report(*log, 1, 3)["diagnoses"].at(0);
  std::cout << scaled << '\n' << offset << '\n';
  const auto& causes = scaled["causes"];
  const std::size_t input = causes[0]["name"] == "gain" ? 1 : 0;
  EXPECT_EQ(causes[input]["name"], "Q1.gain");
  EXPECT_EQ(causes[1 - input]["name"], "gain");
  EXPECT_GT(causes[1]["probability"], 0.45);
  EXPECT_NEAR(causes[input].value("to", 0.0), 1.5, 0.1);
  EXPECT_EQ(offset["subject"], "T1.offset");
  EXPECT_GT(offset["causes"][0]["probability"], 0.9);
  EXPECT_NEAR(offset["causes"][0].value("to", 0.0), 3, 0.3);
}

// Its first power is a leap from 0, and three minutes later the sine has come most of the way back.
TEST(Diagnosis, AnInputThatGlidesBackIsNoFaultOfARealHeaterWithNoTuning) {
  const auto log = measured_data("tclab/tclab_sine_test_5min_period.csv");
  if (!log) GTEST_SKIP() << "the TCLab measurements are not here";
  const TempFolder folder;
  const std::string twin = folder.write(
      "twin.toml", "model = '" TWIND_SOURCE_DIR
                   "/examples/tclab/heater_board.toml'\ninputs.Q1 = {}\nsensors.T1 = {}");
  ASSERT_EQ(run_twind({"estimate", twin, *log, "--report", folder.file("report.json")}).status, 0);
  const auto report = nlohmann::json::parse(folder.read("report.json"));
  EXPECT_THAT(report["events"].dump(), testing::Not(testing::HasSubstr("sensor_fault")));
  for (const auto& last : report["diagnoses"]) EXPECT_LT(last["causes"][0]["probability"], 0.9);
}

TEST(Diagnosis, CheckSaysWhichFaultsLookAlike) {
  using nlohmann::json;
  const TempFolder folder;
  const std::string twin = folder.write("motor.toml", R"(model = "dc_motor"
inputs.voltage = {}
sensors = { speed = {}, current = {} }
[faults]
worn = { parameter = "b", direction = "up" }
jam = { parameter = "load", direction = "up" }
pushed = { parameter = "load", direction = "down" }
heavy = { parameter = "J" }
tacho = { signal = "speed", kind = "gain" })");
  const json report = json::parse(run_twind({"check", twin, "--json"}).out);
  EXPECT_EQ(report["faults"]["told_apart"], json({"worn", "jam", "pushed", "heavy", "tacho"}));
  EXPECT_EQ(report["faults_when_steady"]["alike"], json::parse(R"([["worn", "jam"]])"));
  EXPECT_EQ(report["faults_when_steady"]["unseen"], json({"heavy"}));
  EXPECT_THAT(run_twind({"check", twin}).out,
              testing::HasSubstr("steadily, worn and jam look alike"));
}

}  // namespace
}  // namespace twind
