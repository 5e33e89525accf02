#include "tests/end_to_end/live.hpp"
#include "tests/support/http_client.hpp"

namespace twind {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Demo : public testing::Test {
 protected:
  /// Runs in a folder of its own, which is then the working folder of all that it starts.
  void begin(const Words& arguments) {
    Words argv{"env",          "-C",  folder_.path(), "TWIND_PREFIX=not/for/the/demo",
               tested_twind(), "demo"};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    demo_.emplace(
        argv, tools::ChildStreams{.output = folder_.file("out"), .errors = folder_.file("err")});
  }

  std::string out() const { return read_file(folder_.file("out")); }
  std::string err() const { return read_file(folder_.file("err")); }

  /// The numbers in each line of the table.
  std::vector<std::vector<double>> table() const {
    std::vector<std::vector<double>> rows;
    for (const std::string& line : split(out(), '\n')) {
      if (!line.starts_with("  ") || !line.ends_with('%')) continue;
      if (line.find("lost") != std::string::npos) continue;  // No recent reading.
      rows.emplace_back();
      for (const std::string& word : split(line, ' ')) {
        if (!word.empty() && word != "±") rows.back().push_back(std::stod(word));
      }
    }
    return rows;
  }

  /// Their folders in /proc.
  std::vector<fs::path> children() const {
    const std::string pid = std::to_string(demo_->pid());
    std::vector<fs::path> found;
    const std::string list = read_file("/proc/" + pid + "/task/" + pid + "/children");
    for (const std::string& child : split(list, ' ')) {
      found.emplace_back("/proc/" + child);
    }
    return found;
  }

  /// Once the table has begun: the broker, the twin and, with --for, the publisher.
  std::vector<fs::path> parts_at_work() const {
    EXPECT_TRUE(eventually([&] { return !table().empty(); })) << out() << err();
    return children();
  }

  static bool all_gone(const std::vector<fs::path>& processes) {
    return std::ranges::all_of(
        processes, [](const fs::path& process) { return read_file(process / "cmdline").empty(); });
  }

  /// The page's, once it is printed.
  std::string address() const {
    std::string found;
    eventually([&] {
      for (const std::string& line : split(out(), '\n')) {
        if (line.starts_with("http://127.0.0.1:")) found = line;
      }
      return !found.empty();
    });
    if (found.empty()) throw std::runtime_error("no address was printed: " + out() + err());
    return found;
  }

  /// Waits until the demo serves a live state with the values wanted, and then interrupts it.
  void watch_and_stop(const std::string& id, const std::function<bool(const Json&)>& wanted) {
    const std::string url = address();
    Fetched state;
    EXPECT_TRUE(eventually([&] {
      state = fetch(url, "GET /api/twins/" + id + "/state");
      const Json json = Json::parse(state.body);
      return state.status == 200 && json.at("status") == "live" && wanted(json.at("values"));
    })) << state.body;
    const std::vector<fs::path> parts = children();
    demo_->signal(SIGINT);
    EXPECT_EQ(demo_->wait(kPatience), 0);
    EXPECT_EQ(err(), "");
    EXPECT_TRUE(all_gone(parts));
  }

  TempFolder folder_;
  std::optional<tools::ChildProcess> demo_;
};

TEST_F(Demo, ConvergesPlotsAndTellsItsCommands) {
  begin({"--for", "4s", "--seed", "3"});
  const std::vector<fs::path> parts = parts_at_work();
  ASSERT_EQ(demo_->wait(kPatience), 0) << err();
  EXPECT_EQ(err(), "");
  EXPECT_TRUE(all_gone(parts));

  ASSERT_GE(table().size(), 3U) << out();
  const std::vector<double> last = table().back();  // time, V, truth, sensor, twin, sd, b, error
  ASSERT_EQ(last.size(), 8U);
  EXPECT_NEAR(last[2], 12 / 0.07, 0.2);
  EXPECT_NEAR(last[4], last[2], 4 * last[5]);
  EXPECT_LT(last[5], 0.5);
  EXPECT_NEAR(last[6], 5e-4, 1e-5);

  const std::string svg = folder_.read("twind-demo/demo.svg");
  for (const char* label : {">truth<", ">sensor<", ">twin", "friction"}) {
    EXPECT_THAT(svg, HasSubstr(label));
  }
  EXPECT_EQ(lines_with(folder_.read("twind-demo/traffic.jsonl"), "speed_true"), 401);
  EXPECT_EQ(folder_.read("twind-demo/motor.toml"),
            read_file(TWIND_SOURCE_DIR "/examples/motor/motor.toml"));

  // The commands that need no broker are run again, as they were printed.
  const std::string commands = folder_.read("twind-demo/commands.txt");
  EXPECT_THAT(out(), HasSubstr(commands));
  const std::string truth = folder_.read("twind-demo/truth.csv");
  fs::remove(folder_.file("twind-demo/truth.csv"));
  for (const std::string& line : split(commands, '\n')) {
    if (line.find(" > ") == std::string::npos) continue;
    EXPECT_EQ(run({"env", "-C", folder_.path(), "sh", "-c", line}).status, 0) << line;
  }
  EXPECT_EQ(folder_.read("twind-demo/truth.csv"), truth);
  EXPECT_EQ(lines_with(folder_.read("twind-demo/estimate.csv"), "motor1"), 401);
}

TEST_F(Demo, ALongerRunShowsAnOutageAndLateMessages) {
  begin({"--for", "10s"});
  ASSERT_EQ(demo_->wait(kPatience), 0) << err();
  EXPECT_EQ(err(), "");
  EXPECT_THAT(out(), testing::ContainsRegex("lost .* predicted"));
  EXPECT_THAT(folder_.read("twind-demo/demo.svg"), HasSubstr(">outage<"));
  EXPECT_THAT(folder_.read("twind-demo/demo.svg"), HasSubstr(">late"));
  EXPECT_EQ(lines_with(folder_.read("twind-demo/traffic.jsonl"), "speed_true"), 1001 - 350);
}

TEST_F(Demo, InterruptedItPlotsWhatItHasAndLeavesNoProcess) {
  begin({"--for", "10min", "--out", "it's here"});
  const std::vector<fs::path> parts = parts_at_work();
  EXPECT_EQ(parts.size(), 3U);
  demo_->signal(SIGINT);
  ASSERT_EQ(demo_->wait(kPatience), 0) << err();
  EXPECT_TRUE(all_gone(parts));
  EXPECT_THAT(folder_.read("it's here/demo.svg"), HasSubstr("</svg>"));
  EXPECT_THAT(out(), HasSubstr(R"(run 'it'\''s here/motor.toml')"));
}

TEST_F(Demo, WithoutAnEndTheMotorIsServedUntilInterruptedAndThenPlotted) {
  begin({});
  parts_at_work();
  watch_and_stop("motor1", [](const Json& values) {
    return std::abs(values.at("b").get<double>() - 5e-4) < 1e-5;
  });
  EXPECT_THAT(out(), HasSubstr("Friction error"));
  EXPECT_THAT(folder_.read("twind-demo/demo.svg"), HasSubstr("</svg>"));
}

TEST_F(Demo, TheHeatersThermostatCutsThePower) {
  begin({"water-heater"});
  watch_and_stop("heater1", [](const Json& values) { return values.at("power") == 0; });
}

TEST_F(Demo, TheBatterysAgeingIsLearned) {
  begin({"battery"});
  watch_and_stop("cell1", [](const Json& values) {
    return std::abs(values.at("ageing").get<double>() - 1.4) < 0.1;
  });
}

TEST_F(Demo, TheBuildingsHeatLossIsLearned) {
  begin({"building"});
  watch_and_stop("zone1", [](const Json& values) {
    return std::abs(values.at("H_air").get<double>() - 80) < 5;
  });
}

TEST_F(Demo, ALatheOfTheLineFails) {
  const std::string wanted = "127.0.0.1:" + std::to_string(tools::free_port());
  begin({"line", "--http", wanted});
  EXPECT_EQ(address(), "http://" + wanted);
  const RunResult second =
      run_twind({"demo", "line", "--out", folder_.file("2"), "--http", wanted});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("--http"));
  watch_and_stop("line1", [](const Json& values) { return values.at("M-02.failed_share") > 0; });
}

TEST_F(Demo, KilledItLeavesNoProcess) {
  // It cannot remove its broker's folder, so that is put inside ours.
  demo_.emplace(Words{"env", "-C", folder_.path(), "TMPDIR=" + folder_.path().string(),
                      tested_twind(), "demo"},
                tools::ChildStreams{.output = folder_.file("out"), .errors = folder_.file("err")});
  const std::vector<fs::path> parts = parts_at_work();
  EXPECT_EQ(parts.size(), 2U);
  demo_->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return all_gone(parts); }));
}

TEST_F(Demo, OnANamedBrokerItKeepsToItsOwnTopicsAndClearsThem) {
  const tools::PrivateBroker broker;
  Client client(broker.url(), {"#"});
  begin({"--for", "1s", "--broker", broker.url()});
  ASSERT_EQ(demo_->wait(kPatience), 0) << err();

  client.publish("end", "the only one", true);
  ASSERT_TRUE(client.wait_for("end"));
  const std::vector<ingest::Message> traffic = client.take_all();
  EXPECT_GT(traffic.size(), 101U);
  for (const ingest::Message& message : traffic) {
    ASSERT_THAT(message.topic, testing::StartsWith("twind-demo-"));
  }
  const RunResult retained = run({"mosquitto_sub", "-h", "127.0.0.1", "-p",
                                  std::to_string(broker.port()), "-t", "#", "-v", "-W", "1"});
  EXPECT_EQ(retained.out, "end the only one\n");
}

TEST_F(Demo, RefusesBadArguments) {
  const std::string out = folder_.path();
  EXPECT_TRUE(refused(run_twind({"demo", "lime", "--out", out}), {"did you mean 'line'"}));
  EXPECT_TRUE(refused(run_twind({"demo", "--out", out, "--for", "0"}), {"--for", "100 ms"}));
  EXPECT_TRUE(refused(run_twind({"demo", "--out", out, "--for", "2h"}), {"--for", "1 h"}));
  EXPECT_TRUE(refused(run_twind({"demo", "--out", out, "--broker", "ftp://127.0.0.1"}), {"ftp"}));

  const std::string mine = folder_.write("motor.toml", "# mine\n");
  EXPECT_TRUE(refused(run_twind({"demo", "--out", out}), {"--out", "motor.toml"}));
  EXPECT_TRUE(refused(run_twind({"demo", "--out", mine}), {"--out", "cannot make"}));
  EXPECT_EQ(read_file(mine), "# mine\n");
}

}  // namespace
}  // namespace twind
