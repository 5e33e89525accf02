// The daemon on brokers with limits, and what it costs on those that charge by the message.

#include "tests/end_to_end/live.hpp"

namespace twind {
namespace {

class AnyBroker : public Live {
 protected:
  std::string kiln(const std::string& id, const std::string& topic) {
    return folder_.write(id + ".toml", "model = 'cooling'\nid = '" + id + "'\ntopic = '" + topic +
                                           "'\n[sensors]\nT = { noise = 0.1 }\n");
  }
};

TEST_F(AnyBroker, AReplyThatIsTooLargeBecomesAnErrorWithItsToken) {
  const tools::PrivateBroker small("max_packet_size 2000\nretain_available false\nmax_qos 0");
  client_.emplace(small.url(), Words{"twind/#"});
  launch({tested_twind(), "run", "--broker", small.url(), kiln("kiln", "plant/kiln")});
  expect_status("online");
  for (int i = 0; i < 200; ++i) client().publish("plant/kiln", Json{{"T", 40 + i / 7e3}}.dump());
  counts_after(200);
  const Json reply = ask("kiln", "history", R"({"token": 7})");
  EXPECT_THAT(reply.at("error"), testing::HasSubstr("the broker takes 1980"));
  EXPECT_EQ(reply.at("token"), 7);
  EXPECT_EQ(ask("kiln", "get").at("id"), "kiln");
}

TEST_F(AnyBroker, FlagsStateWhatTheBrokerDoesNot) {
  start({kiln("kiln", "plant/kiln"), "--no-retain", "--max-qos", "0", "--max-publish-rate", "50",
         "--max-subscribe-rate", "5", "--keep-alive", "30s"});
  client().publish("twind/kiln/get", "");
  EXPECT_EQ(client().wait_for("twind/kiln/reply").value().qos, 0);
  EXPECT_THAT(broker_.log(), testing::HasSubstr("k30"));
  EXPECT_EQ(
      run({"mosquitto_sub", "-L", broker_.url() + "/twind/#", "--retained-only", "-W", "1"}).out,
      "");
  for (const char* flag :
       {"--max-qos=2", "--max-packet=10", "--max-publish-rate=-1", "--keep-alive=0s"}) {
    EXPECT_TRUE(refused(run_twind({"run", kiln("kiln", "t"), "--broker", broker_.url(), flag}),
                        {"cannot be used"}));
  }
}

TEST_F(AnyBroker, AnIdleDaemonIsSilentUntilItHasNews) {
  start({kiln("kiln", "plant/kiln")});
  client().take_all();
  EXPECT_FALSE(client().wait_for(
      kStatus,
      [](const ingest::Message& status) { return Json::parse(status.payload).at("lag") == 0; },
      std::chrono::seconds(3)));
  EXPECT_THAT(client().take_all(), testing::IsEmpty());
  client().publish("plant/kiln", "40");
  EXPECT_EQ(counts_after(1).at("accepted"), 1);
}

TEST_F(AnyBroker, AWillThatComesLateIsPutRight) {
  start({kiln("kiln", "plant/kiln")});
  client().publish(kStatus, R"({"status":"offline"})", true);
  expect_status("offline");
  expect_status("online");
}

TEST_F(AnyBroker, AResumedSessionIsMarkedOnTheStatusTopicBeforeItIsOnline) {
  const Words command{tested_twind(),
                      "run",
                      "--broker",
                      broker_.url(),
                      kiln("kiln", "plant/kiln"),
                      "--store",
                      folder_.file("store.db")};
  client();
  launch(command);
  expect_status("online");
  daemon_->stop();
  expect_status("offline");
  launch(command);
  const Json marker = Json::parse(client().wait_for(kStatus).value().payload);
  EXPECT_EQ(marker.at("status"), "offline");
  EXPECT_TRUE(marker.contains("resuming"));
  expect_status("online");
}

TEST_F(AnyBroker, OverlappingFiltersFuseAReadingOnce) {
  start({kiln("one", "plant/kiln/+"), kiln("two", "plant/+/telemetry")});
  client().publish("plant/kiln/telemetry", "40");
  client().publish("plant/kiln/other", "not a reading");
  const Json status =
      next(kStatus, [](const Json& one) { return one.at("counts").at("malformed") == 1; });
  EXPECT_EQ(status["counts"]["messages"], 2);
  EXPECT_EQ(status["counts"]["samples"], 2) << "one for each twin";
}

TEST_F(AnyBroker, ReadsItsOwnOutputOnlyWhereAFileNamesIt) {
  const std::string follower = folder_.write("follower.toml", R"(model = "cooling"
id = "follower"
topic = "twind/kiln/state"
time = "time"
[sensors]
T = { field = "/values/T", noise = 0.1 })");
  const std::string greedy = folder_.write("greedy.toml", R"(model = "cooling"
id = "greedy"
topic = "#"
[sensors]
T = { field = "/values/T", noise = 0.1 })");
  start({kiln("kiln", "plant/kiln"), follower, greedy});
  client().publish("plant/kiln", R"({"T": 40})");
  next("twind/follower/state", [](const Json& state) { return state.at("status") == "live"; });
  EXPECT_EQ(ask("greedy", "get").at("status"), "waiting");
}

}  // namespace
}  // namespace twind
