// With no [sync], slow assets, lagging sensors, backlogs in any order and restarts lose nothing,
// however the work is cut into slices and whenever the workers finish.

#include <spdlog/spdlog.h>

#include "tests/service/fleet/subjects.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

template <class Item>
Item pick(Random& random, std::initializer_list<Item> choices) {
  return *(choices.begin() + random.bits() % choices.size());
}

/// An asset behind a gateway that stores and forwards. Each signal has its own messages.
class StoringGateway {
 public:
  StoringGateway(const Subject& subject, const TwinSpec& spec, Random random) : random_(random) {
    // The others take a step a second or oftener, and a week of those is too long for a test.
    const bool calm = subject.name == "motor" || subject.name == "tank";
    period_ = calm ? pick<Duration>(random_, {100ms, 1s, 10s, 1min, 5min, 1h})
                   : pick<Duration>(random_, {100ms, 1s});
    const std::uint32_t laggard = random_.bits() % spec.sources.size();
    const Duration lag =
        spec.silences[laggard].times_out && !spec.blueprint->channels[laggard].optional
            ? pick<Duration>(random_, {0s, 0s, 30s, calm ? 15min : 1min})
            : 0s;
    for (int i = 1; i <= kInstants; ++i) {
      const Time stamp = FakeHost::kStart + i * period_;
      for (std::uint32_t signal = 0; signal < spec.sources.size(); ++signal) {
        double value = subject.reading(signal, to_seconds(i * period_), random_);
        if (!spec.sources[signal].words.empty()) value = std::fmod(value, 3);
        parcels.push_back({stamp + (signal == laggard ? lag : 0s), {{stamp, signal, value}}});
      }
    }
    std::ranges::stable_sort(parcels, {}, &Parcel::arrival);
    const int length = static_cast<int>(random_.uniform(2, kLongestOutage));
    const int first = random_.chance(0.2) ? 0 : static_cast<int>(random_.uniform(1, 20));
    hold_back(FakeHost::kStart + first * period_, FakeHost::kStart + (first + length) * period_);
    std::ranges::stable_sort(parcels, {}, &Parcel::arrival);
  }

  std::vector<Parcel> parcels;  ///< In order of arrival.

 private:
  static constexpr int kLongestOutage = 169;  // A week, of the slowest.
  static constexpr int kInstants = kLongestOutage + 60;

  /// The live reading at `until` goes first. The rest follow, and more live ones among them.
  void hold_back(Time from, Time until) {
    const std::span<Parcel> stored(std::ranges::upper_bound(parcels, from, {}, &Parcel::arrival),
                                   std::ranges::lower_bound(parcels, until, {}, &Parcel::arrival));
    const auto order = random_.bits() % 5;
    if (order == 1) std::ranges::reverse(stored);
    if (order == 2) std::ranges::rotate(stored, stored.begin() + std::ssize(stored) / 2);
    if (order == 3)
      std::ranges::stable_sort(stored, {}, [](const Parcel& p) { return p.readings[0].signal; });
    for (std::size_t i = stored.size(); order == 4 && i > 1; --i) {
      std::swap(stored[i - 1], stored[random_.bits() % i]);
    }
    const Duration spacing =
        pick<Duration>(random_, {0ms, 1ms, std::min<Duration>(period_ / 10, 1s)});
    Time arrival = until - (random_.chance(0.5) ? 1ns : 0ns);
    for (Parcel& parcel : stored) parcel.arrival = std::exchange(arrival, arrival + spacing);
  }

  Random random_;
  Duration period_{};
};

/// A host whose processor is as slow as the seed says, and whose workers finish when they please.
class UnsteadyHost : public Host {
 public:
  UnsteadyHost(std::shared_ptr<const TwinSpec> spec, Random random)
      : spec_(std::move(spec)), random_(random) {
    tick() = pick<Duration>(random_, {0ms, 1ms, 3ms, 30ms});
    start({});
    if (const auto launch = spec_->blueprint->launch(clock_)) sent_.push_back(*launch);
  }

  void play(const std::vector<Parcel>& parcels) {
    for (const Parcel& parcel : parcels) {
      pass_time(parcel.arrival);
      const auto [stamp, signal, value] = parcel.readings[0];
      sent_.push_back({stamp, spec_->blueprint->channels[signal].kind, signal, value.value_or(0)});
      service_->receive(
          {.topic = "plant/m", .payload = payload_of(parcel, *spec_), .arrival = clock_});
      if (random_.chance(0.02)) {
        service_->receive({.topic = "twind/m/get", .arrival = clock_});
        ++unanswered_;
      }
      if (random_.chance(0.004)) restart(parcels.back().arrival);
    }
    clock_ += 1min;
    for (std::uint32_t signal = 0; signal < spec_->sources.size(); ++signal) {
      while (service_->find("m")->awaits(signal, clock_)) clock_ += 1min;
    }
    do {
      finish_jobs();
      service_->run();
    } while (!jobs_.empty() || service_->next_deadline() <= clock_);
    check();
  }

  std::map<std::string_view, std::int64_t> seen;

 private:
  static Duration& tick() {
    static Duration length;
    return length;
  }

  Time now() override { return clock_; }
  TimeSlice::Clock work_clock() const override {
    return [] {
      static Duration used;
      return used += tick();
    };
  }
  bool submit(const Job& job) override {
    jobs_.push_back(job);
    ++seen["jobs"];
    return true;
  }
  void publish(ingest::Message message) override {
    unanswered_ -= message.topic == "twind/m/reply" ? 1 : 0;
  }
  void enlisted(Twin& twin) override { twin.record_past(); }
  void past_piled_up(Twin& twin) override { take_rows(twin); }
  void announced(const std::string& /*id*/, const Notice& notice) override {
    EXPECT_NE(notice.kind, NoticeKind::clock) << notice.message;
    ++seen[name_of(notice.kind)];
    told_.add(notice);
  }

  void take_rows(Twin& twin) {
    const PastRows rows = twin.recorder()->take_rows();
    for (std::size_t i = 0; i < rows.times.size(); ++i) rows_[rows.times[i]] = rows.values[i];
  }

  void finish_jobs() {
    for (const Job& job : std::exchange(jobs_, {})) {
      if (*job.cancelled) continue;
      job.work();
      job.done();
    }
  }

  void pass_time(Time until) {
    for (int wakes = until > clock_ + 1ms ? 3 : 1; wakes > 0; --wakes) {
      clock_ += std::max(until - clock_, Duration()) / wakes;
      if (random_.chance(0.3)) service_->run();
      if (random_.chance(0.3)) finish_jobs();
    }
  }

  void start(std::optional<Snapshot> snapshot) {
    service_.emplace(TwinSpecs{spec_}, Topics(), *this);
    if (snapshot) service_->recall(std::move(*snapshot));
    service_->launch();
    service_->introduce();
  }

  /// The broker keeps what comes meanwhile, and hands it over all at once.
  void restart(Time end) {
    service_->stop();
    Twin& twin = *service_->find("m");
    take_rows(twin);
    Snapshot snapshot = twin.remember(clock_);
    accepted_ += service_->counts().accepted;
    const Duration down =
        from_seconds(random_.uniform(0, 0.3) * to_seconds(end - FakeHost::kStart));
    clock_ += std::min(down, downtime_left_);
    downtime_left_ -= std::min(down, downtime_left_);
    start(std::move(snapshot));
    ++seen["restarts"];
  }

  void check() {
    Twin& twin = *service_->find("m");
    EXPECT_EQ(accepted_ + service_->counts().accepted,
              std::ssize(sent_) - (twin.launched() ? 1 : 0));
    EXPECT_EQ(unanswered_, 0);
    Timeline orderly(make_state(*spec_, spec_->assets[0]));
    std::ranges::stable_sort(sent_, comes_before);
    for (const Sample& sample : sent_) orderly.insert(sample);
    Notices notices;
    Report expected, report;
    orderly.present(clock_, notices)->report(expected);
    twin.present(clock_, clock_, report)->report(report);
    for (const Notice& notice : twin.news()) told_.add(notice);
    EXPECT_TRUE(same_bits(report.values, expected.values) && same_bits(report.sd, expected.sd))
        << "the state is not that of orderly delivery";
    told_.expect(notices);

    take_rows(twin);
    std::vector<Time> minutes;
    for (Time time = std::chrono::ceil<std::chrono::minutes>(orderly.oldest());
         time < twin.timeline().oldest(); time += 1min) {
      minutes.push_back(time);
    }
    seen["rows"] += std::ssize(minutes);
    orderly.trace(minutes).run([&](Time time, const State& state) {
      state.report(expected);
      EXPECT_TRUE(same_bits(rows_[time], expected.values))
          << "the row of " << ingest::format_time(time);
      return !testing::Test::HasFailure();
    });
  }

  std::shared_ptr<const TwinSpec> spec_;
  Random random_;
  Time clock_ = FakeHost::kStart;
  Duration downtime_left_ = 23h;  ///< On top of a week, that is within the default `backlog`.
  std::vector<Job> jobs_;
  std::vector<Sample> sent_;
  std::map<Time, std::vector<double>> rows_;
  StandingEvents told_;
  std::int64_t accepted_ = 0;  ///< By earlier processes.
  int unanswered_ = 0;
  std::optional<Service> service_;
};

TEST(Simulation, WithNoSyncNothingDeliveredIsRefused) {
  spdlog::set_level(spdlog::level::off);
  const std::vector<std::uint64_t> seeds = seeds_to_try(32);
  const std::vector<Subject> all = subjects();
  std::map<std::string_view, std::int64_t> totals;
  for (const std::uint64_t seed : seeds) {
    const Subject& subject = all[seed % all.size()];
    const auto spec = FakeHost::load(subject.twin, subject.model);
    const Random random(seed);
    UnsteadyHost host(spec, random.fork(0));
    host.play(StoringGateway(subject, *spec, random.fork(1)).parcels);
    ASSERT_FALSE(HasFailure()) << subject.name << " failed; repeat with TWIND_SEEDS=1@" << seed;
    for (const auto& [name, count] : host.seen) totals[name] += count;
  }
  if (seeds.size() < 32) return;
  for (const char* name : {"restarts", "jobs", "behind", "caught_up", "retracted", "rows"}) {
    EXPECT_GT(totals[name], 0) << "no seed brought about " << name;
    std::cout << name << ": " << totals[name] << '\n';
  }
}

}  // namespace
}  // namespace twind::service
