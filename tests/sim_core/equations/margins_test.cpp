#include <algorithm>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "sim_core/equations/graph/formula.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind {
namespace {

/// The last of them does not move.
const std::vector<std::string> kMarginNames{"x", "y", "hour"};

std::vector<double> margins_at(const std::string& condition, std::array<double, 3> values) {
  std::vector<double> parts;
  Formula::margins(condition, kMarginNames, {}, 2).evaluate_parts(values, parts);
  return parts;
}

std::string random_condition(Random& random, int depth) {  // NOLINT(misc-no-recursion)
  const auto inner = [&] { return "(" + random_condition(random, depth - 1) + ")"; };
  switch (depth == 0 ? 4 : random.bits() % 5) {
    case 0:
      return inner() + " and " + inner();
    case 1:
      return inner() + " or " + inner();
    case 2:
      return "not " + inner();
    case 3:
      return "if(" + inner() + ", " + inner() + ", " + inner() + ")";
    default:
      break;
  }
  constexpr std::array kTests{"<", "<=", ">", ">=", "==", "!="};
  return fmt::format("{} {} {}", kMarginNames[random.bits() % 3], kTests[random.bits() % 6],
                     random.bits() % 3);
}

TEST(Margins, AreAllAtLeastZeroExactlyWhenTheConditionHolds) {
  Random random(3);
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string condition = random_condition(random, 3);
    std::array<double, 3> values{};
    for (double& value : values) value = static_cast<double>(random.bits() % 3);
    EXPECT_EQ(std::ranges::min(margins_at(condition, values)) >= 0,
              Formula(condition, kMarginNames, {})(values) != 0)
        << condition;
  }
}

TEST(Margins, AreDistancesThatAClockOnlySwitchesOnAndOff) {
  using testing::ElementsAre;
  EXPECT_THAT(margins_at("x >= 20 and x < 24", {21, 0, 0}), ElementsAre(1, 3));
  EXPECT_THAT(margins_at("x > 20 or y > 3", {15, 1, 0}), ElementsAre(-2));
  EXPECT_THAT(margins_at("hour < 7 or x >= 20", {15, 0, 7.01}), ElementsAre(-5));
  EXPECT_THAT(margins_at("x >= 20 or hour < 7", {15, 0, 6.99}), ElementsAre(kSureMargin));
}

}  // namespace
}  // namespace twind
