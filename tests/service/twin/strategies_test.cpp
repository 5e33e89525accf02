// How much each way of coping with a bad link is worth. The figures are in
// docs/reference/timing.md.

#include <cmath>
#include <fstream>
#include <iostream>
#include <map>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ingest/logs/log.hpp"
#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"
#include "tests/support/run.hpp"

namespace twind::service {
namespace {

std::string example(const std::string& name) {
  std::ifstream file(TWIND_SOURCE_DIR "/examples/undc/" + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The RMS error of the published speed against readings that are withheld 2 s in every 10.
double withheld_error(const ingest::Log& log, const std::string& dropout) {
  std::string twin = "id = 'm'\ntopic = 'plant/m'\n" + example("undc.toml");
  twin.replace(twin.rfind("predict"), 7, dropout).replace(twin.find("first_order"), 11, "model");
  FakeHost host(twin, example("first_order.toml"));
  double sum = 0, count = 0;
  for (std::size_t row = 0; row < log.rows(); ++row) {
    const double time = to_seconds(log.times[row].time_since_epoch());
    const double speed = log.columns[1][row];
    const bool withheld = std::fmod(time, 10) >= 8;
    host.send(time, time, {{"u", log.columns[0][row]}, {"y", withheld ? Json() : Json(speed)}});
    if (!withheld) continue;
    host.published.clear();
    sum += std::pow(host.ask("get")["values"]["y"].get<double>() - speed, 2);
    ++count;
  }
  return std::sqrt(sum / count);
}

TEST(Strategies, OnARealMotorPredictingIsFourTimesCloserThanHolding) {
  const auto file = measured_data("motor-undc/DCmotor_prbs_open_exp.csv");
  if (!file) GTEST_SKIP() << "the measurements of motor-undc are absent";
  const ingest::Log log = ingest::read_log(ingest::InputFile(*file), {.columns = {"u", "y"}});
  const double predict = withheld_error(log, "predict"), hold = withheld_error(log, "hold");
  std::cout << fmt::format("predict {:.2f}, hold {:.2f} deg/s\n", predict, hold);
  EXPECT_GE(hold, 4 * predict);
}

struct Score {
  double live = 0, corrected = 0;  ///< RMS speed error, as published and after all corrections.
  double refused = 0;              ///< Share of the samples.
};

/// Keeps every sample that the twin took, to work out its past as it finally stands.
struct Witness : FakeHost {
  explicit Witness(const std::shared_ptr<const TwinSpec>& spec)
      : FakeHost(std::vector{spec}), all(make_state(*spec, {"m"})) {}
  void admitted(const std::string& /*id*/, const Sample& sample) override { all.insert(sample); }
  Timeline all;
};

/// A minute of the motor at 100 Hz, with a new voltage every half second. The link delays every
/// message by up to 80 ms, and one in ten by up to 2 s more.
Score over_a_bad_link(const std::string& sync) {
  const auto spec = FakeHost::load(kMotorTwin + "[sync]\n" + sync);
  const auto motor = spec->blueprint->make_state({"truth", {{"b", 5e-4}}});
  const std::size_t speed = spec->blueprint->channels[1].quantity;
  Random random(1);
  std::vector<double> truth;
  std::multimap<double, std::pair<double, Json>> link;
  Notices unused;
  Report report;
  double voltage = 0;
  for (int i = 0; i < 6000; ++i) {
    if (i % 50 == 0) voltage = random.uniform(6, 18);
    feed(*motor, {FakeHost::at(i * 0.01), SampleKind::input, 0, voltage}, unused);
    motor->report(report);
    truth.push_back(report.values[speed]);
    const double delay = random.uniform(0, 0.08) + (random.chance(0.1) ? random.uniform(0, 2) : 0);
    const Json fields{{"voltage", voltage}, {"speed", truth.back() + 2 * random.normal()}};
    link.insert({i * 0.01 + delay, {i * 0.01, fields}});
  }

  Witness host(spec);
  double live = 0, corrected = 0, count = 0;
  for (std::size_t row = 1000; row < truth.size(); row += 7, ++count) {
    const double now = static_cast<double>(row) * 0.01;
    for (; link.begin()->first <= now; link.erase(link.begin())) {
      host.send(link.begin()->first, link.begin()->second.first, link.begin()->second.second);
    }
    host.run_until(now);
    host.published.clear();
    live += std::pow(host.ask("get")["values"]["speed"].get<double>() - truth[row], 2);
  }
  for (std::size_t row = 1000; row < truth.size(); row += 7) {
    host.all.present(FakeHost::at(static_cast<double>(row) * 0.01), unused)->report(report);
    corrected += std::pow(report.values[speed] - truth[row], 2);
  }
  return {std::sqrt(live / count), std::sqrt(corrected / count),
          static_cast<double>(host.counts().too_late) / static_cast<double>(host.counts().samples)};
}

TEST(Strategies, EachWayOfTakingLateSamplesImprovesOnTheLast) {
  Score worse{1e9, 1e9, 1};
  for (const char* sync : {"buffer = 0\nrollback = 0", "rollback = 0", "rollback = '10s'"}) {
    const Score score = over_a_bad_link(sync);
    std::cout << fmt::format("refused {:.1f}%, live {:.2f}, corrected {:.3f} rad/s\n",
                             100 * score.refused, score.live, score.corrected);
    EXPECT_LT(score.refused, worse.refused);
    EXPECT_LT(score.corrected, worse.corrected);
    worse = score;
  }
  EXPECT_EQ(worse.refused, 0);
  EXPECT_LT(worse.corrected, 0.2);
}

}  // namespace
}  // namespace twind::service
