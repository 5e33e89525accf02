#include "sim_core/base/thread_pool.hpp"

#include <atomic>
#include <cmath>
#include <latch>
#include <stdexcept>

#include <gmock/gmock.h>

#include "sim_core/base/cores.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind {
namespace {

using testing::Each;

TEST(ThreadPool, DoesEachIndexOnceInLoopAfterLoop) {
  for (const std::size_t threads : {1U, 2U, 5U}) {
    ThreadPool pool(threads);
    for (std::size_t count = 0; count < 200; ++count) {
      std::vector<int> calls(count);
      pool.parallel_for(count, [&](std::size_t index) { ++calls[index]; });
      ASSERT_THAT(calls, Each(1));
    }
  }
}

TEST(ThreadPool, AllItsThreadsWorkAtOnce) {
  ThreadPool pool(4);
  for (int round = 0; round < 3; ++round) {
    std::latch together(4);
    std::atomic<int> others = 0;
    pool.parallel_for(4, [&](std::size_t) {
      others += ThreadPool::owns_this_thread() ? 1 : 0;
      together.arrive_and_wait();
    });
    EXPECT_EQ(others, 3);
  }
}

TEST(ThreadPool, WhatIsDoneWhenTheCallerStopsItIsTheFirstSoMany) {
  for (const std::size_t threads : {1U, 3U}) {
    ThreadPool pool(threads);
    std::vector<int> calls(1000);
    std::latch stopping(1);
    Duration each = std::chrono::seconds(1);
    const std::size_t done = pool.parallel_for(
        calls.size(),
        [&](std::size_t index) {
          if (ThreadPool::owns_this_thread()) stopping.wait();
          ++calls[index];
        },
        each,
        [&] {
          stopping.count_down();
          return false;
        });
    ASSERT_GE(done, 1);
    EXPECT_TRUE(threads > 1 || done == 1);
    for (std::size_t i = 0; i < calls.size(); ++i) ASSERT_EQ(calls[i], i < done ? 1 : 0);
  }
}

TEST(ThreadPool, ThrowsWhatOneThreadWouldHaveAndGoesOnWorking) {
  ThreadPool pool(3);
  for (int round = 0; round < 50; ++round) {
    const auto fail = [](std::size_t index) {
      if (index >= 7) throw std::runtime_error(std::to_string(index));
    };
    EXPECT_THAT([&] { pool.parallel_for(100, fail); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("7")));
  }
}

TEST(CpuQuota, IsTheLeastOfAGroupAndThoseAboveIt) {
  const TempFolder root;
  root.write("proc/self/cgroup", "0::/system.slice/twind.service\n");
  root.write("sys/fs/cgroup/system.slice/twind.service/cpu.max", "max 100000\n");
  EXPECT_TRUE(std::isinf(cpu_quota(root.path())));
  root.write("sys/fs/cgroup/system.slice/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 2.5);
  root.write("sys/fs/cgroup/system.slice/twind.service/cpu.max", "25000 50000\n");
  EXPECT_EQ(cpu_quota(root.path()), 0.5);
}

TEST(CpuQuota, IsFoundInAVersion1ContainerThatSeesOnlyItsOwnGroup) {
  const TempFolder root;
  root.write("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_TRUE(std::isinf(cpu_quota(root.path())));
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
}

}  // namespace
}  // namespace twind
