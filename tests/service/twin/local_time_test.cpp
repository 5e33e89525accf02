#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Its present is 10:00 UTC on 1 March 2026.
class Meter : public FakeHost {
 public:
  explicit Meter(const std::string& keys)
      : FakeHost("model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\ninputs.load = {}\n" + keys,
                 "inputs.load = 0\nstates.used.rate = 'load'") {
    send(0, 0, {{"load", 0}});
  }

  Json until(const std::string& time) {
    const Json reply = ask("forecast", Json{{"until", time}, {"members", 1}}.dump());
    return reply.contains("error") ? reply["error"] : reply["after"].back();
  }
};

TEST(LocalTime, ATimeWithNoZoneIsInTheTwins) {
  Meter meter("zone = 'Asia/Kolkata'");
  EXPECT_EQ(meter.until("2026-03-01T16:00:00"), 1800);
  EXPECT_EQ(meter.until("2026-03-01T16:00:00Z"), 6 * 3600);
  EXPECT_EQ(meter.until("1772359260"), 60);
  const Json planned = meter.ask("forecast", R"({"horizon": "1h", "members": 1,
      "plan": [{"at": "2026-03-01 16:20", "values": {"load": 1}}]})");
  EXPECT_NEAR(planned["values"]["used"]["mean"].back(), 600, 1e-6);
  meter.run_until(5);
  EXPECT_EQ(meter.ask("history", R"({"from": "2026-03-01T15:30:01", "to": "2026-03-01T15:30:02",
                                     "step": 1})")["time"],
            Json({"2026-03-01T10:00:01.000Z", "2026-03-01T10:00:02.000Z"}));
  EXPECT_EQ(Meter("").until("2026-03-01T16:00:00"), 6 * 3600);
}

TEST(LocalTime, SoIsOneInTheTwinFile) {
  Meter meter("zone = '-05:00'\nforecasts.shift = { until = 2026-03-01T06:00:00, every = '1s' }");
  meter.run_until(2);
  const Json reply = meter.on("twind/m/forecasts/shift").back();
  EXPECT_NEAR(reply["after"].back(), 3599, 1);
}

TEST(LocalTime, WithNoZoneOfItsOwnATwinGoesByItsStamps) {
  EXPECT_EQ(Meter("time.zone = '+02:00'").until("2026-03-01T13:00:00"), 3600);
  Meter mixed("sensors.used = { noise = 1, time.zone = '+02:00' }");
  EXPECT_THAT(mixed.until("2026-03-01T13:00:00").dump(), HasSubstr("several zones"));
  EXPECT_EQ(mixed.until("2026-03-01T13:00:00+02:00"), 3600);
}

TEST(LocalTime, OneThatTheClocksSkipOrRepeatIsRefused) {
  Meter meter("zone = 'Europe/Berlin'");
  EXPECT_THAT(
      meter.until("2026-10-25T02:30:00").dump(),
      AllOf(HasSubstr("twice"), HasSubstr("T02:30:00+02:00"), HasSubstr("T02:30:00+01:00")));
  EXPECT_THAT(meter.until("2026-03-29T02:30:00").dump(), HasSubstr("skip"));
}

}  // namespace
}  // namespace twind::service
