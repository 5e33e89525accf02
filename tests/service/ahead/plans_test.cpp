#include <cmath>

#include "tests/service/ahead/lag_twin.hpp"

namespace twind::service {
namespace {

Json with_steps(FakeHost& host, const std::string& steps, int members = 1000) {
  return host.ask("forecast",
                  fmt::format(R"({{"horizon": 400, "step": 400, "members": {}, "plan": [{}]}})",
                              members, steps));
}

TEST(Plans, MayBeUncertainAndKeepAnInputsNoise) {
  FakeHost host(lag_twin("noise = 3"), kLagModel);
  host.send(0, 0, {{"u", 5}});
  EXPECT_NEAR(sd_of(with_steps(host, "")), 1200, 120);
  EXPECT_NEAR(sd_of(with_steps(host, R"({"after": 0, "values": {"u": 5}})")), 1200, 120);
  const Json reply = with_steps(host, R"({"after": 0, "values": {"u": {"value": 1, "sd": 4}}})");
  EXPECT_NEAR(sd_of(reply), 2000, 200);
  EXPECT_NEAR(gain_of(reply, "mean"), 400, 1e-6);
  EXPECT_EQ(reply["assumes"]["u"], "plan");
}

// x reaches 1 after 100 ln 2 s, and then u has to be 1 on average to hold it there.
TEST(Plans, ARuleDrivesItsInputUntilTheNextStep) {
  FakeHost host(lag_twin(""), kLagModel);
  host.send(0, 0, {{"u", 0}});
  const std::string rule = R"j({"after": 0, "values": {"u": "2 * (x < 1)"}})j";
  const Json reply = with_steps(host, rule, 1);
  EXPECT_NEAR(gain_of(reply, "mean"), 400 + 100 * std::log(2), 1e-3);
  EXPECT_NEAR(reply["values"]["x"]["mean"][1].get<double>(), 1, 1e-6);
  EXPECT_EQ(reply["assumes"]["u"], "rule");
  const Json then = with_steps(
      host,
      rule + R"(, {"after": 200, "values": {"u": 3}}, {"after": 300, "values": {"u": "u + 1"}})",
      1);
  EXPECT_NEAR(gain_of(then, "mean"), 200 + 100 * std::log(2) + 700, 1e-3);

  for (const auto& [values, words] : std::vector<std::array<std::string, 2>>{
           {R"("u": "2 * y")", "the rule for 'u'"},
           {R"j("u": "x(t - 1)")j", "into the past"},
           {R"("u": "tau", "tau": "u")", "algebraic loop"},
           {R"("x": "2*u")", "give a number"},
           {R"("u": {"sd": 1})", "uncertain value"},
           {R"("u": {"value": 1, "sd": -1})", "uncertain value"}}) {
    EXPECT_THAT(with_steps(host, R"({"after": 0, "values": {)" + values + "}}").value("error", ""),
                testing::HasSubstr(words));
  }
}

TEST(Plans, TheLastStepOfThePastAppliesFromNow) {
  FakeHost host(lag_twin(""), kLagModel);
  host.send(0, 0, {{"u", 0}});
  EXPECT_NEAR(gain_of(with_steps(host, R"({"at": "2026-03-01T09:00Z", "values": {"u": 2}},
      {"at": "2026-03-01T08:00Z", "values": {"u": "7 + x"}}, {"at": "2026-03-01T07:00Z", "values": {"u": 5}})",
                                 1),
                      "mean"),
              800, 1e-6);
}

}  // namespace
}  // namespace twind::service
