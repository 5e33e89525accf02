#include <cmath>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "estimation/filter/filter_design.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/dynamics/delay_buffer.hpp"
#include "sim_core/equations/compiled/equation_evaluator.hpp"

namespace twind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A model's whole graph, run on chosen values.
struct Probe {
  explicit Probe(std::string_view text, const std::string& file = "m.toml")
      : model(service::read_model(service::parse_toml(text, file))),
        graph(model->graph()),
        values(model->default_values()) {}

  void set(std::string_view name, double value) { values[model->find(name).value()] = value; }

  std::vector<double> registers(std::span<const NodeId> nodes) const {
    std::vector<double> result = make_registers(graph);
    std::ranges::copy(values, result.begin());
    result[model->time_node()] = seconds;
    run(compile(graph, nodes), result.data(), &past);
    return result;
  }
  double at(NodeId node) const { return registers({&node, 1})[node]; }
  NodeId output(std::string_view name) const {
    return model->outputs()[model->find(name).value() - model->first_output()];
  }
  double operator[](std::string_view name) const { return at(output(name)); }
  double slope(std::string_view name, std::string_view in) {
    const std::array seeds{Seed{static_cast<NodeId>(model->find(in).value()), 0}};
    const auto partials = differentiate(graph, std::array{output(name)}, seeds);
    return partials.empty() ? 0 : at(partials.front().node);
  }

  /// Moves the states by Heun's method, which adds no wiggles of its own.
  void march(double step, int count) {
    const Program program = compile(graph, model->rates());
    std::vector<double> file = registers({});
    const auto euler = [&] {
      run(program, file.data());
      for (std::size_t i = 0; i < model->state_count(); ++i) {
        file[model->first_state() + i] += step * file[model->rates()[i]];
      }
    };
    for (int n = 0; n < count; ++n) {
      euler();
      euler();
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = file[i] = (values[i] + file[i]) / 2;
    }
  }

  std::shared_ptr<const EquationModel> model;
  Graph graph;
  std::vector<double> values;
  double seconds = 0;
  Past past;
};

std::string refusal(std::string_view text, const std::string& file = "m.toml") {
  try {
    const CompiledModel compiled(Probe(text, file).model);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string write_file(const std::string& name, std::string_view text) {
  const auto folder = std::filesystem::path(testing::TempDir()) / "twind-features";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / name) << text;
  return folder / name;
}

std::string pipe_of(int points, std::string_view rest) {
  return fmt::format("[fields.C]\nfrom = 0\nto = 1\npoints = {}\n{}", points, rest);
}

TEST(Tables, InterpolateAndHoldTheirEnds) {
  Probe probe("inputs.v = 0\ntables.R = { x = [0, 1, 3], y = [1, 2, 8] }\noutputs.r = 'R(v)'");
  for (const auto& [v, r, slope, outside] : std::vector<std::array<double, 4>>{{-1, 1, 0, 1},
                                                                               {0, 1, 1, 0},
                                                                               {0.5, 1.5, 1, 0},
                                                                               {2, 5, 3, 0},
                                                                               {3, 8, 3, 0},
                                                                               {9, 8, 0, 1}}) {
    probe.set("v", v);
    EXPECT_EQ(probe["r"], r) << v;
    EXPECT_EQ(probe.slope("r", "v"), slope) << v;
    EXPECT_EQ(probe.at(probe.model->range_checks()[0].outside), outside) << v;
  }
  probe.set("v", std::nan(""));
  EXPECT_TRUE(std::isnan(probe["r"]));
}

TEST(Tables, AreOutOfRangeOnlyInABranchThatIsTaken) {
  Probe probe(
      "inputs.c = 0\ntables.R = { x = [0, 1], y = [1, 2] }\n"
      "outputs.r = 'R(2) + if(c, R(3), 1 + R(4)) + (c and R(5)) + (c or R(6))'");
  const auto outside = [&](double c) {
    probe.set("c", c);
    std::vector<double> flags;
    for (const RangeCheck& check : probe.model->range_checks())
      flags.push_back(probe.at(check.outside));
    return flags;
  };
  EXPECT_THAT(outside(0), ElementsAre(1, 0, 1, 0, 1));
  EXPECT_THAT(outside(1), ElementsAre(1, 1, 0, 1, 0));
}

TEST(Tables, ComeFromACsvBesideTheModelInTheirOwnUnits) {
  const std::string text =
      "tables.R = { file = 'r.csv', x = 'volts', y = 'ohms', x_unit = 'mV', y_unit = 'kohm' }\n"
      "inputs.v = { value = 0.5, unit = 'V' }\noutputs.r = { equals = 'R(v)', unit = 'ohm' }";
  const std::string file = write_file("table.toml", text);
  write_file("r.csv", "ohms;volts\n1,5;0\n2,5;1000\n");
  EXPECT_NEAR(Probe(text, file)["r"], 2000, 1e-9);
  write_file("r.csv", "volts,ohms\n2000,9\n0,1\n1000,2\n");
  EXPECT_NEAR(Probe(text, file)["r"], 1500, 1e-9);
  write_file("r.csv", "volts,ohms\n1,1\n0,2\n1,3\n");
  EXPECT_THAT(refusal(text, file), HasSubstr("r.csv:4: the table 'R' has x = 1 after 1; give"));
  write_file("r.csv", "volts,ohms\n0,1\n1,\n");
  EXPECT_THAT(refusal(text, file), HasSubstr("r.csv:3: column 'ohms': a table needs a number"));
}

TEST(Delays, KeepTheLongestConstantDelay) {
  const auto kept = [](std::string_view rate, std::string_view top = "") {
    Probe probe(fmt::format("{}\nparameters.d = 5\nstates.x.rate = '{}'", top, rate));
    probe.set("d", 100);
    return probe.model->history(probe.values);
  };
  EXPECT_EQ(kept("x(t)"), 0);
  EXPECT_EQ(kept("x(t - 3) + x(-1 + t - 6)"), 7);
  EXPECT_EQ(kept("x(t - d)"), 200);
  EXPECT_EQ(kept("x(t - x) + x(t - 3)"), 60);
  EXPECT_EQ(kept("x(t/2)", "history = '10min'"), 600);
}

TEST(Delays, ReadThePastAndExplainWhatIsNotThere) {
  Probe probe("parameters.d = 2\noutputs.y = '1 + y(t - d)'");
  probe.past = {.buffers = std::vector<DelayBuffer>(1), .kept = std::chrono::seconds(4)};
  probe.past.buffers[0].add({.powers = {0, 3, 0, 0}});
  probe.seconds = 10;
  EXPECT_EQ(probe["y"], 25);
  EXPECT_EQ(probe.slope("y", "d"), -3);
  const auto failure = [&](double delay) {
    probe.set("d", delay);
    const NodeId y = probe.output("y");
    return diagnose(*probe.model, probe.registers({&y, 1}), 1, y).message;
  };
  EXPECT_THAT(failure(5), HasSubstr("m.toml:2: at t = 10 s the output 'y' looks 5 s back"));
  EXPECT_THAT(failure(-1), HasSubstr("asks for a value 1 s in the future"));
  EXPECT_THAT(failure(-1e-6), HasSubstr("asks for a value 1e-06 s in the future"));
}

TEST(ModelEvents, ReadBeforeTheySet) {
  const Probe probe(
      "states = { a = 1, b = { value = 5, min = 2 } }\n"
      "events.swap = { when = 'a < 4 and not b > 7', set = { a = 'b', b = 'a' }, stop = true }");
  const EquationEvent& event = probe.model->equation_events()[0];
  EXPECT_EQ(probe.at(event.condition), 1);
  std::vector<double> numbers;
  numbers.reserve(event.assignments.size());
  for (const auto& assignment : event.assignments) numbers.push_back(probe.at(assignment.value));
  EXPECT_THAT(numbers, ElementsAre(5, 2));
}

TEST(ModelEvents, AreRefusedIfTheyWaitForAMovingValueToBeEqual) {
  const auto warnings = [](std::string_view when) {
    const Probe probe(fmt::format(
        "parameters.k = 2\ninputs.u = 0\nstates.mode = 0\noutputs.y = 'k*x'\n"
        "states.x = {{ value = 5, min = 0, max = 9, rate = '-1' }}\nevents.e.when = '{}'",
        when));
    return std::vector(probe.model->warnings().begin(), probe.model->warnings().end());
  };
  for (const char* when : {"x == 3", "k == x", "mode == 0 and y == 1", "t == 2", "hour == 6"}) {
    EXPECT_THAT([&] { warnings(when); }, testing::ThrowsMessage<InputError>(testing::AllOf(
                                             HasSubstr("m.toml:6"), HasSubstr("write >= to fire"))))
        << when;
  }
  for (const char* when : {"x <= 3", "mode == 1 and x < 3", "u == k", "x == 0", "9 == x", "x != 5",
                           "not x > 3", "not (x > 3 or x < 1)", "sign(x - 3) == -1"}) {
    EXPECT_THAT(warnings(when), ElementsAre()) << when;
  }
}

TEST(Fields, GiveTheKnownAnswerOfATankAndPipe) {
  Probe probe(
      "states.C2 = { value = 1, rate = 'C1[1] - C2' }\n[fields.C1]\nfrom = -1\nto = 1\npoints = "
      "51\n"
      "value = 'x^2'\nrate = 'C1_xx - 2*C1_x'\nleft.value = 'C2'\nright.slope = 0");
  probe.march(5e-4, 2'000);
  EXPECT_NEAR(probe.values[0], 0.6990, 2e-4);
  probe.march(5e-4, 18'000);
  EXPECT_NEAR(probe.values[0], 0.6952, 2e-4);
}

TEST(Fields, ConvergeAtSecondOrderWithAConvectiveEnd) {
  // cos(x) exp(-t) has no slope at 0, and the slope -tan(1) times its value at 1.
  const auto error = [](int points) {
    Probe probe(pipe_of(
        points, "value = 'cos(x)'\nrate = 'C_xx'\nleft.slope = 0\nright.slope = '-tan(1)*C'"));
    probe.march(1e-4, 5'000);
    return probe.values.back() - std::cos(1) * std::exp(-0.5);
  };
  EXPECT_NEAR(error(11) / error(21), 4, 0.1);
}

TEST(Fields, CarryAFrontWithoutWiggles) {
  for (const char* rest : {"rate = '-v*C_x'\nleft.value = 1", "rate = 'v*C_x'\nright.value = 1",
                           "rate = '1e-4*C_xx - v*C_x'\nleft.value = 1\nright.slope = 0"}) {
    Probe probe("parameters.v = 1\noutputs.middle = 'C[0.5]'\n" + pipe_of(51, rest));
    for (int tenth = 1; tenth <= 15; ++tenth) {
      probe.march(0.002, 50);
      EXPECT_GE(std::ranges::min(probe.values), -1e-12) << rest;
      EXPECT_LE(std::ranges::max(probe.values), 1 + 1e-12) << rest;
      EXPECT_NEAR(probe["middle"],
                  tenth < 5   ? 0
                  : tenth > 5 ? 1
                              : 0.5,
                  tenth == 5 ? 0.15 : 0.05)
          << rest;
    }
    EXPECT_NEAR(std::ranges::min(probe.values), 1, 1e-3) << rest;
  }
}

TEST(Fields, CarryASmoothWaveAtSecondOrder) {
  const auto error = [](int points) {
    Probe probe("states.clock.rate = 1\n" +
                pipe_of(points, "value = 'exp(x)'\nrate = '-C_x'\nleft.value = 'exp(-clock)'"));
    probe.march(2e-4, 7'500);
    return probe.values.back() - std::exp(-0.5);
  };
  EXPECT_NEAR(error(41) / error(81), 4, 0.3);
}

TEST(Fields, AreReadAnywhereEvenInALoopThroughAnEnd) {
  Probe probe(
      "parameters = { L = 2, probe = 0.7 }\n"
      "outputs = { outlet = 'C[L]', at = 'C[probe]', slope = 'C_x[L]' }\n"
      "[fields.C]\nfrom = 0\nto = 'L'\npoints = 11\nvalue = '3*x'\nleft.value = 'outlet + at'");
  EXPECT_NEAR(probe["C.0"], 6 + 2.1, 1e-12);
  EXPECT_NEAR(probe["slope"], 3, 1e-12);
  EXPECT_NEAR(probe.slope("at", "probe"), 3, 1e-12);
  probe.set("probe", 5);
  EXPECT_NEAR(probe["at"], 6, 1e-12);
  EXPECT_EQ(probe.at(probe.model->range_checks()[0].outside), 1);
}

TEST(Fields, AreTunedAndMeasuredInATwinFile) {
  write_file("rod.toml", pipe_of(5, "unit = 'K'\nrate = '0'\nleft.value = 0"));
  const auto spec = service::load_twin(
      write_file("rod_twin.toml",
                 "model = 'rod.toml'\nid = 'rod'\ntopic = 'rod'\n"
                 "[states]\nC = { sd = 2 }\n'C.4' = { sd = 3 }\n[sensors]\ntip = { "
                 "measures = 'C[0.8]', noise = 1, unit = 'mK' }"),
      service::TwinUse::broker);
  const estimation::FilterDesign& design = service::filter_of(*spec);
  EXPECT_EQ(design.model().variable(design.settings.signals[0].variable).name, "C[0.8]");
  EXPECT_NEAR(design.settings.signals[0].noise, 1e-3, 1e-15);
  const estimation::Covariance doubt = design.first_belief({}).covariance;
  EXPECT_NEAR(doubt.sd(1), 2, 1e-12);
  EXPECT_NEAR(doubt.sd(3), 3, 1e-12);
  EXPECT_NEAR(doubt(1, 3), 2 * 3 * std::exp(-1), 1e-12);
}

TEST(ModelFeatures, AreRefusedWithPlaceAndRemedy) {
  const std::string table = "tables.R = { x = [0, 1], y = [1, 2] }\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tables.R = { x = [0, 0], y = [1, 2] }",
       "m.toml:1: the table 'R' has x = 0 after 0; give each"},
      {"tables.R = { x = [0, 1], y = [1] }", "has 2 x and 1 y"},
      {"tables.R = { x = [0], y = [1] }", "fewer than two points"},
      {"tables.R = { file = 'none.csv', x = 'a', y = 'b' }", "'none.csv', which is not a file"},
      {table + "outputs.y = 'R'", "'R' is a table; write R(x)"},
      {table + "outputs.R = '1'", "'R' is among the outputs already"},
      {"states.x.rate = 'x(t + 1)'", "m.toml:1: in 'x(t + 1)': 'x' is read in the future"},
      {"outputs.y = 'y(t)'", "algebraic loop 'y' -> 'y'"},
      {"states.x.rate = 'x[1]'", "'x' is not a field"},
      {"states.x.rate = 'x[1)'", "this [ is never closed"},
      {"inputs.u = 0\nevents.e = { when = 'u > 1', set.u = 0 }",
       "m.toml:2: the event 'e' sets 'u', which is not a state"},
      {pipe_of(2001, ""),
       "m.toml:4: 'fields.C.points' is 2001; give a whole number from 4 to 2000"},
      {"states.s = 0\n" + pipe_of(2000, ""), "m.toml:2: a model has at most 2000 states"},
      {"fields.C = { from = 1, to = 0, points = 5 }", "make `from` the smaller"},
      {pipe_of(5, "rate = 'C_xx'\nleft.value = 0"), "needs both ends; add right ="},
      {pipe_of(5, "rate = '-C_x'\nright.value = 0"), "m.toml:5: 'C' flows in at its left end"},
      {pipe_of(5, "left = 0"), "needs either a value or a slope"},
      {pipe_of(5, "left.value = 'C'"), "algebraic loop 'C.left' -> 'C.left'"},
      {"outputs.y = 'C'\n" + pipe_of(5, ""), "'C' is a field; say where with C[position]"},
      {"outputs.y = 'C[2]'\n" + pipe_of(5, ""), "'C' is read beyond its ends"},
      {"parameters.x = 1\n" + pipe_of(5, ""),
       "the position of 'C' is called 'x', a name that is taken"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message)) << text;
}

TEST(ModelFeatures, PointAtWhatMakesThemTooLarge) {
  std::string rate = "C";
  for (int i = 0; i < 600; ++i) rate += fmt::format(" + sin(C + {})", i);
  EXPECT_THAT(refusal(pipe_of(2000, "rate = '" + rate + "'")), HasSubstr("m.toml:5: the "));
  std::string sum = "0";
  for (int i = 0; i < 400; ++i) sum += fmt::format(" + C.{}", i);
  EXPECT_THAT(refusal("outputs.sum = '" + sum + "'\n" + pipe_of(400, "rate = 'sum'")),
              HasSubstr("m.toml:2: the 400 states are so densely coupled"));
}

}  // namespace
}  // namespace twind
