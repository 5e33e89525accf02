#include "service/web/chart/chart.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "service/store/peak_rows.hpp"
#include "service/web/routes.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

/// A service whose store, if it has one, holds `past`.
struct Charted : FakeHost {
  using FakeHost::FakeHost;

  Json chart(const std::string& query) {
    Json reply;
    routes.serve({"GET", "/api/twins/m/chart", query, ""},
                 [&](const HttpReply& given) { reply = Json::parse(given.body); });
    return reply;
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
  PastReader read_past(const PastQuery& /*query*/) override { return past; }

  PastReader past;
  Routes routes{service, *this, [] { return true; }};
};

std::string stamp_at(double seconds) { return ingest::format_time(FakeHost::at(seconds)); }

std::pair<double, double> extremes_of(const Json& column) {
  const auto [low, high] = std::ranges::minmax(column.get<std::vector<double>>());
  return {low, high};
}

TEST(ChartReply, KeepsPeaksFromMemoryAndFromTheWindowHoweverFewItsPoints) {
  Charted site(
      "model = 'dc_motor'\nid = 'm'\ntopic = 'plant/m'\ninputs.voltage = {}\n"
      "sensors.speed = { fuse = false }\nsync = { rollback = 10 }");
  for (int second = 0; second < 11000; ++second) {
    const double voltage = second == 101 ? 40 : 12, speed = second == 333 ? -7 : 171;
    site.send(second, second, {{"voltage", voltage}, {"speed", speed}}, "plant/m");
    if (second != 10995) continue;
    site.send(10995.5, 10995.31, {{"voltage", -3}}, "plant/m");
    site.send(10995.5, 10995.32, {{"voltage", 12}, {"speed", 999}}, "plant/m");
  }
  for (const char* query : {"points=4", "points=50", "points=5000"}) {
    const Json chart = site.chart(query);
    EXPECT_EQ(extremes_of(chart["values"]["voltage"]), std::pair(-3.0, 40.0)) << query;
    EXPECT_EQ(extremes_of(chart["readings"]["speed"]["value"]), std::pair(-7.0, 999.0)) << query;
    EXPECT_EQ(chart["thinned"], true);
  }
  EXPECT_LE(site.chart("points=50")["time"].size(), 54);
  const Json close = site.chart("span=3s&until=" + stamp_at(10900));
  EXPECT_EQ(close["readings"]["speed"]["time"],
            Json({stamp_at(10897), stamp_at(10898), stamp_at(10899), stamp_at(10900)}));
  EXPECT_EQ(close["thinned"], false);
  EXPECT_TRUE(site.chart("span=3s&since=" + stamp_at(1)).contains("error"));
}

TEST(ChartReply, APeakBetweenTwoPublishedStatesOutlastsTheWindow) {
  Charted site;
  for (int tick = 0; tick < 250; ++tick) {
    const double time = tick / 50.0,
                 speed = 171.4 * (1 - std::exp(-3.5 * std::max(0.0, time - 2.2)));
    site.send(time, time, {{"voltage", tick < 110 ? 0 : 12}, {"speed", speed + std::sin(tick)}});
  }
  const double peak = extremes_of(site.chart("")["values"]["current"]).second;
  EXPECT_GT(peak, 5);
  for (int second = 5; second < 60; ++second) {
    site.send(second, second, {{"voltage", 12}, {"speed", 170 + second % 3}});
  }
  const Json later = site.chart("points=20");
  EXPECT_GT(later["settled"], stamp_at(5));
  EXPECT_NEAR(extremes_of(later["values"]["current"]).second, peak, 0.3);
}

TEST(ChartReply, TakesOlderRowsEventsAndDropoutsFromTheStore) {
  Charted site;
  site.send(0, 0, {{"voltage", 12}, {"speed", 0}});
  const auto at = [](double seconds) { return FakeHost::at(seconds); };
  StoredPast stored{
      {{std::make_shared<std::vector<Quantity>>(1, Quantity{"voltage", "V", "input"}), {}}},
      {{at(-9000), NoticeKind::dropout, "speed", "nothing from speed for 2 min"},
       {at(-500), NoticeKind::recovered, "speed", "speed is back"},
       {at(-400), NoticeKind::alarm, "hot", "undone"},
       {at(-400), NoticeKind::retracted, "hot", "", NoticeKind::alarm}}};
  for (int second = -3000; second < 0; ++second) {
    stored.chunks[0].rows.add(at(second), {second == -777 ? 50.0 : 12.0}, {0});
  }
  site.past = [&] { return stored; };
  const Json chart = site.chart("points=20&since=" + stamp_at(-3000));
  EXPECT_EQ(extremes_of(chart["values"]["voltage"]).second, 50);
  EXPECT_EQ(
      chart["dropouts"],
      Json::array({{{"signal", "speed"}, {"from", stamp_at(-9120)}, {"to", stamp_at(-500)}}}));
  EXPECT_EQ(chart["events"].size(), 1);
  EXPECT_EQ(site.chart("span=10s")["events"].size(), 2);
  EXPECT_THAT(site.chart("store=0")["events"], testing::IsEmpty());

  site.past = []() -> StoredPast { throw std::runtime_error("disk I/O error"); };
  EXPECT_EQ(site.chart("")["warning"], "disk I/O error");
  EXPECT_THAT(site.chart("")["time"], testing::Not(testing::IsEmpty()));
}

TEST(ChartReply, AFlappingLinkDoesNotPushAnAlarmOut) {
  Happenings happenings;
  happenings.add({FakeHost::at(0), NoticeKind::dropout, "dead"});
  happenings.add({FakeHost::at(0), NoticeKind::alarm, "hot"});
  for (int second = 1; second < 200; ++second) {
    happenings.add(
        {FakeHost::at(second), second % 2 ? NoticeKind::dropout : NoticeKind::recovered, "speed"});
    happenings.limit_to(10);
  }
  EXPECT_EQ(happenings.events.size(), 10);
  EXPECT_EQ(happenings.events.front().subject, "hot");
  EXPECT_EQ(happenings.outages.size(), 10);
  EXPECT_EQ(happenings.outages.front().signal, "dead");
}

TEST(StoredPeaks, AThinnedMinuteKeepsItsPeaksButNotItsNoise) {
  PastChunk fine{std::make_shared<std::vector<Quantity>>(2), {}};
  for (int second = 0; second < 180; ++second) {
    const double level = second == 70 ? 9 : second == 95 ? -4 : 1;
    fine.rows.add(FakeHost::at(second), {level, std::sin(second)}, {0.1, 1});
  }
  std::vector<double> seconds;
  for (const Time time : thinned_to_minutes(fine, kDawn).times) {
    seconds.push_back(to_seconds(time - FakeHost::at(0)));
  }
  EXPECT_THAT(seconds, testing::ElementsAre(0, 60, 70, 95, 120));
}

}  // namespace
}  // namespace twind::service
