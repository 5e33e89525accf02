#include <cmath>

#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {
namespace {

using testing::HasSubstr;

const char* const kTank = R"(
[parameters]
k = { value = 0.5, min = 0, max = 1 }
first = 3
[inputs]
flow = 0
[states]
level = { value = "2*first", rate = "flow - k" }
)";

TEST(Filter, AMeasuredStateWithNoSdStartsFromItsFirstReading) {
  BenchTwin twin("dc_motor");
  twin.sensor("speed", 2);
  EXPECT_FALSE(twin.report().started);
  twin.take(7, 0, 171);
  EXPECT_EQ(twin.value("speed"), 171);
  EXPECT_EQ(twin.sd("speed"), 2);
}

TEST(Filter, AStateThatOnlyAnOutputShowsStartsInDoubt) {
  for (const double noise : {0.1, 0.0}) {
    BenchTwin twin("states.x = { value = 1, rate = '-x/1000' }\noutputs.y = 'exp(x/5)'");
    twin.tune("x", {.drift = 0}).sensor("y", noise);
    Random random(1);
    for (int i = 0; i < 100; ++i) {
      const double truth = 20 * std::exp(-i / 1000.0);
      twin.take(i, 0, std::exp(truth / 5) + 0.1 * random.normal());
      ASSERT_NEAR(twin.value("x"), truth, 4 * twin.sd("x")) << i;
    }
    EXPECT_LT(twin.sd("x"), 0.005);
    EXPECT_THAT(twin.notices, testing::IsEmpty());
  }
}

TEST(Filter, AStartThatRestsOnALearnedParameterSharesItsDoubt) {
  BenchTwin twin(kTank);
  twin.tune("first", {.value = 4, .sd = 1}).tune("level", {.sd = 0}).sensor("level", 1e-3);
  EXPECT_EQ(twin.value("level"), 8);
  EXPECT_EQ(twin.sd("level"), 2);
  twin.take(0, 0, 10);
  EXPECT_NEAR(twin.value("first"), 5, 1e-6);
}

TEST(Filter, TheErrorOfANoisyInputLastsAsLongAsItsSample) {
  BenchTwin twin(kTank);
  twin.input("flow", 0.1);
  twin.take(0, 0, 1);
  twin.take(3, 0, 1);
  twin.take(7, 0, 1);
  EXPECT_NEAR(twin.sd("level"), 0.1 * std::hypot(3, 4), 1e-9);
}

TEST(Filter, ALearnedParameterStaysStrictlyInsideItsBounds) {
  for (const double slope : {2.0, -5.0}) {  // Either needs a k outside 0..1.
    BenchTwin twin(kTank);
    twin.tune("k", {.sd = 1, .drift = 0.1}).sensor("level", 0.01, std::nullopt);
    for (int i = 0; i < 3000; ++i) {
      twin.take(i, 0, slope * i);
      ASSERT_GT(twin.value("k"), 0);
      ASSERT_LT(twin.value("k"), 1);
    }
    EXPECT_NEAR(twin.value("k"), slope > 0 ? 0 : 1, 1e-6);
  }
}

TEST(Filter, AReferenceIsScoredAndChangesNothing) {
  BenchTwin twin(kTank);
  twin.tune("level", {.sd = 2}).signal("level", {.name = "", .noise = 1.5, .fuse = false});
  twin.signal("level", {.name = "", .fuse = false});
  for (int i = 0; i < 50; ++i) EXPECT_EQ(twin.take(0, 0, 31).normalised_innovation, 10);
  EXPECT_TRUE(std::isnan(twin.take(0, 1, 9).normalised_innovation));
  EXPECT_THAT(twin.notices, testing::IsEmpty());
  EXPECT_EQ(twin.value("level"), 6);
  EXPECT_EQ(twin.sd("level"), 2);
}

TEST(Filter, WakeUpsChangeNoBit) {
  const auto run = [](bool wakes) {
    BenchTwin twin("dc_motor");
    twin.tune("b", {.value = 5.5e-4, .sd = 1e-4}).input("voltage").sensor("speed", 2);
    Random data(1), clock(2);
    double time = 0;
    for (int i = 0; i < 200; ++i) {
      const double next = time + data.uniform(0, i % 20 == 0 ? 5 : 0.02);
      while (wakes && (time += clock.uniform(0, 0.01)) < next - 1e-6) {
        twin.state().advance(Time(from_seconds(time)), twin.notices);
      }
      twin.take(time = next, i % 7 == 0 ? 0 : 1, data.uniform(0, 12));
    }
    return twin.state().belief();
  };
  EXPECT_TRUE(run(true) == run(false));
}

TEST(Filter, ADayOfSilenceTakesFewSteps) {
  BenchTwin twin("dc_motor");
  twin.tune("b", {.sd = 1e-4, .drift = 1e-7}).input("voltage").sensor("speed", 2);
  twin.take(0, 0, 12);
  twin.take(0, 1, 0);
  settle(twin.state(), Time(std::chrono::hours(24)), twin.notices);
  EXPECT_LT(twin.state().belief().context.steps, 200);
  EXPECT_NEAR(twin.value("speed"), 1200.0 / 7, 1e-6);
  EXPECT_NEAR(twin.sd("b"), std::hypot(1e-4, 1e-7 * std::sqrt(86400)), 1e-12);
}

TEST(Filter, KeepsTheLastGoodStateWhenAnEquationFailsAndGoesOnAfterwards) {
  BenchTwin twin("[inputs]\nu = 1\n[states]\nx = { value = 0, rate = '1/u' }");
  twin.input("u");
  twin.take(0, 0, 1);
  for (int second = 2; second < 10; ++second) twin.take(second, 0, 0);
  EXPECT_NEAR(twin.value("x"), 2, 1e-9);
  ASSERT_EQ(twin.notices.size(), 1);
  EXPECT_EQ(twin.notices[0].kind, NoticeKind::reset);
  EXPECT_EQ(twin.notices[0].subject, "x");
  EXPECT_THAT(twin.notices[0].message, HasSubstr("divides by zero"));
  twin.take(10, 0, 0.5);
  twin.take(11, 0, 0.5);
  EXPECT_NEAR(twin.value("x"), 4, 1e-9);
}

}  // namespace
}  // namespace twind::estimation
