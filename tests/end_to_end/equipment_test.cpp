// The bundled models of equipment against answers that owe nothing to the code, and their example
// twins on noisy logs.

#include <cmath>
#include <numbers>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "tests/end_to_end/rows.hpp"

namespace twind {
namespace {

/// A cold cell that gives 15 W. Its answers are SciPy's, by DOP853 with the current from the
/// quadratic formula.
const std::string kColdCell =
    "battery_cell --set power=-15 --set soc=0.9 --set T=0 --set ambient=0";
constexpr double kColdCellIsLowAfter = 1755.1045;  // s, to a charge of 0.2

TEST(Equipment, ACellAnswersAStepOfCurrentAsItsCircuitDoes) {
  for (const Row& row : simulate("battery_cell --until 10min --every 20s --set current=-3 "
                                 "--set heat_capacity=1e12")) {
    const double time = row.at("time"), soc = 0.8 - time / 3600;
    const double open_circuit = 3.8 + 0.95 * (soc - 0.6), series = 0.030 - 0.004 * (soc - 0.5);
    EXPECT_NEAR(row.at("soc"), soc, 1e-9);
    EXPECT_NEAR(row.at("voltage"),
                open_circuit - 3 * series - 3 * 0.015 * (1 - std::exp(-time / 30)), 1e-6);
  }
}

TEST(Equipment, AColdCellAtConstantPowerAgreesWithSciPy) {
  const Row row = last(kColdCell + " --until 30min --every 30min");
  EXPECT_NEAR(row.at("soc"), 0.18035907, 1e-6);
  EXPECT_NEAR(row.at("T"), 13.814217, 1e-4);
  EXPECT_NEAR(row.at("I"), -4.748187, 1e-5);
  EXPECT_NEAR(row.at("I") * row.at("voltage"), -15, 1e-9);
}

TEST(Equipment, AZoneSettlesWhereItsLossEqualsItsGains) {
  const Row row = last("building_zone --until 60d --every 60d --set heating=2000 --set sun=50");
  EXPECT_NEAR(row.at("H"), 150, 1e-9);
  EXPECT_NEAR(row.at("T"), 5 + (2000 + 200 + 4 * 50) / 150.0, 1e-5);
  EXPECT_NEAR(row.at("loss"), 2400, 1e-3);
}

TEST(Equipment, AnUnheatedZoneCoolsByTwoExponentials) {
  // The matrix of the network, per hour, and its eigenvalues.
  const double a = -960 / 600.0, b = 900 / 600.0, c = 900 / 6000.0, d = -1000 / 6000.0;
  const double spread = std::sqrt((a - d) * (a - d) + 4 * b * c);
  const double slow = (a + d + spread) / 2, fast = (a + d - spread) / 2;
  const double slow_part = (a * 15 + b * 13.5 - fast * 15) / spread;
  for (const Row& row : simulate("building_zone --until 2d --every 30min --set gains=0")) {
    const double hours = row.at("time") / 3600;
    EXPECT_NEAR(row.at("T") - 5,
                slow_part * std::exp(slow * hours) + (15 - slow_part) * std::exp(fast * hours),
                1e-5);
  }
}

// IEC 60076-7's example of steps of load, as quoted by Alliander's transformer-thermal-model.
TEST(Equipment, ATransformerFollowsTheExampleOfItsStandard) {
  struct Step {
    double load;
    std::size_t until;  // min
    double top_oil, hot_spot, tolerance;
  };
  // The third step's figures are not those of the equations, whose oil is worked out below.
  const std::vector<Step> steps{{1.0, 190, 61.9, 83.8, 0.1},  {0.6, 365, 44.4, 54.0, 0.1},
                                {1.5, 500, 89.2, 127, 1.1},   {0.3, 705, 35.0, 37.54, 0.1},
                                {2.1, 730, 67.9, 138.6, 0.1}, {0.0, 745, 60.3, 75.3, 0.1}};
  std::string loads = "time,load,ambient\n";
  for (std::size_t from = 0; const Step& step : steps) {
    loads += fmt::format("{},{},25.6\n", 60 * from, step.load);
    from = step.until;
  }
  const Rows rows = simulate(
      "transformer --inputs - --until 745min --every 1min --set top_oil=38.3 --set oil_rise=38.3 "
      "--set gradient=20.3 --set R=1000",
      loads);
  for (const Step& step : steps) {
    EXPECT_NEAR(rows.at(step.until).at("top_oil"), step.top_oil, step.tolerance);
    EXPECT_NEAR(rows.at(step.until).at("hot_spot"), step.hot_spot, step.tolerance);
  }
  const double settled = 25.6 + 38.3 * std::pow((1 + 1000 * 1.5 * 1.5) / 1001, 0.8);
  EXPECT_NEAR(rows[500].at("top_oil"),
              std::lerp(settled, rows[365].at("top_oil"), std::exp(-135 / 75.0)), 1e-5);
}

TEST(Equipment, ATransformersPaperAgesAtTheRatesOfItsStandard) {
  const std::string rated =
      "transformer --until 1d --every 1d --set load=1 --set rise1=52 --set rise2=26 ";
  EXPECT_NEAR(last(rated + "--set top_oil=72").at("life_used"), 24, 1e-6);
  EXPECT_NEAR(last(rated + "--set top_oil=84 --set ambient=32").at("life_used"), 96, 1e-6);
  EXPECT_NEAR(last(rated + "--set top_oil=72 --set upgraded=1").at("ageing"),
              std::exp(15000.0 / 383 - 15000.0 / 371), 1e-3);
}

TEST(Equipment, AWarmMotorSettlesWhereItsLossesAreCarriedAway) {
  const Row row =
      last("thermal_motor --until 10h --every 10h --set voltage=24 --set load=0.09 --set b=0");
  const double current = (0.09 + 0.01) / 0.05, cold_rise = 2 * current * current * (2 + 5);
  const double rise = cold_rise / (1 - 0.00393 * cold_rise);
  EXPECT_NEAR(row.at("T_winding"), 20 + rise, 1e-4);
  EXPECT_NEAR(row.at("speed"), (24 - 2 * (1 + 0.00393 * rise) * current) / 0.05, 1e-4);
}

TEST(Equipment, DryFrictionHoldsAMotorAtALowVoltage) {
  EXPECT_LT(last("thermal_motor --until 1min --every 1min --set voltage=0.3").at("speed"), 0.1);
}

Row pump_with(const std::string& settings) {
  return last("centrifugal_pump --until 1s --every 1s " + settings);
}

TEST(Equipment, APumpWorksWhereItsCurveMeetsTheSystems) {
  const std::string worn = "--set speed=2610 --set wear=0.1";
  EXPECT_NEAR(pump_with(worn).at("flow"), 50 * std::sqrt((0.9 * 40 * 0.81 - 12) / (0.9 * 8 + 20)),
              1e-8);
  EXPECT_NEAR(pump_with(worn + " --set exponent=1.852").at("flow"), 39.188581, 1e-6);  // SciPy's
  EXPECT_EQ(pump_with("--set speed=1500").at("flow"), 0);
  EXPECT_EQ(pump_with("--set speed=0").at("efficiency"), 0);
}

TEST(Equipment, APumpWithNoStaticHeadObeysTheAffinityLaws) {
  const Row row = pump_with("--set static_head=0 --set friction_head=32 --set speed=1450");
  EXPECT_NEAR(row.at("flow"), 50 / 2.0, 1e-8);
  EXPECT_NEAR(row.at("head"), 32 / 4.0, 1e-8);
  EXPECT_NEAR(row.at("power"), 6 / 8.0, 1e-8);
  EXPECT_NEAR(row.at("efficiency"), 998 * 9.81 * 32 * 50 / 3600 / 6000, 1e-8);
}

TEST(Equipment, AnExchangersDutyIsThatOfItsLogMeanTemperatureDifference) {
  for (const double flow : {0.5, 1.0, 2.0}) {
    const Row row = last(fmt::format(
        "heat_exchanger --until 1h --every 1h --set fouling=0.2 --set cold_flow={}", flow));
    const double hot_end = 80 - row.at("cold_out"), cold_end = row.at("hot_out") - 20;
    const double mean = flow == 1 ? hot_end : (hot_end - cold_end) / std::log(hot_end / cold_end);
    const double resistance = 1 / 4000.0 + 1 / (4000 * std::pow(flow / 2, 0.8)) + 2e-4;
    EXPECT_NEAR(row.at("duty"), 5 * mean / resistance / 1000, 1e-4);
    EXPECT_NEAR(row.at("duty"), 4.186 * (80 - row.at("hot_out")), 1e-4);
    EXPECT_NEAR(row.at("duty"), 4.186 * flow * (row.at("cold_out") - 20), 1e-4);
  }
}

TEST(Equipment, ACrackBreaksAfterTheCyclesOfTheParisIntegral) {
  const double intensity = 1.12 * 100 * std::sqrt(std::numbers::pi);  // MPa, per root of the length
  const double critical = std::pow(60 / intensity, 2);
  const double cycles =
      2 * (1 / std::sqrt(0.002) - 1 / std::sqrt(critical)) / (7e-12 * std::pow(intensity, 3));
  const Row row = last("crack_growth --until 365d --every 365d");
  EXPECT_NEAR(row.at("a"), 1000 * critical, 1e-4);
  EXPECT_NEAR(0.1 * row.at("time"), cycles, 1);
}

class EquipmentTwin : public testing::Test {
 protected:
  static std::string example(const std::string& name) {
    return TWIND_SOURCE_DIR "/examples/equipment/" + name + ".toml";
  }

  /// Simulates, and logs the variables that `noise` names with errors of those sd.
  void record(const std::string& arguments, const Row& noise, std::string_view inputs = {}) {
    truth_ = simulate(arguments, inputs);
    std::seed_seq seed{1};
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    std::string text = "time";
    for (const auto& [name, sd] : noise) text += "," + name;
    for (const Row& row : truth_) {
      text += fmt::format("\n{}", row.at("time"));
      for (const auto& [name, sd] : noise)
        text += fmt::format(",{}", row.at(name) + sd * normal(random));
    }
    log_ = folder_.write("log.csv", text + '\n');
  }

  /// The last estimate.
  Row estimate(const std::string& twin) {
    const RunResult result = run_twind({"estimate", twin, log_, "--report", report_file()});
    EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("warning")));
    return rows_of(result).back();
  }

  /// That the estimate raised just this alarm, once, and between these times in seconds.
  void expect_alarm(const std::string& name, double from, double to) const {
    std::vector<std::string> raised;
    const nlohmann::json events = report().at("events");
    for (const nlohmann::json& event : events) {
      if (event.at("event") != "alarm") continue;
      raised.push_back(event.at("subject"));
      const Time time = ingest::parse_stamp(event.at("time").get<std::string>(), {}).value().time;
      EXPECT_THAT(to_seconds(time.time_since_epoch()),
                  testing::AllOf(testing::Ge(from), testing::Le(to)));
    }
    EXPECT_THAT(raised, testing::ElementsAre(name));
  }

  static void expect_found(const Row& row, const std::string& name, double truth, double within) {
    EXPECT_NEAR(row.at(name), truth, std::min(within, 4 * row.at(name + "_sd"))) << name;
  }

  nlohmann::json forecast(const std::string& twin, std::string_view request) const {
    const RunResult result = run_twind({"forecast", twin, log_, "-"}, request);
    if (result.status != 0) throw std::runtime_error(result.err);
    return nlohmann::json::parse(result.out);
  }

  /// The fitted values.
  Row fit(const std::string& twin, const std::string& free, const std::string& method) const {
    const RunResult result = run_twind(
        {"fit", twin, log_, "--free", free, "--method", method, "--report", report_file()});
    if (result.status != 0) throw std::runtime_error(result.err);
    Row values;
    for (const std::string& name : cells_of(free, ','))
      values[name] = report().at("parameters").at(name).at("value");
    return values;
  }

  /// Ten minutes of the cold cell with this ageing. Returns a twin that knows its power, but
  /// neither its current nor its charge.
  std::string cold_cell(double ageing, std::string_view prior) {
    record(fmt::format("{} --until 10min --every 5s --set ageing={}", kColdCell, ageing),
           {{"power", 0}, {"voltage", 0.002}, {"T", 0.1}});
    return folder_.write("cell.toml", fmt::format(R"(model = "battery_cell"
parameters = {{ current = 0, ambient = 0, ageing = {} }}
states.soc = {{ sd = 0.2, drift = 0 }}
states.V1 = {{ sd = 0, drift = 0 }}
states.T = {{ value = 0, sd = 1, drift = 0 }}
inputs.power = {{}}
sensors = {{ voltage = {{ noise = 0.002 }}, T = {{ noise = 0.1 }} }}
)",
                                                  prior));
  }

  void record_pump(const std::string& settings) {
    std::string speeds = "time,speed\n";
    for (int hour = 0; hour < 12; ++hour)
      speeds += fmt::format("{},{}\n", 3600 * hour, hour == 5 ? 0 : 2900 - 200 * (hour % 4));
    record("centrifugal_pump --inputs - --until 12h --every 5min " + settings,
           {{"speed", 0}, {"flow", 0.5}, {"pressure", 0.02}}, speeds);
  }

  Rows truth_;

 private:
  std::string report_file() const { return folder_.file("report.json"); }
  nlohmann::json report() const { return nlohmann::json::parse(folder_.read("report.json")); }

  TempFolder folder_;
  std::string log_;
};

TEST_F(EquipmentTwin, TheExamplesPassTheirCheck) {
  for (const std::string name : {"battery", "building", "crack", "exchanger", "motor", "pump",
                                 "quick_battery", "quick_building", "transformer"}) {
    const RunResult result = run_twind({"check", example(name), "--json"});
    ASSERT_EQ(result.status, 0) << result.err;
    std::vector<std::string> expected;
    if (name == "transformer") expected.emplace_back("the sensors cannot determine life_used");
    EXPECT_EQ(nlohmann::json::parse(result.out).at("warnings"), nlohmann::json(expected)) << name;
  }
}

// The cell's current solves an equation that has a table of two arguments in it.
TEST_F(EquipmentTwin, TheFilterFindsTheChargeAndAgeingOfACellThatPowerDrives) {
  const Row row = estimate(cold_cell(1.3, "{ sd = 0.3 }"));
  expect_found(row, "ageing", 1.3, 0.03);
  expect_found(row, "soc", truth_.back().at("soc"), 0.01);
  expect_found(row, "I", truth_.back().at("I"), 0.01);
}

TEST_F(EquipmentTwin, AForecastSaysWhenACellThatPowerDrivesIsLow) {
  const nlohmann::json reply = forecast(
      cold_cell(1, "1"), R"({"horizon": "20min", "members": 32, "watch": {"low": "soc < 0.2"}})");
  EXPECT_EQ(reply.at("diverged"), 0);
  ASSERT_EQ(reply.at("watch").at("low").at("probability"), 1);
  EXPECT_NEAR(reply.at("watch").at("low").at("p50"), kColdCellIsLowAfter - 600, 2);
  EXPECT_NEAR(reply.at("values").at("T").at("p50").back(), 13.814, 0.05);
}

TEST_F(EquipmentTwin, AFitFindsTheAgeingAndCoolingOfACellThatPowerDrives) {
  const std::string twin = cold_cell(1.3, "1");
  for (const char* method : {"simulation", "likelihood"}) {
    const Row values = fit(twin, "ageing,cooling", method);
    EXPECT_NEAR(values.at("ageing"), 1.3, 0.03) << method;
    EXPECT_NEAR(values.at("cooling"), 0.1, 0.005) << method;
  }
}

TEST_F(EquipmentTwin, APumpsWearIsFittedAndItsFlowForecast) {
  record_pump("--set wear=0.15");
  EXPECT_NEAR(fit(example("pump"), "wear", "simulation").at("wear"), 0.15, 0.005);
  const nlohmann::json reply = forecast(
      example("pump"), R"({"horizon": "1h", "plan": [{"after": 0, "values": {"speed": 2900}}]})");
  EXPECT_NEAR(reply.at("values").at("flow").at("p50").back(),
              50 * std::sqrt((0.85 * 40 - 12) / (0.85 * 8 + 20)), 0.3);
}

TEST_F(EquipmentTwin, APumpsWearIsToldFromABlockedPipe) {
  record_pump("--set wear=0.15");
  expect_found(estimate(example("pump")), "wear", 0.15, 0.005);
  expect_alarm("worn", 3600, 7200);
  record_pump("--set friction_head=35");
  expect_found(estimate(example("pump")), "friction_head", 35, 1);
  expect_alarm("blocked", 3600, 7200);
}

TEST_F(EquipmentTwin, ACellWarnsBeforeItIsLow) {
  // It is low after 21 min.
  record("battery_cell --until 8min --every 30s --set current=-3 --set soc=0.5",
         {{"current", 0}, {"voltage", 0.005}, {"T", 0.2}});
  expect_found(estimate(example("battery")), "soc", truth_.back().at("soc"), 0.03);
  expect_alarm("low_soon", 240, 480);
}

TEST_F(EquipmentTwin, AZoneWarnsOfColdWhenItsHeatingFails) {
  record("building_zone --inputs - --until 8h --every 10min --set T_wall=17.5",
         {{"outdoors", 0}, {"sun", 0}, {"heating", 0}, {"T", 0.1}},
         "time,outdoors,sun,heating\n0,-5,0,3550\n21600,-5,0,0\n");
  expect_found(estimate(example("building")), "T_wall", truth_.back().at("T_wall"), 0.3);
  expect_alarm("cold_soon", 6 * 3600, 7 * 3600);
}

TEST_F(EquipmentTwin, ATransformerWarnsOfAnOverload) {
  record("transformer --inputs - --until 150min --every 5min --set top_oil=55",
         {{"load", 0}, {"ambient", 0}, {"top_oil", 0.5}},
         "time,load,ambient\n0,0.7,20\n7200,1.5,20\n");
  expect_found(estimate(example("transformer")), "hot_spot", truth_.back().at("hot_spot"), 2);
  expect_alarm("overheating_soon", 7200, 8100);
}

TEST_F(EquipmentTwin, AMotorWarnsOfItsWindingWithNoThermometer) {
  record(
      "thermal_motor --until 1min --every 1s --set voltage=24 --set load=0.14 --set ambient=25 "
      "--set T_winding=35 --set T_housing=35",
      {{"voltage", 0}, {"current", 0.02}, {"speed", 1}});
  expect_found(estimate(example("motor")), "T_winding", truth_.back().at("T_winding"), 3);
  expect_alarm("overheating_soon", 0, 60);
}

TEST_F(EquipmentTwin, AnExchangerSaysTwoWeeksAheadThatItNeedsCleaning) {
  // The limit is reached on day 18.
  record("heat_exchanger --until 6d --every 1h --set fouling=0.12 --set fouling_rate=0.01",
         {{"hot_in", 0},
          {"cold_in", 0},
          {"hot_flow", 0},
          {"cold_flow", 0},
          {"hot_out", 0.1},
          {"cold_out", 0.1}});
  expect_found(estimate(example("exchanger")), "fouling_rate", 0.01, 0.001);
  expect_alarm("cleaning_due", 4 * 86400, 6 * 86400);
}

TEST_F(EquipmentTwin, ACrackWarnsTwoWeeksBeforeItBreaks) {
  // It breaks after 20.4 days.
  record("crack_growth --until 8d --every 6h --set growth=10 --set a=10",
         {{"stress", 0}, {"a", 0.1}});
  expect_found(estimate(example("crack")), "growth", 10, 0.3);
  expect_alarm("fracture_soon", 5 * 86400, 8 * 86400);
}

}  // namespace
}  // namespace twind
