#include "service/web/fleet/fleet_list.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "service/web/fleet/search.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::ElementsAre;

/// Tanks that fill at the rate that they are told, on topics `tanks/ID`.
class Tanks : public FakeHost {
 public:
  static std::shared_ptr<const TwinSpec> file(const std::string& topic, const std::string& unit) {
    return load(fmt::format(R"(model = "model.toml"
topic = "{}/{{id}}"
inputs.flow = {{ field = "Zulauf" }}
sensors.level.noise = 0.01
sync.publish = "1min"
alarms.high.when = "level > 90"
alarms.spill = {{ when = "level > 100", within = 100, every = 1, members = 4 }})",
                            topic),
                fmt::format(R"(inputs.flow.value = 0
states.level = {{ value = 0, unit = "{}", rate = "flow", description = "Füllstand" }})",
                            unit));
  }

  Tanks() : FakeHost(std::vector{file("tanks", "m"), file("vats", "ft")}) {}

  void tell(const std::string& topic, double level, double flow = 0, double time = 0) {
    send(time, time, {{"level", level}, {"Zulauf", flow}}, topic);
  }

  Json list(const std::string& query) {
    return Json::parse(
        to_text(twins_payload(service.fleet(), FleetQuery(parse_query(query)), clock, {})));
  }

  std::vector<std::string> ids(const std::string& query) {
    std::vector<std::string> found;
    const Json reply = list(query);
    for (const Json& twin : reply["twins"]) found.push_back(twin["id"]);
    return found;
  }
};

TEST(FleetList, CaseIsFoldedInAnyScript) {
  EXPECT_EQ(case_folded("ÖLPUMPE Насос"), "ölpumpe насос");
  EXPECT_EQ(case_folded("ΟΔΟΣ"), case_folded("οδος"));
  EXPECT_EQ(case_folded("Größe"), case_folded("GRÖSSE"));
  EXPECT_EQ(case_folded("A\xff"), "a\xff");
}

TEST(FleetList, IdsAreInNaturalOrderOnlyWhenAsked) {
  Tanks site;
  for (const char* id : {"m10", "m2", "M3", "Öl"}) site.tell(std::string("tanks/") + id, 1);
  EXPECT_THAT(site.ids(""), ElementsAre("M3", "m10", "m2", "Öl"));
  EXPECT_THAT(site.ids("sort=id"), ElementsAre("m2", "M3", "m10", "Öl"));
  EXPECT_THAT(site.ids("sort=-id&offset=1&limit=2"), ElementsAre("m10", "M3"));
  EXPECT_THAT(site.ids("sort=id&offset=9"), ElementsAre());
  EXPECT_THAT(site.ids("search=öL"), ElementsAre("Öl"));
  EXPECT_EQ(site.list("sort=id&search=FÜLL")["twins"][0]["found"], "level: Füllstand");
  EXPECT_EQ(site.list("sort=id&search=zulauf")["twins"][0]["found"], "flow: Zulauf");
}

TEST(FleetList, TroubleThatIsHereComesFirstAndThenTheLeastTimeLeft) {
  Tanks site;
  for (int second = 0; second <= 12; ++second) {
    site.tell("tanks/calm", 10, 0, second);
    site.tell("tanks/late", 20 + second, 1, second);
    site.tell("tanks/soon", 60 + second, 1, second);
    site.tell("tanks/high", 95, 0, second);
    site.tell("tanks/over", 105, 0, second);
  }
  site.run_until(12.5);
  EXPECT_THAT(site.ids("sort=urgency"), ElementsAre("over", "high", "soon", "late", "calm"));
  EXPECT_THAT(site.ids("sort=-left"), ElementsAre("late", "soon", "over", "calm", "high"));
  const Json soon = site.list("sort=id&search=soon")["twins"][0];
  EXPECT_EQ(soon["soonest"], "spill");
  EXPECT_NEAR(soon["left"].get<double>(), 27.5, 1.5);
}

TEST(FleetList, AgesAndValuesDoNotWaitForTheNextState) {
  Tanks site;
  site.tell("tanks/b", 10);
  for (int second = 0; second <= 20; ++second) site.tell("tanks/a", 10 + second, 1, second);
  site.run_until(20.25);
  const Json twins = site.list("sort=-age&columns=level")["twins"];
  EXPECT_EQ(twins[0]["age"], 20.25);
  EXPECT_EQ(twins[1]["age"], 0.25);
  EXPECT_NEAR(twins[1]["values"]["level"].get<double>(), 30, 1.1);
}

TEST(FleetList, AColumnNeverMixesUnits) {
  Tanks site;
  site.tell("tanks/a", 30);
  site.tell("vats/b", 20);
  site.tell("tanks/c", 10);
  site.run_until(1);
  EXPECT_THAT(site.ids("sort=values.level"), ElementsAre("b", "c", "a"));
  const Json reply = site.list("columns=level,x[1%252C2]&variables=füll");
  EXPECT_EQ(reply["columns"], Json::parse(R"([
      {"name": "level", "unit": null, "description": "Füllstand"}, {"name": "x[1,2]"}])"));
  EXPECT_EQ(reply["variables"], Json::array({reply["columns"][0]}));
  EXPECT_EQ(reply["twins"][1]["units"]["level"], "ft");
  for (const char* bad : {"sort=level", "sort=", "columns=a,b,c,d,e,f,g,h,i,j,k,l,m", "column=a"})
    EXPECT_THROW(site.list(bad), InputError) << bad;
}

}  // namespace
}  // namespace twind::service
