#include <cmath>

#include <gtest/gtest.h>

#include "estimation/identify/fit.hpp"
#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {

namespace {

// Its derivatives are worked out on several threads, so this also runs under ThreadSanitizer.
TEST(Calibration, FindsALagsGainAndTimeConstantFromTwoLogs) {
  BenchTwin twin(
      "parameters = { gain = 1, tau = { value = 5, min = 0 } }\n"
      "inputs.u = 0\nstates.y.rate = '(gain*u - y) / tau'");
  const FilterSettings& settings = twin.input("u").sensor("y", 1).design().settings;
  Random random(1);
  std::vector<FitLog> logs(2);
  for (const int k : {0, 1}) {
    logs[k].samples.push_back({Time(), SampleKind::input, 0, k + 1.0});
    for (int tenth = 0; tenth < 100; ++tenth) {
      const double y = 3 * (k + 1) * (1 - std::exp(-tenth / 20.0)) + 0.01 * random.normal();
      logs[k].samples.push_back({Time(from_seconds(tenth / 10.0)), SampleKind::sensor, 1, y});
    }
  }
  const FitTask task(settings, logs, read_free_names(settings, "--free", {"gain,tau"}), {}, 0);
  for (const FitMethod method : {FitMethod::simulation, FitMethod::likelihood}) {
    const Fit found = fit(task, method, [] {});
    EXPECT_EQ(found.method, method);
    EXPECT_NEAR(found.values[0], 3, 0.005);
    EXPECT_NEAR(found.values[1], 2, 0.01);
    EXPECT_NEAR(found.sensors[1].after, 0.01, 0.002);
  }
}

}  // namespace

}  // namespace twind::estimation
