#include <malloc.h>

#include "tests/sim_core/fmi/fmu_fixture.hpp"

namespace twind::fmi {
namespace {

using FmuMemory = BothVersions;
INSTANTIATE_TEST_SUITE_P(Fmi, FmuMemory, testing::Values(2));

TEST_P(FmuMemory, WhatEveryInitialisationLeaksIsReclaimed) {
  load("lag leaks");
  ASSERT_EQ(model->why_constant(index("tau")), "");
  const auto evaluator = dynamics->make_evaluator();
  Context context = start();
  std::vector<double> rate(1);
  const std::size_t before = mallinfo2().uordblks;
  for (int tau = 1; tau <= 20'000; ++tau) {  // It leaks 100 MB.
    context.set(index("tau"), tau);
    evaluator->rates(context, rate, {});
    ASSERT_DOUBLE_EQ(rate[0], 2.0 / tau);
  }
  EXPECT_LT(mallinfo2().uordblks, before + 22'000'000);  // 500 uses each of 8 binaries.
}

TEST_P(FmuMemory, WithALeakThatCannotBeReclaimedOnlyWhatNeedsInitialisingIsRefused) {
  load("lag beyond_reach");
  EXPECT_THAT(model->why_constant(index("tau")), testing::HasSubstr("crashes or leaks"));
  EXPECT_EQ(model->why_constant(index("gain")), "");
  EXPECT_EQ(model->why_forward_only(), "");
  load("siphon beyond_reach");
  EXPECT_THAT(model->why_forward_only(), testing::HasSubstr("crashes or leaks"));
}

}  // namespace
}  // namespace twind::fmi
