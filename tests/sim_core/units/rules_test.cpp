#include <cmath>
#include <numbers>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/equations/graph/formula.hpp"
#include "tests/sim_core/units/result_of.hpp"

namespace twind {
namespace {

using std::numbers::pi;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kParameters = R"toml([parameters]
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
A = { value = 1, unit = "m2" }
q = { value = 60, unit = "L/min" }
n = { value = 3000, unit = "rpm" }
per_minute = { value = 3000, unit = "min^-1" }
torque = { value = 10, unit = "N m" }
swept = { value = 20, unit = "cm3" }
stroke = { value = 20, unit = "cm3/rev" }
part = { value = 0.25, unit = "1" }
Ea = { value = 40, unit = "kJ/mol" }
R = { value = 8.314, unit = "J/(mol K)" }
p = { value = 2, unit = "bar" }
P = { value = 3, unit = "kW" }
price = { value = 0.3, unit = "EUR/kWh" }
lag = { value = 2, unit = "min" }
band = { value = 2, unit = "degC" }
alpha = { value = 0.004, unit = "1/K" }
seebeck = { value = 0.05, unit = "V/K" }
[inputs]
probe = { value = 300, unit = "K" }
[outputs]
gap = { unit = "degC", equals = "T - T0" }
flow = "2*q"
mean = "(T + T0)/2"
drag = "0.6*a^2"
)toml";

/// A model whose last variable is an output, or a state if `text` starts with a prime.
std::shared_ptr<const EquationModel> model_of(const std::string& text, const std::string& unit) {
  const bool is_rate = text.starts_with('\'');
  return service::read_model(service::parse_toml(
      fmt::format("{}{}\ny = {{ unit = '{}', {} = '{}' }}", kParameters, is_rate ? "[states]" : "",
                  unit, is_rate ? "value = 4, rate" : "equals", text.substr(is_rate ? 1 : 0)),
      "m.toml"));
}

struct Case {
  std::string text, unit;
  double value;
};

void expect_values(const std::vector<Case>& cases) {
  for (const auto& [text, unit, value] : cases) {
    try {
      const auto model = model_of(text, unit);
      EXPECT_NEAR(result_of(*model, "y"), value, 1e-9 * std::abs(value) + 1e-15) << text;
      EXPECT_THAT(model->warnings(), testing::IsEmpty()) << text;
    } catch (const InputError& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

/// Each row is an equation, its unit, and a part of the message.
void expect_refusals(const std::vector<std::array<std::string, 3>>& rows) {
  for (const auto& row : rows) {
    EXPECT_THAT([&] { model_of(row[0], row[1]); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("m.toml:47: "), HasSubstr(row[2]))))
        << row[0];
  }
}

TEST(Units, RoundingIsInTheUnitThatANumberWouldHave) {
  expect_values({{"floor(a/b)", "1", 4},
                 {"round(b/3)", "m", 0.167},
                 {"ceil(share/7)", "%", 12},
                 {"mod(a, 1.5*b)", "mm", 500},
                 {"round(TF)", "degC", 20},
                 {"log10(a/b*25)", "1", 2}});
  expect_refusals({{"floor(a + b)", "m", "different units"}, {"mod(a, I)", "m", "do not agree"}});
}

TEST(Units, ScalesWhereTheyMeet) {
  expect_values({{"a + b", "m", 2.5},
                 {"a + b", "cm", 250},
                 {"b + 1", "mm", 501},
                 {"2*3", "mm", 6},
                 {"a > b", "", 1},
                 {"min(b, a)", "mm", 500},
                 {"if(b > 400, b, 0)", "m", 0.5},
                 {"clamp(a, 0, b)", "m", 0.5},
                 {"1 + b/a", "1", 1.25},
                 {"sqrt(a*b)", "m", 1},
                 {"b^-2", "m-2", 4},
                 {"(b/a)^free", "", 1.0 / 64},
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
                 {"'I", "A h", 2 / 3600.0},
                 {"'-0.5*y", "m", -2},
                 {"100 - share", "%", 20},
                 {"b/a", "", 0.25},
                 {"share*P", "", 2.4},
                 {"'price*P", "EUR", 0.9 / 3600},
                 {"t < lag", "", 1}});
  EXPECT_THAT(model_of("a + b", "m")->notes(),
              ElementsAre(AllOf(HasSubstr("m.toml:47"), HasSubstr("'mm' is scaled to 'm'"))));
}

TEST(Units, RefusesAFactorThatIsThereTwice) {
  expect_refusals({{"'-I/3600", "A h", "factor of 3600"},
                   {"'I/60/60", "A h", "factor of 3600"},
                   {"'-100*I/Q", "%", "factor of 100"},
                   {"'-I/(3600*Q)", "%", "factor of 3600"},
                   {"sin(angle*pi/180)", "", "already"},
                   {"T*9/5 + 32", "degF", "already"},
                   {"P*share/100", "kW", "factor of 100"},
                   {"(q/60 - q)/A", "m/s", "factor of 60"},
                   {"1000*a + b", "mm", "factor of 1000"},
                   {"torque*n/9550", "kW", "already"},
                   {"120*f/4", "rpm", "already"},
                   {"t/60 > lag", "", "factor of 60"}});
}

TEST(Units, RefusesANumberThatCouldBeInEitherUnit) {
  expect_refusals({{"1 - share", "%", "write 100"},
                   {"min(share, 1)", "%", "write 100"},
                   {"a + b + 1", "m", "a number"},
                   {"1 + b + a", "m", "'mm' or 'm'"},
                   {"min(600, b, a)", "mm", "'mm' or 'm'"},
                   {"a + b > 3", "", "a number"},
                   {"'q/A - 0.001", "m", "a number"},
                   {"torque*n > 1000", "", "a number"},
                   {"h*(T - T0) + 50", "kW", "a number"},
                   {"a + b", "", "give it one"}});
}

TEST(Units, TakesAVariableWithNoUnitAsItIsWhereNothingIsScaled) {
  expect_values({{"a - free*a", "m", -4},
                 {"'-free*y", "mm", -12},
                 {"'-free*sqrt(y)", "cm", -6},
                 {"'(q*free/100 - y)/lag", "L/min", -2.2 / 120},
                 {"w > free", "", 1},
                 {"'(free - y)/lag", "degC", -1 / 120.0},
                 {"free*a^free", "N", 24},
                 {"free*P*1000", "W", 9000},
                 {"2*pi*n*torque/60", "", 1000 * pi},
                 {"free*n*2*pi/60", "rad/s", 300 * pi},
                 {"'-I/(3600*Q)", "", -1 / 7200.0},
                 {"torque/a - drag", "N", 2.6},
                 {"free*T + 2", "V", 302},
                 {"mean", "K", 333.15}});
}

TEST(Units, AsksForAMissingUnitThatWouldDecideAScale) {
  expect_refusals({{"'(q - free*sqrt(y))/A", "m", "give 'free' a unit"},
                   {"'(q - free)/A", "m", "'free' has no unit"},
                   {"'q/free", "m", "'free'"},
                   {"b - free*a", "m", "'free'"},
                   {"b*free + a", "kg", "'free'"},
                   {"free*P", "W", "'free'"},
                   {"free*q*a", "W", "'free'"},
                   {"free*n", "m/s", "'free'"},
                   {"sin(free*angle)", "", "'free'"},
                   {"free*share", "m", "'free'"},
                   {"'flow/A", "m", "give 'flow' a unit"},
                   {"'q", "", "its state has no unit"},
                   {"'-y/lag", "", "its state has no unit"}});
}

TEST(Units, CountsARevolutionOnce) {
  expect_values({{"n*torque", "W", 1000 * pi},
                 {"2*pi*per_minute*torque", "W", 1000 * pi},
                 {"2*pi*f*torque", "kW", pi},
                 {"pi*a*per_minute", "m/s", 100 * pi},
                 {"a*n", "m/s", 200 * pi},
                 {"stroke*n", "L/min", 60},
                 {"swept*f", "L/s", 1},
                 {"per_minute", "rad/s", 100 * pi},
                 {"f/part", "rpm", 12'000},
                 {"n - f", "rpm", 0},
                 {"'per_minute", "deg", 18'000},
                 {"cos(2*pi*f*lag)", "", 1}});
  expect_refusals({{"2*pi*n*torque", "W", "its own 2*pi"},
                   {"6.283*n*torque", "kW", "its own 2*pi"},
                   {"pi*a*n", "m/s", "its own 2*pi"},
                   {"n*2*pi/60", "rad/s", "its own 2*pi"},
                   {"per_minute*torque", "W", "multiply it by 2*pi"},
                   {"sin(f*t)", "", "multiply it by 2*pi"},
                   {"swept*n", "L/min", "cm3/rev"},
                   {"'n", "1", "each revolution"}});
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
                 {"mc*(T - 0)", "J", 2e5},
                 {"h*T - h*TK", "W", 800},
                 {"T - TK", "degC", 80},
                 {"h*(T - probe)", "W", 731.5},
                 {"T0 + band", "degC", 22},
                 {"mc*T", "J", 2e5},
                 {"gap", "K", 80},
                 {"alpha*gap", "1", 0.32},
                 {"h*(T - T0 - band)", "W", 780},
                 {"T - T0 > band", "", 1},
                 {"1 + alpha*T", "1", 1.4},
                 {"45 - 0.2*T0", "degC", 41},
                 {"probe", "degC", 26.85},
                 {"'(P/h - y)/lag", "degC", 296 / 120.0},
                 {"T0 + P/h", "K", 593.15},
                 {"p*V/nR - 273.15", "degC", 2e5 - 273.15},
                 {"exp(-Ea/(R*(T + 273.15)))", "", std::exp(-4e4 / (8.314 * 373.15))},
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
                 {"0.5*T + 0.5*max(TK, ice)", "degC", 60},
                 {"T + part*T - part*T0", "K", 393.15},
                 {"part*T - part*T0 + T", "degF", 248},
                 {"T + free*T - free*T0", "K", 613.15},
                 {"part*T + (1 - part)*probe", "degC", 45.1375},
                 {"(h*T + 3*h*TF)/(4*h)", "K", 313.15}});
}

TEST(Units, RefusesAValueThatDependsOnAnUnnamedZero) {
  const std::string absolute = "(T + 273.15)";
  expect_refusals({{"exp(-Ea/(R*T))", "", absolute},
                   {"exp(-free/T)", "", absolute},
                   {"exp(-Ea/(R*(T + 5)))", "", absolute},
                   {"nR*T/V", "Pa", absolute},
                   {"nR*T/V - 101325", "Pa", absolute},
                   {"1 - T0/T", "1", absolute},
                   {"alpha*T", "1", absolute},
                   {"R*T", "J/mol", absolute},
                   {"seebeck*I*T", "W", absolute},
                   {"T0 + band", "K", "delta_degC"},
                   {"T*part^0.286", "degC", absolute},
                   {"sqrt(free*T)", "m/s", absolute},
                   {"T^3", "K3", absolute},
                   {"1.2*free*T", "", absolute},
                   {"p*V/nR", "degC", "subtract 273.15"},
                   {"1/(1/TK + alpha)", "degC", "subtract 273.15"},
                   {"T - probe", "degC", "'probe' may be a temperature or a rise"},
                   {"T - 20", "K", "a temperature or a difference"}});
}

TEST(Units, HoldInTheConditionOfAnAlarm) {
  const auto model = model_of("'1", "m");
  std::vector<std::string> names(model->names().begin(), model->names().end());
  std::vector<double> values = model->default_values();
  values.resize(names.size());
  names.emplace_back("TF_sd");
  values.push_back(3);
  const auto holds = [&](std::string_view text) {
    return Formula(text, names, {}, model.get())(values) == 1;
  };
  for (const char* text : {"a > b", "T0 > TF - 1 and T > TK", "I > 0.001*n/2", "2*TF_sd < rise"}) {
    EXPECT_TRUE(holds(text)) << text;
  }
  EXPECT_THAT([&] { holds("a - b > 1"); }, ThrowsMessage<InputError>(HasSubstr("different units")));
  EXPECT_THAT([&] { holds("y == 2"); }, ThrowsMessage<InputError>(HasSubstr("write >=")));
}

TEST(Units, APositionTakesTheUnitOfItsEnd) {
  const auto model = service::read_model(service::parse_toml(R"([parameters]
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
  expect_refusals({{"a + I", "m", "'m' and 'A'"},
                   {"a", "kg", "needs the unit 'kg' but gets 'm'"},
                   {"'a", "m", "the rate needs the unit 'm/s'"},
                   {"sin(a)", "", "'sin' needs"},
                   {"if(a > b, a, T)", "", "do not agree"},
                   {"price*P", "USD/h", "EUR"},
                   {"T - coulombs", "K", "Celsius is degC"}});
}

}  // namespace
}  // namespace twind
