#include <cmath>
#include <sstream>

#include <gmock/gmock.h>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using NumberRows = std::vector<std::vector<double>>;

constexpr std::string_view kLag = R"(
[parameters]
tau = { value = 2, min = 0.1 }
x0 = 0
[inputs]
u = 0
[states]
x = { value = "x0", rate = "(u - x) / tau" }
)";

/// The numbers under the header.
NumberRows numbers_of(const RunResult& result) {
  NumberRows rows;
  std::istringstream lines(result.out.substr(result.out.find('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(std::stod(cell));
  }
  return rows;
}

class Simulate : public testing::Test {
 protected:
  /// Four seconds, with a row each second.
  RunResult simulate(std::string_view model, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(),
                 {"simulate", folder_.write("m.toml", model), "--until=4", "--every=1"});
    return run_twind(flags);
  }

  RunResult feed(std::string_view csv) {
    return simulate(kLag, {"--inputs", folder_.write("in.csv", csv)});
  }

  /// `ending` follows a long simulation in a shell command.
  static RunResult redirect(const std::string& ending) {
    const std::string command = "\"$0\" simulate dc_motor --until 1h --every 1ms " + ending;
    return run({"bash", "-o", "pipefail", "-c", command, tested_twind()});
  }

  TempFolder folder_;
};

TEST_F(Simulate, TheMotorFollowsItsClosedFormStepResponse) {
  const RunResult result = run_twind(
      {"simulate", "dc_motor", "--until", "2s", "--every", "10ms", "--set", "voltage=12"});
  EXPECT_THAT(result.out,
              testing::StartsWith("time,voltage,current,speed,torque\n0,12,0,0,0\n0.01,"));
  EXPECT_EQ(result.err, "");
  // The poles are the roots of s^2 + (R/L + b/J) s + (R b + K^2) / (L J).
  const double root = std::sqrt(501.0 * 501 - 4 * 1750);
  const double slow = (-501 + root) / 2;
  const double fast = (-501 - root) / 2;
  const NumberRows rows = numbers_of(result);
  ASSERT_EQ(rows.size(), 201U);
  for (const auto& row : rows) {
    const double left = fast * std::exp(slow * row[0]) - slow * std::exp(fast * row[0]);
    EXPECT_NEAR(row[3], 0.6 / 0.0035 * (1 - left / (fast - slow)), 1e-5) << row[0];
    EXPECT_EQ(row[4], 0.05 * row[2]);
  }
}

TEST_F(Simulate, EndsAtUntilAndNeedsNoStates) {
  const std::string model = folder_.write("m.toml", "[outputs]\ny = { equals = '2*t' }");
  EXPECT_EQ(run_twind({"simulate", model, "--until=250ms", "--every=0.1"}).out,
            "time,y\n0,0\n0.1,0.2\n0.2,0.4\n0.25,0.5\n");
  EXPECT_EQ(run_twind({"simulate", model, "--until=0", "--every=1"}).out, "time,y\n0,0\n");
}

TEST_F(Simulate, AStartFollowsItsParameterUnlessItIsSet) {
  EXPECT_THAT(numbers_of(simulate(kLag, {"--set", "x0=3"})).at(0), ElementsAre(0, 0, 3));
  const NumberRows rows =
      numbers_of(simulate(kLag, {"--set", "x=5", "--set", "x0=3", "--set", "tau = 4"}));
  EXPECT_NEAR(rows.at(4).at(2), 5 * std::exp(-1), 1e-7);
}

TEST_F(Simulate, EachSampleHoldsUntilTheNext) {
  const NumberRows rows = numbers_of(feed("time,u,note\n3,0,off\n0.5,1,on\n1.5,,gap\n"));
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_THAT(rows[0], ElementsAre(0, 0, 0));
  EXPECT_THAT(rows[2], ElementsAre(2, 1, testing::DoubleNear(1 - std::exp(-0.75), 1e-7)));
  EXPECT_EQ(rows[3][1], 0);
  EXPECT_NEAR(rows[4][2], (1 - std::exp(-1.25)) * std::exp(-0.5), 1e-7);
}

TEST_F(Simulate, DatedInputsStartAtTheirFirstRowAndMayFeedAParameter) {
  const NumberRows rows =
      numbers_of(feed("Time,U,TAU\n2026-03-01T10:00:00Z,1,1\n2026-03-01T10:00:02Z,1,4\n"));
  EXPECT_NEAR(rows.at(4).at(2), 1 - std::exp(-2.5), 1e-7);
}

TEST_F(Simulate, ATimeColumnIsNotTakenForAVariableOfLikeName) {
  const std::string csv = folder_.write("in.csv", "t,u\n0,1\n2,3\n");
  const auto result = simulate("[inputs]\nT = 20\nu = 0\n[states]\nx = 0", {"--inputs", csv});
  EXPECT_THAT(numbers_of(result).at(4), ElementsAre(4, 20, 3, 0));
}

TEST_F(Simulate, SaysWhenInputsGoUnused) {
  EXPECT_THAT(feed("time,tau,v\n0,1,1\n").err, HasSubstr("'u' has no column"));
  EXPECT_THAT(feed("time,u\n900,1\n").err, HasSubstr("after --until"));
}

TEST_F(Simulate, RefusesBadInputs) {
  EXPECT_TRUE(refused(feed("time,v\n0,1\n"), {"in.csv:1", "no column", "'u'"}));
  EXPECT_TRUE(refused(feed("u\n0\n1\n"), {"in.csv:1", "no time column"}));
  EXPECT_TRUE(refused(feed("time,u\n0,1\n1,high\n"), {"in.csv:3", "'high'"}));
  EXPECT_TRUE(refused(feed("time,u,tau\n0,1,1\n2,1,0\n"), {"t = 2 s", "'tau' cannot be 0"}));
}

TEST_F(Simulate, RefusesBadFlags) {
  EXPECT_TRUE(refused(simulate(kLag, {"--set", "tua=1"}), {"'tua'", "'tau'"}));
  EXPECT_TRUE(refused(simulate(kLag, {"--set", "tau"}), {"NAME=VALUE"}));
  EXPECT_TRUE(refused(simulate(kLag, {"--set", "tau=nan"}), {"a number"}));
  EXPECT_TRUE(refused(simulate(kLag, {"--set", "tau=0"}), {"bounds"}));
  EXPECT_TRUE(refused(simulate(kLag, {"--set", "u=1", "--set", "u=2"}), {"twice"}));
  EXPECT_TRUE(refused(simulate(kLag, {"--plot", folder_.file("no/p.svg")}), {"p.svg"}));
  const auto pace = [](const char* until, const char* every) {
    return run_twind({"simulate", "dc_motor", "--until", until, "--every", every});
  };
  EXPECT_TRUE(refused(pace("1", "0"), {"--every", "longer than 0"}));
  EXPECT_TRUE(refused(pace("-1", "1"), {"--until", "'-1'"}));
  EXPECT_TRUE(refused(pace("365d", "1ms"), {"limit", "raise --every"}));
}

TEST_F(Simulate, RefusesBadModels) {
  EXPECT_TRUE(refused(simulate("[states]\nlevel = { rate = '-levl' }"), {"m.toml:2", "'level'"}));
  EXPECT_TRUE(refused(simulate("[states]\nx = { rate = '(1 + x' }"), {"m.toml:2"}));
  EXPECT_TRUE(refused(simulate("[states]\nx = { rat = '1' }"), {"m.toml:2", "mean 'rate'"}));
  EXPECT_TRUE(refused(simulate("\n[states\n"), {"m.toml:2"}));
  EXPECT_TRUE(
      refused(run_twind({"simulate", "dc_moter", "--until=1", "--every=1"}), {"'dc_motor'"}));
}

TEST_F(Simulate, AFailureNamesEquationPlaceAndTimeAndKeepsTheRowsBeforeIt) {
  const RunResult rate = simulate("[states]\nx = { rate = 'sqrt(2.5 - t)' }");
  EXPECT_EQ(rate.status, 1);
  EXPECT_THAT(rate.err, AllOf(HasSubstr("m.toml:2: at t = 2.5 s"), HasSubstr("'x'")));
  EXPECT_EQ(numbers_of(rate).size(), 3U);

  const RunResult output = simulate("[outputs]\ny = { equals = '1 / (t - 2)' }");
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.err, AllOf(HasSubstr("m.toml:2: at t = 2 s"), HasSubstr("'y'")));
  EXPECT_EQ(output.out, "time,y\n0,-0.5\n1,-1\n");
}

TEST_F(Simulate, PlotsEveryColumnWithoutChangingThem) {
  const RunResult result = simulate(kLag, {"--set", "u=1", "--plot", folder_.file("p.svg")});
  EXPECT_EQ(result.out, simulate(kLag, {"--set", "u=1"}).out);
  EXPECT_THAT(folder_.read("p.svg"),
              AllOf(HasSubstr(">u<"), HasSubstr(">x<"), HasSubstr("</svg>")));
}

TEST_F(Simulate, AClosedPipeEndsQuietlyAndAFullDiskDoesNot) {
  const RunResult piped = redirect("| head -n 1");
  EXPECT_EQ(piped.status, 0);
  EXPECT_EQ(piped.err, "");
  const RunResult full = redirect("> /dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
}

}  // namespace
}  // namespace twind
