#include <filesystem>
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

TEST(CommandLine, HelpIsAlsoAWord) {
  const RunResult all = run_twind({"help"}), one = run_twind({"help", "replay"});
  EXPECT_EQ(all.status, 0);
  EXPECT_EQ(all.out, run_twind({"--help"}).out);
  EXPECT_EQ(one.status, 0);
  EXPECT_EQ(one.out, run_twind({"replay", "--help"}).out);
  EXPECT_TRUE(refused(run_twind({"help", "simulat"}), {"'simulat'", "mean 'simulate'"}));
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

/// Runs twind with variables, each NAME=VALUE.
RunResult run_with_variables(std::vector<std::string> variables,
                             const std::vector<std::string>& arguments) {
  variables.insert(variables.begin(), "env");
  variables.emplace_back(tested_twind());
  variables.insert(variables.end(), arguments.begin(), arguments.end());
  return run(variables);
}

/// Arguments that succeed with a warning.
std::vector<std::string> warned_of(const std::string& flag = "--seed=1") {
  return {"simulate", "dc_motor", "--until=1", "--every=1", "--step=1", flag};
}

TEST(LogFlags, TheFlagOutranksItsVariableAndThatOutranksSpdlogs) {
  const auto warns = [](const std::vector<std::string>& variables, const std::string& flag) {
    const RunResult result = run_with_variables(variables, warned_of(flag));
    EXPECT_EQ(result.status, 0) << result.err;
    return result.err.starts_with("twind: warning: ");
  };
  EXPECT_TRUE(warns({}, "--log-level=warning"));
  EXPECT_FALSE(warns({}, "--log-level=error"));
  EXPECT_FALSE(warns({"SPDLOG_LEVEL=error"}, "--seed=1"));
  EXPECT_TRUE(warns({"SPDLOG_LEVEL=error", "TWIND_LOG_LEVEL=info"}, "--seed=1"));
  EXPECT_FALSE(warns({"TWIND_LOG_LEVEL=info"}, "--log-level=error"));
  EXPECT_TRUE(refused(run_with_variables({"SPDLOG_LEVEL=off"}, {"models", "x"}), {"'x'"}));
}

TEST(LogFlags, RefusesUnknownLevelsAndFormats) {
  EXPECT_TRUE(refused(run_twind({"models", "--log-level=eror"}), {"--log-level", "mean 'error'"}));
  EXPECT_TRUE(refused(run_with_variables({"TWIND_LOG_FORMAT=xml"}, {"models"}),
                      {"TWIND_LOG_FORMAT", "'xml'", "json"}));
}

TEST(LogFlags, WarningsAndFailuresAreJsonWhateverTheyHold) {
  const auto only_line = [](const RunResult& result) {
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
    return nlohmann::json::parse(result.err);
  };
  const auto warning = only_line(run_twind(warned_of("--log-format=json")));
  EXPECT_EQ(warning.at("level"), "warning");
  EXPECT_THAT(warning.at("time").get<std::string>(), testing::MatchesRegex("20.*T.*Z"));

  const auto failure = only_line(run_twind({"run", "a\"\\\xff\n{}%v.toml", "--log-format=json"}));
  EXPECT_EQ(failure.at("level"), "error");
  EXPECT_THAT(failure.at("message").get<std::string>(), HasSubstr("{}%v.toml"));

  EXPECT_EQ(only_line(run_twind({"run", "--log-format=json", "--name"})).at("level"), "error");
  EXPECT_EQ(only_line(run_with_variables({"TWIND_LOG_FORMAT=json"}, {"rnu"})).at("level"), "error");
}

TEST(CommandLine, TheVariableOfARepeatableFlagIsAList) {
  const RunResult result =
      run_with_variables({"TWIND_BROKER=mqtt://127.0.0.1:1, second://x"},
                         {"run", TWIND_SOURCE_DIR "/examples/motor/motor.toml"});
  EXPECT_TRUE(refused(result, {"'second"}));
}

TEST(ManualPage, HasEveryFlagOfEveryCommand) {
  std::string page = run_twind({"--manual"}).out;
  EXPECT_THAT(page, testing::StartsWith(".TH TWIND 1"));
  std::erase_if(page, [](char c) { return c == '\\' || c == '&'; });
  for (const std::string& name : listed_commands()) {
    const std::size_t start = page.find(".SS twind " + name);
    ASSERT_NE(start, std::string::npos) << name;
    const std::string section = page.substr(start, page.find("\n.S", start) - start);
    std::istringstream help(run_twind({name, "--help"}).out);
    int flags = 0;
    for (std::string line; std::getline(help, line);) {
      if (!line.starts_with("  --")) continue;
      const std::string flag = line.substr(2, line.find(' ', 2) - 2);
      EXPECT_THAT(flag.starts_with("--log-") ? page : section, HasSubstr("\nfB" + flag)) << name;
      ++flags;
    }
    EXPECT_GE(flags, 2) << name;
  }
}

TEST(Install, PutsAWorkingTreeUnderAnyPrefix) {
  const TempFolder prefix;
  const std::string build = std::filesystem::path(tested_twind()).parent_path();
  const RunResult install = run({"cmake", "--install", build, "--prefix", prefix.path()});
  ASSERT_EQ(install.status, 0) << install.err;

  const std::string program = prefix.file("bin/twind");
  EXPECT_EQ(run({program, "check", prefix.file("share/twind/examples/motor/motor.toml")}).status,
            0);
  EXPECT_EQ(run({"zcat", prefix.file("share/man/man1/twind.1.gz")}).out,
            run_twind({"--manual"}).out);
  EXPECT_THAT(prefix.read("lib/systemd/system/twind.service"),
              HasSubstr("ExecStart=" + program + " run " + prefix.file("etc/twind/twins\n")));
  // The manual's links to examples still lead somewhere.
  EXPECT_THAT(prefix.read("share/doc/twind/docs/../examples/motor/motor.toml"), HasSubstr("model"));

  prefix.write("etc/twind/twind.env", "TWIND_NAME=mine\n");
  ASSERT_EQ(run({"cmake", "--install", build, "--prefix", prefix.path()}).status, 0);
  EXPECT_EQ(prefix.read("etc/twind/twind.env"), "TWIND_NAME=mine\n");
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
