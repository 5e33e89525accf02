#include <cmath>

#include <gmock/gmock.h>

#include "service/twin/shared_samples.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

/// A twin that is fed by hand, in seconds.
struct FedTwin {
  FedTwin(const std::string& signals, const std::string& model)
      : spec(FakeHost::load("model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n" + signals,
                            model)) {}

  void take(double seconds, std::uint32_t signal, double value) {
    feed(*state,
         {Time(from_seconds(seconds)), spec->blueprint->channels[signal].kind, signal, value},
         notices);
  }

  /// The value and the sd.
  std::pair<double, double> at(double seconds, const std::string& name) const {
    const std::unique_ptr<State> copy = state->clone();
    Notices ignored;
    settle(*copy, Time(from_seconds(seconds)), ignored);
    Report report;
    copy->report(report);
    const auto& quantities = spec->blueprint->quantities;
    const auto index = static_cast<std::size_t>(
        std::ranges::find(quantities, name, &Quantity::name) - quantities.begin());
    return {report.values.at(index), report.sd.at(index)};
  }

  std::ptrdiff_t count(NoticeKind kind) const {
    return std::ranges::count(notices, kind, &Notice::kind);
  }

  std::shared_ptr<const TwinSpec> spec;
  std::unique_ptr<State> state = make_state(*spec, spec->assets[0]);
  Notices notices;
};

TEST(Interpolation, AnInputIsHeldUntilItsNextSampleAndThenWasALine) {
  FedTwin twin("inputs = { u.interpolate = true, w.interpolate = true }",
               "inputs = { u = 0, w = 0 }\nstates = { x.rate = 'u*w', y.rate = 'u(t - 1)' }");
  twin.take(0, 0, 1);
  twin.take(0, 1, 0);
  EXPECT_NEAR(twin.at(1.5, "y").first, 1.5, 1e-6);
  twin.take(2, 0, 3);
  EXPECT_NEAR(twin.at(2, "y").first, 2.5, 1e-6);
  EXPECT_EQ(twin.at(2, "x").first, 0);
  twin.take(4, 0, 5);
  twin.take(6, 0, 7);
  twin.take(6, 1, 12);
  EXPECT_NEAR(twin.at(6, "x").first, 180, 1e-5);  // The integral of (1 + t) 2t.
  EXPECT_NEAR(twin.at(7, "x").first, 180 + 84, 1e-5);
}

TEST(Interpolation, TwoSamplesOfOneStampAreAStep) {
  FedTwin twin("inputs.u.interpolate = true", "inputs.u = 0\nstates.x.rate = 'u'");
  for (const auto& [time, value] : {std::pair(0, 0), {2, 2}, {2, 10}, {4, 10}})
    twin.take(time, 0, value);
  EXPECT_NEAR(twin.at(4, "x").first, 22, 1e-6);
}

TEST(Interpolation, ReadingsBetweenItsSamplesRaiseNoMismatchButAChangeDoes) {
  FedTwin twin("inputs.u.interpolate = true\nstates.x.drift = 0.001\nsensors.x.noise = 0.01",
               "inputs.u = 0\nstates.x.rate = 'u - x'");
  Random random(1);
  for (int row = 0; row <= 460; ++row) {
    if (row % 20 == 0) twin.take(row, 0, 0.1 * row);
    const double truth = 0.1 * (row - 1 + std::exp(-row)) + (row > 410 ? 1 : 0);
    twin.take(row, 1, truth + 0.01 * random.normal());
    if (row > 40 && row < 400) {
      const auto [value, sd] = twin.at(row, "x");
      ASSERT_NEAR(value, truth, 4 * sd) << row;
    }
    if (row == 400) {
      EXPECT_LT(twin.at(row, "x").second, 0.002);
      EXPECT_THAT(twin.notices, testing::IsEmpty());
    }
  }
  EXPECT_EQ(twin.count(NoticeKind::mismatch), 1);
}

TEST(Interpolation, TheSdCoversTheErrorOfTheFirstGap) {
  FedTwin twin(
      "inputs.u.interpolate = true\nstates.x = { sd = 0, drift = 0 }\nsensors.x.noise = 0.1",
      "inputs.u = 0\nstates.x.rate = 'u'\noutputs.twice = '2*u'");
  twin.take(0, 0, 2);
  EXPECT_EQ(twin.at(0, "twice").second, 0);
  const auto [value, sd] = twin.at(10, "x");
  twin.take(10, 0, 5);
  EXPECT_NEAR(twin.at(10, "x").first, 35, 1e-6);
  EXPECT_NEAR(value, 35, 2 * sd);
}

TEST(Interpolation, ReadingsInTheFirstGapDoNotEndItsDoubt) {
  FedTwin twin("inputs.u.interpolate = true\nstates.x.drift = 0\nsensors.x.noise = 0.1",
               "inputs.u = 0\nstates.x.rate = 'u'");
  Random random(1);
  twin.take(0, 0, 2);
  for (int row = 0; row < 40; ++row) {
    const double truth = 2 * row + 0.02 * row * row;
    twin.take(row, 1, truth + 0.1 * random.normal());
    const auto [value, sd] = twin.at(row, "x");
    EXPECT_NEAR(value, truth, 4 * sd) << row;
  }
}

TEST(Interpolation, AnEventIsToldOnce) {
  FedTwin twin(
      "inputs.u.interpolate = true",
      "inputs.u = 0\nstates.x.rate = 'u'\nevents.full = { when = 'x > 1', set = { x = '0' } }");
  twin.take(0, 0, 0.5);
  twin.take(3, 0, 1.5);
  twin.take(3.1, 0, 0);
  EXPECT_EQ(twin.count(NoticeKind::model), 3);
}

TEST(Interpolation, TheWayToAWildSampleIsUndoneWithIt) {
  FedTwin twin("inputs.u.interpolate = true\nparameters.k.sd = 0.1\nsensors.x.noise = 0.1",
               "parameters.k = 1\ninputs.u = 0\nstates.x.rate = 'k*u - x'");
  Random random(1);
  for (int row = 0; row < 70; ++row) {
    twin.take(row, 0, row == 60 ? 65535 : 5);
    twin.take(row, 1, 5 + 0.1 * random.normal());
  }
  EXPECT_NEAR(twin.at(69, "x").first, 5, 0.1);
  EXPECT_NEAR(twin.at(69, "k").first, 1, 0.05);
  EXPECT_EQ(twin.count(NoticeKind::sensor_fault), 1);
}

TEST(Interpolation, CopiesOfItsSamplesAreIndependent) {
  SharedSamples samples;
  for (int i = 0; i < 700; ++i) samples.push_back({.value = 1.0 * i});
  SharedSamples copy = samples;
  copy.drop_first(300);
  copy.push_back({.value = -1});
  samples.drop_first(690);
  EXPECT_EQ(copy.size(), 401);
  EXPECT_EQ(copy[0].value, 300);
  EXPECT_EQ(copy[400].value, -1);
  EXPECT_EQ(samples.from(0).size(), 10);
  EXPECT_EQ(samples[9].value, 699);
}

}  // namespace
}  // namespace twind::service
