#include <cmath>
#include <numbers>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using std::numbers::pi;
using testing::HasSubstr;

class Check : public testing::Test {
 protected:
  static Json check(const std::string& file, Words flags = {}) {
    flags.insert(flags.begin(), {"check", file, "--json"});
    const RunResult result = run_twind(flags);
    EXPECT_EQ(result.status, 0) << result.err;
    return Json::parse(result.out);
  }

  static Json judge(const std::string& file, const std::string& solver, const std::string& step) {
    return check(file, {"--solver", solver, "--step", step})["solver"];
  }

  std::string model(const std::string& text) { return folder_.write("model.toml", text); }

  /// What a tachometer determines of a motor that starts at rest.
  Json motor_twin(const std::string& tables) {
    const std::string text = "model = 'dc_motor'\n[sensors]\nspeed = { noise = 2 }\n" + tables;
    return check(folder_.write("twin.toml", text))["sensors"];
  }

  TempFolder folder_;
};

TEST_F(Check, FindsTheMotorsSteadySpeedAndTimeConstants) {
  const Json report = check("dc_motor", {"--set", "voltage=12"});
  EXPECT_EQ(report["steady_state"]["outcome"], "settles");
  EXPECT_NEAR(report["steady_state"]["values"]["speed"], 0.05 * 12 / (2 * 5e-4 + 0.05 * 0.05),
              1e-8);
  const double root = std::sqrt(501 * 501 - 4 * 1750);  // of s^2 + 501 s + 1750
  const Json& modes = report["time_constants"]["steady_state"];
  EXPECT_NEAR(modes[0]["time_constant"], 2 / (501 - root), 1e-10);
  EXPECT_NEAR(modes[1]["time_constant"], 2 / (501 + root), 1e-12);
  EXPECT_EQ(report["time_constants"]["stiff"], true);
  EXPECT_LT(report["solver"]["error"]["relative"], 1e-7);
  EXPECT_EQ(report["warnings"], Json::array());
}

TEST_F(Check, TellsWhatAModelComesTo) {
  const auto fate = [&](const std::string& text) { return check(model(text))["steady_state"]; };
  const Json growth = fate("states.x = { value = 2, rate = 'x - 1' }");
  EXPECT_EQ(growth["outcome"], "runs_away");
  EXPECT_EQ(growth["stable"], false);
  EXPECT_NEAR(growth["values"]["x"], 1, 1e-9);
  EXPECT_EQ(fate("states.x.rate = '1'")["values"], nullptr);
  EXPECT_EQ(fate("states.x = { value = 1, rate = 'x^2' }")["outcome"], "fails");
  EXPECT_NEAR(fate("states.x.rate = 'if(t > 1000, 3, 0) - x'")["values"]["x"], 3, 1e-6);

  const std::string ramp = "states.x.rate = '2'\n[events.full]\nwhen = 'x > 3'\n";
  EXPECT_NEAR(fate(ramp + "stop = true")["after"], 1.5, 1e-6);
  const Json sawtooth = fate(ramp + "set = { x = '0' }");
  EXPECT_EQ(sawtooth["outcome"], "cycles");
  EXPECT_NEAR(sawtooth["period"], 1.5, 1e-6);

  const Json pendulum = check("pendulum");
  EXPECT_EQ(pendulum["steady_state"]["outcome"], "oscillates");
  EXPECT_NEAR(pendulum["steady_state"]["period"], 1.44320, 1e-4);
  EXPECT_NEAR(pendulum["time_constants"]["steady_state"][0]["period"], 1.41850, 1e-5);
  EXPECT_NEAR(check("tank_and_pipe")["steady_state"]["values"]["C2"], 0.6952, 3e-4);
}

TEST_F(Check, FindsTheExtremeModesOfALargeField) {
  for (const int points : {200, 1000}) {
    const Json report = check(
        model("[fields.u]\nfrom = 0\nto = 1\nvalue = 'x*(1 - x)'\nrate = 'u_xx'\nleft.value = 0\n"
              "right.value = 0\npoints = " +
              std::to_string(points)));
    const Json& modes = report["time_constants"]["start"];
    EXPECT_NEAR(modes.front()["time_constant"], 1 / (pi * pi), 1e-5);
    EXPECT_NEAR(modes.back()["time_constant"].get<double>() * 4 * std::pow(points - 1, 2), 1, 2e-3);
  }
}

TEST_F(Check, JudgesEulerAndRk4OnCooling) {  // k = 0.5
  for (const auto& [step, rings, grows] : {std::tuple("2", false, false),
                                           {"2.1", true, false},
                                           {"4", true, false},
                                           {"4.1", true, true}}) {
    const Json solver = judge("cooling", "euler", step);
    EXPECT_EQ(solver["invents_oscillation"], rings) << step;
    EXPECT_EQ(solver["invents_instability"], grows) << step;
    EXPECT_NEAR(solver["largest_safe_step"], 2, 1e-12);
  }
  EXPECT_NEAR(judge("cooling", "rk4", "1")["largest_safe_step"], 2.785293563 / 0.5, 1e-8);
  const Json euler = judge("cooling", "euler", "1");
  EXPECT_NEAR(euler["error"]["absolute"], 10 * (std::exp(-1) - 0.25), 1e-8);
  EXPECT_NEAR(euler["error_at_half_step"]["absolute"], 10 * (std::exp(-1) - std::pow(0.75, 4)),
              1e-8);
}

TEST_F(Check, BlamesTheSolverOnlyForWhatItAdds) {
  EXPECT_EQ(judge("pendulum", "euler", "1ms")["largest_safe_step"], 0);
  EXPECT_EQ(judge("predator_prey", "euler", "1ms")["largest_safe_step"], 0);
  EXPECT_EQ(judge("pendulum", "rk4", "10ms")["invents_instability"], false);
  EXPECT_EQ(judge("leaky_barrel", "euler", "1")["invents_oscillation"], false);
  EXPECT_EQ(judge(model("states.x = { value = 1, rate = 'x' }"), "euler", "3")["largest_safe_step"],
            nullptr);
  // Its slope is 0 at the start, and -6 at rest.
  EXPECT_NEAR(judge(model("states.x.rate = '9 - x^2'"), "euler", "1")["largest_safe_step"], 1.0 / 6,
              2e-3);
}

TEST_F(Check, SimulateGivesTheSameWarning) {
  const auto simulate = [](const std::string& step) {
    return run_twind({"simulate", "cooling", "--until", "12", "--every", "6", "--solver", "euler",
                      "--step", step});
  };
  const Json report = check("cooling", {"--solver", "euler", "--step", "3"});
  EXPECT_THAT(simulate("3").err, HasSubstr(report["warnings"][0].get<std::string>()));
  EXPECT_EQ(simulate("1").err, "");
}

TEST_F(Check, SaysWhatATwinsSensorsCannotDetermine) {
  const std::string fed = "[inputs]\nvoltage = {}\n[parameters]\nb.sd = 1e-4\n";
  EXPECT_EQ(motor_twin(fed)["determined"], Json({"b", "current", "speed"}));

  const Json fixed = motor_twin("[parameters]\nvoltage = 12\nb.sd = 1e-4\nload.sd = 0.01");
  EXPECT_EQ(fixed["undetermined"], Json::array());
  EXPECT_EQ(fixed["undetermined_when_steady"][0]["names"], Json({"b", "load"}));

  // Speed over voltage is a transfer function with three coefficients.
  const Json all =
      motor_twin(fed + "R.sd = 0.1\nL.sd = 1e-3\nK.sd = 0.01\nJ.sd = 1e-4")["undetermined"];
  ASSERT_EQ(all.size(), 1);
  EXPECT_THAT(all[0]["names"].get<Words>(), testing::IsSupersetOf({"R", "L", "K", "J", "b"}));
  EXPECT_EQ(all[0]["missing"], 2);

  model("[states]\nv = { value = 1, rate = '-v' }\nx.rate = 'v'\nheat.rate = 'v - 2*heat'");
  const Json cart = check(folder_.write("cart.toml", "model = 'model.toml'\nsensors.v.noise = 1"));
  const Json& unseen = cart["sensors"]["undetermined"];
  EXPECT_EQ(unseen[0]["names"], Json::array({"x"}));
  EXPECT_EQ(unseen[0]["fades"], false);
  EXPECT_EQ(unseen[1]["names"], Json::array({"heat"}));
  EXPECT_EQ(unseen[1]["fades"], true);
}

TEST_F(Check, MakesNoClaimAboutWhatItsTrialRunDidNotTry) {
  const std::string twin =
      folder_.write("twin.toml", "model = 'model.toml'\nstates.x.sd = 1\nsensors.y.noise = 1");
  const auto with_output = [&](const std::string& y, const std::string& more = "") {
    model("states = { x.value = 1, v = { value = 1, rate = '-v' }, on = {} }\noutputs.y = '" + y +
          "'\n" + more);
  };
  const std::string event = "events.open = { when = 'v > 50', set = { on = '1' } }";
  for (const char* y : {"v + if(t > 700, x, 0)", "v + x * (hour > 20)", "v + on * x",
                        "if(v > 50, x, v)", "max(v, x - 99)", "v + x * exp(-(t - 700)^2)"}) {
    with_output(y, event);
    const Json sensors = check(twin)["sensors"];
    EXPECT_EQ(sensors["undetermined"], Json::array()) << y;
    EXPECT_EQ(sensors["inconclusive"], Json::parse(R"([{"names": ["x"]}])")) << y;
    EXPECT_THAT(run_twind({"check", twin}).out, testing::Not(HasSubstr("no effect"))) << y;
  }
  with_output("v + if(t > 700, x, 0)", event);
  EXPECT_EQ(check(twin, {"--until", "1000"})["sensors"]["determined"], Json({"x", "v"}));
}

TEST_F(Check, NorThatAnUntriedBranchLeavesTwoAlike) {
  const auto sensors_with = [&](const std::string& rate) {
    model("parameters = { a = 1, b = 2 }\nstates.x = { value = 1, min = 0, rate = '" + rate +
          "' }");
    return check(folder_.write("twin.toml",
                               "model = 'model.toml'\nsensors.x.noise = 0.1\n"
                               "parameters = { a.sd = 1, b.sd = 1 }"))["sensors"];
  };
  EXPECT_EQ(sensors_with("-(a + b) * x")["undetermined"].at(0)["names"], Json({"a", "b"}));
  const Json branched = sensors_with("-if(x > 50, a, a + b) * x");
  EXPECT_EQ(branched["undetermined"], Json::array());
  EXPECT_EQ(branched["inconclusive"].at(0)["names"], Json({"a", "b"}));
}

TEST_F(Check, KnowsThatAnEventPassesDoubtOn) {
  model(
      "states = { x.rate = '1', copy.rate = '-copy' }\n"
      "events.latch = { when = 't > 1', set = { copy = 'x' } }");
  const Json report =
      check(folder_.write("twin.toml", "model = 'model.toml'\nsensors.x.noise = 1"));
  EXPECT_THAT(report["warnings"].dump(), testing::Not(HasSubstr("never be corrected")));
}

TEST_F(Check, KnowsThatTheDelayOfAnInputCannotBeLearned) {
  const auto twin_with = [&](const std::string& rate) {
    model("parameters.lag = 1\ninputs.u = 1\noutputs.twice = '2*u'\nstates.x.rate = '" + rate +
          "'");
    return check(folder_.write(
        "twin.toml",
        "model = 'model.toml'\nparameters.lag.sd = 0.2\ninputs.u = {}\nsensors.x.noise = 0.1"));
  };
  for (const char* rate : {"u(t - lag) - x", "twice(t - lag) - x"}) {
    const Json report = twin_with(rate);
    EXPECT_EQ(report["sensors"]["determined"], Json::array({"x"})) << rate;
    EXPECT_EQ(report["sensors"]["undetermined"].at(0)["names"], Json::array({"lag"}));
    EXPECT_THAT(report["warnings"].get<Words>(), testing::Contains(HasSubstr("cannot learn lag")));
  }
  for (const char* rate : {"u - 0.3*x(t - lag)", "u(t - lag) - x/lag"}) {
    EXPECT_EQ(twin_with(rate)["sensors"]["determined"], Json({"lag", "x"})) << rate;
  }
}

TEST_F(Check, ReportsUnitsDelaysAndItsOwnLimits) {
  const std::string file = model(
      "parameters.k = 1\ninputs.v = { value = 1, unit = 'mm/s' }\n[states]\n"
      "x = { unit = 'm', rate = 'v' }\ny = { value = 1, rate = '-k*y(t - 0.1)' }");
  const Json report = check(file);
  EXPECT_EQ(report["units"]["missing"], Json({"k", "y"}));
  EXPECT_EQ(report["units"]["scalings"].size(), 1);
  const std::string text = run_twind({"check", file}).out;
  EXPECT_THAT(text, HasSubstr("Delays are left out"));
  EXPECT_THAT(text, HasSubstr("not agreement with the equipment"));
}

TEST_F(Check, RefusesBadFilesAndFlags) {
  EXPECT_TRUE(refused(run_twind({"check", "dc_moter"}), {"dc_motor"}));
  EXPECT_TRUE(refused(run_twind({"check", model("states.x.rate = 'y'")}), {"model.toml:1", "'y'"}));
  EXPECT_TRUE(refused(run_twind({"check", "cooling", "--solver", "eular"}), {"euler"}));
  EXPECT_TRUE(refused(run_twind({"check", "cooling", "--until", "0"}), {"--until"}));
}

TEST(CheckJson, GivesEveryKindItsCaveatUnderBothNames) {
  for (const std::string file : {"cooling", TWIND_SOURCE_DIR "/examples/line/line.toml"}) {
    const auto report = nlohmann::json::parse(run_twind({"check", file, "--json"}).out);
    EXPECT_THAT(report.at("caveat").get<std::string>(), testing::HasSubstr("the equipment"));
    EXPECT_EQ(report.at("caution"), report.at("caveat"));
  }
}

TEST(CheckOfATwin, NeedsNoNoiseAndHoldsInterpolatedInputs) {
  const RunResult result =
      run_twind({"check", TWIND_SOURCE_DIR "/examples/armadillo/armadillo.toml"});
  EXPECT_THAT(result.out, testing::HasSubstr("T_ext and P_hea: Tw and T_int."));
  EXPECT_THAT(result.out, testing::Not(testing::HasSubstr("read the time")));
}

}  // namespace
}  // namespace twind
