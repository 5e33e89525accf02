// Runs the recipes of docs/guides/devices.md, read from that page: a twin file, then what is sent
// to it.

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kRecipesPage = "docs/guides/devices.md";

/// The page's one block of this language that holds `mark`.
std::string block_with(const std::string& language, const std::string& mark) {
  Words blocks = code_blocks(kRecipesPage, language);
  std::erase_if(blocks, [&](const auto& block) { return block.find(mark) == std::string::npos; });
  if (blocks.size() != 1) throw std::runtime_error("the page needs just one block with " + mark);
  return blocks.front();
}

std::string with_replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

/// A twin file, known by its first line, and the messages shown under it.
struct Recipe {
  explicit Recipe(const std::string& name) : twin(block_with("toml", "# " + name + ".toml")) {
    const Words page = split(read_file(fmt::format(TWIND_SOURCE_DIR "/{}", kRecipesPage)), '\n');
    const auto head = std::ranges::find(page, split(twin, '\n').front());
    for (auto line = std::find(head, page.end(), "```text") + 1; *line != "```"; ++line) {
      const std::size_t space = line->find(' ');
      if (space > 0) messages.push_back({.topic = line->substr(0, space)});
      messages.back().payload += line->substr(space + 1);
    }
  }

  std::string twin;
  std::vector<ingest::Message> messages;
};

class Recipes : public testing::Test {
 protected:
  Recipes() {
    folder_.write("heater.toml", block_with("toml", "# heater.toml"));
    folder_.write("pump.toml", block_with("toml", "# pump.toml"));
    folder_.write("pumps.csv", block_with("csv", "id,"));
  }

  /// Every message arrives at 10:00:06.
  RunResult estimate(const Recipe& recipe) const {
    std::string recording;
    for (const ingest::Message& message : recipe.messages) {
      const Json line{{"tst", "2026-03-01T10:00:06.000000Z+0000"},
                      {"topic", message.topic},
                      {"payload", message.payload}};
      recording += line.dump() + '\n';
    }
    return run_twind({"estimate", folder_.write("twin.toml", recipe.twin), "-", "--report",
                      folder_.file("report.json")},
                     recording);
  }

  Json states(const Recipe& recipe) const {
    const RunResult result = estimate(recipe);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    const Json report = Json::parse(folder_.read("report.json"));
    EXPECT_EQ(report["counts"]["malformed"], 0);
    return report["states"];
  }

  /// Each twin at its last sample, as "id seconds-past-10:00 variable=value ...".
  Words outcome(const std::string& name, const Words& variables) const {
    Words twins;
    for (const Json& state : states(Recipe(name))) {
      const std::string time = with_replaced(state["time"], "2026-03-01T10:00:", "");
      twins.push_back(fmt::format("{} {}", state["id"].get<std::string>(), time));
      for (const std::string& variable : variables) {
        twins.back() +=
            fmt::format(" {}={:.6g}", variable, state["values"][variable].get<double>());
      }
    }
    return twins;
  }

  TempFolder folder_;
};

TEST_F(Recipes, EachDeviceGivesItsIdStampAndValues) {
  EXPECT_THAT(outcome("tasmota", {"T"}), ElementsAre("boiler 05.000Z T=41.5"));
  EXPECT_THAT(outcome("esphome", {"T", "ambient"}),
              ElementsAre("kiln 06.000Z T=41.5 ambient=18.2"));
  EXPECT_THAT(outcome("zigbee", {"T", "H"}), ElementsAre("cellar 06.000Z T=41.5 H=2000"));
  EXPECT_THAT(outcome("shelly", {"H"}), ElementsAre("a8032ab1 05.880Z H=11.5"));
  EXPECT_THAT(outcome("telegraf", {"speed"}),
              ElementsAre("m7 05.000Z speed=171.2", "m8 04.000Z speed=90"));
  EXPECT_THAT(outcome("influx", {"speed"}), ElementsAre("m7 05.120Z speed=171.2"));
  EXPECT_THAT(outcome("senml", {"T"}), ElementsAre("10e2073a 05.120Z T=41.5"));
  EXPECT_THAT(outcome("thingsboard", {"speed", "voltage"}),
              ElementsAre("m7 05.120Z speed=171.2 voltage=12"));
  EXPECT_THAT(outcome("kepware", {"speed"}), ElementsAre("M7 05.120Z speed=171.2"));
  EXPECT_THAT(outcome("opcua", {"speed"}), ElementsAre("m7 05.120353900Z speed=171.2"));
  EXPECT_THAT(outcome("things_stack", {"T"}), ElementsAre("silo-3 05.120Z T=41.5"));
  EXPECT_THAT(outcome("chirpstack", {"T"}), ElementsAre("0101010101010101 05.120Z T=41.5"));
  EXPECT_THAT(outcome("pumps", {"flow", "drive"}),
              ElementsAre("P01 05.120Z flow=9.6 drive=80", "P02 05.120Z flow=12.5 drive=50"));
}

TEST_F(Recipes, FortyPumpsOfThreeSizesAreOneTwinFile) {
  constexpr int kPumps = 40;
  const std::array<double, 3> rated{12, 25, 60}, lag{2, 3, 5};
  std::string list = split(folder_.read("pumps.csv"), '\n').front() + '\n';
  Json tags = Json::array();
  const auto add = [&](int pump, std::string_view name, double value, std::int64_t after) {
    tags.push_back({{"id", fmt::format("Pumps.P{:02}.{}", pump + 1, name)},
                    {"v", value},
                    {"q", true},
                    {"t", 1'772'359'203'000 + after}});
  };
  // Each starts from rest at its own drive, and is left to its model for 2 s. One is not listed.
  for (int pump = 0; pump <= kPumps; ++pump) {
    if (pump < kPumps)
      list += fmt::format("P{:02},a size,{},{}\n", pump + 1, rated[pump % 3], lag[pump % 3]);
    add(pump, "Flow", 0, 0);
    add(pump, "Drive", 50 + pump, 0);
    add(pump, "Drive", 50 + pump, 2000);
  }
  folder_.write("pumps.csv", list);
  Recipe recipe("pumps");
  recipe.messages.at(0).payload = Json{{"values", tags}}.dump();
  const Json pumps = states(recipe);
  ASSERT_EQ(pumps.size(), kPumps);
  for (int pump = 0; pump < kPumps; ++pump) {
    const double flow = rated[pump % 3] * (50 + pump) / 100 * (1 - std::exp(-2 / lag[pump % 3]));
    EXPECT_EQ(pumps[pump]["id"], fmt::format("P{:02}", pump + 1));
    EXPECT_NEAR(pumps[pump]["values"]["flow"].get<double>(), flow, 0.01 * flow);
  }
}

TEST_F(Recipes, ASignalThatNeverAppearsIsExplainedOnce) {
  const auto hint = [&](const char* name, const char* right, const char* wrong,
                        std::size_t copies) {
    Recipe recipe(name);
    recipe.twin = with_replaced(recipe.twin, right, wrong);
    recipe.messages.resize(copies, ingest::Message(recipe.messages.front()));
    const std::string said = estimate(recipe).err;
    EXPECT_EQ(std::ranges::count(said, '\n'), 1) << said;
    return said;
  };
  for (const std::size_t copies : {1, 12}) {
    EXPECT_THAT(hint("thingsboard", "/values/speed", "speed", copies),
                AllOf(HasSubstr("no field 'speed'"), HasSubstr("'/values/speed'")));
    EXPECT_THAT(hint("pumps", "{id}.Flow", "{id}.Flux", copies),
                HasSubstr("'Pumps.{id}.Flux', and finds 'Pumps.P01.Drive', 'Pumps.P01.Flow'"));
  }
  EXPECT_THAT(hint("tasmota", "/DS18B20", "/DS18b20", 1), HasSubstr("'/DS18B20/Temperature'"));
  EXPECT_THAT(hint("esphome", "sensor/room", "sensor/hall", 2), HasSubstr("no message on"));
  folder_.write("pumps.csv", "id\nP1\nP2\n");
  EXPECT_TRUE(refused(estimate(Recipe("pumps")), {"'P01', 'P02'", "`assets`"}));
}

using LiveRecipes = Live;

TEST_F(LiveRecipes, OneMessageFeedsTwoTwinFilesAndAThirdIsToldWhatItHolds) {
  const Recipe recipe("telegraf");
  const auto variant = [&](const std::string& id, const std::string& field) {
    const std::string twin =
        with_replaced(recipe.twin, R"({ field = "/tags/asset" })", '"' + id + '"');
    return folder_.write(id + ".toml", with_replaced(with_replaced(twin, "\"motor\"", "\"fan\""),
                                                     "/fields/speed", field));
  };
  start({folder_.write("motors.toml", recipe.twin), variant("fan", "/fields/speed"),
         variant("lost", "speed")});
  Json payload = Json::parse(recipe.messages.at(0).payload);
  for (Json& metric : payload["metrics"]) metric.erase("timestamp");
  for (int i = 0; i < 10; ++i) client().publish(recipe.messages[0].topic, payload.dump());
  EXPECT_EQ(counts_after(10)["messages"], 10);
  for (const std::string id : {"m7", "m8", "fan"})
    EXPECT_NE(ask(id, "get")["status"], "waiting") << id;
  EXPECT_EQ(ask("lost", "get")["status"], "waiting");
  EXPECT_THAT(log(), HasSubstr("no matching field 'speed' for the signal 'speed'; the last one has "
                               "'/fields/speed', 'name', '/tags/asset' in '/metrics'"));
}

}  // namespace
}  // namespace twind
