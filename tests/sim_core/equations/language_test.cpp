#include <cmath>
#include <numbers>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "service/files/models/bundled_models.hpp"
#include "service/files/models/model_file.hpp"
#include "sim_core/equations/compiled/equation_evaluator.hpp"
#include "sim_core/equations/graph/formula.hpp"

namespace twind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

double calculate(std::string_view text) {
  const std::vector<std::string> names{"a", "b", "inbox.length", "M-05.failed", "missing"};
  return Formula(text, names, {"f.toml", 3})(std::array{2.0, -3.0, 7.0, 1.0, std::nan("")});
}

std::shared_ptr<const EquationModel> parsed_model(std::string_view text) {
  return service::read_model(service::parse_toml(text, "m.toml"));
}

template <class Action>
std::string error_from(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

using Refusals = std::vector<std::pair<std::string, std::string>>;

TEST(Expressions, FollowTheRulesOfMathematics) {
  const std::vector<std::pair<std::string, double>> cases{
      {"1 + a*3 - 8/a/a", 5},
      {"-a^2", -4},
      {"a^3^2", 512},
      {"a^-1", 0.5},
      {"a - -b", -1},
      {".5e1 + +a", 7},
      {"not a < b and b < 0", 1},
      {"1 or 0 and 0", 1},
      {"a and b", 1},
      {"(a >= 2) + (a > 2) + (a <= 2) + (a == 2) + (a != 2)", 3},
      {"min(a, 0, b)", -3},
      {"clamp(b, -1, a)", -1},
      {"sign(b) * abs(b)", -3},
      {"4*atan2(a, a)", std::numbers::pi},
      {"cos(pi)", -1},
      {"floor(b/a) + 10*ceil(b/a) + 100*ceil(a)", 188},
      {"round(2.5) + 10*round(-2.5) + 100*round(0.49)", -27},
      {"mod(b, a) + 10*mod(7, b)", -19},
      {"floor(log10(1000))", 3},
      {"inbox.length + `M-05.failed` + `M-05`.failed", 9},
      {"if(b > 0, sqrt(b), 4)", 4},
      {"b > 0 and log(b) > 1", 0},
      {"b < 0 or missing", 1},
      {"a" + repeated("+a", 40'000), 80'002}};
  for (const auto& [text, value] : cases) EXPECT_DOUBLE_EQ(calculate(text), value) << text;
}

TEST(Expressions, PassFaultsOn) {
  for (const char* text : {"min(missing, 1)", "min(1, missing)", "max(1, missing)", "missing > 0",
                           "missing != 0", "if(missing, 1, 1)", "not missing", "0*missing",
                           "sign(missing)", "missing^0", "missing or 1"}) {
    EXPECT_TRUE(std::isnan(calculate(text))) << text;
  }
}

TEST(Expressions, AreRefusedWithColumnAndRemedy) {
  const Refusals cases{
      {"a ** 2", "f.toml:3: in 'a ** 2' at column 3: '**' is not an operator; write ^"},
      {"2a", "column 2: an operator is missing before 'a'"},
      {"(a + b", "column 1: this ( is never closed"},
      {"a + b)", "column 6: this ) closes nothing"},
      {"a +", "column 4: the expression ends early"},
      {"", "ends early"},
      {"0 < a < 1", "do not chain"},
      {"a = 1", "write =="},
      {"1,5", "decimal with a point"},
      {"1e999", "out of range"},
      {"`a", "never closed"},
      {"inbox.lenght", "did you mean 'inbox.length'?"},
      {"sqr(a)", "did you mean 'sqrt'?"},
      {"a(b)", "is a variable"},
      {"if(a, b)", "takes 3 arguments, not 2"},
      {repeated("(", 50'000), "nested more than"},
      {repeated("-", 50'000), "nested more than"},
      {repeated("a^", 40'000), "nested more than"},
      {repeated("a+", 60'000), "at most 100000 bytes"}};
  for (const auto& each : cases) {
    EXPECT_THAT(error_from([&] { calculate(each.first); }), HasSubstr(each.second));
  }
}

TEST(Derivatives, MatchCentralDifferences) {
  for (const char* text : {"sin(x*y)",
                           "cos(x*p)",
                           "tan(x - y)",
                           "asin(x*y)",
                           "acos(x/p)",
                           "atan(x/y)",
                           "exp(-x*p)",
                           "atan2(x*p, y)",
                           "log(x + y)",
                           "sqrt(x*p)",
                           "abs(x - y)",
                           "sign(x)*y",
                           "tanh(p*y)",
                           "x^y",
                           "x^2*p^3",
                           "(-x)^3",
                           "min(x, y)*p",
                           "max(x, y*p)",
                           "clamp(y, x, p)",
                           "clamp(p, x, y)",
                           "if(x < y, x*p, log(-y))",
                           "if(x > y or not p, 1/0, y/p)",
                           "1/(1 + exp(9000*x))"}) {
    const auto model = parsed_model(
        fmt::format("parameters.p = 1.3\n[states]\nx = {{ value = 0.4, rate = '{0}' }}\ny = 0.7\n"
                    "[outputs]\nz = '{0}'",
                    text));
    EquationEvaluator evaluator(
        std::make_shared<CompiledModel>(model, std::array<std::size_t, 1>{0}));
    const Context context{{}, {}, model->default_values()};
    std::array<double, 3> gradient{}, all_gradients{};
    std::array<double, 2> results{};
    std::array<double, 6> jacobian{};
    evaluator.read(context, 3, gradient);
    evaluator.outputs(context, results, all_gradients);
    evaluator.rates(context, results, jacobian);
    EXPECT_EQ(all_gradients, gradient) << text;
    EXPECT_THAT(jacobian, ElementsAre(gradient[0], gradient[1], gradient[2], 0, 0, 0)) << text;
    for (std::size_t column = 0; column < 3; ++column) {
      Context above = context, below = context;
      above.values[(column + 1) % 3] += 1e-6;
      below.values[(column + 1) % 3] -= 1e-6;
      const double slope = (evaluator.read(above, 3, {}) - evaluator.read(below, 3, {})) / 2e-6;
      EXPECT_NEAR(gradient[column], slope, 1e-8) << text << ", column " << column;
    }
  }
}

TEST(Derivatives, AreZeroAtSingularPoints) {
  const auto model =
      parsed_model("states.x = 0\noutputs.z = 'sqrt(x) + x^0.5 + atan2(x, x) + 3*x'");
  std::array<double, 1> gradient{};
  EquationEvaluator(std::make_shared<CompiledModel>(model)).read({{}, {}, {0}}, 1, gradient);
  EXPECT_EQ(gradient[0], 3);
}

TEST(Derivatives, OfTheMotorAreSparse) {
  const auto motor = service::load_model("dc_motor")->equations();
  const CompiledModel plain(motor), learning(motor, std::array{*motor->find("b")});
  EXPECT_EQ(plain.jacobian().size(), 4U);
  EXPECT_EQ(learning.jacobian().size(), 5U);
  EXPECT_EQ(learning.output_gradients().size(), 1U);
}

TEST(ModelFiles, KeepFileOrderAndResolveOutputsInAnyOrder) {
  const auto model = parsed_model(
      "\xef\xbb\xbf"
      R"([outputs]
    z = "y + pi + t"
    y = "2*s"
    [states]
    s = { value = "pi^2" }
    [parameters]
    t = 10
    pi = 3)");
  EXPECT_THAT(model->names(), ElementsAre("t", "pi", "s", "z", "y"));
  EXPECT_EQ(model->variable(2).place.line, 5);
  EquationEvaluator evaluator(
      std::make_shared<CompiledModel>(model, std::array<std::size_t, 1>{1}));
  Context context{{}, {}, model->default_values()};
  EXPECT_EQ(evaluator.read(context, 3, {}), 31);
  context.values[1] = 4;
  std::array<double, 2> gradient{};
  evaluator.start_states(context.values, gradient);
  EXPECT_EQ(context.values[2], 16);
  EXPECT_THAT(gradient, ElementsAre(0, 8));
}

TEST(ModelFiles, AreRefusedWithLineAndRemedy) {
  const Refusals cases{
      {"[states]\nx = { rat = '1' }",
       "m.toml:2: unknown key 'rat' in 'states.x'; did you mean 'rate'?"},
      {"[state]", "m.toml:1: unknown key 'state'; did you mean 'states'?"},
      {"[states]\nspeed.rate = 'sped'", "m.toml:2: in 'sped' at column 1: unknown name"},
      {"[outputs]\nz = 'a'\na = 'b'\nb = 'a'", "m.toml:3: algebraic loop 'a' -> 'b' -> 'a'"},
      {"inputs.x = 1\nstates.x = 2", "m.toml:2: 'x' is among the inputs already"},
      {"parameters.p = '2'", "'parameters.p' is the text '2'; write a number"},
      {"parameters.p = nan", "write a finite number"},
      {"parameters.p = { min = 1 }", "has the value 0, below its min 1"},
      {"parameters.p = { min = 1, max = 0 }", "make min the smaller"},
      {"inputs.u = 1\nstates.x = 'u'", "a start may use only parameters"},
      {"parameters.p = 0\nstates.x = '1/p'", "the start of 'x' divides by zero"},
      {"outputs.z = { unit = 'm' }", "add equals"},
      {"states = 3", "write a table"},
      {"states.'' = 3", "cannot be a name"},
      {"model = 'dc_motor'", "twin file"},
      {"", "declares no variables"},
      {"\nx = = 1", "m.toml:2: not valid TOML"},
      {repeated("a.", 40) + "a = 1", "nested more than"},
      {repeated("a.", 500'000) + "a = 1", "dots"}};
  for (const auto& each : cases) {
    EXPECT_THAT(error_from([&] { parsed_model(each.first); }), HasSubstr(each.second));
  }
}

TEST(ModelFiles, LoadByNameOrPath) {
  for (const service::BundledModel& bundled : service::bundled_models()) {
    const auto from_file =
        service::load_model(std::string(bundled.name) + ".toml", TWIND_SOURCE_DIR "/models");
    EXPECT_EQ(from_file->description(), bundled.description());
    EXPECT_EQ(from_file->default_values(), service::load_model(bundled.name)->default_values());
  }
  EXPECT_THAT(error_from([] { service::load_model("dc_moter")->equations(); }),
              HasSubstr("did you mean 'dc_motor'?"));
  EXPECT_THAT(error_from([] { service::load_model("none.toml", {}, {"t.toml", 1})->equations(); }),
              HasSubstr("t.toml:1: cannot read 'none.toml': No such file"));
  EXPECT_THAT(error_from([] { service::load_model(TWIND_SOURCE_DIR)->equations(); }),
              HasSubstr("Is a directory"));
  EXPECT_THAT(error_from([] { service::load_model("/dev/zero")->equations(); }),
              HasSubstr("larger than 4 MiB"));
}

TEST(TomlFiles, GiveTypedValues) {
  const service::TomlValue file =
      service::parse_toml("a = '50ms'\nb = 1.5\nc = [true, 12]\nd = -1", "t.toml");
  EXPECT_EQ(file.at("a").duration(), std::chrono::milliseconds(50));
  EXPECT_EQ(file.at("b").duration(), std::chrono::milliseconds(1500));
  EXPECT_TRUE(file.at("c").elements()[0].boolean());
  EXPECT_EQ(file.at("c").elements()[1].text(), "12");
  EXPECT_THAT(error_from([&] { file.at("d").duration(); }),
              HasSubstr("t.toml:4: 'd' is -1; write a"));
  EXPECT_THAT(error_from([&] { file.at("e"); }), HasSubstr("t.toml: the file has no 'e'"));
}

}  // namespace
}  // namespace twind
