#include <algorithm>

#include <gmock/gmock.h>

#include "sim_core/base/text.hpp"
#include "sim_core/kernel/pacer.hpp"
#include "sim_core/kernel/timeline.hpp"
#include "tests/sim_core/kernel/toy_kiln.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

std::vector<double> values_of(const State& state) {
  Report report;
  state.report(report);
  return report.values;
}

TEST(Durations, ReadInEveryUnit) {
  EXPECT_EQ(parse_duration("50ms"), 50ms);
  EXPECT_EQ(parse_duration(" 5 MIN "), 5min);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("1d"), 24h);
  EXPECT_EQ(parse_duration("0.00012"), 120us);
  for (const char* bad : {"", "fast", "-1s", "5m", "nan", "1e99d", "1s 2s"}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
  }
}

TEST(Durations, Print) {
  EXPECT_EQ(describe(250ms), "250 ms");
  EXPECT_EQ(describe(7h), "7 h");
  EXPECT_EQ(exact_seconds(120us), "0.00012");
  EXPECT_EQ(exact_seconds(-30s), "-30");
  EXPECT_EQ(exact_seconds(0s), "0");
}

TEST(Text, SuggestsTheNearestNameAndQuotesSafely) {
  const std::vector<std::string> known{"current", "speed"};
  EXPECT_EQ(suggest("sped", known), "did you mean 'speed'?");
  EXPECT_THAT(suggest("x", known), testing::StartsWith("choose from"));
  EXPECT_EQ(in_quotes("a\nb"), "'a\\x0ab'");
}

TEST(Random, NormalDrawsHaveTheRightMoments) {
  Random random(1);
  const int count = 100'000;
  double mean = 0, square = 0, fourth = 0;
  for (int i = 0; i < count; ++i) {
    const double x = random.normal();
    mean += x / count;
    square += x * x / count;
    fourth += x * x * x * x / count;
  }
  EXPECT_NEAR(mean, 0, 0.01);
  EXPECT_NEAR(square, 1, 0.015);
  EXPECT_NEAR(fourth, 3, 0.1);
}

TEST(Calendar, OrderIsTotalAndCopiesAreIndependent) {
  Calendar<int> calendar;
  for (const auto& event : std::vector<Calendar<int>::Event>{
           {Time(2s), 0, 0}, {Time(1s), 1, 4}, {Time(1s), 1, 3}, {Time(1s), 0, 9}}) {
    calendar.schedule(event);
  }
  Calendar<int> copy = calendar;
  copy.cancel(1, 3);
  std::vector<std::uint32_t> order;
  calendar.run(Time(1s), [&](const auto& event) { order.push_back(event.subject); });
  EXPECT_THAT(order, testing::ElementsAre(9, 3, 4));
  EXPECT_EQ(calendar.next_time(), Time(2s));
  EXPECT_EQ(copy.events().size(), 3);
}

std::vector<Sample> kiln_samples(Random& random) {
  std::vector<Sample> samples;
  Time time(1s);
  for (int i = 0; i < 300; ++i) {
    time += from_seconds(random.chance(0.02) ? 20 : random.uniform(0.01, 0.3));
    if (random.chance(0.2)) samples.push_back({time, SampleKind::input, 0, random.uniform(0.1, 1)});
    samples.push_back({time, SampleKind::sensor, 1, 1 + random.uniform()});
    if (random.chance(0.1)) samples.push_back({time, SampleKind::sensor, 1, 3});
  }
  return samples;
}

TEST(Timeline, AnyDeliveryGivesTheOrderlyStateAndNotices) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<Sample> samples = kiln_samples(random);
    const Time end = samples.back().time + 9s;
    ToyKiln orderly;
    Notices expected;
    for (const Sample& sample : samples) feed(orderly, sample, expected);
    settle(orderly, end, expected);

    std::vector<std::pair<Time, Sample>> arrivals;
    arrivals.reserve(samples.size());
    for (const Sample& s : samples) {
      arrivals.emplace_back(s.time + from_seconds(random.uniform(-1, 8)), s);
    }
    std::ranges::sort(arrivals, {}, &std::pair<Time, Sample>::first);
    Timeline timeline(std::make_unique<ToyKiln>());
    Notices seen, open;
    for (const auto& [now, sample] : arrivals) {
      if (random.chance(0.3)) timeline.present(now, open);
      if (random.chance(0.3)) timeline.catch_up(now, 3);
      std::ranges::copy(timeline.forget_before(now - 8s), std::back_inserter(seen));
      ASSERT_FALSE(timeline.journal().holds(sample));
      timeline.insert(sample);
      ASSERT_TRUE(timeline.journal().holds(sample));
    }
    EXPECT_EQ(values_of(*timeline.present(end, open)), values_of(orderly));
    seen.insert(seen.end(), open.begin(), open.end());
    EXPECT_EQ(seen, expected);
    EXPECT_LT(timeline.journal().size(), samples.size() / 2);
  }
}

TEST(Journal, AnyOrderOfInsertionGivesAStableSort) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Journal journal;
    std::vector<Sample> all;
    for (int i = 0; i < 3000; ++i) {
      // Inputs with one stamp tie, and their values show in which order they came.
      const Sample sample{Time(1s * (random.bits() % 1000)), SampleKind::input, 0, 1.0 * i};
      ASSERT_FALSE(journal.holds(sample));
      journal.insert(all.emplace_back(sample));
      ASSERT_TRUE(journal.holds(all[random.bits() % all.size()]));
      if (!random.chance(0.01)) continue;
      ASSERT_EQ(journal.time_at(0), std::ranges::min(all, comes_before).time);
    }
    std::ranges::stable_sort(all, comes_before);
    EXPECT_TRUE(std::ranges::equal(journal.samples(), all));
  }
}

TEST(Timeline, AForkIsJoinedAsFarAsNoSampleHasLandedBehindIt) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<Sample> samples = kiln_samples(random);
    const Time end = samples.back().time + 9s;
    ToyKiln orderly;
    Notices expected, open;
    std::multimap<Time, Sample> arrivals;
    for (const Sample& sample : samples) {
      feed(orderly, sample, expected);
      arrivals.emplace(sample.time + from_seconds(random.chance(0.1) ? random.uniform(0, 8) : 0),
                       sample);
    }
    settle(orderly, end, expected);
    Timeline timeline(std::make_unique<ToyKiln>());
    std::optional<Timeline> fork;
    int gains = 0;
    for (const auto& [now, sample] : arrivals) {
      timeline.insert(sample);
      if (!random.chance(0.1)) continue;
      const Time before = timeline.reached();
      if (fork) timeline.join(std::move(*fork));
      gains += timeline.reached() > before ? 1 : 0;
      fork.emplace(timeline.fork(now)).present(now, open);
    }
    EXPECT_GT(gains, 0);
    EXPECT_EQ(values_of(*timeline.present(end, open)), values_of(orderly));
    EXPECT_EQ(open, expected);
  }
}

TEST(Timeline, ALongSilenceIsSimulatedAFewTimesAtMost) {
  long work = 0;
  Timeline timeline(std::make_unique<ToyKiln>(&work));
  timeline.insert({Time(0s), SampleKind::input, 0, 1});
  Notices notices;
  for (Time now(0s); now < Time(2000s); now += 1s) {
    timeline.present(now, notices);
    timeline.forget_before(now - 10s);
  }
  EXPECT_GT(work, 1900);
  EXPECT_LT(work, 5 * 2000);
}

TEST(Timeline, TraceShowsTheCorrectedPast) {
  Timeline timeline(std::make_unique<ToyKiln>());
  Notices notices;
  timeline.insert({Time(5s), SampleKind::sensor, 0, 2});
  timeline.present(Time(6s), notices);
  timeline.insert({Time(3s), SampleKind::sensor, 0, 1});
  EXPECT_EQ(timeline.oldest(), Time(3s));
  std::vector<double> memory;
  timeline.trace({Time(4s), Time(5s)}).run([&](Time, const State& state) {
    memory.push_back(values_of(state)[1]);
    return true;
  });
  EXPECT_THAT(memory, testing::ElementsAre(1, 33));
}

TEST(Pacer, FollowsTheWallClockAndNeverRunsAhead) {
  Pacer pacer({Time(100s), 0s}, 1);
  EXPECT_EQ(pacer.now({Time(101s), 1s}), Time(101s));
  EXPECT_EQ(pacer.wait_for(Time(161s)), 60s);
  EXPECT_EQ(pacer.wait_for(Time(99s)), 0s);
  EXPECT_EQ(pacer.now({Time(100500ms), 1100ms}), Time(101s));  // Slewed back: it waits.
  EXPECT_EQ(pacer.now({Time(102s), 2600ms}), Time(102s));
}

TEST(Pacer, GoesOnWhenTheHostClockIsStepped) {
  for (const Duration step : {Duration(24h * 3650), Duration(-1h)}) {
    Pacer pacer({Time(9000s), 0s}, 1);
    EXPECT_EQ(pacer.now({Time(9001s) + step, 1s}), Time(9001s));
    EXPECT_EQ(pacer.now({Time(9002s) + step, 2s}), Time(9002s));
    EXPECT_EQ(pacer.skew(), step);
  }
}

TEST(Pacer, GoesOnFromAnEarlierProcess) {
  Pacer later({Time(9000s), 0s}, 1);
  later.resume(Time(5000s), 1h);
  EXPECT_EQ(later.now({Time(9001s), 1s}), Time(5401s));

  Pacer set_back({Time(100s), 0s}, 1);
  set_back.resume(Time(5000s), 0s);
  EXPECT_EQ(set_back.now({Time(101s), 1s}), Time(5001s));
  EXPECT_EQ(set_back.skew(), -4900s);
}

TEST(Pacer, RunsFasterFromTheFirstStamp) {
  Pacer pacer({Time(100s), 0s}, 10);
  ASSERT_TRUE(pacer.needs_anchor());
  pacer.anchor(Time(50s), {Time(103s), 3s});
  EXPECT_EQ(pacer.now({Time(105s), 5s}), Time(70s));
  EXPECT_EQ(pacer.wait_for(Time(80s)), 1s);
}

}  // namespace
}  // namespace twind
