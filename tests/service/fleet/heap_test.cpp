#include <gtest/gtest.h>

#include "tests/service/fleet/long_run.hpp"

namespace twind::service {

namespace {

TEST(Memory, JournalAndHeapStayFlat) {
  LongRun run;
  run.run_for(600);
  const double heap = LongRun::heap();
  ASSERT_GT(heap, 0) << "a sanitizer hides the heap, so this would pass whatever leaked";
  for (int i = 0; i < 60; ++i) {
    run.run_for(120);
    ASSERT_LT(run.journal(), 2 * 100);  // The window holds 10 s, and a checkpoint may be older.
  }
  EXPECT_GT(run.counts().rollbacks, 500);
  EXPECT_LT(LongRun::heap(), heap + 16384);
}

}  // namespace

}  // namespace twind::service
