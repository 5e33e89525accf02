// The figures of docs/reference/fit.md that are from simulated logs.

#include <cmath>
#include <iostream>
#include <numbers>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "estimation/identify/whiteness.hpp"
#include "service/files/twin_file.hpp"
#include "service/reports/fit_edits.hpp"
#include "service/reports/scores.hpp"
#include "sim_core/base/random.hpp"
#include "sim_core/base/temp_folder.hpp"
#include "tests/estimation/bench_twin.hpp"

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

  void tune(const Lag& lag, const std::string& sensor = "noise = 1", double holdout = 0) {
    folder_.write("lag.toml",
                  "inputs.u.unit = 'm'\nparameters.tau = { value = 1, unit = 's' }\n"
                  "states.y = { unit = 'm', rate = '(u - y) / tau' }\n"
                  "states.unseen = { unit = 'm', rate = 'y / tau' }");
    const std::string text =
        fmt::format("model = 'lag.toml'\ninputs.u = {{}}\nsensors.y = {{ {} }}", sensor);
    const auto spec = service::parse_twin(text, folder_.file("twin.toml"), service::TwinUse::csv);
    const auto history =
        service::read_history(*spec, ingest::InputFile(folder_.write("log.csv", log_of(lag))));
    const FitTask task(service::filter_of(*spec).settings, {{history->segment(), "log.csv"}}, {},
                       {}, holdout);
    tuned_ = fit(task, FitMethod::automatic, [] {});
    edits_ = service::fit_edits(task, tuned_);
    const auto printed = service::parse_twin(service::rewrite_twin(text, edits_),
                                             folder_.file("twin.toml"), service::TwinUse::csv);
    sensor_ = service::filter_of(*printed).settings.signals[1];
    service::Scores scores(*printed);
    service::run_pass(*printed, *history, {&scores});
    refused_ = scores.refused(1);
  }

  double edited(const std::string& key) const {
    const auto edit = std::ranges::find(edits_, key, &service::TwinEdit::key);
    return edit == edits_.end() ? kNoValue : edit->value;
  }
  double noise() const { return edited("noise"); }
  double drift() const { return edited("drift"); }

  TempFolder folder_;
  Fit tuned_;
  std::vector<service::TwinEdit> edits_;
  SignalSettings sensor_;  ///< As printed.
  double refused_ = 0;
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
  EXPECT_EQ(edits_.size(), 2);
}

TEST_F(NoiseTuning, WildReadingsInflateNothingEvenIfTheFirstIsOne) {
  tune({.drift = 1, .wild_every = 40});
  EXPECT_NEAR(refused_, 1.0 / 40, 0.002);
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
  EXPECT_THAT(std::hypot(noise(), drift() / std::sqrt(2), sensor_.bias.value_or(Bias{}).sd),
              AllOf(Gt(0.8), Lt(1.6)));
}

TEST_F(NoiseTuning, WritesNoiseInTheSignalsUnit) {
  tune({}, "noise = 1, scale = 1000, unit = 'mm'");
  EXPECT_NEAR(noise(), 500, 25);
  EXPECT_DOUBLE_EQ(sensor_.noise, noise() / 1000);
}

TEST_F(NoiseTuning, SeesNothingOfTheHeldOutPart) {
  tune({.rows = 501});
  const double of_the_first_part = noise();
  tune({}, "noise = 1", 1 - 50.01 / 299.9);
  EXPECT_EQ(noise(), of_the_first_part);
}

TEST_F(NoiseTuning, SaysWhenReadingsAreTooFewOrAllTheSame) {
  for (const Lag& lag : {Lag{.rows = 19}, Lag{.step = 1000}}) {
    tune(lag);
    EXPECT_TRUE(edits_.empty());
    EXPECT_THAT(tuned_.warnings, ElementsAre(HasSubstr("'y' keeps its noise")));
  }
}

/// A log of one input and one sensor, a row a second. `row` gives both.
FitLog log_by(int rows, const std::function<std::pair<double, double>(int)>& row) {
  FitLog log;
  for (int i = 0; i < rows; ++i) {
    const auto [input, reading] = row(i);
    log.samples.push_back({Time(std::chrono::seconds(i)), SampleKind::input, 0, input});
    log.samples.push_back({Time(std::chrono::seconds(i)), SampleKind::sensor, 1, reading});
  }
  return log;
}

Fit fit_of(BenchTwin& twin, std::vector<FitLog> logs, const std::string& free,
           const std::vector<std::string>& per_log = {}) {
  const FilterSettings& settings = twin.design().settings;
  const FitTask task(settings, std::move(logs), read_free_names(settings, "--free", {free}),
                     read_free_names(settings, "--per-log", per_log), 0);
  return fit(task, FitMethod::automatic, [] {});
}

double size_in(const Fit& found, Hyperparameter::Kind kind, const std::string& name) {
  const auto size = std::ranges::find_if(
      found.sizes, [&](const auto& one) { return one.kind == kind && one.name == name; });
  return size == found.sizes.end() ? 0 : std::sqrt(size->value);
}

/// tau x' = ambient + 3 u - x, with tau 2 and an ambient that wanders.
FitLog drifting_ambient(std::uint64_t seed) {
  Random random(seed);
  double ambient = 0, x = 0, u = 0;
  return log_by(600, [&](int row) {
    if (row % 5 == 0) u = std::floor(random.uniform(0, 2));
    const double reading = x + 0.1 * random.normal();
    for (int part = 0; part < 10; ++part) {
      ambient += 0.3 * std::sqrt(0.1) * random.normal();
      x -= (ambient + 3 * u - x) * std::expm1(-0.1 / 2);
    }
    return std::pair(u, reading);
  });
}

constexpr const char* kAmbientModel =
    "parameters = { tau = { value = 6, min = 0.1 }, k = 1 }\ninputs.u = 0\n"
    "states = { ambient = 0, x.rate = '(ambient + k*u - x) / tau' }";

TEST(Likelihood, ItsSdsAreHonestUnderProcessNoise) {
  constexpr std::uint64_t kLogs = 20;
  double squares = 0;
  for (std::uint64_t seed = 1; seed <= kLogs; ++seed) {
    BenchTwin twin(kAmbientModel);
    twin.tune("x", {.drift = 0}).input("u").sensor("x", 0);
    const Fit found = fit_of(twin, {drifting_ambient(seed)}, "tau,k");
    EXPECT_EQ(found.method, FitMethod::likelihood) << seed;
    EXPECT_THAT(found.warnings, ElementsAre()) << seed;
    EXPECT_EQ(size_in(found, Hyperparameter::Kind::drift, "x"), 0);
    EXPECT_NEAR(size_in(found, Hyperparameter::Kind::drift, "ambient"), 0.3, 0.06) << seed;
    squares += std::pow((found.values[0] - 2) / found.uncertainty.sds[0], 2) +
               std::pow((found.values[1] - 3) / found.uncertainty.sds[1], 2);
  }
  std::cout << fmt::format("errors over sds: {:.2f}\n", std::sqrt(squares / (2 * kLogs)));
  EXPECT_NEAR(std::sqrt(squares / (2 * kLogs)), 1, 0.4);
}

TEST(Likelihood, TheAicPrefersTheRightModel) {
  BenchTwin right(kAmbientModel), wrong(kAmbientModel);
  right.tune("x", {.drift = 0}).input("u").sensor("x", 0);
  wrong.tune("x", {.drift = 0}).input("u").sensor("x", 0);
  const Fit both = fit_of(right, {drifting_ambient(1)}, "tau,k"),
            one = fit_of(wrong, {drifting_ambient(1)}, "tau");
  EXPECT_LT(both.adequacy.aic, one.adequacy.aic - 50);
  EXPECT_TRUE(both.adequacy.is_white());
}

TEST(Likelihood, OfWhiteNoiseRoundALineIsTheTextbooks) {
  constexpr int kRows = 2000;
  Random random(1);
  BenchTwin twin("parameters.k = 1\ninputs.u = 0\nstates.idle = 0\noutputs.y = 'k*u'");
  twin.tune("idle", {.sd = 0}).input("u").sensor("y", 0);
  const Fit found = fit_of(
      twin,
      {log_by(kRows,
              [&](int row) { return std::pair(row % 2, 2 * (row % 2) + 0.5 * random.normal()); })},
      "k");
  const double rms = found.sensors[1].after;
  EXPECT_NEAR(found.adequacy.log_likelihood,
              -kRows * (std::log(2 * std::numbers::pi * rms * rms) + 1) / 2, 2);
  EXPECT_NEAR(found.adequacy.aic, 2 * 2 - 2 * found.adequacy.log_likelihood, 1e-9);
  EXPECT_NEAR(found.uncertainty.sds[0] / (rms / std::sqrt(kRows / 2)), 1, 0.01);
}

TEST(Likelihood, ASlowErrorOfASensorBecomesItsBias) {
  Random random(1);
  double charge = 5, bias = 0;
  BenchTwin twin(
      "parameters.R = 0.3\ninputs.I = 0\nstates.q = { value = 5, rate = 'I/1000' }\noutputs.V = 'q "
      "+ R*I'");
  twin.tune("q", {.drift = 0}).input("I").sensor("V", 0);
  const Fit found =
      fit_of(twin,
             {log_by(6000,
                     [&](int row) {
                       const double current = row / 20 % 3 - 1;
                       bias = bias * std::exp(-1.0 / 50) +
                              0.05 * std::sqrt(-std::expm1(-2.0 / 50)) * random.normal();
                       return std::pair(current, std::exchange(charge, charge + current / 1000) +
                                                     0.1 * current + bias + 0.01 * random.normal());
                     })},
             "R");
  EXPECT_NEAR(found.values[0], 0.1, 3 * found.uncertainty.sds[0]);
  ASSERT_EQ(found.sizes.size(), 3);
  const auto [sd, over] = bias_at(&found.sizes[1]);
  EXPECT_NEAR(sd, 0.05, 0.01);
  EXPECT_NEAR(to_seconds(over.value_or(Duration())), 50, 20);
}

TEST(Likelihood, AFleetGivesItsMeanItsSpreadAndAnyWander) {
  for (const double wander : {0.0, 0.01}) {
    Random random(1);
    std::vector<FitLog> logs;
    for (int asset = 0; asset < 16; ++asset) {
      double gain = 2 + 0.3 * (asset % 2 == 0 ? 1 : -1), x = 0;
      logs.push_back(log_by(200, [&](int row) {
        const double u = 1 + row / 10 % 2, reading = x + 0.05 * random.normal();
        x -= (gain * u - x) * std::expm1(-1.0 / 3);
        gain += wander * random.normal();
        return std::pair(u, reading);
      }));
    }
    BenchTwin twin(
        "parameters = { tau = 1, gain = 1 }\ninputs.u = 0\nstates.x.rate = '(gain*u - x)/tau'");
    twin.tune("x", {.drift = 0}).input("u").sensor("x", 0);
    const Fit found = fit_of(twin, logs, "tau", {"gain"});
    ASSERT_EQ(found.priors.size(), 2);
    EXPECT_NEAR(found.priors[1].value, 2, 0.05);
    EXPECT_NEAR(found.priors[1].sd, 0.3, 0.05);
    EXPECT_NEAR(size_in(found, Hyperparameter::Kind::drift, "gain"), wander, 0.2 * wander);
  }
}

TEST(Whiteness, IsUniformForWhiteNoiseAndTinyForAnyOther) {
  Random random(1);
  int rejected = 0;
  std::vector<double> series(300);
  for (int run = 0; run < 1000; ++run) {
    for (double& value : series) value = random.normal();
    rejected += whiteness(std::array{std::span<const double>(series)}) < 0.1 ? 1 : 0;
  }
  EXPECT_NEAR(rejected, 100, 30);
  for (std::size_t i = 1; i < series.size(); ++i) series[i] += 0.5 * series[i - 1];
  EXPECT_LT(whiteness(std::array{std::span<const double>(series)}), 1e-6);
}

}  // namespace
}  // namespace twind::estimation
