// The examples that are fitted to measured data, and their figures in docs/reference/fit.md.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/log.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

class MeasuredExample : public testing::Test {
 protected:
  /// Copies an example into the folder, and leaves tuned.toml there. Returns the report.
  nlohmann::json fitted(const std::string& example, std::vector<std::string> arguments) {
    std::filesystem::copy(TWIND_SOURCE_DIR "/examples/" + example, folder_.path());
    arguments.insert(arguments.begin(), {"fit", folder_.file(example + ".toml"), "--report",
                                         folder_.file("fit.json")});
    folder_.write("tuned.toml", output_of(arguments));
    auto report = nlohmann::json::parse(folder_.read("fit.json"));
    EXPECT_THAT(report["warnings"], testing::IsEmpty());
    return report;
  }

  static std::string output_of(const std::vector<std::string>& arguments,
                               const std::string& input = "") {
    const RunResult result = run_twind(arguments, input);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  static std::vector<double> column_in(const std::string& path, const std::string& name) {
    return ingest::read_log(ingest::InputFile(path), {.columns = {name}}).columns.front();
  }

  static std::vector<std::string> rows_of(const std::filesystem::path& path) {
    std::vector<std::string> rows;
    std::ifstream file(path);
    for (std::string row; std::getline(file, row);) rows.push_back(row);
    return rows;
  }

  static double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
  }

  TempFolder folder_;
};

TEST_F(MeasuredExample, TheHouseAgreesWithItsPublishedModel) {
  const auto data = measured_data("house-armadillo/armadillo_data_H2.csv");
  if (!data) GTEST_SKIP() << "the Armadillo log is absent";
  const std::vector<std::string> rows = rows_of(*data);
  std::string log;
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) log += rows[i] + '\n';
  const auto report =
      fitted("armadillo", {folder_.write("house.csv", log), "--free", "Ro,Ri,Cw,Ci"});
  EXPECT_EQ(report["method"], "likelihood");
  for (const auto& [name, value, sd] :
       {std::tuple("Ro", 0.01759, 0.00093), {"Ri", 0.001984, 0.000075}}) {
    const auto& found = report["parameters"][name];
    std::cout << name << ": " << found << '\n';
    EXPECT_NEAR(found["value"].get<double>(), value, sd);
    EXPECT_NEAR(std::log(found["sd"].get<double>() / sd), 0, std::log(1.5));
  }
  EXPECT_THAT(folder_.read("tuned.toml"), testing::HasSubstr("T_int = { drift = 0 }"));
}

TEST_F(MeasuredExample, LargeLogsOfACellGiveItsChargeHonestly) {
  const auto data = measured_data("cell-panasonic");
  if (!data) GTEST_SKIP() << "the Panasonic logs are absent";
  std::filesystem::copy(*data / "ocv.csv", folder_.path());
  const auto report =
      fitted("panasonic", {*data / "cycle1.csv", *data / "cycle2.csv", "--free", "R0,R1,tau,k"});
  EXPECT_EQ(report["drift"]["soc"], 0);
  std::cout << report["sensors"]["voltage"] << '\n';
  for (const std::string cycle : {"cycle3", "hwfet", "nn", "us06"}) {
    const std::string log = *data / (cycle + ".csv");
    const std::string table =
        folder_.write("out.csv", output_of({"estimate", folder_.file("tuned.toml"), log}));
    const std::vector<double> truth = column_in(log, "soc"), soc = column_in(table, "soc"),
                              sd = column_in(table, "soc_sd");
    double squares = 0, covered = 0, count = 0;
    for (std::size_t i = 300; i < truth.size(); ++i) {
      squares += std::pow(soc.at(i) - truth[i], 2);
      covered += std::abs(soc[i] - truth[i]) <= 2 * sd[i] ? 1 : 0;
      ++count;
    }
    std::cout << fmt::format("{}: RMSE {:.2f}%, within 2 sd {:.2f}, median sd {:.2f}%\n", cycle,
                             100 * std::sqrt(squares / count), covered / count, 100 * median(sd));
    EXPECT_LE(std::sqrt(squares / count), 0.012);
    EXPECT_GE(covered / count, 0.85);
    EXPECT_LE(median(sd), 0.02);
  }
}

TEST_F(MeasuredExample, LargeLogsOfACellGiveTheTimeThatIsLeft) {
  const auto data = measured_data("cell-panasonic");
  if (!data) GTEST_SKIP() << "the Panasonic logs are absent";
  std::filesystem::copy(*data / "ocv.csv", folder_.path());
  fitted("panasonic", {*data / "cycle1.csv", *data / "cycle2.csv", "--free", "R0,R1,tau,k"});
  const std::string twin = folder_.file("tuned.toml");
  std::vector<double> errors;
  double inside = 0;
  for (const std::string cycle : {"cycle3", "hwfet", "nn", "us06"}) {
    const std::string log = *data / (cycle + ".csv");
    const auto scores =
        nlohmann::json::parse(output_of({"backtest", twin, log, "--horizon", "6h", "--every",
                                         "5min", "--inputs", "ahead", "--watch", "soc < 0.25"}));
    for (const auto& one : scores.at("watch").at("forecasts")) {
      if (one["time"] < 1200 || one["actual"].is_null()) continue;
      const auto seconds = [&](const char* key) {
        return one[key].is_null() ? HUGE_VAL : one[key].get<double>();
      };
      errors.push_back(std::abs(seconds("p50") / seconds("actual") - 1));
      inside += seconds("p05") <= seconds("actual") && seconds("actual") <= seconds("p95") ? 1 : 0;
    }
    output_of({"estimate", twin, log, "--report", folder_.file("run.json")});
    const auto events = nlohmann::json::parse(folder_.read("run.json"))["events"];
    const auto alarms =
        std::ranges::count_if(events, [](const auto& event) { return event["event"] == "alarm"; });
    std::cout << cycle << ": " << alarms << " alarms\n";
    EXPECT_THAT(alarms, testing::AnyOf(1, 2));
  }
  ASSERT_GT(errors.size(), 80U);
  std::cout << fmt::format("{} forecasts: median error {:.3f}, {} inside\n", errors.size(),
                           median(errors), inside);
  EXPECT_LT(median(errors), 0.15);
  EXPECT_GE(inside, 0.75 * static_cast<double>(errors.size()));
}

TEST_F(MeasuredExample, LargeLogsOfCracksGiveTheLifeOfTheNext) {
  const auto data = measured_data("cracks-virkler/virkler.csv");
  if (!data) GTEST_SKIP() << "the Virkler table is absent";
  std::vector<std::vector<double>> table;  // The length, and then the cycles of each panel.
  for (std::string row : rows_of(*data)) {
    std::ranges::replace(row, ',', ' ');
    std::istringstream cells(row);
    if (row.front() != 'C')
      table.emplace_back(std::istream_iterator<double>(cells), std::istream_iterator<double>());
  }
  const auto log_up_to = [&](std::size_t panel, double length) {
    std::pair<std::string, double> log{"cycles,a\n", 0};  // With the cycles that are left.
    for (const std::vector<double>& row : table) {
      if (row[0] > length + 1e-6) break;
      log = {log.first + fmt::format("{},{}\n", row[panel], row[0]),
             table.back()[panel] - row[panel]};
    }
    return log;
  };
  std::vector<std::string> arguments{"--free", "m", "--per-log", "c"};
  for (std::size_t panel = 1; panel <= 68; panel += 4) {
    arguments.push_back(
        folder_.write(fmt::format("panel{}.csv", panel), log_up_to(panel, 50).first));
  }
  const auto report = fitted("virkler", arguments);
  std::cout << report["parameters"] << report["drift"] << '\n';
  for (const auto& [length, reference_band] : {std::pair(15, 0.62), {20, 0.47}, {30, 0.32}}) {
    double squares = 0;
    int inside = 0;
    std::vector<double> bands;
    for (std::size_t panel = 1; panel <= 68; ++panel) {
      if (panel % 4 == 1) continue;
      const auto [log, left] = log_up_to(panel, length);
      const auto end = nlohmann::json::parse(output_of(
          {"forecast", folder_.file("tuned.toml"), folder_.write("part.csv", log), "-"},
          R"({"horizon": 600000, "step": 600000, "watch": {"end": "a >= 49.8"}})"))["watch"]["end"];
      const double low = end["p05"], middle = end["p50"], high = end["p95"];
      squares += std::pow(middle / left - 1, 2);
      inside += low <= left && left <= high ? 1 : 0;
      bands.push_back((high - low) / left);
    }
    std::cout << fmt::format("at {} mm: RMS error {:.1f}%, {} inside, band {:.0f}%\n", length,
                             100 * std::sqrt(squares / 51), inside, 100 * median(bands));
    EXPECT_LE(std::sqrt(squares / 51), 0.14);
    EXPECT_GE(inside, 40);
    EXPECT_LE(median(bands), 1.2 * reference_band);
  }
}

}  // namespace
}  // namespace twind
