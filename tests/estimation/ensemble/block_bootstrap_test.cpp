#include <cmath>

#include "sim_core/base/random.hpp"
#include "tests/service/ahead/lag_twin.hpp"

namespace twind::service {
namespace {

// Each input wanders as a Gauss-Markov process with a time constant of a minute.
TEST(InputsAhead, BandsFromTheRecentPastHoldWhatComes) {
  constexpr int kAssets = 200;
  const auto spec = FakeHost::load(lag_twin("ahead = { recent = '20min' }"), kLagModel);
  Random random(2);
  std::array<int, 2> inside{};
  for (int asset = 0; asset < kAssets; ++asset) {
    FakeHost host(std::vector{spec});
    double u = random.normal(), sum = 0;
    const auto move = [&] { u = 0.85 * u + std::sqrt(1 - 0.85 * 0.85) * random.normal(); };
    for (int t = 0; t < 1200; t += 10, move()) host.send(t, t, {{"u", u}});
    host.send(1200, 1200, {{"u", u}});
    const Json reply = host.ask("forecast", R"({"horizon": "1h", "step": "10min"})");
    for (int t = 10; t <= 3600; t += 10, move()) {
      sum += 10 * u;
      const auto step = static_cast<std::size_t>(t / 600);
      if (t != 600 && t != 3600) continue;
      inside.at(t == 600 ? 0 : 1) +=
          sum >= gain_of(reply, "p05", step) && sum <= gain_of(reply, "p95", step) ? 1 : 0;
    }
  }
  std::cout << "inside after 10 min: " << inside[0] << ", after 1 h: " << inside[1] << '\n';
  EXPECT_GE(std::ranges::min(inside), 0.8 * kAssets);
}

}  // namespace
}  // namespace twind::service
