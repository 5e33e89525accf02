#include <cmath>
#include <numbers>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "service/files/model_file.hpp"
#include "sim_core/equations/program.hpp"
#include "sim_core/units/unit.hpp"

namespace twind {
namespace {

using std::numbers::pi;
using testing::HasSubstr;
using testing::ThrowsMessage;

Unit unit(std::string_view text) { return parse_unit(text, {"m.toml", 7}).value_or(Unit{}); }

TEST(Units, ReadsWhatEngineersType) {
  const std::vector<std::tuple<std::string, double, std::string>> rows{
      {"kg m2", 1, "N m s^2"},    {"N m s/rad", 1, "J.s"}, {"J/(kg K)", 1, "m2 s-2 K-1"},
      {"J/kg/K", 1, "J/(kg·°C)"}, {"m/s²", 1, "N/kg"},     {"deg/s", pi / 180, "1/s"},
      {"kΩ", 1000, "ohm"},        {"A h", 3600, "C"},      {"mAh", 3.6, "C"},
      {"kWh", 3.6e6, "J"},        {"L/min", 0.06, "m3/h"}, {"rpm", pi / 30, "rad/s"},
      {"rpm", 1.0 / 60, "Hz"},    {"Hz", 2 * pi, "rad/s"}, {"Hz", 1, "/s"},
      {"%", 0.01, "-"},           {"bar", 1e5, "Pa"},      {"psi", 6894.757293, "Pa"},
      {"Nm", 1, "N-m"},           {"mph", 0.44704, "m/s"}, {"hr", 60, "min"},
      {"gal", 3.785412, "L"},     {"µF", 1e-6, "F"},       {"m^2.5/s", 1, "m^(1/2) m**2/s"},
      {"mmH2O", 9.80665, "Pa"},   {"deg F", 1 / 1.8, "K"}, {"gravity", 9.80665, "m/s2"},
      {"1/min", 1, "rpm"},        {"nmi", 1852, "m"}};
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
                                                              {"m€", "write it like"},
                                                              {std::string(101, '('), "100 bytes"}};
  for (const auto& row : rows) {
    EXPECT_THAT([&] { unit(row.first); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("m.toml:7: "), HasSubstr(row.second))));
  }
}

constexpr std::string_view kParameters = R"([parameters]
a = { value = 2, unit = "m" }
b = { value = 500, unit = "mm" }
free = 3
angle = { value = 30, unit = "deg" }
share = { value = 80, unit = "%" }
w = { value = 60, unit = "rpm" }
f = { value = 50, unit = "Hz" }
I = { value = 2, unit = "A" }
Q = { value = 4, unit = "A h" }
T = { value = 100, unit = "degC" }
T0 = { value = 20, unit = "degC" }
TK = { value = 293.15, unit = "K" }
TF = { value = 68, unit = "degF" }
ice = { value = 273.15, unit = "K" }
rise = { value = 5, unit = "K" }
h = { value = 10, unit = "W/K" }
mc = { value = 2, unit = "kJ/K" }
nR = { value = 1, unit = "Pa m3/K" }
V = { value = 1, unit = "m3" }
coulombs = { value = 1, unit = "C" }
)";

/// A model whose last variable is an output, or a state if `text` starts with a prime.
std::shared_ptr<const Model> model_of(const std::string& text, const std::string& unit) {
  const bool is_rate = text.starts_with('\'');
  return read_model(
      parse_toml(fmt::format("{}[{}]\ny = {{ unit = '{}', {} = '{}' }}", kParameters,
                             is_rate ? "states" : "outputs", unit,
                             is_rate ? "value = 4, rate" : "equals", text.substr(is_rate ? 1 : 0)),
                 "m.toml"));
}

struct Case {
  std::string text, unit;
  double value;
  std::string warning{};
};

void expect_values(const std::vector<Case>& cases) {
  for (const auto& [text, unit, value, warning] : cases) {
    SCOPED_TRACE(text);
    const auto model = model_of(text, unit);
    const auto nodes = model->output_count() > 0 ? model->outputs() : model->rates();
    std::vector<double> registers = make_registers(model->graph());
    std::ranges::copy(model->default_values(), registers.begin());
    run(compile(model->graph(), nodes), registers.data());
    EXPECT_NEAR(registers[nodes[0]], value, 1e-9 * (1 + std::abs(value)));
    if (warning.empty()) {
      EXPECT_THAT(model->warnings(), testing::IsEmpty());
    } else {
      EXPECT_THAT(model->warnings(), Contains(HasSubstr(warning)));
    }
  }
}

TEST(Units, ScalesWhereTheyMeet) {
  expect_values({{"a + b", "m", 2.5},
                 {"a + b", "cm", 250},
                 {"b + 1", "mm", 501},
                 {"2*3", "mm", 6},
                 {"a > b", "", 1},
                 {"min(600, b, a)", "mm", 500},
                 {"if(b > 400, b, 0)", "m", 0.5},
                 {"clamp(a, 0, b)", "m", 0.5},
                 {"1 + b/a", "1", 1.25},
                 {"sqrt(a*b)", "m", 1},
                 {"b^-2", "m-2", 4},
                 {"(b/a)^free", "", 1.0 / 64},
                 {"b*free + a", "kg", 1502},
                 {"sin(angle)", "", 0.5},
                 {"atan2(4*b, a)", "deg", 45},
                 {"share*a > 1.7", "", 0},
                 {"b/a", "%", 25},
                 {"w", "rad/s", 2 * pi},
                 {"f", "rpm", 3000},
                 {"2*pi*f", "rad/s", 100 * pi},
                 {"w/(2*pi)", "Hz", 1},
                 {"30*cos(w*t)", "deg", 30},
                 {"a + 0.1*t + t^2", "m", 2},
                 {"exp(-t/5) + sin(hour)", "", 1},
                 {"'-9.81", "m/s", -9.81},
                 {"'-I/Q", "%", -100 / 7200.0},
                 {"'I", "A h", 2 / 3600.0}});
  EXPECT_THAT(model_of("a + b", "m")->notes(),
              ElementsAre(AllOf(HasSubstr("m.toml:23"), HasSubstr("'mm' is scaled to 'm'"))));
}

TEST(Units, WarnsOfLikelyMistakes) {
  expect_values({{"'I/3600", "A h", 2 / 3600.0 / 3600, "factor of 3600"},
                 {"'I/60/60", "A h", 2 / 3600.0 / 3600, "factor of 3600"},
                 {"sin(angle*pi/180)", "", std::sin(pi * pi / 1080), "already"},
                 {"T*9/5 + 32", "degF", 413.6, "already"},
                 {"1 - share", "%", -79, "write 100"},
                 {"'-0.5*y", "m", -2, "per second"},
                 {"nR*T/V", "Pa", 100, "absolute zero"},
                 {"TK/T", "", 2.9315, "absolute zero"},
                 {"h*T - h*TK", "W", -1931.5, "different zeros"}});
}

TEST(Units, TreatsTemperaturesAsAnEngineerDoes) {
  expect_values({{"T", "K", 373.15},
                 {"T", "degF", 212},
                 {"TF", "degC", 20},
                 {"T - T0", "K", 80},
                 {"T - T0", "degF", 144},
                 {"h*(T - T0)", "W", 800},
                 {"h*(T - TK)", "W", 800},
                 {"h*(TK - T)", "W", -800},
                 {"h*(T - TF)", "W", 800},
                 {"h*(T - 20)", "W", 800},
                 {"T > TK", "", 1},
                 {"T0 + rise", "degC", 25},
                 {"rise + T0", "K", 298.15},
                 {"T0 - rise", "degC", 15},
                 {"TF > T0 - rise", "", 1},
                 {"TF + rise", "degF", 77},
                 {"T + 273.15", "K", 373.15},
                 {"T + ice", "K", 373.15},
                 {"TK - 273.15", "degC", 20},
                 {"(T + T0)/2", "K", 333.15},
                 {"(T + TK)/2", "degC", 60},
                 {"mc*T", "J", 2e5},
                 {"mc*T/mc", "K", 373.15},
                 {"h*T - h*T0", "W", 800},
                 {"max(T0, TK + rise)", "degC", 25},
                 {"T^4", "K4", std::pow(373.15, 4)},
                 {"(T + 273.15)^4", "K4", std::pow(373.15, 4)},
                 {"nR*(T + 273.15)/V", "Pa", 373.15},
                 {"T - TK", "delta_degF", 144},
                 {"'h*(T0 - y)/mc", "degC", 0.08},
                 {"'h*(T0 - y)/mc", "degF", 0.32}});
}

TEST(Units, ConvertsTemperaturesBeforeWeighingThem) {
  expect_values({{"0.5*T + 0.5*TF", "degC", 60},
                 {"0.5*T + 0.5*TK", "degC", 60},
                 {"0.25*TK + 0.25*TF + T/2", "K", 333.15},
                 {"b/a*T + (1 - b/a)*TF", "degC", 40},
                 {"TF + 0.5*T - 0.5*T0", "degF", 140},
                 {"(T + T0)/2 - (TF + TF)/2", "delta_degC", 40},
                 {"(T + T0)/2 - TK", "delta_degC", 40},
                 {"0.5*T + 0.5*max(TF, 50)", "degC", 60},
                 {"T0 + 2*rise", "degC", 30},
                 {"0.5*T + 0.5*(TK + rise)", "degC", 62.5},
                 {"0.5*T + 0.5*max(TK, ice)", "degC", 196.575, "count as a rise"}});
}

TEST(Units, WarnsWhereAMissingUnitPreventsScaling) {
  expect_values({{"b - free*a", "m", 494, "'mm' is not scaled to 'm'"}, {"a - free*a", "m", -4}});
}

TEST(Units, APositionTakesTheUnitOfItsEnd) {
  const auto model = read_model(parse_toml(R"([parameters]
L = { value = 100, unit = "cm" }
a = { value = 1e4, unit = "mm2/s" }
[fields.T]
from = 0
to = "L"
points = 5
unit = "degC"
value = 20
rate = "a*T_xx"
left = { value = 100 }
right = { value = 20 }
)",
                                           "m.toml"));
  EXPECT_THAT(model->notes(), Contains(HasSubstr("by * 0.01")));
}

TEST(Units, RefusesAMismatchWithBothUnits) {
  const std::vector<std::array<std::string, 3>> rows{
      {"a + I", "m", "'m' and 'A'"},
      {"a", "kg", "needs the unit 'kg' but gets 'm'"},
      {"'a", "m", "the rate needs the unit 'm/s'"},
      {"sin(a)", "", "'sin' needs"},
      {"if(a > b, a, T)", "", "do not agree"},
      {"T - coulombs", "K", "Celsius is degC"}};
  for (const auto& row : rows) {
    EXPECT_THAT([&] { model_of(row[0], row[1]); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("m.toml:23: "), HasSubstr(row[2]))));
  }
}

}  // namespace
}  // namespace twind
