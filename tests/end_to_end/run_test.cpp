#include <cmath>

#include <fmt/core.h>

#include "ingest/clocks/stamp.hpp"
#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr const char* kLiveMotor = TWIND_SOURCE_DIR "/examples/motor/motor.toml";
constexpr const char* kTelemetry = "plant/motor1/telemetry";
constexpr const char* kState = "twind/motor1/state";
constexpr const char* kAtRest = R"({"voltage": 0, "speed": 0, "speed_true": 0})";

bool has_started(const Json& state) { return state.at("status") != "waiting"; }

Time time_of(const Json& stamp) {
  return ingest::parse_stamp(stamp.get<std::string>(), {}).value().time;
}

class Run : public Live {
 protected:
  /// A twin of one sensor. `head` gives its id and topic, and `sync` the lines of that table.
  std::string small_twin(const std::string& head, const std::string& sync) {
    return folder_.write("twin.toml", "model = 'dc_motor'\n" + head +
                                          "\n[inputs]\nvoltage = {}\n"
                                          "[sensors]\nspeed = { noise = 2 }\n[sync]\n" +
                                          sync);
  }

  std::string small_motor(const std::string& sync) {
    return small_twin("id = 'motor1'\ntopic = 'plant/motor1/telemetry'", sync);
  }

  std::string truth(const std::string& until) {
    const std::string steps = folder_.write("steps.csv", "time,voltage\n0,12\n1,6\n10,18\n");
    return folder_.write("truth.csv", run_twind({"simulate", "dc_motor", "--inputs", steps,
                                                 "--until", until, "--every", "10ms"})
                                          .out);
  }
};

TEST_F(Run, AgreesBitForBitWithEstimateOnARecording) {
  start({kLiveMotor});
  client().publish("other/ready", "{}", true);
  const std::string recording = folder_.file("recording.jsonl");
  tools::ChildProcess recorder(
      {"mosquitto_sub", "-h", "127.0.0.1", "-p", std::to_string(broker_.port()), "-q", "1", "-t",
       kTelemetry, "-t", "other/ready", "-F", "%j"},
      {.output = recording});
  ASSERT_TRUE(eventually([&] { return !read_file(recording).empty(); }));

  // Jitter beyond the buffer makes the live twin roll back, which the offline pass never does.
  replay({truth("2s"), "--topic", kTelemetry, "--noise", "speed=2", "--jitter", "400ms"});
  const Json counts = counts_after(201);
  EXPECT_EQ(counts["accepted"], 3 * 201);
  EXPECT_GT(counts["rollbacks"], 0);
  ASSERT_TRUE(eventually([&] { return lines_with(read_file(recording), kTelemetry) == 201; }));
  recorder.stop();

  const Json live = ask("motor1", "history");
  const RunResult offline = run_twind({"estimate", kLiveMotor, recording});
  ASSERT_EQ(offline.status, 0) << offline.err;
  const Words rows = split(offline.out, '\n');
  ASSERT_EQ(rows.size(), 1 + 201U);
  ASSERT_EQ(live.at("time").size(), 201U);
  const Words names = split(rows.front(), ','), last = split(rows.back(), ',');
  ASSERT_EQ(names.size(), 10U);
  EXPECT_EQ(live["time"].back(), last[1]);
  for (std::size_t i = 2; i < names.size(); i += 2) {
    EXPECT_EQ(live["values"][names[i]].back().get<double>(), std::stod(last[i])) << names[i];
    EXPECT_EQ(live["sd"][names[i]].back().get<double>(), std::stod(last[i + 1])) << names[i];
  }
}

TEST_F(Run, AFleetGrowsATwinForEachId) {
  start({small_twin("topic = 'plant/{id}/telemetry'", "publish = 'each'")});
  const std::map<std::string, double> speeds{{"a", 50}, {"b", 100}, {"c", 150}};
  for (const auto& [id, speed] : speeds) {
    // The voltage that holds this speed: K + R b / K volts for each rad/s.
    client().publish("plant/" + id + "/telemetry",
                     Json{{"voltage", 0.07 * speed}, {"speed", speed}}.dump());
  }
  for (const auto& [id, speed] : speeds) {
    const Json state = next("twind/" + id + "/state", has_started);
    EXPECT_EQ(state["id"], id);
    EXPECT_NEAR(state["values"]["speed"].get<double>(), speed, 2);
    EXPECT_THAT(next("twind/" + id + "/info").dump(), HasSubstr("rad/s"));
  }
  next(kStatus, [](const Json& status) { return status["twins"] == 3; });
}

TEST_F(Run, AnswersRequests) {
  start({kLiveMotor});
  EXPECT_EQ(ask("motor1", "get", "")["status"], "waiting");

  client().publish(kTelemetry, kAtRest);
  const Json reply = ask("motor1", "get", R"({"token": "abc"})");
  EXPECT_EQ(reply["token"], "abc");
  EXPECT_EQ(reply["values"]["voltage"], 0);
  EXPECT_TRUE(has_started(reply)) << "a reply has seen the readings sent before its request";

  client().publish(
      {.topic = "twind/motor1/get", .qos = 1, .response_topic = "other/me", .correlation = "42"});
  const std::optional<ingest::Message> direct = client().wait_for("other/me");
  ASSERT_TRUE(direct);
  EXPECT_EQ(direct->correlation, "42");
  EXPECT_EQ(Json::parse(direct->payload)["id"], "motor1");

  EXPECT_THAT(ask("motor1", "get", "{oops").value("error", ""), HasSubstr("JSON"));
  const Json unknown_key = ask("motor1", "get", R"({"tokn": 1, "token": 7})");
  EXPECT_THAT(unknown_key.value("error", ""), HasSubstr("tokn"));
  EXPECT_EQ(unknown_key["token"], 7);
  EXPECT_THAT(ask("motor2", "get").value("error", ""), HasSubstr("motor2"));
}

TEST_F(Run, BadPayloadsAreCountedLoggedSparinglyAndSurvived) {
  start({kLiveMotor});
  const Words payloads{"{\"speed\": 1", "\xff\xfe{", std::string(100'000, '['),
                       R"({"timestamp": "yesterday", "speed": 1})"};
  for (std::size_t i = 0; i < 200; ++i) {
    client().link().publish({.topic = kTelemetry, .payload = payloads[i % 4], .qos = 1});
  }
  client().publish(kTelemetry, kAtRest);
  const Json counts = counts_after(201);
  EXPECT_EQ(counts["malformed"], 200);
  EXPECT_EQ(counts["accepted"], 3);
  next(kState, has_started);
  EXPECT_THAT(lines_with(log(), "malformed message"),
              testing::AllOf(testing::Ge(1), testing::Le(10)));
  EXPECT_EQ(daemon_->stop(), 0);
}

TEST_F(Run, WaitsForABrokerAndIntroducesItselfToEachNewOne) {
  broker_.stop();
  launch({tested_twind(), "run", kLiveMotor, "--broker", broker_.url()});
  ASSERT_TRUE(eventually([&] { return lines_with(log(), "cannot connect") > 0; }));
  EXPECT_THAT(log(), HasSubstr("listening to plant/motor1/telemetry;"));
  broker_.restart();
  expect_status("online");
  client().publish(kTelemetry, kAtRest);
  next(kState, has_started);

  client_.reset();
  broker_.restart();  // It has forgotten every retained message.
  EXPECT_EQ(next("twind/motor1/info")["id"], "motor1");
  EXPECT_TRUE(has_started(next(kState)));
}

TEST_F(Run, StopsCleanlyWithNoBroker) {
  broker_.stop();
  launch({tested_twind(), "run", kLiveMotor, "--broker", broker_.url()});
  ASSERT_TRUE(eventually([&] { return lines_with(log(), "cannot connect") > 0; }));
  EXPECT_EQ(daemon_->stop(kPatience), 0);
}

TEST_F(Run, AMessageWakesTheLoopAtOnce) {
  start({small_motor("publish = '1h'")});
  client().publish(kTelemetry, kAtRest);
  next(kState, has_started);

  // No timer comes round this often: each exchange needs the message itself to wake the loop.
  const auto statuses = [&] {
    return std::ranges::count(client().take_all(), kStatus, &ingest::Message::topic);
  };
  statuses();
  for (int volts = 1; volts <= 50; ++volts) {
    client().publish(kTelemetry, Json{{"voltage", volts}}.dump());
    ASSERT_EQ(ask("motor1", "get")["values"]["voltage"], volts);
  }
  EXPECT_LT(statuses(), 25);
}

TEST_F(Run, SaysOfflineHoweverItEnds) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    start({kLiveMotor});
    daemon_->signal(signal);
    EXPECT_EQ(daemon_->wait(kPatience), signal == SIGKILL ? 128 + SIGKILL : 0);
    expect_status("offline");
    const RunResult retained = run({"mosquitto_sub", "-h", "127.0.0.1", "-p",
                                    std::to_string(broker_.port()), "-t", kStatus, "-C", "1"});
    EXPECT_EQ(Json::parse(retained.out), (Json{{"status", "offline"}}));
    EXPECT_EQ(folder_.read("out"), "");
  }
}

TEST_F(Run, AMissedHardDeadlineStopsItAfterTheEvent) {
  start({small_motor("realtime = 'hard'\npublish = '100ms'\ndeadline = '1s'")});
  client().publish(kTelemetry, kAtRest);
  next(kState, has_started);
  daemon_->signal(SIGSTOP);
  EXPECT_FALSE(daemon_->wait(1500ms));
  daemon_->signal(SIGCONT);
  EXPECT_EQ(daemon_->wait(kPatience), 1);
  EXPECT_EQ(next("twind/motor1/events")["event"], "overrun");
  expect_status("offline");
  EXPECT_THAT(log(), HasSubstr("deadline"));
}

TEST_F(Run, KeepsPaceWithAFasterReplay) {
  start({kLiveMotor, "--speed", "10"});
  replay({truth("20s"), "--topic", kTelemetry, "--noise", "speed=2", "--speed", "10"});
  const Json counts = counts_after(2001);
  EXPECT_EQ(counts["accepted"], 3 * 2001) << counts;
  const Json state = ask("motor1", "get");
  EXPECT_NEAR(state["values"]["b"].get<double>(), 5e-4, 5e-6);
  EXPECT_GT(time_of(state["time"]), std::chrono::system_clock::now())
      << "it outruns the wall clock";
}

TEST_F(Run, AtAnotherSpeedTimeRunsFromTheFirstStamp) {
  start({kLiveMotor, "--speed", "2"});
  client().publish(kTelemetry, R"({"timestamp": "2001-02-03T04:00:00Z", "speed": 0})");
  EXPECT_THAT(next(kState, has_started).value("time", ""), testing::StartsWith("2001-02-03T04:0"));
  EXPECT_EQ(counts_after(1)["accepted"], 1);
}

TEST_F(Run, TakesItsFlagsFromVariables) {
  client();
  launch({"env", "TWIND_BROKER=" + broker_.url(), "TWIND_NAME=lost", "TWIND_PREFIX=other/site",
          tested_twind(), "run", kLiveMotor, "--name", "won"});
  EXPECT_EQ(next("other/site/_service/won")["status"], "online");
  EXPECT_EQ(next("other/site/motor1/state")["status"], "waiting");
}

TEST_F(Run, LogsInWithAPasswordFile) {
  const std::string users = folder_.write("users", "");
  ASSERT_EQ(run({"mosquitto_passwd", "-b", users, "twin", "two words"}).status, 0);
  const tools::PrivateBroker guarded("password_file " + users + "\n");
  const auto log_in = [&](const std::string& password) {
    launch({tested_twind(), "run", kLiveMotor, "--broker", guarded.url(), "--username", "twin",
            "--password-file", folder_.write("password", password)});
  };
  log_in("wrong\n");
  EXPECT_TRUE(eventually([&] { return lines_with(log(), "cannot connect") > 0; }));
  log_in("two words\r\n");
  EXPECT_TRUE(eventually([&] { return lines_with(guarded.log(), "u'twin'") > 0; }));
  EXPECT_EQ(lines_with(log(), "two words"), 0);
}

TEST_F(Run, RefusesBadArguments) {
  const auto run_with = [&](Words arguments) {
    arguments.insert(arguments.begin(), {"run", "--broker", broker_.url()});
    return run_twind(arguments);
  };
  EXPECT_TRUE(refused(run_with({}), {"TWIN"}));
  EXPECT_TRUE(refused(run_with({folder_.file("absent.toml")}), {"absent.toml"}));
  EXPECT_TRUE(refused(run_with({small_motor("bufer = 0")}), {"twin.toml:9", "'buffer'"}));
  EXPECT_TRUE(refused(run_with({kLiveMotor, kLiveMotor}), {"motor1"}));
  EXPECT_TRUE(refused(run_with({kLiveMotor, "--speed", "0"}), {"--speed"}));
  EXPECT_TRUE(refused(run_with({kLiveMotor, "--prefix", "a/#"}), {"--prefix"}));
  EXPECT_TRUE(refused(run_with({kLiveMotor, "--name", "a/b"}), {"--name"}));
  EXPECT_TRUE(refused(run_with({kLiveMotor, "--cafile", kLiveMotor}), {"--cafile", "mqtts://"}));
  EXPECT_TRUE(
      refused(run_with({kLiveMotor, "--password-file", folder_.write("blank", "\n")}), {"blank"}));
}

TEST_F(Run, FollowsARealMotorAtAKilohertz) {
  const auto data = measured_data("motor-labeca/WV_2O_5.CSV");
  if (!data) GTEST_SKIP() << "the motor-labeca measurements are not here";
  const Words lines = split(read_file(*data), '\n');
  std::string thinned = lines[0] + '\n';
  std::vector<double> amps;
  for (std::size_t i = 1; i < lines.size() && split(lines[i], ',').size() == 4; i += 8) {
    thinned += lines[i] + '\n';
    amps.push_back(20 * std::stod(split(lines[i], ',')[2]));
  }
  ASSERT_EQ(amps.size(), 6250U);  // Every 960 µs.

  const std::string twin = TWIND_SOURCE_DIR "/examples/labeca/labeca.toml";
  const std::string csv = folder_.write("thinned.csv", thinned);
  start({twin});
  replay({csv, "--topic", "lab/labeca/scope"});
  const Json counts = counts_after(std::ssize(amps));
  EXPECT_EQ(counts["accepted"], 3 * amps.size());

  const Json history = ask("labeca", "history").at("values");
  const std::vector<double> current = history.at("current");
  ASSERT_EQ(current.size(), amps.size());
  const Words offline = split(run_twind({"estimate", twin, csv}).out, '\n');
  ASSERT_EQ(offline.size(), 1 + amps.size());
  ASSERT_THAT(offline[0], testing::StartsWith("id,time,current,"));
  for (std::size_t i = 0; i < amps.size(); ++i) {
    ASSERT_NEAR(current[i], std::stod(split(offline[i + 1], ',')[2]), 1e-9) << "row " << i;
  }

  const std::size_t half = amps.size() / 2;
  double squares = 0;
  for (std::size_t i = half; i < amps.size(); ++i) squares += std::pow(current[i] - amps[i], 2);
  const double error = std::sqrt(squares / static_cast<double>(half));
  const double load = history.at("load").back();
  fmt::print("current within {:.3f} A RMS, load {:.4f} N m, {}\n", error, load, counts.dump());
  // More than the whole log's 0.33 A: a voltage step is now seen up to a time constant late.
  EXPECT_LT(error, 0.4);
  EXPECT_NEAR(load, 0.27, 0.02);
}

}  // namespace
}  // namespace twind
