#include "estimation/identify/noise_tuning.hpp"

#include <cmath>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "service/files/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "service/reports/fit_report.hpp"
#include "service/reports/scores.hpp"
#include "tests/support/run.hpp"
#include "tools/process/temp_folder.hpp"

namespace twind::estimation {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::Lt;

/// What is true of a lag of one second that is read ten times a second.
struct Lag {
  double noise = 0.5;
  double drift = 0;
  double step = 0;    ///< Of the sensor.
  double ripple = 0;  ///< The amplitude of a wave that the sensor adds.
  int wild_every = 0;
  int rows = 3000;
};

std::vector<LogSegment> up_to(Time until, const service::History& history) {
  LogSegment log = history.segment();
  std::erase_if(log.samples, [&](const Sample& sample) { return sample.time > until; });
  return {log};
}

class NoiseTuning : public testing::Test {
 protected:
  static std::string log_of(const Lag& lag) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    const double kept = std::exp(-0.1);
    std::string log = "t,u,y\n";
    double y = 0;
    for (int row = 0; row < lag.rows; ++row) {
      const double u = row / 70 % 2 * 10;
      double reading = y + lag.noise * normal(random) + lag.ripple * std::sin(row * 0.4);
      if (lag.step > 0) reading = lag.step * std::round(reading / lag.step);
      if (lag.wild_every > 0 && row % lag.wild_every == 0) reading += 500;
      log += fmt::format("{},{},{}\n", row / 10.0, u, reading);
      y = u + (y - u) * kept + lag.drift * std::sqrt((1 - kept * kept) / 2) * normal(random);
    }
    return log;
  }

  void tune(const Lag& lag, const std::string& sensor = "noise = 1", Time until = kNever) {
    folder_.write("lag.toml",
                  "inputs.u.unit = 'm'\nparameters.tau = { value = 1, unit = 's' }\n"
                  "states.y = { unit = 'm', rate = '(u - y) / tau' }\n"
                  "states.unseen = { unit = 'm', rate = 'y / tau' }");
    const auto spec = service::parse_twin(
        fmt::format("model = 'lag.toml'\ninputs.u = {{}}\nsensors.y = {{ {} }}", sensor),
        folder_.file("twin.toml"), service::TwinUse::csv);
    const auto history =
        service::read_history(*spec, ingest::InputFile(folder_.write("log.csv", log_of(lag))));
    tuned_ = tune_noise(service::filter_of(*spec).settings, up_to(until, *history),
                        [&](double done) { progress_.push_back(done); });
  }

  double edited(const std::string& key) const {
    const std::vector<service::TwinEdit> edits = service::tuned_edits(tuned_);
    const auto edit = std::ranges::find(edits, key, &service::TwinEdit::key);
    return edit == edits.end() ? kNoValue : edit->value;
  }
  double noise() const { return edited("noise"); }
  double drift() const { return edited("drift"); }

  tools::TempFolder folder_;
  TunedNoise tuned_;
  std::vector<double> progress_;
};

TEST_F(NoiseTuning, FindsNoiseAndDriftFromAnyGuess) {
  for (const std::string guess : {"noise = 1e-6", "noise = 1e6"}) {
    tune({.drift = 1}, guess);
    EXPECT_NEAR(noise(), 0.5, 0.05);
    EXPECT_NEAR(drift(), 1, 0.15);
    EXPECT_THAT(tuned_.warnings, ElementsAre());
  }
}

TEST_F(NoiseTuning, FindsNoDriftWhereThereIsNoneAndLeavesWhatNoSensorSees) {
  tune({});
  EXPECT_NEAR(noise(), 0.5, 0.025);
  EXPECT_LT(drift(), 0.15);  // It would add 2% to the sd of a forecast reading.
  EXPECT_EQ(service::tuned_edits(tuned_).size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(progress_));
  EXPECT_EQ(progress_.back(), 1);
}

TEST_F(NoiseTuning, WildReadingsInflateNothingEvenIfTheFirstIsOne) {
  tune({.drift = 1, .wild_every = 40});
  EXPECT_NEAR(noise(), 0.5, 0.05);
  EXPECT_NEAR(drift(), 1, 0.15);
}

TEST_F(NoiseTuning, ASensorIsNoFinerThanItsSteps) {
  tune({.noise = 0, .drift = 0.3, .step = 1});
  EXPECT_THAT(noise(), AllOf(Gt(0.288), Lt(0.32)));
}

TEST_F(NoiseTuning, ExactReadingsGetALittleNoise) {
  tune({.noise = 0, .rows = 500});
  EXPECT_THAT(noise(), AllOf(Gt(0), Lt(1e-3)));
  EXPECT_THAT(tuned_.warnings, ElementsAre());
}

// Ripple is no white noise, yet the band far ahead should be about as wide as its sd of 1.
TEST_F(NoiseTuning, ForecastsAllowForRipple) {
  tune({.noise = 0.2, .ripple = 1.4});
  EXPECT_THAT(std::hypot(noise(), drift() / std::sqrt(2)), AllOf(Gt(0.8), Lt(1.6)));
}

TEST_F(NoiseTuning, WritesNoiseInTheSignalsUnit) {
  tune({}, "noise = 1, scale = 1000, unit = 'mm'");
  EXPECT_NEAR(noise(), 500, 25);
  EXPECT_DOUBLE_EQ(tuned_.settings.signals[1].noise, noise() / 1000);
}

TEST_F(NoiseTuning, SeesNothingOfTheHeldOutPart) {
  tune({.rows = 501});
  const double of_the_first_part = noise();
  tune({}, "noise = 1", Time(std::chrono::seconds(50)));
  EXPECT_EQ(noise(), of_the_first_part);
}

TEST_F(NoiseTuning, SaysWhenReadingsAreTooFewOrAllTheSame) {
  for (const Lag& lag : {Lag{.rows = 19}, Lag{.step = 1000}}) {
    tune(lag);
    EXPECT_TRUE(service::tuned_edits(tuned_).empty());
    EXPECT_THAT(tuned_.warnings, ElementsAre(HasSubstr("'y' keeps its noise")));
  }
}

/// Tunes an example on the first half of its log, and checks nis on the second.
void expect_honest(const std::string& example, const std::string& log_name,
                   const std::vector<service::TwinEdit>& fitted = {}) {
  const auto log = measured_data(log_name);
  if (!log) GTEST_SKIP() << log_name << " is absent";
  const std::string path = fmt::format(TWIND_SOURCE_DIR "/examples/{0}/{0}.toml", example);
  const std::string text = service::rewrite_twin(service::read_toml_text(path), path, fitted);
  const auto spec = service::parse_twin(text, path, service::TwinUse::csv);
  const auto history = service::read_history(*spec, ingest::InputFile(log->string()));
  const Time half = history->first + (history->last - history->first) / 2;
  const TunedNoise result = tune_noise(service::filter_of(*spec).settings, up_to(half, *history));

  const auto tuned = service::parse_twin(
      service::rewrite_twin(text, path, service::tuned_edits(result)), path, service::TwinUse::csv);
  service::Scores scores(*tuned, half);
  service::run_pass(*tuned, *history, {&scores});
  EXPECT_THAT(scores.nis(1), AllOf(Gt(0.5), Lt(2)));
}

TEST(NoiseOfRealLogs, LabEca) {
  expect_honest("labeca", "motor-labeca/WV_2O_5.CSV", {{"parameters", "load", "value", 0.2708}});
}
TEST(NoiseOfRealLogs, Undc) { expect_honest("undc", "motor-undc/DCmotor_prbs_open_exp.csv"); }
TEST(NoiseOfRealLogs, Tclab) { expect_honest("tclab", "tclab/tclab_sine_test_5min_period.csv"); }

}  // namespace
}  // namespace twind::estimation
