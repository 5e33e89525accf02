#include <cmath>

#include "tests/service/diagnosis/faulty_motor.hpp"

namespace twind::service {
namespace {

using testing::HasSubstr;

struct KnownFault {
  const char* name;
  double FaultyMotor::* field;
  double from, to;
};

const std::array<KnownFault, 8> kKnownFaults{
    {{"b", &FaultyMotor::friction, 5e-4, 7e-4},
     {"load", &FaultyMotor::load, 0, 0.02},
     {"R", &FaultyMotor::resistance, 2, 2.4},
     {"K", &FaultyMotor::constant, 0.05, 0.045},
     {"J", &FaultyMotor::inertia, 5e-4, 6.5e-4},
     {"speed.offset", &FaultyMotor::speed_offset, 0, 8},
     {"speed.gain", &FaultyMotor::speed_gain, 1, 1.04},
     {"current.offset", &FaultyMotor::current_offset, 0, 0.2}}};

/// The twin learns its friction, and all its noises and drifts too for odd seeds.
TEST(Isolation, EightFaultsOfAMotorAreNamedAndSized) {
  const std::string learns = "parameters.b = { value = 5.5e-4, sd = 1e-4 }\n";
  const std::string untuned =
      kSpeedOnly.substr(0, kSpeedOnly.find("sensors")) + "sensors = { speed = {}, current = {} }\n";
  int right = 0, confident = 0, confident_and_right = 0, covered = 0;
  double worst = 0;
  for (const KnownFault& fault : kKnownFaults) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const double onset = 25 + 0.93 * static_cast<double>(seed);
      FakeHost host((seed % 2 == 0 ? kBothSensors : untuned) + learns);
      play(host, FaultyMotor().messages(
                     onset + 30, onset,
                     [&](FaultyMotor& motor, double) { motor.*fault.field = fault.to; }, seed));
      for (const Json& told : host.on("twind/m/diagnosis")) {
        if (told["causes"][0]["probability"] < 0.9) continue;
        ++confident;
        confident_and_right += told["subject"] == fault.name ? 1 : 0;
      }
      const Json last = latest_diagnosis(host);
      if (last.value("subject", "") != fault.name) {
        std::cout << fault.name << ", seed " << seed << ": " << last << '\n';
        continue;
      }
      const Json& cause = last["causes"][0];
      const double size = cause["to"].get<double>() - cause["from"].get<double>();
      const double error = std::abs(size / (fault.to - fault.from) - 1);
      worst = std::max(worst, error);
      right += error < 0.2 ? 1 : 0;
      covered +=
          std::abs(cause["to"].get<double>() - fault.to) <= 2 * cause["sd"].get<double>() ? 1 : 0;
    }
  }
  std::cout << right << " of 80 right, sizes within " << worst << ", " << covered
            << " within 2 sd; " << confident_and_right << " of " << confident
            << " confident verdicts right\n";
  EXPECT_GE(right, 72);
  EXPECT_GE(covered, 64);
  EXPECT_GE(confident_and_right, 0.9 * confident);
}

TEST(Isolation, WhatTheSensorsCannotTellApartIsATieUntilTheInputMoves) {
  FakeHost host(kSpeedOnly +
                "faults = { worn = { parameter = 'b' }, jam = { parameter = 'load' } }");
  FaultyMotor motor;
  motor.voltages = {12, 12, 12, 12, 12, 12, 12, 12, 6, 6, 6, 6};
  const auto messages = motor.messages(59, 20.03, wear_bearing);
  play(host, {messages.begin(), messages.begin() + 390});
  const Json tie = latest_diagnosis(host);
  EXPECT_NEAR(probability_of(tie, "worn"), 0.47, 0.15);
  EXPECT_NEAR(probability_of(tie, "jam"), 0.47, 0.15);
  EXPECT_THAT(tie.value("message", ""),
              HasSubstr("cannot tell these apart, but a change of voltage"));
  play(host, {messages.begin() + 400, messages.end()});
  EXPECT_GT(probability_of(latest_diagnosis(host), "worn"), 0.9);
  EXPECT_EQ(diagnosis_events(host).size(), 2U);

  FakeHost unlisted(kSpeedOnly);
  play(unlisted, {messages.begin(), messages.begin() + 390});
  const Json wide = latest_diagnosis(unlisted);
  EXPECT_LT(wide["causes"][0]["probability"], 0.5);
  EXPECT_NEAR(probability_of(wide, "b") / probability_of(wide, "load"), 1, 0.5);
  EXPECT_THAT(wide.value("message", ""), HasSubstr("a sensor of current"));
}

TEST(Isolation, WhatIsOutsideTheListOrTheModelIsUnknown) {
  const auto diagnosis = [](const std::string& faults, const FaultyMotor::Trouble& trouble) {
    FakeHost host(kBothSensors + faults);
    play(host, FaultyMotor().messages(45, 21.03, trouble));
    return latest_diagnosis(host);
  };
  const std::string worn = "faults.worn = { parameter = 'b', direction = 'Up' }";
  const Json other = diagnosis(worn, [](FaultyMotor& motor, double) { motor.resistance = 2.4; });
  EXPECT_GT(probability_of(other, "unknown"), 0.9);
  EXPECT_THAT(other.value("message", ""), HasSubstr("as if R rose by"));
  EXPECT_EQ(diagnosis(worn, [](FaultyMotor& motor, double) { motor.friction = 3e-4; })["subject"],
            "unknown");
  EXPECT_EQ(diagnosis("", [](FaultyMotor& motor,
                             double since) { motor.load = 0.03 * std::sin(2 * since); })["subject"],
            "unknown");
}

TEST(Isolation, ARampHasItsOnsetAndItsLength) {
  FakeHost host(kBothSensors);
  play(host, FaultyMotor().messages(70, 22, [](FaultyMotor& motor, double since) {
    motor.friction = 5e-4 + 2e-4 * std::min(since / 20, 1.0);
  }));
  const Json cause = latest_diagnosis(host).at("causes").at(0);
  EXPECT_EQ(cause["name"], "b");
  EXPECT_NEAR(cause.value("to", 0.0), 7e-4, 1e-5);
  EXPECT_NEAR(seconds_of(cause["since"]), 22, 2);
  EXPECT_NEAR(cause.value("over", 0.0), 20, 3);
}

TEST(Isolation, ASecondFaultIsNamedOnTopOfTheFirst) {
  FakeHost host(kBothSensors);
  play(host, FaultyMotor().messages(75, 21, [](FaultyMotor& motor, double since) {
    motor.friction = 7e-4;
    if (since > 30) motor.speed_offset = 25;
  }));
  const Json cause = latest_diagnosis(host).at("causes").at(0);
  EXPECT_EQ(cause["name"], "speed.offset");
  EXPECT_NEAR(cause.value("to", 0.0), 25, 1);
  EXPECT_NEAR(seconds_of(cause["since"]), 51, 0.5);
}

}  // namespace
}  // namespace twind::service
