#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

/// A silo that fills at `k` times its feed, which is 1 for 40 s.
class RecordedSet : public testing::Test {
 protected:
  static std::string line(double time, const std::string& topic, const std::string& payload) {
    return Json{{"tst", 1772359200 + time}, {"topic", topic}, {"payload", payload}}.dump() + '\n';
  }

  /// With `middle` after the reading of 20 s. The true level rises by 2 a second, and is `drop`
  /// lower from then on.
  std::string recording(const std::string& middle, double drop = 0) {
    std::string text;
    for (int t = 0; t <= 40; ++t) {
      const double level = 2 * t - (t > 20 ? drop : 0);
      text += line(t, "silo", Json{{"feed", 1}, {"level", level}}.dump()) + (t == 20 ? middle : "");
    }
    return folder_.write("log.jsonl", text);
  }

  std::string twin(const std::string& tables = "states.level = { sd = 0, drift = 0 }") {
    folder_.write("silo.toml", "parameters.k = 1\ninputs.feed = 0\nstates.level.rate = 'k*feed'");
    return folder_.write(
        "twin.toml", "model = 'silo.toml'\nid = 's'\ntopic = 'silo'\ninputs.feed = {}\n" + tables);
  }

  double last_level(const std::string& middle, const std::string& prefix = "") {
    result_ = run({"/usr/bin/env", "TWIND_PREFIX=" + prefix, tested_twind(), "estimate", twin(),
                   recording(middle), "--report", folder_.file("report.json"), "--plot",
                   folder_.file("plot.svg")});
    if (result_.status != 0) return -1;
    return Json::parse(folder_.read("report.json"))["states"][0]["values"]["level"];
  }

  const std::string faster_ = R"({"values": {"k": 3}})";
  TempFolder folder_;
  RunResult result_;
};

TEST_F(RecordedSet, TakesEffectWhenItArrived) {
  EXPECT_NEAR(last_level(line(20.5, "twind/s/set", faster_)), 20.5 + 3 * 19.5, 1e-6);
  EXPECT_NEAR(last_level(line(20.5, "twind/s/set", R"({"reset": true})")), 19.5, 1e-6);
  EXPECT_NEAR(last_level(line(20.5, "twind/other/set", faster_)), 40, 1e-6);
  EXPECT_EQ(result_.err, "");
  const RunResult forecast =
      run_twind({"forecast", twin(), recording(line(20.5, "twind/s/set", faster_)), "-"},
                R"({"horizon": 10, "members": 1})");
  EXPECT_NEAR(Json::parse(forecast.out)["values"]["level"]["mean"].back(), 109, 1e-6);
}

TEST_F(RecordedSet, OneThatWasRefusedIsRefusedAgain) {
  EXPECT_NEAR(last_level(line(20.5, "twind/s/set", R"({"values": {"kk": 3}})")), 40, 1e-6);
  EXPECT_THAT(result_.err, testing::AllOf(HasSubstr("log.jsonl:22"), HasSubstr("'kk'")));
  const std::string reply = R"({"error": "set is refused; start twind run with --allow-set"})";
  EXPECT_NEAR(last_level(line(20.5, "twind/s/set", faster_) + line(20.6, "twind/s/reply", reply)),
              40, 1e-6);
  EXPECT_THAT(result_.err, HasSubstr("the daemon refused it"));
}

TEST_F(RecordedSet, AnotherPrefixHasToBeNamed) {
  const std::string set = line(20.5, "site/twins/s/set", faster_);
  last_level(set);
  EXPECT_TRUE(refused(result_, {"TWIND_PREFIX=site/twins"}));
  EXPECT_NEAR(last_level(set, "site/twins"), 79, 1e-6);
  EXPECT_NEAR(last_level(set, "twind"), 40, 1e-6);
  EXPECT_NEAR(last_level(line(20.5, "zigbee/s/set", R"({"state": "ON"})")), 40, 1e-6);
}

TEST_F(RecordedSet, AFitFollowsItToo) {
  for (const char* request : {R"({"values": {"level": 11}})", R"({"reset": true})"}) {
    const RunResult fit =
        run_twind({"fit", twin("sensors.level.noise = 0.1"),
                   recording(line(20.5, "twind/s/set", request), 30), "--free", "k", "--report",
                   folder_.file("fit.json"), "--plot", folder_.file("fit.svg")});
    ASSERT_EQ(fit.status, 0) << fit.err;
    EXPECT_NEAR(Json::parse(folder_.read("fit.json"))["parameters"]["k"]["value"], 2, 1e-4);
  }
}

}  // namespace
}  // namespace twind
