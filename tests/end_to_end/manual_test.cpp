// Runs the commands of the manual, read from its pages. All that is added to a
// command is the address of the private broker.

#include <cmath>

#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

namespace fs = std::filesystem;

/// All of a page's blocks of one language, one after another.
std::string code(const std::string& page, const std::string& language) {
  std::string text;
  for (const std::string& block : code_blocks(page, language)) text += block;
  return text;
}

class Manual : public Live {
 protected:
  /// Makes the folder look like a checkout that has been built.
  Manual() {
    fs::create_directory(folder_.file("build"));
    fs::create_symlink(tested_twind(), folder_.file("build/twind"));
    fs::create_directory_symlink(TWIND_SOURCE_DIR "/examples", folder_.file("examples"));
  }

  /// The page's one command that starts so, with `more` added, for a shell in the folder.
  Words command(const std::string& start, const std::string& more = "") const {
    Words lines = split(code(page_, "sh"), '\n');
    std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(start); });
    if (lines.size() != 1) throw std::runtime_error(page_ + " needs just one command " + start);
    const std::string line = lines[0].substr(0, lines[0].find(" # "));
    return {"env", "-C", folder_.path(), "sh", "-c", "exec " + line + " " + more};
  }

  static std::string output_of(const Words& argv) {
    // The maintenance example's forecasts take minutes under the sanitizers.
    const RunResult result = run(argv, {}, 25 * kPatience);
    EXPECT_EQ(result.status, 0) << argv.back() << '\n' << result.err;
    return result.out;
  }

  void start_twin() {
    client();
    launch(command("build/twind run", "--broker " + broker_.url()));
    expect_status("online");
  }

  std::string page_;
  const std::string port_ = std::to_string(broker_.port());
  const std::string address_ = "-h 127.0.0.1 -p " + port_;
};

TEST_F(Manual, AFirstTwinWorksAsShown) {
  page_ = "docs/guides/first-twin.md";
  folder_.write("motor.toml", code(page_, "toml"));
  start_twin();

  output_of(command("mosquitto_pub", address_));
  next("twind/motor1/state", [](const Json& state) { return state["status"] != "waiting"; });
  const Json state = Json::parse(output_of(command("mosquitto_sub", address_)));
  EXPECT_NEAR(state["values"]["speed"].get<double>(), 171.2, 10);

  const Json reply = Json::parse(output_of(command("mosquitto_rr -t twind/motor1/get", address_)));
  const Json shown = Json::parse(code(page_, "json")).flatten();
  for (const auto& [pointer, value] : shown.items()) {
    EXPECT_TRUE(reply.contains(Json::json_pointer(pointer))) << pointer;
  }
  EXPECT_EQ(reply["token"], shown["/token"]);

  const Json forecast =
      Json::parse(output_of(command("mosquitto_rr -t twind/motor1/forecast", address_)));
  EXPECT_NEAR(forecast.at("watch").at("fast").at("p50").get<double>(), 10.4, 0.1);
  EXPECT_EQ(lines_with(log(), "warning"), 0);
}

TEST_F(Manual, TheWalkthroughConverges) {
  page_ = "docs/guides/walkthrough.md";
  const std::string twin_file = read_file(TWIND_SOURCE_DIR "/examples/motor/speed_only.toml");
  EXPECT_THAT(twin_file, testing::EndsWith(code(page_, "toml")));
  EXPECT_THAT(read_file(TWIND_SOURCE_DIR "/examples/motor/publish_speed.py"),
              testing::HasSubstr(code(page_, "python")));

  output_of(command("build/twind simulate"));
  start_twin();
  const tools::ChildProcess publisher(
      command("/usr/bin/python3", "--host 127.0.0.1 --port " + port_));
  counts_after(400);

  const Json state = Json::parse(output_of(command("mosquitto_rr", address_)));
  EXPECT_NEAR(state["values"]["b"].get<double>(), 5e-4, 5e-6);
  EXPECT_NEAR(state["values"]["speed"].get<double>(), 12 / 0.07, 0.5);
  EXPECT_NEAR(state["values"]["current"].get<double>(), 12 / 7.0, 0.02);
  EXPECT_EQ(Json::parse(output_of(command("mosquitto_sub", address_ + " -C 1")))["id"], "motor1");
  EXPECT_EQ(lines_with(log(), "warning"), 0);
}

TEST_F(Manual, TheTutorialLeadsFromEquationsToALiveTwin) {
  using testing::HasSubstr;
  page_ = "docs/tutorial.md";
  const Words files = code_blocks(page_, "toml");
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(split(files[0], '\n').size(), 10U);
  folder_.write("twin.toml", files[1]);

  std::string mistaken = files[0];
  folder_.write("hot_end.toml", mistaken.erase(mistaken.find(" / C"), 4));
  const Words simulate = command("build/twind simulate hot_end.toml --set power");
  EXPECT_TRUE(refused(run(simulate), {"hot_end.toml:9"}));
  folder_.write("hot_end.toml", files[0]);
  const Words last_row = split(split(output_of(simulate), '\n').back(), ',');
  EXPECT_NEAR(std::stod(last_row.at(2)), 220, 0.2);
  EXPECT_THAT(output_of(command("build/twind check hot_end.toml")),
              testing::AllOf(HasSubstr("220"), HasSubstr("1.33 min and 4 s")));

  output_of(command("build/twind simulate hot_end.toml --set h"));
  output_of(command("build/twind replay truth.csv --out"));
  output_of(command("build/twind check twin.toml"));
  output_of(command("build/twind estimate"));
  const Json report = Json::parse(read_file(folder_.file("report.json")));
  const Json& values = report.at("states").at(0).at("values");
  EXPECT_NEAR(values.at("h").get<double>(), 0.2, 0.002);
  EXPECT_NEAR(values.at("block").get<double>(), 170 - 150 * std::exp(-5.0), 0.3);
  EXPECT_NEAR(report.at("sensors").at("probe").at("nis").get<double>(), 1, 0.25);

  start_twin();
  output_of(command("build/twind replay truth.csv --speed", "--broker " + broker_.url()));
  const Json state =
      Json::parse(output_of(command("mosquitto_rr -t twind/printer1/get", address_)));
  EXPECT_NEAR(state["values"]["h"].get<double>(), 0.2, 0.002);
  const Json forecast =
      Json::parse(output_of(command("mosquitto_rr -t twind/printer1/forecast", address_)));
  const double time_constant = 12 / 0.2;
  EXPECT_NEAR(forecast.at("watch").at("cool").at("p50").get<double>(),
              time_constant * std::log((170.0 - 20) / (50 - 20)), 3);
}

TEST_F(Manual, TheMaintenanceAlarmSaysHowLongIsLeft) {
  page_ = "docs/guides/alarms.md";
  output_of(command("build/twind simulate"));
  output_of(command("build/twind replay"));
  output_of(command("build/twind estimate"));
  const Json report = Json::parse(read_file(folder_.file("wear.json")));
  const Json& alarms = report.at("states").at(0).at("alarms");
  const double days_left = (7e-4 - 5e-4) / 5e-6 - 20;
  EXPECT_NEAR(alarms.at("service_due").at("in").get<double>() / 86'400, days_left, 1);
  EXPECT_EQ(alarms.at("worn").at("active"), false);
  ASSERT_EQ(report.at("events").size(), 1U) << report["events"];
  EXPECT_EQ(report["events"][0]["event"], "alarm");
}

TEST_F(Manual, TheWaterHeaterLearnsItsLossAndAnnouncesItsThermostat) {
  page_ = "docs/guides/write-a-model.md";
  start_twin();
  output_of(command("/usr/bin/python3", "--host 127.0.0.1 --port " + port_));
  for (const std::string subject : {"hot", "cooled", "hot"}) {
    next("twind/heater1/events", [&](const Json& event) {
      return event["event"] == "model" && event["subject"] == subject;
    });
  }
  const Json state = Json::parse(output_of(command("mosquitto_rr", address_)));
  EXPECT_NEAR(state["values"]["h"].get<double>(), 3, 0.1);
  EXPECT_EQ(lines_with(log(), "mismatch"), 0);
}

TEST_F(Manual, TheHouseIsToldWhenToHeat) {
  page_ = "docs/guides/advice.md";
  EXPECT_THAT(read_file(TWIND_SOURCE_DIR "/examples/house/heated_house.toml"),
              testing::EndsWith(code(page_, "toml")));
  start_twin();
  const tools::ChildProcess house(command("/usr/bin/python3", "--host 127.0.0.1 --port " + port_));
  next("twind/house1/state", [](const Json& state) { return state["status"] != "waiting"; });
  // The file's own search would starve beside other tests, at its low priority.
  Json request = Json::parse(code_blocks(page_, "json").at(0));
  request["members"] = 1;
  const Json advice = ask("house1", "advise", request.dump());
  EXPECT_EQ(advice.at("feasible"), true);
  EXPECT_EQ(advice["assumes"],
            Json({{"heater", "plan"}, {"outdoors", "topic"}, {"price", "file"}}));
}

}  // namespace
}  // namespace twind
