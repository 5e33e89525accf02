// A state at rest lets the step grow to hours. What happens within seconds must still be seen.

#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "sim_core/base/random.hpp"
#include "tests/sim_core/dynamics/journey.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using std::numbers::pi;

/// Functions of u, with their integrals over all of it.
const std::vector<std::pair<std::string, double>> kPulses{
    {"exp(-u^2)", std::sqrt(pi)},
    {"exp(-u^8)", 2 * std::tgamma(1.125)},
    {"u^2*exp(-u^2)", std::sqrt(pi) / 2},
    {"2^(-u*u)", std::sqrt(pi / std::numbers::ln2)},
    {"exp(-abs(u))", 2},
    {"1/(1 + u^8)", pi / 4 / std::sin(pi / 8)},
    {"(1 + u^2)^-3", 3 * pi / 8},
    {"1 - tanh(u)^2", 2},
    {"1/(1 + exp(-u)) - 1/(1 + exp(3 - u))", 3},
    {"tanh(u) - tanh(u - 3)", 6},
    {"max(0, 1 - abs(u))", 1},
    {"max(0, 1 - u^2)", 4.0 / 3},
    {"max(0, min(u, 2 - u))", 1},
    {"clamp(u, 0, 1) - clamp(u - 2, 0, 1)", 2},
    {"u > 0 and u < 1", 1},
    {"abs(u) < 1", 2},
    {"u^2 < 1", 2},
    {"spike(u)", 1}};

void expect_integrals(std::string_view clock) {
  Random random(7);
  for (const auto& [pulse, integral] : kPulses) {
    for (int trial = 0; trial < 10; ++trial) {
      const double centre = random.uniform(2e4, 8e4), width = std::pow(10, random.uniform(-2, 1));
      Journey journey(
          fmt::format("tables.spike = {{ x = [-1e7, -1, 0, 1, 1e7], y = [0, 0, 1, 0, 0] }}\n"
                      "outputs.u = '({} - {})/{}'\nstates.x.rate = '1'\nstates.y.rate = '{}'",
                      clock, centre, width, pulse));
      EXPECT_NEAR(journey.at(48h, "y") / width, integral, 1e-5 * integral) << pulse;
      EXPECT_LT(journey.trials(), 5000) << pulse;
    }
  }
}

TEST(Pulse, InTimeIsNotSteppedOver) { expect_integrals("t"); }

TEST(Pulse, InAStateIsNotSteppedOver) { expect_integrals("x"); }

TEST(Pulse, IsSeenEachTimeItComes) {
  Journey daily("states.y.rate = 'exp(-((hour - 12.3)/0.01)^2)'");
  EXPECT_NEAR(daily.at(240h, "y"), 10 * 36 * std::sqrt(pi), 1e-3);
  // By Wallis's product, a half period of 1000 s has this integral.
  Journey peaks("states.y.rate = 'sin(pi*t/1000)^2000'");
  const double each = 1000 / std::sqrt(pi) * std::exp(std::lgamma(1000.5) - std::lgamma(1001));
  EXPECT_NEAR(peaks.at(20'000s, "y"), 20 * each, 1e-3);
}

TEST(Pulse, CostsAModelAtRestNothing) {
  Journey journey(
      "states.v = { value = 1, rate = '-1000*v - v*abs(v) - tanh(v/0.01) - max(v, 0)' }\n"
      "states.a = { value = 1, rate = 'b - a - abs(a - b)/2' }\nstates.b.rate = 'a - b'");
  ASSERT_EQ(journey.run_to(1min), "");
  const std::int64_t before = journey.trials();
  ASSERT_EQ(journey.run_to(240h), "");
  EXPECT_LT(journey.trials() - before, 20);
}

}  // namespace
}  // namespace twind
