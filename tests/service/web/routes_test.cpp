#include "service/web/routes.hpp"

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Listener : HttpStream {
  void send(std::string_view more) override { text += more; }
  std::string text;
};

/// A service on a fake clock, and its routes.
class Served : public FakeHost {
 public:
  using FakeHost::FakeHost;

  HttpReply call(const std::string& method, const std::string& path, const std::string& query = "",
                 const std::string& body = "") {
    HttpReply reply{0};
    routes.serve({method, path, query, body}, [&](HttpReply given) { reply = std::move(given); });
    return reply;
  }

  Json get(const std::string& path, const std::string& query = "") {
    return Json::parse(call("GET", path, query).body);
  }

  std::shared_ptr<Listener> listen(const std::string& path, const std::string& query = "") {
    auto listener = std::make_shared<Listener>();
    const HttpReply reply = call("GET", path, query);
    listener->text = reply.body;
    reply.go_on(listener);
    return listener;
  }

  /// Ten readings a second of a motor at 12 V. That of tenth `wild` is far off.
  void spin(int from, int to, int wild = -1) {
    for (int tenth = 10 * from; tenth < 10 * to; ++tenth) {
      const double time = tenth / 10.0;
      const double speed = 171.4 * (1 - std::exp(-3.5 * time)) + 2 * Random(tenth).normal();
      send(time, time, {{"voltage", 12}, {"speed", tenth == wild ? 900 : speed}});
    }
  }

  void publish(ingest::Message message) override {
    routes.sent(message);
    FakeHost::publish(std::move(message));
  }
  void reported(const Twin& twin, Time time, const Report& report) override {
    routes.published(twin, time, report);
  }
  void admitted(const std::string& id, const Sample& sample) override {
    routes.admitted(id, sample);
  }
  void announced(const std::string& id, const Notice& notice) override {
    routes.announced(id, notice);
  }

  bool submit(const Job& job) override {
    if (!holds_jobs) return FakeHost::submit(job);
    held.push_back(job);
    return true;
  }

  TimeSlice::Clock work_clock() const override { return processor; }

  TimeSlice::Clock processor = nullptr;
  bool holds_jobs = false;
  std::vector<Job> held;
  bool connected = true;
  Routes routes{service, *this, [this] { return connected; }};
};

std::string iso(double seconds) { return ingest::format_time(FakeHost::at(seconds)); }

TEST(Api, AnswersAsRequestsOverMqttAre) {
  Served site;
  site.spin(0, 2);
  EXPECT_EQ(site.get("/api/twins/m/state"), site.ask("get"));
  EXPECT_EQ(site.get("/api/twins/m/info"), site.on("twind/m/info").back());
  EXPECT_EQ(site.get("/api/twins/m/history", "step=0.5&from=2026-03-01T10%3A00%3A01Z"),
            site.ask("history", R"({"step": 0.5, "from": "2026-03-01T10:00:01Z"})"));
  const std::string question = R"({"horizon": 1, "step": 1, "members": 4, "seed": 1})";
  EXPECT_EQ(Json::parse(site.call("POST", "/api/twins/m/forecast", "", question).body),
            site.ask("forecast", question));
  const std::string setting = R"({"values": {"load": 0.01}})";
  EXPECT_EQ(site.call("POST", "/api/twins/m/set", "", setting).status, 403);
  site.service.allow_set();
  EXPECT_EQ(site.call("POST", "/api/twins/m/set", "", setting).status, 200);
}

TEST(Api, AMistakeGetsItsStatusAndAnError) {
  Served site;
  const std::vector<std::tuple<std::string, std::string, std::string, unsigned>> cases{
      {"GET", "/api/twins/x/state", "", 404},
      {"GET", "/api/twins/x/chart", "", 404},
      {"GET", "/api/twins/m/what", "", 404},
      {"GET", "/../CMakeLists.txt", "", 404},
      {"GET", "/api/twins/m/set", "", 405},
      {"POST", "/metrics", "", 405},
      {"POST", "/api/twins/m/forecast", "", 400},
      {"GET", "/api/twins/%f/info", "", 400},
      {"GET", "/api/twins", "limit=-1", 400},
      {"GET", "/api/twins", "show=some", 400},
      {"GET", "/api/twins/m/chart", "points=0", 400},
      {"GET", "/api/twins/m/history", "form=1", 400}};
  for (const auto& [method, path, query, status] : cases) {
    const HttpReply reply = site.call(method, path, query);
    EXPECT_EQ(reply.status, status) << path << '?' << query;
    EXPECT_TRUE(Json::parse(reply.body).contains("error")) << path;
  }
}

TEST(Api, TheFleetIsSearchedFilteredAndPaged) {
  Served site(
      "model = 'dc_motor'\ntopic = 'plant/{id}'\ninputs.voltage = {}\n"
      "sensors.speed.noise = 2\nalarms.fast.when = 'speed > 100'");
  site.send(0, 0, {{"voltage", 0}, {"speed", 0}}, "plant/Pump 1");
  site.send(0, 0, {{"voltage", 12}, {"speed", 171}}, "plant/pump 2");
  site.send(0, 0, {{"speed", 0}}, "plant/fan");
  site.run_until(0.5);
  const auto ids = [&](const std::string& query) {
    std::vector<std::string> found;
    const Json reply = site.get("/api/twins", query);
    for (const Json& twin : reply["twins"]) found.push_back(twin["id"]);
    return found;
  };
  EXPECT_THAT(ids("search=PUMP+"), ElementsAre("Pump 1", "pump 2"));
  EXPECT_THAT(ids("offset=1&limit=1"), ElementsAre("fan"));
  EXPECT_THAT(ids("show=degraded"), ElementsAre("fan"));
  EXPECT_EQ(site.get("/api/twins", "show=alarms")["twins"], Json::parse(R"([{"id": "pump 2",
      "model": "dc_motor", "status": "live", "age": 0.5, "alarms": ["fast"], "unjudged": []}])"));
  EXPECT_EQ(site.get("/api/twins/pump%202/state")["id"], "pump 2");
  EXPECT_THAT(site.call("GET", "/metrics").body,
              testing::AllOf(HasSubstr("\ntwind_twins{status=\"live\"} 2\n"),
                             HasSubstr("\ntwind_samples_total{outcome=\"accepted\"} 5\n"),
                             testing::Not(HasSubstr("pump"))));
}

TEST(Api, TheFleetAndTheMetricsTellOfUnjudgedAlarms) {
  Served site(
      "model = 'dc_motor'\ntopic = 'plant/{id}'\ninputs.voltage = {}\n"
      "sensors.speed.noise = 2\nalarms.low.when = 'voltage < 5'");
  site.send(0, 0, {{"voltage", 12}, {"speed", 171}}, "plant/pump");
  site.send(0, 0, {{"speed", 0}}, "plant/fan");
  site.run_until(0.5);
  const Json fleet = site.get("/api/twins", "show=unjudged");
  EXPECT_EQ(fleet["unjudged"], 1);
  EXPECT_EQ(fleet["twins"], Json::parse(R"([{"id": "fan", "model": "dc_motor",
      "status": "degraded", "age": 0.5, "alarms": [], "unjudged": ["low"]}])"));
  EXPECT_THAT(site.call("GET", "/metrics").body, HasSubstr("\ntwind_unjudged_alarms 1\n"));
}

TEST(Api, AForecastIsCancelledWhenItsClientLeaves) {
  Served site;
  site.spin(0, 1);
  site.holds_jobs = true;
  std::vector<unsigned> replies;
  const auto ask = [&](const std::stop_source& client) {
    site.routes.serve({.method = "POST",
                       .path = "/api/twins/m/forecast",
                       .body = R"({"horizon": 1, "members": 2})",
                       .abandoned = client.get_token()},
                      [&](const HttpReply& reply) { replies.push_back(reply.status); });
  };
  const std::stop_source leaves, stays;
  ask(leaves);
  ask(stays);
  leaves.request_stop();
  ask(leaves);
  ASSERT_EQ(site.held.size(), 2U);
  EXPECT_TRUE(*site.held[0].cancelled);
  for (const Job& job : site.held) {
    job.work();
    job.done();
  }
  stays.request_stop();
  EXPECT_THAT(replies, ElementsAre(429, 429, 200));
  EXPECT_EQ(site.counts().forecasts_cancelled, 2);
  EXPECT_EQ(site.counts().forecasts, 1);
}

TEST(Api, AChartReachesBackPastTheWindowWithWhatWentWrong) {
  Served site;
  site.spin(0, 20, 55);
  site.spin(25, 100, 985);
  const Json chart = site.get("/api/twins/m/chart", "points=100");
  EXPECT_EQ(chart["time"].front(), iso(0));
  EXPECT_EQ(chart["time"].back(), iso(99.9));
  EXPECT_GT(chart["settled"], iso(30));
  EXPECT_LE(chart["time"].size(), 102);
  EXPECT_NEAR(chart["values"]["speed"].back().get<double>(), 171.4, 1);
  EXPECT_EQ(chart["dropouts"].at(1),
            Json({{"signal", "speed"}, {"from", iso(19.9)}, {"to", iso(25)}}));
  const Json& speed = chart["readings"]["speed"];
  std::vector<std::string> refused;
  for (std::size_t i = 0; i < speed["time"].size(); ++i) {
    if (speed["refused"][i] == true) refused.push_back(speed["time"][i]);
  }
  EXPECT_THAT(refused, ElementsAre(iso(5.5), iso(98.5)));
  EXPECT_EQ(chart["counts"]["accepted"], 1900);
  EXPECT_EQ(chart["counts"]["gated"], 2);
  EXPECT_EQ(site.get("/api/twins/m/chart", "since=" + iso(95))["time"].front(), iso(95));
}

TEST(Api, ATwinThatIsSlowToReplayIsChartedFromItsTrail) {
  Served site;
  site.spin(0, 3);
  EXPECT_GT(site.get("/api/twins/m/chart")["time"].size(), 100);
  site.processor = [] {
    static Duration used;
    return used += std::chrono::seconds(1);
  };
  EXPECT_EQ(site.get("/api/twins/m/chart")["time"].back(), iso(2));
}

TEST(Api, ADropoutThatLateReadingsUndoLeavesTheChart) {
  Served site;
  site.spin(0, 3);
  site.run_until(5);
  EXPECT_EQ(site.get("/api/twins/m/chart")["dropouts"].size(), 2);
  for (int i = 30; i <= 50; ++i) site.send(5, i / 10.0, {{"voltage", 12}, {"speed", 170 + i % 3}});
  site.spin(5, 7);
  EXPECT_THAT(site.get("/api/twins/m/chart")["dropouts"], testing::IsEmpty());
}

TEST(Api, ATrailStaysWithinItsLimit) {
  Served site;
  Recent recent;
  const Twin& twin = *site.service.find("m");
  for (int i = 0; i < 30'000; ++i)
    recent.admitted(twin, {FakeHost::at(i), SampleKind::input, 0, 1});
  const std::vector<Sample>& kept = recent.trail_of(twin).readings[0];
  EXPECT_LE(kept.size(), Recent::kMostEntries);
  EXPECT_EQ(kept.front().time, FakeHost::at(0));
  EXPECT_EQ(kept[kept.size() - 900].time, FakeHost::at(29'100));
}

TEST(Api, AStreamCarriesWhatItsClientAskedFor) {
  Served site;
  const auto one = site.listen("/api/twins/m/stream"), all = site.listen("/api/stream");
  const auto quiet = site.listen("/api/stream", "only=status");
  EXPECT_THAT(one->text, testing::AllOf(HasSubstr("event: info\n"), HasSubstr("event: state\n")));
  one->text = all->text = quiet->text = "";
  site.spin(0, 1);
  site.run_until(3);
  EXPECT_THAT(all->text,
              HasSubstr("event: state\ndata: " + site.on("twind/m/state").back().dump() + "\n\n"));
  EXPECT_THAT(all->text, HasSubstr("event: event\n"));
  EXPECT_EQ(one->text, all->text);
  EXPECT_EQ(quiet->text, "");
  site.routes.beat();
  EXPECT_THAT(quiet->text, testing::StartsWith("event: status\n"));

  std::vector<std::shared_ptr<Listener>> crowd;
  while (crowd.size() + 3 < Streams::kMost) crowd.push_back(site.listen("/api/stream"));
  EXPECT_EQ(site.call("GET", "/api/stream").status, 503);
  crowd.pop_back();
  EXPECT_EQ(site.call("GET", "/api/stream").status, 200);
}

TEST(Api, ServesThePageAndTheProbes) {
  Served site;
  EXPECT_THAT(site.call("GET", "/").body, HasSubstr("<title>"));
  EXPECT_THAT(site.call("GET", "/dygraph.js").type, HasSubstr("javascript"));
  EXPECT_EQ(site.call("GET", "/readyz").status, 200);
  site.connected = false;
  EXPECT_EQ(site.call("GET", "/readyz").status, 503);
  EXPECT_EQ(site.call("GET", "/healthz").status, 200);
}

TEST(Api, AStoreThatCannotBeReadIsOurFaultAndNotTheClients) {
  struct Unreadable : Served {
    PastReader read_past(const PastQuery& /*query*/) override {
      return []() -> StoredPast { throw std::runtime_error("disk I/O error"); };
    }
  } served;
  served.spin(0, 2);
  const HttpReply reply = served.call("GET", "/api/twins/m/history");
  EXPECT_EQ(reply.status, 500);
  EXPECT_THAT(reply.body, HasSubstr("disk I/O error"));
  EXPECT_EQ(served.call("GET", "/api/twins/m/history", "step=-1").status, 400);
}

}  // namespace
}  // namespace twind::service
