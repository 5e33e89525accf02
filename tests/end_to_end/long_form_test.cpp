#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/csv_table.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kVatModel = R"toml(
[parameters]
gain = 1
[inputs]
inflow = { value = 0, unit = "m/s" }
[states]
level = { value = 0, unit = "m", rate = "gain * inflow" }
)toml";

/// A twin of each vat, which finds its tags as the gateway names them.
constexpr std::string_view kVats = R"(
time = "t"
topic = "gateway"
[inputs]
inflow = { each = "/values", field = "v", where = { id = "Site.{id}.In", q = true } }
[sensors]
level = { each = "/values", field = "v", where = { id = "Site.{id}.Level", q = true }, noise = 0.1 }
)";

class LongForm : public testing::Test {
 protected:
  LongForm() { folder_.write("vat.toml", kVatModel); }

  std::string twin(std::string_view keys) const {
    return folder_.write("twin.toml", fmt::format("model = 'vat.toml'\n{}\n", keys));
  }

  /// A twin with nothing but a sensor of the level, which has these keys.
  std::string gauge(std::string_view keys, std::string_view top = "") const {
    return twin(
        fmt::format("{}\n[parameters]\ninflow = 0\n[sensors]\nlevel = {{ noise = 0.1{}{} }}", top,
                    keys.empty() ? "" : ", ", keys));
  }

  RunResult estimate(const std::string& twin, std::string_view log) const {
    return run_twind({"estimate", twin, "-", "--report", folder_.file("report.json")}, log);
  }

  nlohmann::json report() const { return nlohmann::json::parse(folder_.read("report.json")); }

  std::vector<double> column(const RunResult& result, const std::string& name) const {
    EXPECT_EQ(result.status, 0) << result.err;
    ingest::CsvTable table(ingest::InputFile(folder_.write("out.csv", result.out)));
    std::vector<double> values;
    while (table.next()) values.push_back(table.number(table.column(name)));
    return values;
  }

  /// Two vats that fill at twice their inflow, grouped by tag.
  std::string historian_log() const {
    std::string text = "id,v,q,t\nSite.A.Mode,auto,true,never\nSite.A.Level,999,false,1779019203\n";
    for (const auto& [vat, inflow] : {std::pair{"B", 3}, {"A", 1}}) {
      text += fmt::format("Site.{}.In,{},true,1779019200\n", vat, inflow);
      for (int t = 0; t <= 40; ++t) {
        text += fmt::format("Site.{}.Level,{},TRUE,{}\n", vat, 2 * inflow * t + 0.01 * (t % 3 - 1),
                            1'779'019'200 + t);
      }
    }
    return folder_.write("history.csv", text);
  }

  TempFolder folder_;
};

TEST_F(LongForm, EachExportGivesWhatTheWideLogDoes) {
  const std::string wide =
      estimate(gauge(""), "time,level\n2026-05-17T12:00:00Z,4\n2026-05-17T12:02:00Z,4.1\n").out;
  ASSERT_THAT(wide, HasSubstr("twin,2026-05-17T12:02:00.000Z,4.0"));
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"field = 'state', where = { entity_id = 'sensor.vat' }", R"(entity_id,state,last_changed
climate.hall,heat,2026-05-17T12:00:00.000Z
sensor.vat,4,2026-05-17T12:00:00.000Z
sensor.vat,unavailable,2026-05-17T12:01:00.000Z
sensor.vat,4.1,2026-05-17T12:02:00.000Z
)"},
      {"field = '_value', where = { _field = 'level', '/tags/site' = 'x' }",
       R"(#group,false,false,true,false,false,true,true
#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string,string
#default,_result,,,,,,
,result,table,_start,_time,_value,_field,site
,,0,2026-05-17T00:00:00Z,2026-05-17T12:00:00Z,4,level,x
,,1,2026-05-17T00:00:00Z,2026-05-17T12:00:00Z,9,level,y

#group,false,false,true,false,false,true,true,true
,result,table,_start,_time,_value,_field,rack,site
,,2,2026-05-17T00:00:00Z,2026-05-17T12:02:00Z,4.1,level,7,x
)"},
      {"field = 'Value', where = { Tag = 'LI-101.PV' }", R"(Tag;Timestamp;Value
LI-101.PV;17-May-2026 12:02:00;4,1
FI-200.PV;17-May-2026 12:02:00;Auto
LI-101.PV;17-May-2026 12:01:00;I/O Timeout
LI-101.PV;17-May-2026 12:00:00;4
Total;;8,1
)"},
      {"field = 'floatvalue', where = { tagid = 17, dataintegrity = 192 }",
       R"(tagid,intvalue,floatvalue,dataintegrity,t_stamp
17,NULL,4,192,1779019200000
18,5,NULL,192,1779019200000
17,NULL,0,0,1779019260000
17,NULL,4.1,192,1779019320000
)"}};
  for (const auto& [keys, log] : cases) {
    const RunResult result = estimate(gauge(keys), log);
    EXPECT_EQ(result.out, wide) << result.err << log;
  }
}

TEST_F(LongForm, OneTwinFileServesEveryCommand) {
  const std::string vats = twin(kVats), log = historian_log();
  const RunResult fitted = run_twind({"fit", vats, log, "--id", "B", "--free", "gain"});
  ASSERT_EQ(fitted.status, 0) << fitted.err;
  const std::string tuned = folder_.write("tuned.toml", fitted.out);

  const std::vector<double> levels = column(estimate(tuned, folder_.read("history.csv")), "level");
  ASSERT_EQ(levels.size(), 82);
  EXPECT_NEAR(report()["states"][0]["values"]["level"], 80, 0.1);
  EXPECT_NEAR(report()["states"][1]["values"]["level"], 240, 0.1);
  EXPECT_EQ(report()["counts"]["messages"], 84);

  const RunResult ahead =
      run_twind({"forecast", tuned, log, "-", "--id", "A"}, R"({"horizon": "10s"})");
  ASSERT_EQ(ahead.status, 0) << ahead.err;
  EXPECT_NEAR(nlohmann::json::parse(ahead.out)["values"]["level"]["mean"].back(), 100, 0.5);

  std::vector<std::string> simulate{"simulate", tuned, "--inputs", log, "--until=5", "--every=5"};
  EXPECT_TRUE(refused(run_twind(simulate), {"2 assets", "--id"}));
  simulate.insert(simulate.end(), {"--id", "B", "--set", "level=1"});
  EXPECT_NEAR(column(run_twind(simulate), "level").back(), 31, 0.01);

  std::string rows = folder_.read("history.csv");
  rows.replace(rows.find("never"), 5, "1779019200");
  const RunResult live =
      run_twind({"replay", "-", "--twin", tuned, "--topic=gateway", "--out=-"}, rows);
  EXPECT_EQ(column(estimate(tuned, live.out), "level"), levels);
}

TEST_F(LongForm, AReplayKeepsTheStampsUnderTheirOwnName) {
  const std::string vat =
      gauge("field = 'value', where = { tag = 'vat' }", "id = 'v'\ntopic = 'a'\ntime = 'date'");
  const std::string log =
      "tag,value,date\nvat,4,2026-05-17 12:00:00\nvat,4.1,2026-05-17 12:00:02\n"
      "other,9,2026-05-17 12:00:01\n";
  const RunResult live = run_twind({"replay", "-", "--topic=a", "--jitter=1s", "--out=-"}, log);
  const RunResult result = estimate(vat, live.out);
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(column(result, "level"), column(estimate(vat, log), "level"));
}

TEST_F(LongForm, ARepeatedHourIsPlacedTagByTag) {
  const std::string vats =
      gauge("field = 'value', where = { tag = '{id}.level' }", "zone = 'Europe/Oslo'");
  std::string log = "time,tag,value\n";
  for (const char* hour : {"01", "02", "02", "03"}) {
    log += fmt::format("2026-10-25 {0}:00,a.level,1\n2026-10-25 {0}:00,b.level,1\n", hour);
  }
  const RunResult result = estimate(vats, log);
  for (const char* row : {"a,2026-10-25T00:00", "a,2026-10-25T01:00", "b,2026-10-25T01:00"}) {
    EXPECT_THAT(result.out, HasSubstr(row)) << result.err;
  }
}

TEST_F(LongForm, ALogThatMixesTagsIsRefused) {
  for (const std::string_view log : {
           "time,TagName,value\n0,a,1\n1,b,9\n",
           "time,name,value\n0,a,1\n1,a,1\n2,b,9\n3,b,9\n",
           "time,sensor,value\n0,a,1\n1,b,9\n2,a,1\n",
           "time,device_id,value\n0,7,1\n0,8,9\n1,7,1\n1,8,9\n",
           "time,room,value\n0,hall,1\n9,hall,1\n1,attic,9\n8,attic,9\n",
           "time,what,value\n0,hall,1\n1,attic,9\n2,hall,1\n3,attic,9\n",
       }) {
    EXPECT_TRUE(refused(estimate(gauge("field = 'value'"), log), {"where = {"})) << log;
  }
  const std::string hosts = "time,host,_field,value\n0,x,a,1\n0,y,a,9\n1,x,a,1\n1,y,a,9\n";
  EXPECT_TRUE(refused(estimate(gauge("field = 'value', where = { _field = 'a' }"), hosts),
                      {"where = { host = 'x' }"}));
  EXPECT_TRUE(refused(estimate(gauge(""), "time,id,level\n0,a,1\n0,b,9\n1,a,1\n"), {"2 assets"}));
  EXPECT_TRUE(refused(
      run_twind({"simulate", folder_.file("vat.toml"), "--inputs=-", "--until=1", "--every=1"},
                "time,tag,inflow\n0,a,1\n0,b,2\n"),
      {"where = {", "twin file"}));
}

TEST_F(LongForm, WordsThatAreNoTagsLeaveALogAsItIs) {
  for (const std::string_view log : {
           "time,mode,value\n0,idle,1\n1,run,1\n2,idle,1\n3,run,1\n",
           "time,quality,value\n0,Good,1\n1,Uncertain,1\n2,Good,1\n3,Good,1\n",
           "time,batch,value\n0,b1,1\n1,b1,1\n2,b2,1\n3,b2,1\n",
           "id,time,value\n71,0,1\n72,1,1\n73,2,1\n74,3,1\n",
           "time,device,value,rh\n0,a,1,\n0,b,,50\n1,a,1,\n1,b,,50\n2,a,1,\n3,a,1,\n",
       }) {
    EXPECT_THAT(column(estimate(gauge("field = 'value'"), log), "level"), ElementsAre(1, 1, 1, 1))
        << log;
  }
}

TEST_F(LongForm, AWhereThatFindsNothingSaysWhatThereIs) {
  const std::string log = "time,tag,value\n0,vat.level,1\n1,vat.mode,auto\n";
  const auto with = [&](std::string_view where) {
    return estimate(gauge(fmt::format("field = 'value', where = {{ {} }}", where)), log);
  };
  EXPECT_TRUE(refused(with("tag = 'vat.levle'"), {"'level'", "did you mean 'vat.level'?"}));
  EXPECT_TRUE(refused(with("tags = 'vat.level'"), {"no column 'tags'", "'tag'"}));
  EXPECT_TRUE(refused(with("tag = 'vat.level', q = true"), {"no column 'q'"}));
  EXPECT_TRUE(refused(with("tag = 'vat.mode'"), {":3", "'auto' is not a number"}));
}

TEST_F(LongForm, AUnitInTheFileMustBeTheSignals) {
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"field = 'level'", "time,level\ns,cm\n0,150\n"},
      {"field = 'Level [cm]'", "time,Level [cm]\n0,150\n"},
      {"field = 'level_cm'", "time,level_cm\n0,150\n"},
      {"field = 'value', where = { tag = 'a' }", "time,tag,value,unit\n0,b,1,m\n0,a,150,cm\n"}};
  for (const auto& [keys, log] : cases) {
    EXPECT_TRUE(refused(estimate(gauge(keys), log), {R"(unit = "cm")"})) << log;
    EXPECT_TRUE(refused(estimate(gauge(keys + ", unit = 'mm'"), log), {"'cm'", "'mm'"})) << log;
    EXPECT_THAT(column(estimate(gauge(keys + ", unit = 'cm'"), log), "level"), ElementsAre(1.5));
    EXPECT_THAT(column(estimate(gauge(keys + ", scale = 0.01"), log), "level"), ElementsAre(1.5));
  }
}

TEST_F(LongForm, OneKeySettlesTheDecimalMark) {
  const std::string log = "time;level\n0;2.125\n";
  EXPECT_TRUE(refused(estimate(gauge(""), log), {R"(decimal = ".")"}));
  EXPECT_THAT(column(estimate(gauge("", "decimal = '.'"), log), "level"), ElementsAre(2.125));
  EXPECT_THAT(column(estimate(gauge("", "decimal = ','"), log), "level"), ElementsAre(2125));
  EXPECT_TRUE(refused(estimate(gauge("", "decimal = ','"), log + "1;0.5\n"), {":3", "'0.5'"}));

  folder_.write("curve.csv", "x;y (mm)\n0;1.250\n1;2.250\n");
  const auto with_table = [&](std::string_view keys) {
    const std::string model = fmt::format(
        "[tables]\nf = {{ file = 'curve.csv', x = 'x', y = 'y (mm)'{} }}\n[outputs]\ny = {{ equals "
        "= 'f(0.5)' }}",
        keys);
    return run_twind({"simulate", folder_.write("m.toml", model), "--until=0", "--every=1"});
  };
  EXPECT_TRUE(refused(with_table(""), {"decimal", "`file`"}));
  EXPECT_TRUE(refused(with_table(", decimal = '.', y_unit = 'm'"), {R"(y_unit = "mm")"}));
  EXPECT_THAT(column(with_table(", decimal = '.'"), "y"), ElementsAre(1.75));
}

}  // namespace
}  // namespace twind
