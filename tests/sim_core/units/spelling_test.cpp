#include <numbers>

#include <gmock/gmock.h>

#include "sim_core/units/unit.hpp"

namespace twind {
namespace {

using std::numbers::pi;
using testing::HasSubstr;
using testing::ThrowsMessage;

Unit unit(std::string_view text) { return parse_unit(text, {"m.toml", 7}).value_or(Unit{}); }

TEST(Units, ReadsWhatEngineersType) {
  const std::vector<std::tuple<std::string, double, std::string>> rows{
      {"kg m2", 1, "N m s^2"},
      {"N m s/rad", 1, "J.s"},
      {"J/(kg K)", 1, "m2 s-2 K-1"},
      {"J/kg/K", 1, "J/(kg·°C)"},
      {"m/s²", 1, "N/kg"},
      {"deg/s", pi / 180, "1/s"},
      {"kΩ", 1000, "ohm"},
      {"A h", 3600, "C"},
      {"mAh", 3.6, "C"},
      {"kWh", 3.6e6, "J"},
      {"L/min", 0.06, "m3/h"},
      {"rpm", pi / 30, "rad/s"},
      {"rpm", 1.0 / 60, "Hz"},
      {"Hz", 2 * pi, "rad/s"},
      {"Hz", 1, "/s"},
      {"%", 0.01, "-"},
      {"bar", 1e5, "Pa"},
      {"psi", 6894.757293, "Pa"},
      {"Nm", 1, "N-m"},
      {"mph", 0.44704, "m/s"},
      {"hr", 60, "min"},
      {"gal", 3.785412, "L"},
      {"µF", 1e-6, "F"},
      {"m^2.5/s", 1, "m^(1/2) m**2/s"},
      {"mmH2O", 9.80665, "Pa"},
      {"deg F", 1 / 1.8, "K"},
      {"gravity", 9.80665, "m/s2"},
      {"1/min", 1, "rpm"},
      {"nmi", 1852, "m"},
      {"min^-1", pi / 30, "rad/s"},
      {"/min", 1, "rpm"},
      {"min⁻¹", 6, "deg/s"},
      {"1/h", 1, "rev/h"},
      {"kHz", 60'000, "rpm"},
      {"mH2O", 9806.65, "Pa"},
      {"kgm2", 1, "kg m2"},
      {"kgm^2", 1e4, "kgcm2"},
      {"Nm2", 1, "N m2"},
      {"EUR/kWh", 1000, "€/MWh"},
      {"ct/kWh", 0.01, "EUR/kWh"},
      {"$/h", 0.024, "kUSD/d"},
      {"MMBtu/h", 293.07107, "kW"},
      {"fpm", 0.00508, "m/s"},
      {"kilowatts", 1000, "W"},
      {"hPa", 1, "mbar"},
      {"kBtu", 1000, "Btu"},
      {"mm Hg", 133.322387, "Pa"},
      {"ms", 1e-3, "s"}};
  for (const auto& [from, factor, to] : rows) {
    EXPECT_TRUE(unit(from).has_dimension_of(unit(to))) << from;
    EXPECT_NEAR(conversion(unit(from), unit(to)).factor / factor, 1, 1e-6) << from;
  }
}

TEST(Units, RefusesWhatItCouldMisread) {
  const std::vector<std::pair<std::string, std::string>> rows{{"J/kg K", "J/(kg K)"},
                                                              {"Kg", "'kg'"},
                                                              {"pa", "write Pa"},
                                                              {"dBm", "unknown"},
                                                              {"psig", "atmosphere"},
                                                              {"m^", "write it like"},
                                                              {"(m", "write it like"},
                                                              {"m)", "write it like"},
                                                              {"0 m", "above zero"},
                                                              {"km^999", "above zero"},
                                                              {"\xff", "write it like"},
                                                              {"m§", "write it like"},
                                                              {"mt", "tonne"},
                                                              {"tons", "short_ton"},
                                                              {"Tons/h", "short_ton"},
                                                              {"MBtu/h", "MMBtu"},
                                                              {"MBTU", "MMBtu"},
                                                              {"ppt", "per thousand"},
                                                              {"mils", "0.001 in"},
                                                              {"Nm3/h", "normal"},
                                                              {"uph", "unknown"},
                                                              {"cpm", "unknown"},
                                                              {"cycles/min", "rev for a turn"},
                                                              {std::string(101, '('), "100 bytes"}};
  for (const auto& row : rows) {
    EXPECT_THAT([&] { unit(row.first); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("m.toml:7: "), HasSubstr(row.second))));
  }
}

TEST(Units, KeepTheZeroOfATemperatureHoweverItIsSpelled) {
  const std::vector<std::tuple<std::string, double, double>> rows{{"degC/10", 215, 21.5},
                                                                  {"0.1 degC", 215, 21.5},
                                                                  {"0.1*°C", 215, 21.5},
                                                                  {"(degC)", 21.5, 21.5},
                                                                  {"degrees celsius", 21.5, 21.5},
                                                                  {"Deg. C", 21.5, 21.5},
                                                                  {"DEGC", 21.5, 21.5},
                                                                  {"°Celsius", 21.5, 21.5},
                                                                  {"degree_Fahrenheit", 212, 100},
                                                                  {"degF/100", 21200, 100},
                                                                  {"degrees Kelvin", 300, 26.85},
                                                                  {"K/10", 3000, 26.85},
                                                                  {"delta_degF/10", 90, 5},
                                                                  {"Δ°C", 5, 5}};
  for (const auto& [from, reading, celsius] : rows) {
    ASSERT_TRUE(unit(from).is_temperature()) << from;
    const auto [factor, shift] = conversion(unit(from), unit("degC"));
    EXPECT_NEAR(reading * factor + shift, celsius, 1e-9) << from;
  }
}

TEST(Units, KnowNoRateOfExchange) {
  EXPECT_FALSE(unit("EUR").has_dimension_of(unit("USD")));
  EXPECT_TRUE((unit("EUR/USD") * unit("$")).has_dimension_of(unit("EUR")));
}

}  // namespace
}  // namespace twind
