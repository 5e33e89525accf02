// Outputs that solve an equation, and tables of two arguments.

#include <gmock/gmock.h>

#include "service/files/models/model_file.hpp"
#include "sim_core/base/temp_folder.hpp"
#include "sim_core/dynamics/simulation.hpp"

namespace twind {
namespace {

class Implicit : public testing::Test {
 protected:
  /// With derivatives in the states, and then in the first parameter or input.
  void load(const std::string& text) {
    model_ = service::load_model(folder_.write("model.toml", text));
    dynamics_ = model_->compile(std::array<std::size_t, 1>{0}, absl::UTCTimeZone());
  }

  std::string refusal(const std::string& text) {
    try {
      load(text);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was taken";
  }

  /// An output and its slope, where the first variable has this value.
  std::pair<double, double> at(double first, const std::string& output) const {
    std::vector<double> gradient(dynamics_->columns().size());
    const double value = dynamics_->make_evaluator()->read(dynamics_->start({{0, first}}),
                                                           model_->find(output).value(), gradient);
    return {value, gradient.back()};
  }

  static auto is_near(double value, double slope) {
    return testing::Pair(testing::DoubleNear(value, 1e-12 * std::abs(value) + 1e-14),
                         testing::DoubleNear(slope, 1e-8 * std::abs(slope)));
  }

  TempFolder folder_;
  std::shared_ptr<const Model> model_;
  std::shared_ptr<const Dynamics> dynamics_;
};

constexpr const char* kPowerDraw = R"(
parameters.power = { value = 0.03, unit = "kW" }
parameters.ocv = { value = 4, unit = "V" }
parameters.R = { value = 100, unit = "mohm" }
outputs.volts = { unit = "V", equals = "ocv - R * current" }
outputs.current = { unit = "A", solves = "current * volts = power", value = GUESS }
states.charge = { unit = "C", rate = "current" })";

std::string power_draw(const std::string& guess) {
  std::string text = kPowerDraw;
  return text.replace(text.find("GUESS"), 5, guess);
}

TEST_F(Implicit, TheGuessChoosesTheRootAndTheSlopeIsExact) {
  load(power_draw("1"));
  EXPECT_THAT(at(0.03, "current"), is_near(10, 500));
  EXPECT_THAT(at(0.03, "volts"), is_near(3, -50));
  load(power_draw("35"));
  EXPECT_THAT(at(0.03, "current"), is_near(30, -500));
}

TEST_F(Implicit, WithNoSolutionTheErrorNamesTheEquation) {
  load(power_draw("1"));
  Simulation simulation(*dynamics_, dynamics_->start({{0, 0.05}}));
  ASSERT_FALSE(simulation.advance(Time(std::chrono::seconds(1))));
  EXPECT_THAT(
      simulation.halt().failure->message,
      testing::HasSubstr("model.toml:6: at t = 0 s the output 'current' finds no solution of "
                         "'current * volts = power'"));
}

TEST_F(Implicit, HardStartsAreOvercomeAndAPoleIsNoRoot) {
  load(R"toml(parameters.p = 1
[outputs]
flat = { solves = "flat * abs(flat) = p" }
far = { solves = "atan(far - p) = 0", value = 100 }
steep = { solves = "exp(steep) = p * 1e30" }
pole = { solves = "p / (pole - 3) = 0" })toml");
  EXPECT_THAT(at(-9, "flat"), is_near(-3, 1.0 / 6));
  EXPECT_EQ(at(0, "flat").first, 0);
  EXPECT_THAT(at(2, "far"), is_near(2, 1));
  EXPECT_THAT(at(2, "steep"), is_near(std::log(2e30), 0.5));
  EXPECT_TRUE(std::isnan(at(2, "pole").first));
}

TEST_F(Implicit, SeveralAreSolvedTogetherAndOneAfterAnother) {
  load(R"(parameters.r = 5
[outputs]
z = { solves = "z^3 = y", value = 1 }
x = { solves = "4 * square = 3 * r^2 + y^2 - 4 * y^2 + square", value = 1 }
y = { solves = "3 * y = 4 * x", value = 1 }
square = "x^2")");
  EXPECT_THAT(at(10, "x"), is_near(6, 0.6));
  EXPECT_THAT(at(10, "y"), is_near(8, 0.8));
  EXPECT_THAT(at(10, "z"), is_near(2, 0.8 / 12));
}

TEST_F(Implicit, ATankDrainsThroughAFlowThatIsSolvedFor) {
  load(R"toml(parameters.k = 4
states.level = { value = 9, min = 0, rate = "-flow" }
outputs.flow = { solves = "k * flow * abs(flow) = if(level > 1, level, 1)", value = 1 })toml");
  Simulation simulation(*dynamics_, dynamics_->start({}));
  ASSERT_TRUE(simulation.advance(Time(std::chrono::seconds(9))));
  EXPECT_NEAR(simulation.states()[0], 0.5, 1e-6);  // The level is 1 after 8 s.
}

TEST_F(Implicit, ABadEquationIsNamed) {
  using testing::HasSubstr;
  EXPECT_THAT(refusal("outputs.x.solves = 'x - 1'"), HasSubstr("which is no equation"));
  EXPECT_THAT(refusal("inputs.u = 1\noutputs.x.solves = 'u = 1'"),
              HasSubstr("does not depend on 'x'"));
  EXPECT_THAT(refusal("outputs.x = { solves = 'x = 1', equals = '1' }"), HasSubstr("keep one"));
  EXPECT_THAT(refusal("outputs = { x.solves = 'a = 1', a = 'b + x', b = 'a' }"),
              HasSubstr("algebraic loop"));
  EXPECT_THAT(refusal("inputs.u.unit = 'V'\noutputs.x = { unit = 'm', solves = 'x = u' }"),
              HasSubstr("'V'"));
}

TEST_F(Implicit, ATableOfTwoArgumentsIsBilinearHoweverItIsGiven) {
  const std::string rest =
      ", y_unit = 'degC', z_unit = 'mohm' }\n"
      "parameters = { T = { value = 300, unit = 'K' }, soc = 0.25 }\n"
      "outputs.r = { unit = 'ohm', equals = 'R(soc, T)' }";
  folder_.write("r.csv", "soc;T;R\n1;40;2\n0;0;9\n0;20;5\n1;0;5\n0;40;4\n1;20;3\n");
  for (const char* table : {"tables.R = { x = [0, 1], y = [0, 20, 40], z = [[9, 5, 4], [5, 3, 2]]",
                            "tables.R = { file = 'r.csv', x = 'soc', y = 'T', z = 'R'"}) {
    load(table + rest);
    EXPECT_THAT(at(283.15, "r"), is_near(6.25e-3, -3.5e-3 / 20));
    EXPECT_THAT(at(303.15, "r"), is_near(4e-3, -1e-3 / 20));
    EXPECT_THAT(at(400, "r"), is_near(3.5e-3, 0));
  }
}

TEST_F(Implicit, ABadGridIsNamed) {
  using testing::HasSubstr;
  const std::string use = "\noutputs.r = 'R(1, 2)'",
                    file = "tables.R = { file = 'r.csv', x = 'a', y = 'b', z = 'c' }";
  EXPECT_THAT(
      refusal("tables.R = { x = [0, 1], y = [0, 1, 2], z = [[1, 2], [3, 4], [5, 6]] }" + use),
      HasSubstr("a row for each of the 2 x"));
  EXPECT_THAT(refusal("tables.R = { x = [0, 1], y = [1, 0], z = [] }" + use),
              HasSubstr("must rise"));
  EXPECT_THAT(refusal("tables.R = { x = [0, 1], y = [1, 0] }" + use), HasSubstr("write R(x)"));
  folder_.write("r.csv", "a,b,c\n0,0,1\n0,1,2\n1,1,3\n");
  EXPECT_THAT(refusal(file + use), HasSubstr("no row for x = 1, y = 0"));
  folder_.write("r.csv", "a,b,c\n0,0,1\n0,1,2\n1,1,3\n1,0,4\n1,1,5\n");
  EXPECT_THAT(refusal(file + use), HasSubstr("r.csv:6: the table 'R' has x = 1, y = 1 twice"));
}

}  // namespace
}  // namespace twind
