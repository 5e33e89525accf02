#include "sim_core/base/local_clock.hpp"

#include <gtest/gtest.h>

#include "sim_core/base/random.hpp"

namespace twind {
namespace {

void expect_the_calendars_answer(Time time, absl::TimeZone zone) {
  const auto local = zone.At(absl::FromUnixNanos(time.time_since_epoch().count()));
  const double seconds = 3600 * local.cs.hour() + 60 * local.cs.minute() + local.cs.second();
  const LocalClock clock(time, zone);
  ASSERT_EQ(clock.hour, (seconds + absl::ToDoubleSeconds(local.subsecond)) / 3600) << local.cs;
  ASSERT_EQ(clock.weekday, 1 + static_cast<int>(absl::GetWeekday(local.cs))) << local.cs;
}

// Clocks in St John's change in the middle of an hour of UTC, and on Lord Howe by half an hour.
TEST(LocalClock, AgreesWithTheCalendarInAnyOrderRoundEachChangeOfClocks) {
  Random random(1);
  for (const char* name : {"Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    absl::Time change = absl::FromCivil(absl::CivilYear(1890), zone);
    for (absl::TimeZone::CivilTransition next;
         zone.NextTransition(change, &next) && next.to.year() < 2040;) {
      change = zone.At(next.to).trans;
      const Time at(Duration(absl::ToUnixNanos(change)));
      for (int i = 0; i < 20; ++i) {
        expect_the_calendars_answer(at + from_seconds(random.uniform(-7200, 7200)),
                                    i % 5 == 0 ? absl::UTCTimeZone() : zone);
      }
      for (const Time time : {at - Duration(1), at, Time::min(), Time::max()})
        expect_the_calendars_answer(time, zone);
    }
    EXPECT_GT(change, absl::FromCivil(absl::CivilYear(2020), zone));
  }
}

}  // namespace
}  // namespace twind
