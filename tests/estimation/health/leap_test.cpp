// Wild samples of an input, and wild first readings, beside real steps (docs/reference/filter.md).

#include <algorithm>
#include <cmath>
#include <functional>

#include <gmock/gmock.h>

#include "sim_core/base/archive.hpp"
#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {
namespace {

constexpr std::array kSentinels{1.7e308, 1e300, -1e30, 3.4e38, 65535.0, -9999.0, 999.0};

/// A motor, and a twin that learns its friction from a noisy speed.
class LeapingMotor {
 public:
  explicit LeapingMotor(double gap = 0.1) : gap_(gap) {
    truth_.input("voltage");
    prepare(twin);
  }

  static void prepare(BenchTwin& one) {
    one.tune("b", {.value = 5.5e-4, .sd = 1e-4}).tune("current", {.sd = 0.1, .drift = 0});
    one.tune("speed", {.drift = 0.1}).input("voltage").sensor("speed", 2);
  }

  /// One stamp, at which the motor gets `volts`, and the twin is told `told` unless that is NaN.
  void step(double volts, double told, std::optional<double> reading = {}) {
    truth_.take(time, 0, volts);
    if (!std::isnan(told)) twin.take(time, 0, told);
    twin.take(time, 1, reading.value_or(truth_.value("speed") + 2 * random_.normal()));
    time += gap_;
  }

  void run(int steps, double volts, std::optional<double> told = {}) {
    for (int i = 0; i < steps; ++i) step(volts, told.value_or(volts));
  }

  double error() { return std::abs(twin.value("speed") - truth_.value("speed")); }

  std::ptrdiff_t count(NoticeKind kind) const {
    return std::ranges::count(twin.notices, kind, &Notice::kind);
  }

  BenchTwin twin{"dc_motor"};
  double time = 0;

 private:
  BenchTwin truth_{"dc_motor"};
  Random random_{1};
  double gap_;
};

TEST(Leap, OneWildInputLeavesNoTrace) {
  for (const double gap : {0.01, 0.1, 1.0}) {
    for (const double wild : kSentinels) {
      SCOPED_TRACE(testing::Message() << wild << " at gaps of " << gap);
      LeapingMotor motor(gap), spared(gap);
      for (LeapingMotor* one : {&motor, &spared}) {
        one->run(300, 12);
        one->step(12, one == &motor ? wild : 12);
        one->run(3, 12);
      }
      EXPECT_NEAR(motor.twin.value("speed"), spared.twin.value("speed"), 0.1);
      EXPECT_NEAR(motor.twin.value("b"), spared.twin.value("b"), 0.1 * spared.twin.sd("b"));
      EXPECT_NEAR(motor.twin.sd("b"), spared.twin.sd("b"), 0.1 * spared.twin.sd("b"));
      EXPECT_EQ(motor.count(NoticeKind::mismatch), 0);
    }
  }
}

TEST(Leap, AWildInputIsNamedAndDoesNotExcuseTheNext) {
  LeapingMotor motor;
  for (int turn = 1; turn <= 3; ++turn) {
    motor.run(50, 12);
    motor.step(12, 65535);
    motor.run(2, 12);
    EXPECT_LT(motor.error(), 2);
    ASSERT_EQ(motor.count(NoticeKind::sensor_fault), turn);
    EXPECT_EQ(motor.twin.notices.back().subject, "voltage");
  }
}

TEST(Leap, AWildInputIsRefusedThoughNoOtherFollows) {
  for (const double wild : {1e300, 65535.0, -9999.0}) {
    LeapingMotor motor;
    motor.run(100, 12);
    motor.step(12, wild);
    motor.run(2, 12, kNoValue);
    EXPECT_LT(motor.error(), 2) << wild;
    EXPECT_EQ(motor.twin.value("voltage"), 12);
  }
}

TEST(Leap, ARunOfWildInputsIsUndoneAtItsEnd) {
  for (const double wild : kSentinels) {
    LeapingMotor motor;
    motor.run(100, 12);
    motor.run(30, 12, wild);
    motor.run(3, 12);
    EXPECT_LT(motor.error(), 2) << wild;
    EXPECT_NEAR(motor.twin.value("b"), 5e-4, 1e-5) << wild;
  }
}

TEST(Leap, TheVeryFirstSamplesMayBeWild) {
  for (const double wild : kSentinels) {
    for (const int which : {1, 2, 3}) {
      SCOPED_TRACE(testing::Message() << wild << " in " << which);
      LeapingMotor motor(0.01);
      motor.step(12, which == 2 ? 12 : wild, which == 1 ? std::nullopt : std::optional(wild));
      motor.run(8, 12);
      EXPECT_LT(motor.error(), 10);
      motor.run(500, 12);
      EXPECT_NEAR(motor.twin.value("b"), 5e-4, 1e-5);
    }
  }
}

TEST(Leap, AWildReadingLaterOnIsOnlyRefused) {
  for (const double wild : kSentinels) {
    LeapingMotor motor;
    motor.run(100, 12);
    motor.step(12, 12, wild);
    EXPECT_LT(motor.error(), 2);
    EXPECT_THAT(motor.twin.notices, testing::IsEmpty());
  }
}

TEST(Leap, RealStepsAndPulsesOfAnySizeAreBelieved) {
  for (const double idle : {0.0, 1e-6, 0.1}) {
    for (const double volts : {12.0, 9999.0, -65535.0}) {
      for (const int length : {1, 50}) {
        SCOPED_TRACE(testing::Message() << idle << " to " << volts << " for " << length);
        LeapingMotor motor;
        motor.run(100, idle);
        motor.run(length, volts);
        EXPECT_EQ(motor.twin.value("voltage"), volts);
        motor.run(2, idle);
        EXPECT_LT(motor.error(), 6);
        EXPECT_EQ(motor.count(NoticeKind::sensor_fault), 0);
      }
    }
  }
}

TEST(Leap, AnInputThatInsistsIsBelievedThoughTheMotorIsJammed) {
  LeapingMotor motor;
  motor.run(100, 0.01);
  motor.run(20, 0, 12);
  EXPECT_EQ(motor.twin.value("voltage"), 12);
  EXPECT_GE(motor.count(NoticeKind::mismatch), 1);
}

TEST(Leap, AStepThatIsSentOnceAndShowsLateIsBelievedThen) {
  LeapingMotor motor;
  motor.run(100, 0.01);
  motor.step(0.01, 12);
  motor.run(5, 0.01, kNoValue);
  ASSERT_EQ(motor.twin.value("voltage"), 0.01);
  motor.run(30, 12, kNoValue);
  EXPECT_EQ(motor.twin.value("voltage"), 12);
  EXPECT_LT(motor.error(), 6);
}

TEST(Leap, ATrialOutlastsARestart) {
  LeapingMotor motor;
  motor.run(100, 12);
  motor.step(12, 65535);
  Record record;
  Archive saving(record);
  motor.twin.state().serialise(saving);
  BenchTwin heir("dc_motor");
  LeapingMotor::prepare(heir);
  Losses losses;
  Archive reading(record, losses);
  heir.state().serialise(reading);
  for (BenchTwin* twin : {&motor.twin, &heir}) {
    twin->take(motor.time, 0, 12);
    twin->take(motor.time, 1, 171);
  }
  EXPECT_EQ(heir.state().belief(), motor.twin.state().belief());
  EXPECT_NEAR(heir.value("speed"), 171, 2);
}

}  // namespace
}  // namespace twind::estimation
