// The service as a Sparkplug host.

#include <gmock/gmock.h>

#include "ingest/sparkplug/payload.hpp"
#include "service/daemon/backlog.hpp"
#include "tests/service/fake_host.hpp"
#include "tests/support/sparkplug_bytes.hpp"

namespace twind::service {
namespace {

namespace pb = sparkplug_bytes;

class SparkplugHost : public testing::Test {
 protected:
  static std::string twin_on(const std::string& topic) {
    return "model = 'cooling'\ntopic = '" + topic +
           "'\n[sensors]\nT = { field = 'Tank/T', noise = 0.1 }";
  }

  void send(double time, const std::string& type, const std::vector<std::string>& metrics) {
    const auto sent = static_cast<std::uint64_t>(1'772'359'200'000 + 1000 * time);
    host_.receive(time,
                  {.topic = "spBv1.0/g/" + type + (type[0] == 'N' ? "/n" : "/n/m"),
                   .payload = pb::payload(sent, type == "NDEATH" ? 0 : seq_++ % 256, metrics)});
  }

  void give_birth(double time, std::uint64_t session = 0, std::uint64_t alias = 1) {
    seq_ = 0;
    send(time, "NBIRTH", {pb::session(session)});
    send(time, "DBIRTH", {pb::named("Tank/T") + pb::alias(alias) + pb::typed(10) + pb::real(20)});
  }

  void send_data(double time) { send(time, "DDATA", {pb::alias(1) + pb::real(20)}); }

  std::string status_at(double time) {
    host_.run_until(time);
    return host_.on("twind/m/state").back()["signals"]["T"]["status"];
  }

  std::ptrdiff_t requests_by(double time) {
    host_.run_until(time);
    return std::ranges::count(host_.published, "spBv1.0/g/NCMD/n", &ingest::Message::topic);
  }

  std::shared_ptr<const TwinSpec> spec_ = FakeHost::load(twin_on("spBv1.0/g/DDATA/n/{id}"));
  FakeHost host_{std::vector{spec_}};
  std::uint64_t seq_ = 0;
};

TEST_F(SparkplugHost, ANamedNodeIsAskedForItsBirthAtTheStart) {
  ASSERT_EQ(requests_by(0), 1);
  ingest::sparkplug::Payload request;
  ASSERT_TRUE(request.parse(host_.published.back().payload));
  EXPECT_EQ(request.metrics.at(0).name, "Node Control/Rebirth");
  EXPECT_EQ(request.metrics.at(0).real, 1);
  give_birth(1);
  for (int i = 2; i < 600; ++i) send_data(i);
  EXPECT_EQ(requests_by(700), 1);
  EXPECT_EQ(host_.counts().accepted, 599);
}

TEST_F(SparkplugHost, SilenceIsNoDropoutButADeathIs) {
  give_birth(1, 3);
  for (int i = 2; i < 20; ++i) send_data(i);
  send(500, "NDEATH", {pb::session(2)});
  EXPECT_EQ(status_at(600), "ok");
  send(600, "NDEATH", {pb::session(3)});
  EXPECT_EQ(status_at(600), "predicted");
  give_birth(700, 4);
  EXPECT_EQ(status_at(700), "ok");
  send(701, "DDEATH", {});
  EXPECT_EQ(status_at(701), "predicted");
  EXPECT_THAT(host_.events(), testing::ElementsAre("dropout T", "recovered T", "dropout T"));
}

TEST_F(SparkplugHost, BadQualityIsADropoutThatHistoryDoesNotEnd) {
  give_birth(1);
  send(5, "DDATA", {pb::alias(1) + pb::real(20) + pb::quality(0)});
  send(6, "DDATA",
       {pb::alias(1) + pb::real(20) + pb::historical() + pb::stamped(1'772'359'203'000)});
  EXPECT_EQ(status_at(7), "predicted");
  EXPECT_EQ(host_.counts().accepted, 2);
  send_data(8);
  EXPECT_EQ(status_at(8), "ok");
}

TEST_F(SparkplugHost, AGapThatIsNotFilledBringsARequest) {
  give_birth(1);
  for (const std::uint64_t seq : {3, 2, 4}) {
    seq_ = seq;
    send_data(10 + static_cast<double>(seq) / 10);
  }
  EXPECT_EQ(requests_by(20), 1);
  ++seq_;
  send_data(20);
  EXPECT_EQ(requests_by(21.9), 1);
  EXPECT_EQ(requests_by(22.1), 2);
}

TEST_F(SparkplugHost, ANodeThatNeverAnswersIsAskedEverMoreSeldom) {
  for (int i = 1; i < 3600; ++i) send_data(i);
  EXPECT_THAT(requests_by(3600), testing::AllOf(testing::Gt(10), testing::Lt(20)));
  EXPECT_EQ(host_.counts().samples, 0);
}

TEST_F(SparkplugHost, AliasesAndDeathsOutlastAReload) {
  give_birth(1);
  host_.service.reload({spec_});
  send_data(2);
  EXPECT_EQ(host_.counts().accepted, 2);
  send(3, "DDEATH", {});
  host_.service.reload({spec_});
  EXPECT_EQ(status_at(5), "predicted");
}

TEST_F(SparkplugHost, AfterAnAbsenceAnAliasIsNotTrustedAndASilentNodeIsOut) {
  give_birth(1);
  host_.run_until(100);
  host_.service.introduce();
  seq_ = 40;
  send_data(101);
  EXPECT_EQ(host_.counts().accepted, 1);
  EXPECT_EQ(status_at(129), "ok");
  EXPECT_EQ(status_at(132), "predicted");
}

TEST_F(SparkplugHost, ATwinEqualsOneThatIsFedJson) {
  FakeHost json(twin_on("plant/{id}"));
  give_birth(1);
  json.send(1, 1, {{"Tank/T", 20}});
  for (int i = 2; i < 50; ++i) {
    send(i, "DDATA", {pb::alias(1) + pb::real(20 + 0.1 * std::sin(i))});
    json.send(i, i, {{"Tank/T", 20 + 0.1 * std::sin(i)}});
  }
  EXPECT_EQ(host_.ask("get"), json.ask("get"));
}

class SparkplugLevel : public SparkplugHost {
 protected:
  SparkplugLevel() {
    host_.service.reload({FakeHost::load(R"(model = "level_and_trend"
topic = "spBv1.0/g/DDATA/n/m"
sensors.level = { field = "{id}/L" })")});
  }

  /// Thirty noisy values in six seconds, the first of them in a birth.
  void rise(double slope) {
    for (int i = 0; i < 30; ++i) {
      level_ = 50 + slope * 0.2 * i + 0.1 * std::sin(i * i);
      send(1 + 0.2 * i, i == 0 ? "DBIRTH" : "DDATA", {pb::named("m/L") + pb::real(level_)});
    }
  }

  double level_at(double time) {
    host_.run_until(time);
    return host_.ask("get")["values"]["level"];
  }

  double level_ = 0;
};

TEST_F(SparkplugLevel, AStepThatIsSentOnceIsTakenUp) {
  rise(0);
  send(7, "DDATA", {pb::named("m/L") + pb::real(80)});
  EXPECT_NEAR(level_at(30), 80, 0.5);
  EXPECT_NEAR(level_at(3600), 80, 0.5);
  EXPECT_THAT(host_.events(), testing::Not(testing::Contains("sensor_fault level")));
}

TEST_F(SparkplugLevel, ASilenceEndsARise) {
  rise(1);
  EXPECT_NEAR(level_at(30), level_, 0.5);
  EXPECT_NEAR(level_at(3600), level_, 0.5);
  send(3600, "DDATA", {pb::named("m/L") + pb::real(60)});
  EXPECT_NEAR(level_at(3640), 60, 0.5);
}

TEST_F(SparkplugLevel, AnInstanceThatABirthLacksIsOutAndDoesNotStand) {
  rise(1);
  send(7, "DBIRTH", {pb::named("other/L") + pb::real(1)});
  EXPECT_GT(level_at(60), 100);
  EXPECT_THAT(host_.events(), testing::ElementsAre("dropout level"));
}

TEST_F(SparkplugHost, ABirthAfterADeathHoldsThoughItsClockWasSetBack) {
  host_.service.reload(
      {FakeHost::load(twin_on("spBv1.0/g/DDATA/n/{id}") + "\n[inputs]\nambient = {}")});
  send(10, "DBIRTH", {pb::named("ambient") + pb::real(12)});
  send(11, "DDEATH", {});
  send(12, "DBIRTH", {pb::named("ambient") + pb::real(6) + pb::stamped(1'772'359'209'000)});
  EXPECT_EQ(host_.ask("get")["values"]["ambient"], 6);
}

TEST(SparkplugFlood, ABirthIsNeverThinnedAway) {
  Backlog backlog;
  const auto offer = [&](int second, const std::string& type) {
    return backlog.add({{.topic = "spBv1.0/g/" + type + "/n", .arrival = FakeHost::at(second)}},
                       {});
  };
  offer(0, "NDATA");
  offer(1, "NDATA");
  EXPECT_EQ(offer(2, "NDATA"), 1);
  EXPECT_EQ(offer(3, "NBIRTH"), 0);
  EXPECT_EQ(offer(4, "NDEATH"), 0);
}

}  // namespace
}  // namespace twind::service
