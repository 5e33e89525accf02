#include "service/daemon/workers.hpp"

#include <latch>

#include <gtest/gtest.h>

#include "sim_core/kernel/branch.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

void finish_there(const Job& job) { job.done(); }

/// Says that it has started, and runs until it is cancelled.
Job endless(std::latch& started) {
  Job job;
  job.work = [&started, cancelled = job.cancelled] {
    started.count_down();
    while (!*cancelled) std::this_thread::sleep_for(1ms);
  };
  job.done = [] { ADD_FAILURE() << "a cancelled job was handed back"; };
  return job;
}

TEST(Workers, AFullQueueRefusesAndCancelledJobsMakeRoom) {
  std::latch started(1), finished(2);
  std::vector<int> order;
  const auto numbered = [&](int number) {
    return Job{.work = [&order, number] { order.push_back(number); },
               .done = [&] { finished.count_down(); }};
  };
  Workers workers(1, 2, finish_there);
  const Job running = endless(started), unwanted = numbered(1);
  ASSERT_TRUE(workers.submit(running));
  started.wait();
  EXPECT_TRUE(workers.submit(unwanted));
  EXPECT_TRUE(workers.submit(numbered(2)));
  EXPECT_FALSE(workers.submit(numbered(3)));
  *unwanted.cancelled = true;
  ASSERT_TRUE(workers.submit(numbered(4)));
  *running.cancelled = true;
  finished.wait();
  EXPECT_EQ(order, (std::vector{2, 4}));
}

TEST(Workers, StoppingCancelsWhatRunsAndDropsWhatWaits) {
  std::latch started(2);
  const std::vector jobs{endless(started), endless(started)};
  {
    Workers workers(2, 4, finish_there);
    for (const Job& job : jobs) ASSERT_TRUE(workers.submit(job));
    started.wait();
    EXPECT_TRUE(workers.submit({.work = [] { ADD_FAILURE() << "it ran after the stop"; }}));
  }
  for (const Job& job : jobs) EXPECT_TRUE(*job.cancelled);
}

// A table, a delay and an event, so that a branch has all there is to share with its twin.
constexpr const char* kModel = R"m(
[parameters]
k = { value = 0.5, min = 0 }
[tables]
gain = { x = [0, 1], y = [1, 2] }
[inputs]
u = 1
[states]
x = { value = 0, rate = "gain(u) - k * x(t - 0.3)" }
[outputs]
twice = { equals = "2 * x" }
[events.spill]
when = "x > 3"
set = { x = "1" }
)m";

TEST(Workers, BranchesRunBesideTheirTwinAndGiveTheSameBitsAsAlone) {
  constexpr std::size_t kBranches = 12;
  estimation::BenchTwin twin(kModel);
  twin.tune("k", {.sd = 0.05}).tune("x", {.sd = 0.1, .drift = 0.05}).input("u").sensor("x", 1);
  const ForecastSpec forecast_spec{
      .horizon = 3s, .after = {0s, 1s, 3s}, .members = 20, .watches = {{"high", "twice > 4"}}};
  std::vector<std::unique_ptr<State>> copies;
  std::vector<EnsembleResult> result(kBranches);
  std::latch finished(kBranches);
  Workers workers(3, kBranches, finish_there);
  for (std::size_t i = 0; i < kBranches; ++i) {
    for (std::size_t j = 0; j < 20; ++j) {
      twin.take(0.01 * static_cast<double>(20 * i + j), 1, 0.2 * static_cast<double>(i));
    }
    copies.push_back(twin.state().clone());
    Job job{.done = [&] { finished.count_down(); }};
    job.work = [&result = result[i], cancelled = job.cancelled,
                branch = std::shared_ptr(twin.state().branch(forecast_spec))] {
      result = branch->run(*cancelled);
    };
    ASSERT_TRUE(workers.submit(job));
  }
  finished.wait();
  for (std::size_t i = 0; i < kBranches; ++i) {
    const EnsembleResult alone = copies[i]->branch(forecast_spec)->run(std::atomic(false));
    EXPECT_EQ(result[i].diverged, 0U);
    EXPECT_EQ(result[i].values, alone.values);
    EXPECT_EQ(result[i].first, alone.first);
  }
  EXPECT_NE(result.front().values, result.back().values);
}

TEST(Workers, CopiesOfOneTwinMoveOnManyThreadsToTheSameBits) {
  constexpr std::size_t kCopies = 8;
  estimation::BenchTwin twin(kModel);
  twin.tune("k", {.sd = 0.05}).tune("x", {.sd = 0.1, .drift = 0.05}).input("u").sensor("x", 1);
  const auto run = [](State& state, Report& report) {
    Notices notices;
    for (int i = 0; i < 300; ++i) {
      feed(state, {Time(i * 10ms), SampleKind::sensor, 1, 0.01 * i}, notices);
    }
    state.report(report);
  };
  std::vector<Report> reports(kCopies + 1);
  std::latch finished(kCopies);
  Workers workers(3, kCopies, finish_there);
  for (std::size_t i = 0; i < kCopies; ++i) {
    Job job{.done = [&] { finished.count_down(); }};
    job.work = [&, i, copy = std::shared_ptr(twin.state().clone())] { run(*copy, reports[i]); };
    ASSERT_TRUE(workers.submit(job));
  }
  run(twin.state(), reports.back());
  finished.wait();
  for (std::size_t i = 0; i < kCopies; ++i) {
    EXPECT_EQ(reports[i].values, reports.back().values);
    EXPECT_EQ(reports[i].sd, reports.back().sd);
  }
}

}  // namespace
}  // namespace twind::service
