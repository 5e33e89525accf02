// The default timeout follows a signal's own pace from its first sample on.

#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

constexpr double kHour = 3600, kDay = 24 * kHour;

/// When the signal `slow` drops out, if it has samples at these seconds and is watched until `end`.
/// The signal `quick` comes on the same topic, every minute.
std::vector<double> dropouts_of(const std::vector<double>& times, double end) {
  const auto spec = FakeHost::load(
      "model = 'cooling'\nid = 'm'\ntopic = 'p'\n[sensors]\n"
      "slow = { measures = 'T', noise = 1 }\nquick = { measures = 'T', fuse = false }");
  Timeline timeline(make_state(*spec, {"m"}));
  for (int minute = 0; minute * 60 <= end; ++minute) {
    timeline.insert({FakeHost::at(minute * 60), SampleKind::sensor, 1, 20});
  }
  for (const double time : times) timeline.insert({FakeHost::at(time), SampleKind::sensor, 0, 20});
  Notices notices;
  timeline.present(FakeHost::at(end), notices);
  std::vector<double> dropouts;
  for (const Notice& notice : notices) {
    if (notice.kind != NoticeKind::dropout) continue;
    dropouts.push_back(to_seconds(notice.time - FakeHost::kStart));
  }
  return dropouts;
}

TEST(Pace, NoRegularSenderDropsOutAtItsStart) {
  for (const double period : {1.0, kHour, kDay, 7 * kDay}) {
    for (const int burst : {1, 2, 3}) {
      std::vector<double> times;
      for (int turn = 0; turn < 6; ++turn) {
        for (int i = 0; i < burst; ++i) times.push_back(turn * period + i * 0.1);
      }
      EXPECT_THAT(dropouts_of(times, 6 * period), testing::IsEmpty()) << period << " " << burst;
    }
  }
}

TEST(Pace, ADeviceMayReportAtItsStartAndThenOnTheHour) {
  EXPECT_THAT(dropouts_of({0, 90, 90 + kHour, 90 + 2 * kHour}, 4 * kHour), testing::IsEmpty());
}

TEST(Pace, ASignalThatDiesIsCalledOutAsSoonAsItsOwnPaceTells) {
  EXPECT_THAT(dropouts_of({0}, 9 * kDay), testing::ElementsAre(8 * kDay));
  EXPECT_THAT(dropouts_of({0, 1}, 9 * kDay), testing::ElementsAre(8 * kDay + 1));
  EXPECT_THAT(dropouts_of({0, 1, 2, 3}, kHour), testing::ElementsAre(13));
  EXPECT_THAT(dropouts_of({0, kHour, 2 * kHour}, kDay), testing::ElementsAre(12 * kHour));
}

TEST(Pace, AnHourlySignalKeepsAFreshTwinLive) {
  FakeHost host("model = 'cooling'\nid = 'm'\ntopic = 'plant/m'\nsensors.T.noise = 1");
  for (int hour = 0; hour < 4; ++hour) {
    host.send(hour * kHour, hour * kHour, {{"T", 20}});
    host.run_until((hour + 0.9) * kHour);
    EXPECT_EQ(host.ask("get")["status"], "live");
  }
  EXPECT_THAT(host.events(), testing::IsEmpty());
}

}  // namespace
}  // namespace twind::service
