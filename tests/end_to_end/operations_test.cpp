#include <array>
#include <cmath>

#include <sys/socket.h>
#include <sys/un.h>

#include "tests/end_to_end/meters.hpp"
#include "tests/end_to_end/twind_program.hpp"
#include "tools/process/descriptor.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kMeterState = "twind/m/state";

class Operations : public Live {
 protected:
  /// A twin that learns `gain` from readings of x, and `bias` from those of y.
  std::string write_learner(std::string_view topic, double bias) {
    folder_.write("model.toml",
                  "[parameters]\ngain = 0\nbias = 0\n"
                  "[outputs]\nx = { equals = 'gain' }\ny = { equals = 'bias' }\n");
    return folder_.write("twin.toml",
                         fmt::format("model = 'model.toml'\nid = 'm'\ntopic = '{}'\n[parameters]\n"
                                     "gain = {{ value = 0, sd = 10 }}\n"
                                     "bias = {{ value = {}, sd = 10 }}\n"
                                     "[sensors]\nx = {{ noise = 1 }}\ny = {{ noise = 1 }}\n"
                                     "[sync]\nrollback = '10s'\n",
                                     topic, bias));
  }

  /// Shows it a gain of 3 and a bias of 4, the latter only before its rollback window.
  Json teach() {
    const Time origin = ago(10min);
    for (int k = 0; k < 100; ++k) {
      Json reading{{"timestamp", ingest::format_time(origin + k * 1s)}, {"x", 3 + k % 2 - 0.5}};
      if (k < 50) reading["y"] = 4 + k % 2 - 0.5;
      client().publish("plant/m", reading.dump());
    }
    counts_after(100);
    // A twin holds readings for a minute after they arrive, and those of y would teach it again.
    // A high --speed makes that minute short.
    EXPECT_TRUE(eventually(
        [&] { return ask("m", "history").at("time").at(0) > ingest::format_time(origin + 50s); }));
    return ask("m", "get");
  }

  void expect_only_the_gain_kept(const Json& before) {
    Json after;
    ASSERT_TRUE(eventually([&] {
      after = ask("m", "get");
      return after["values"]["bias"] == 7;
    })) << after;
    EXPECT_NEAR(before["values"]["gain"].get<double>(), 3, 0.01);
    EXPECT_NEAR(before["values"]["bias"].get<double>(), 4, 0.01);
    EXPECT_EQ(after["values"]["gain"], before["values"]["gain"]);
    // That of a prior of 10 and a hundred readings of noise 1; and the prior alone.
    EXPECT_NEAR(after["sd"]["gain"].get<double>(), 1 / std::sqrt(0.01 + 100), 1e-9);
    EXPECT_NEAR(after["sd"]["bias"].get<double>(), 10, 1e-6);
    EXPECT_THAT(log(), HasSubstr("bias"));
    EXPECT_THAT(log(), Not(HasSubstr("gain")));
  }

  /// The topics under twind/ that a new subscriber is given.
  Words retained_topics() {
    return split(run({"mosquitto_sub", "-h", "127.0.0.1", "-p", std::to_string(broker_.port()),
                      "-t", "twind/#", "--retained-only", "-F", "%t"})
                     .out,
                 '\n');
  }
};

TEST_F(Operations, KeepWithoutAStoreIsOnlyWarnedOf) {
  start({write_learner("plant/m", 0), "--keep", "7d"});
  EXPECT_EQ(ask("m", "get")["status"], "waiting");
  EXPECT_THAT(log(), HasSubstr("warning: --keep"));
}

TEST_F(Operations, KeepWithAStoreIsNotWarnedOf) {
  start({write_learner("plant/m", 0), "--keep", "1d", "--store", folder_.file("twins.db")});
  EXPECT_THAT(log(), Not(HasSubstr("--keep")));
}

TEST_F(Operations, AReloadKeepsWhatWasLearnedUnlessItWasEdited) {
  start({write_learner("plant/m", 0), "--speed", "100"});
  const Json before = teach();
  write_learner("plant/m", 7);
  daemon_->signal(SIGHUP);
  expect_only_the_gain_kept(before);
}

TEST_F(Operations, SoDoesARestartWithAStore) {
  const Words arguments{write_learner("plant/m", 0), "--speed", "100", "--store",
                        folder_.file("twins.db")};
  start(arguments);
  const Json before = teach();
  EXPECT_EQ(daemon_->stop(kPatience), 0);
  expect_status("offline");
  write_learner("plant/m", 7);
  start(arguments);
  expect_only_the_gain_kept(before);
}

TEST_F(Operations, AReloadFollowsANewTopicAndABadFileChangesNothing) {
  start({write_meter(folder_, kOneMeter)});
  client().publish("plant/m", flow_at(ago(1min), 2));
  next(kMeterState, has_flow(2));

  write_meter(folder_, "id = 'm'\ntopic = 'moved/m'", "bufer = 0");
  daemon_->signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return lines_with(log(), "twin.toml:7") > 0; }));
  client().publish("plant/m", flow_now(3));
  EXPECT_GE(next(kMeterState, has_flow(3))["values"]["total"], 120);

  write_meter(folder_, "id = 'm'\ntopic = 'moved/m'");
  daemon_->signal(SIGHUP);
  ASSERT_TRUE(eventually([&] {
    client().publish("moved/m", flow_now(4));
    return has_flow(4)(ask("m", "get"));
  }));
  client().publish("plant/m", flow_now(5));
  const Json state = ask("m", "get");
  EXPECT_EQ(state["values"]["flow"], 4);
  EXPECT_GE(state["values"]["total"], 120);
}

TEST_F(Operations, ASilentTwinIsRetiredAndItsRetainedTopicsAreCleared) {
  start({write_meter(folder_, kMeterFleet, "retire = '3s'")});
  client().publish("plant/gone", flow_now(1));
  next("twind/gone/state", has_flow(1));
  const auto is_empty = [](const ingest::Message& message) { return message.payload.empty(); };
  ASSERT_TRUE(eventually([&] {
    client().publish("plant/busy", flow_now(1));
    return client().wait_for("twind/gone/state", is_empty, 100ms).has_value();
  }));
  ASSERT_TRUE(client().wait_for("twind/gone/info", is_empty));
  client().publish("plant/busy", flow_now(2));
  const Words topics = retained_topics();
  EXPECT_THAT(topics, testing::IsSupersetOf({"twind/busy/info", "twind/busy/state"}));
  EXPECT_THAT(topics, testing::Each(Not(HasSubstr("gone"))));
  next(kStatus, [](const Json& status) { return status.at("counts").at("retired") >= 1; });

  client().publish("plant/gone", flow_now(0));
  EXPECT_EQ(next("twind/gone/state", has_flow(0))["values"]["total"], 0) << "it starts afresh";
}

TEST_F(Operations, TellsSystemdHowItIsDoingEvenWithNoBroker) {
  const std::string path = folder_.file("notify");
  const tools::Descriptor inbox(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                                "cannot open a socket");
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(inbox.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const auto hears = [&](std::string_view word) {
    return eventually([&] {
      std::array<char, 1024> text{};
      recv(inbox.get(), text.data(), text.size() - 1, MSG_DONTWAIT);
      return lines_with(text.data(), word) > 0;
    });
  };

  broker_.stop();
  launch({"env", "NOTIFY_SOCKET=" + path, "WATCHDOG_USEC=2000000", tested_twind(), "run",
          write_meter(folder_, kOneMeter), "--broker", broker_.url()});
  ASSERT_TRUE(hears("READY=1"));
  ASSERT_TRUE(hears("WATCHDOG=1"));
  ASSERT_TRUE(hears("WATCHDOG=1"));
  write_meter(folder_, kOneMeter, "bufer = 0");
  daemon_->signal(SIGHUP);
  ASSERT_TRUE(hears("RELOADING=1"));
  ASSERT_TRUE(hears("READY=1")) << "a reload that fails has ended too";
  daemon_->signal(SIGTERM);
  EXPECT_TRUE(hears("STOPPING=1"));
  EXPECT_EQ(daemon_->wait(kPatience), 0);
}

TEST_F(Operations, RepliesStayUnderTheReplyPrefix) {
  start({write_meter(folder_, kOneMeter), "--reply-prefix", "other/replies"});
  const auto get = [&](const std::string& topic) {
    client().publish({.topic = "twind/m/get", .qos = 1, .response_topic = topic});
  };
  for (const std::string topic : {"other/valve", "other/replies2/me", "other"}) {
    get(topic);
    EXPECT_THAT(next("twind/m/reply").value("error", ""), HasSubstr("other/replies")) << topic;
  }
  get("other/replies/me");
  EXPECT_EQ(next("other/replies/me")["id"], "m");
  EXPECT_EQ(ask("m", "get")["id"], "m");
  for (const ingest::Message& message : client().take_all()) {
    EXPECT_THAT(message.topic, testing::StartsWith("twind/"));
  }
}

TEST_F(Operations, ABrokerThatHasForgottenEverythingIsToldAgain) {
  start({write_meter(folder_, kOneMeter), "--store", folder_.file("twins.db")});
  client().publish("plant/m", flow_now(1));
  next(kMeterState, has_flow(1));
  client_.reset();
  broker_.restart();
  expect_status("online");
  EXPECT_EQ(next("twind/m/info")["id"], "m");
  client().publish("plant/m", flow_now(2));
  EXPECT_GT(next(kMeterState, has_flow(2))["values"]["total"], 0);
}

TEST_F(Operations, TwoDaemonsOfOneNameBackOffAndSayWhy) {
  const Words argv{tested_twind(), "run", write_meter(folder_, kOneMeter), "--broker",
                   broker_.url()};
  launch(argv);
  const tools::ChildProcess rival(argv, {.errors = folder_.file("rival")});
  ASSERT_TRUE(eventually([&] { return lines_with(log(), "named 'twind'") > 0; }));

  // At the shortest pause there would be thirty connections; a slow machine makes fewer.
  const auto connections = [&] { return lines_with(broker_.log(), " as twind "); };
  // The broker closes the old connection before it logs the new one.
  ASSERT_TRUE(eventually([&] { return connections() >= 2; }));
  const std::ptrdiff_t before = connections();
  const auto end = std::chrono::steady_clock::now() + 3s;
  std::ptrdiff_t after = before;
  EXPECT_FALSE(eventually(
      [&] {
        const std::ptrdiff_t seen = connections();
        if (std::chrono::steady_clock::now() < end) after = seen;
        return after - before > 12;
      },
      3s));
}

TEST_F(Operations, AfterASuspensionItCatchesUpWithNoBurstOfOldStates) {
  start({write_meter(folder_, kOneMeter, "publish = '50ms'")});
  const Time origin = ago(1min);
  client().publish("plant/m", flow_at(origin, 0));
  next(kMeterState, [](const Json& state) { return state["status"] != "waiting"; });

  daemon_->signal(SIGSTOP);
  const Time stopped = std::chrono::system_clock::now();
  for (int k = 1; k <= 20; ++k) client().publish("plant/m", flow_at(origin + k * 1s, k % 20));
  EXPECT_FALSE(daemon_->wait(2s));
  const Time resumed = std::chrono::system_clock::now();
  daemon_->signal(SIGCONT);

  int old_states = 0;
  next(kMeterState, [&](const Json& state) {
    const Time time = ingest::parse_stamp(state["time"].get<std::string>(), {}).value().time;
    old_states += time > stopped && time < resumed ? 1 : 0;
    return std::abs(state["values"]["total"].get<double>() - 190) < 1e-9;
  });
  EXPECT_LE(old_states, 1) << "of the forty that were missed";
  EXPECT_EQ(counts_after(21)["accepted"], 21);
}

}  // namespace
}  // namespace twind
