// Rounding and the calendar make rates jump, and no step may pass over a jump.

#include <cmath>

#include "tests/sim_core/dynamics/journey.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

double integral_of(const std::string& rate, Duration until, absl::TimeZone zone = {}) {
  return Journey("states.x.rate = '1'\nstates.y.rate = '" + rate + "'", {}, zone).at(until, "y");
}

TEST(Staircases, OfTimeHaveTheirExactAreas) {
  EXPECT_NEAR(integral_of("mod(t, 3600) < 2", 48h), 96, 1e-5);
  EXPECT_NEAR(integral_of("floor(t/10)", 100s), 450, 1e-5);
  EXPECT_NEAR(integral_of("ceil(5 - t/10)", 100s), 50, 1e-5);
  EXPECT_NEAR(integral_of("round(t/10 - 2)", 100s), 300, 1e-5);
  EXPECT_NEAR(integral_of("mod(hour, 6) < 0.5", 24h), 7200, 1e-4);
}

TEST(Staircases, OfAStateHaveTheirAreas) {
  EXPECT_NEAR(integral_of("floor(x/10)", 100s), 450, 1e-3);
  EXPECT_NEAR(integral_of("mod(x, 10)", 100s), 500, 1e-3);
}

// Time 0 is the start of a Thursday in UTC.
TEST(Staircases, TheWeekdayTurnsAtLocalMidnight) {
  EXPECT_NEAR(integral_of("weekday", 168h), 28 * 86'400, 1e-3);
  EXPECT_NEAR(integral_of("weekday == 4", 48h), 86'400, 1e-4);
  EXPECT_NEAR(integral_of("weekday == 4", 48h, absl::FixedTimeZone(7200)), 79'200, 1e-4);
  Journey journey(
      "states.n = 0\nevents.weekend = { when = 'weekday == 6', set = { n = 'n + 1' } }");
  EXPECT_EQ(journey.at(400h, "n"), 3);
  EXPECT_NEAR(journey.firings.at(0), 2 * 86'400, 1e-6);
}

}  // namespace
}  // namespace twind
