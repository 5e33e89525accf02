#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using testing::HasSubstr;

/// The names that `twind --help` lists.
std::vector<std::string> listed_commands() {
  const std::string help = run_twind({"--help"}).out;
  std::istringstream lines(help.substr(help.find("Commands:\n") + 10));
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line) && line.starts_with("  ");) {
    names.push_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return names;
}

TEST(CommandLine, PrintsItsVersion) {
  const RunResult result = run_twind({"--version"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, testing::MatchesRegex("twind [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(CommandLine, EveryCommandHasHelpWithAnExample) {
  const std::vector<std::string> names = listed_commands();
  EXPECT_THAT(names, testing::IsSupersetOf({"models", "replay", "simulate"}));
  for (const std::string& name : names) {
    const RunResult result = run_twind({name, "--help"});
    EXPECT_EQ(result.status, 0) << name;
    EXPECT_THAT(result.out, HasSubstr("Usage: twind " + name));
    EXPECT_THAT(result.out, HasSubstr("Example:\n  twind " + name));
  }
}

TEST(CommandLine, NoCommandShowsTheHelpAndFails) {
  const RunResult result = run_twind({});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("Commands:"));
}

TEST(CommandLine, NamesTheNearestCommandOrFlag) {
  EXPECT_TRUE(refused(run_twind({"simulat", "dc_motor"}), {"'simulat'", "mean 'simulate'"}));
  EXPECT_TRUE(refused(run_twind({"--versoin"}), {"mean '--version'"}));
  EXPECT_TRUE(refused(run_twind({"simulate", "dc_motor", "--untill", "1", "--every", "1"}),
                      {"'--untill'", "mean '--until'"}));
  EXPECT_TRUE(refused(run_twind({"replay", "a.csv", "--topik=a"}), {"mean '--topic'"}));
}

TEST(CommandLine, RefusesMissingRepeatedAndStrayArguments) {
  EXPECT_TRUE(refused(run_twind({"replay"}), {"needs LOG", "twind replay motor.csv"}));
  EXPECT_TRUE(refused(run_twind({"replay", "a.csv", "--topic"}), {"'--topic' needs a value"}));
  EXPECT_TRUE(refused(run_twind({"replay", "a.csv", "--seed=1", "--seed=2"}), {"2 times"}));
  EXPECT_TRUE(refused(run_twind({"models", "dc_motor", "replay"}), {"argument 'replay'"}));
}

TEST(CommandLine, RefusesValuesOfTheWrongType) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--speed", "fast"}, {"--speed", "nan"},  {"--speed", "1e999"},       {"--drop", "0,5"},
      {"--seed", "-1"},    {"--assets", "2.5"}, {"--assets", "99999999999"}};
  for (const auto& [flag, value] : cases) {
    EXPECT_TRUE(refused(run_twind({"replay", "a.csv", flag, value}), {flag, value, "write a"}));
  }
}

TEST(Models, ListsAndPrintsTheBundledModels) {
  EXPECT_THAT(run_twind({"models"}).out, testing::ContainsRegex("dc_motor +Brushed DC motor"));
  EXPECT_TRUE(refused(run_twind({"models", "dcmotor"}), {"mean 'dc_motor'"}));
}

TEST(Models, APrintedModelRunsLikeTheBundledOne) {
  const TempFolder folder;
  const auto simulate = [](const std::string& model) {
    return run_twind({"simulate", model, "--until=1", "--every=0.1", "--set", "voltage=12"}).out;
  };
  const std::string copy = simulate(folder.write("m.toml", run_twind({"models", "dc_motor"}).out));
  EXPECT_THAT(copy, HasSubstr("\n1,12,"));
  EXPECT_EQ(copy, simulate("dc_motor"));
}

TEST(Replay, TakesRepeatedFlagsAndANegativeOffset) {
  const RunResult result =
      run_twind({"replay", "--noise", "a=1", "--noise", "b=1", "-", "--topic", "m/{id}",
                 "--assets=2", "--clock-offset", "-7h", "--out", "-"},
                "time,a,b\n0,1,2\n1,3,4\n");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(std::ranges::count(result.out, '\n'), 4);
  const auto line = nlohmann::json::parse(result.out.substr(0, result.out.find('\n')));
  const auto payload = nlohmann::json::parse(line.at("payload").get<std::string>());
  EXPECT_EQ(payload.at("a_true"), 1);
  EXPECT_EQ(payload.at("b_true"), 2);
  EXPECT_NE(payload.at("a"), 1);
  EXPECT_LT(payload.at("timestamp"), line.at("tst"));
}

TEST(Replay, RefusesALogThatIsNotThere) {
  const TempFolder folder;
  EXPECT_TRUE(refused(run_twind({"replay", folder.file("gone.csv"), "--topic", "a", "--out", "-"}),
                      {"gone.csv"}));
}

}  // namespace
}  // namespace twind
