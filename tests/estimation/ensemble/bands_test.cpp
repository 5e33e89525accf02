
#include "sim_core/base/random.hpp"
#include "tests/estimation/ensemble/forecasts.hpp"

namespace twind::estimation {

namespace {

using namespace std::chrono_literals;

TEST(Forecast, BandsOfALinearModelAreExactAtAnyStep) {
  BenchTwin twin(R"([states]
slow = { value = 10, rate = "-slow/5" }
stiff = { rate = "-1000*stiff" }
sum = { rate = "stiff" })");
  twin.tune("slow", {.sd = 2, .drift = 0.5}).tune("stiff", {.drift = 3});
  started(twin);
  for (const int steps : {1, 7, 400}) {
    const EnsembleResult result = forecast(twin, spec(10s, steps, 2000));
    const double left = std::exp(-2.0);
    expect_band(at(twin, result, "slow", 0, 2000), 10, 2);
    expect_band(at(twin, result, "slow", steps, 2000), 10 * left,
                std::sqrt(4 * left * left + 0.25 * 2.5 * (1 - left * left)));
    expect_band(at(twin, result, "stiff", steps, 2000), 0, 3 / std::sqrt(2000));
    expect_band(at(twin, result, "sum", steps, 2000), 0, 3e-3 * std::sqrt(10));
  }
  const EnsembleResult mean = forecast(twin, spec(10s, 1, 1));
  EXPECT_NEAR(at(twin, mean, "slow", 1, 1)[0], 10 * std::exp(-2.0), 1e-7);
}

TEST(Forecast, TheBandHoldsTheTruthNineTimesInTen) {
  BenchTwin fleet(
      "[parameters]\nk = { value = 0.2, min = 0 }\n[states]\n"
      "x = { value = 10, rate = \"1 - k*x\" }");
  fleet.tune("k", {.sd = 0.03}).tune("x", {.sd = 1, .drift = 0.2}).sensor("x", 0.3);
  int inside = 0;
  for (std::uint64_t asset = 0; asset < 200; ++asset) {
    Random random(asset);
    const double k = 0.2 + 0.03 * random.normal(), kept = std::exp(-k);
    double x = 10 + random.normal();
    const auto twin = fleet.blueprint().make_state({"asset"});
    for (int second = 0; second < 25; ++second) {
      if (second <= 15) {
        feed(*twin, {Time(second * 1s), SampleKind::sensor, 0, x + 0.3 * random.normal()},
             fleet.notices);
      }
      x = 1 / k + (x - 1 / k) * kept + 0.2 * std::sqrt((1 - kept * kept) / 2 / k) * random.normal();
    }
    ForecastSpec asked = spec(10s, 1, 96);
    asked.seed = asset;
    const Numbers ends = at(fleet, twin->branch(asked)->run(kGoOn), "x", 1, 96);
    if (x > percentile(ends, 0.05) && x < percentile(ends, 0.95)) ++inside;
  }
  RecordProperty("inside", inside);
  EXPECT_GE(inside, 170);
  EXPECT_LE(inside, 190);
}

}  // namespace

}  // namespace twind::estimation
