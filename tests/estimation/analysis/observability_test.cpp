#include "estimation/analysis/observability.hpp"

#include <gmock/gmock.h>

#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {

namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

Observability observe(BenchTwin& twin) {
  return find_observability(twin.design(), twin.design().first_belief({}).context, {});
}

// The observability matrix of a double integrator has rank 2 from position, and 1 from speed.
TEST(Observability, APositionShowsItsSpeedButASpeedNotItsPosition) {
  const std::string cart = "inputs.force = 1\nstates.x.rate = 'v'\nstates.v.rate = 'force'";
  BenchTwin by_position(cart), by_speed(cart);
  by_position.tune("v", {.sd = 1}).input("force").sensor("x", 0.1);
  by_speed.tune("x", {.sd = 1}).input("force").sensor("v", 0.1);
  EXPECT_THAT(observe(by_position).determined, UnorderedElementsAre("x", "v"));
  const Observability found = observe(by_speed);
  ASSERT_EQ(found.always.size(), 1);
  EXPECT_THAT(found.always[0].names, ElementsAre("x"));
  EXPECT_TRUE(found.always[0].alone);
  EXPECT_FALSE(found.always[0].fades);
}

TEST(Observability, ParametersThatOnlyShowAsARatioNeedOneOfThemKnown) {
  BenchTwin twin("parameters = { h = 2, C = 10 }\ninputs.u = 1\nstates.T.rate = 'h*(u - T) / C'");
  twin.tune("h", {.sd = 1}).tune("C", {.sd = 1}).input("u").sensor("T", 0.1);
  const Observability found = observe(twin);
  ASSERT_EQ(found.always.size(), 1);
  EXPECT_THAT(found.always[0].names, UnorderedElementsAre("h", "C"));
  EXPECT_EQ(found.always[0].missing, 1);
}

TEST(Observability, ATimeConstantShowsOnlyWhileSomethingMoves) {
  BenchTwin twin("parameters.tau = 3\ninputs.u = 1\nstates.y.rate = '(u - y) / tau'");
  twin.tune("tau", {.sd = 1}).input("u").sensor("y", 0.1);
  const Observability found = observe(twin);
  EXPECT_THAT(found.always, IsEmpty());
  ASSERT_EQ(found.when_steady.size(), 1);
  EXPECT_THAT(found.when_steady[0].names, ElementsAre("tau"));
}

TEST(Observability, ABranchThatWasNotTriedLeavesTheFindingOpen) {
  BenchTwin twin("parameters.k = 1\nstates.y = { value = 1, rate = '-y - if(y > 1e6, k, 0)' }");
  twin.tune("k", {.sd = 1}).sensor("y", 0.1);
  const Observability found = observe(twin);
  EXPECT_THAT(found.always, IsEmpty());
  EXPECT_EQ(found.inconclusive.size() + found.when_steady.size(), 1);
}

}  // namespace

}  // namespace twind::estimation
