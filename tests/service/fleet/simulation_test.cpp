// The whole service behind a bad link, against a plain restatement of docs/reference/timing.md.

#include <spdlog/spdlog.h>

#include "tests/service/fleet/subjects.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

/// Which samples must enter the twin, and what must be counted. It forgets nothing.
struct Rules {
  Sync sync;
  std::vector<Channel> channels;
  std::vector<std::pair<Sample, Time>> accepted{};  ///< Each with its arrival.
  std::vector<Sample> effective{};                  ///< Those, and inputs moved to the edge.
  std::map<std::uint32_t, Time> newest_of{};
  Counts counts{};

  void receive(const Parcel& parcel) {
    const Time now = parcel.arrival;
    Time released{}, newest{};
    for (const auto& [sample, arrival] : accepted) {
      newest = std::max(newest, sample.time);
      if (arrival + sync.buffer <= now && sample.time <= now) {
        released = std::max(released, sample.time);
      }
    }
    const Time edge = std::max(now - sync.backlog, std::min(released, newest - sync.rollback));
    bool corrected = false;
    for (const auto& [stamp, signal, value] : parcel.readings) {
      const Sample sample{stamp, channels[signal].kind, signal, value.value_or(0)};
      ++counts.samples;
      if (!value) {
        ++counts.missing;
      } else if (stamp > now + 5s) {
        ++counts.future;
      } else if (stamp < edge) {
        ++counts.too_late;
        if (sample.kind == SampleKind::input && stamp > newest_of[signal]) enter(sample, edge);
      } else if (std::ranges::count(accepted, sample, &std::pair<Sample, Time>::first) > 0) {
        ++counts.duplicate;
      } else {
        ++counts.accepted;
        corrected = corrected || stamp < released;
        accepted.emplace_back(sample, now);
        enter(sample, stamp);
      }
    }
    ++counts.messages;
    if (corrected) ++counts.rollbacks;
  }

  void enter(Sample sample, Time time) {
    newest_of[sample.signal] = std::max(newest_of[sample.signal], sample.time);
    sample.time = time;
    effective.push_back(sample);
  }
};

std::shared_ptr<const TwinSpec> with_random_settings(TwinSpec spec, Random random) {
  const auto one_of = [&](std::initializer_list<Duration> choices) {
    return *(choices.begin() + random.bits() % choices.size());
  };
  spec.sync = {.buffer = one_of({0s, 100ms, 500ms}),
               .rollback = one_of({0s, 200ms, 1s, 10s}),
               .rollback_stated = true,
               .backlog = one_of({300ms, 2s, 1h, 1h}),
               .backlog_stated = true,
               .publish = one_of({300ms, 1s, 1min}),
               .publish_each = random.chance(0.2),
               .realtime = random.chance(0.5) ? RealTime::soft : RealTime::firm};
  for (Silence& silence : spec.silences) {
    silence = {.times_out = random.chance(0.9), .dropout = static_cast<Dropout>(random.bits() % 3)};
    if (random.chance(0.5)) silence.timeout = one_of({200ms, 1s});
  }
  return std::make_shared<const TwinSpec>(std::move(spec));
}

/// One seed's run.
class Trial : public FakeHost {
 public:
  Trial(const std::shared_ptr<const TwinSpec>& spec, Random random)
      : FakeHost(std::vector{spec}),
        spec_(spec),
        rules_{spec->sync, spec->blueprint->channels},
        random_(random) {
    if (const auto launch = spec->blueprint->launch(kStart)) rules_.effective.push_back(*launch);
  }

  void play(std::vector<Parcel> traffic) {
    for (Parcel& parcel : traffic) {
      pass_time(parcel.arrival);
      std::ranges::stable_sort(parcel.readings, {}, &SentReading::signal);  // As they are decoded.
      for (auto& [stamp, signal, value] : parcel.readings) {
        if (value && !spec_->sources[signal].words.empty()) value = std::fmod(*value, 3);
      }
      rules_.receive(parcel);
      service.receive(
          {.topic = "plant/m", .payload = payload_of(parcel, *spec_), .arrival = parcel.arrival});
      if (random_.chance(0.05)) {
        ++rules_.counts.requests;
        service.receive({.topic = "twind/m/get", .arrival = clock});
      }
      if (random_.chance(0.03)) check_history();
    }
    clock += 5s;  // Every stamp's time has come.
    check_state();
    clock += 1h;  // No message is awaited any more.
    service.flush();
    check_counts_and_events();
  }

  StandingEvents told;

 private:
  /// Wakes on time, early or late. The next message may so be read well after it arrived.
  void pass_time(Time until) {
    if (random_.chance(0.7)) run_until(until);
    clock = std::max(clock, until + from_seconds(random_.chance(0.1) ? random_.uniform(0, 2) : 0));
    if (random_.chance(0.5)) service.run();
  }

  void publish(ingest::Message message) override {
    if (message.topic == "twind/m/reply") reply_ = message.payload;
    if (message.topic != "twind/m/state") return;
    const std::size_t from = message.payload.find(R"("time":")") + 8;
    const std::string text = message.payload.substr(from, message.payload.find('"', from) - from);
    const Time time = ingest::parse_stamp(text, {}).value().time;
    EXPECT_GE(time, std::exchange(published_time_, time));
  }

  void announced(const std::string& /*id*/, const Notice& notice) override { told.add(notice); }

  /// The twin at `time`, had its samples come in order and nothing else happened.
  Report orderly(Time time, Notices& notices) const {
    std::vector<Sample> samples = rules_.effective;
    std::ranges::stable_sort(samples, comes_before);
    const std::unique_ptr<State> state = make_state(*spec_, spec_->assets[0]);
    for (const Sample& sample : samples) {
      if (sample.time <= time) feed(*state, sample, notices);
    }
    settle(*state, time, notices);
    Report report;
    state->report(report);
    return report;
  }

  void check_history() {
    const Time time = clock - from_seconds(random_.uniform(0, 2));
    ++rules_.counts.requests;
    service.receive({.topic = "twind/m/history",
                     .payload = fmt::format(R"({{"from":"{0}","to":"{0}","step":1}})",
                                            ingest::format_time(time))});
    const Json reply = Json::parse(reply_);
    if (reply.at("time").empty()) return;
    Notices unused;
    Report expected = orderly(time, unused);
    apply_dropouts(*spec_, expected);
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
      EXPECT_EQ(reply["values"][spec_->blueprint->quantities[i].name][0].dump(),
                value_payload(spec_->blueprint->quantities[i], expected.values[i]).dump());
    }
  }

  void check_state() {
    Notices unused;
    const Report expected = orderly(clock, unused);
    Report report;
    service.find("m")->present(clock, clock, report)->report(report);
    EXPECT_TRUE(same_bits(report.values, expected.values) && same_bits(report.sd, expected.sd))
        << "the state is not that of orderly delivery";
  }

  void check_counts_and_events() {
    Notices notices;
    Counts expected = rules_.counts;
    for (const SignalReport& signal : orderly(clock, notices).signals) {
      expected.gated += static_cast<std::int64_t>(signal.refused);
    }
    // Missed deadlines are the wake-ups' doing, and have their own test.
    (spec_->sync.realtime == RealTime::soft ? expected.late : expected.dropped) =
        counts().late + counts().dropped;
    EXPECT_EQ(counts().named(), expected.named());
    told.expect(notices);
  }

  std::shared_ptr<const TwinSpec> spec_;
  Rules rules_;
  Random random_;
  Time published_time_ = kStart;
  std::string reply_;
};

/// Each test takes a share of the seeds, so that they run side by side.
constexpr std::uint64_t kSharesOfSeeds = 3;
using LinkSimulation = testing::TestWithParam<std::uint64_t>;

TEST_P(LinkSimulation, NoLinkChangesTheResult) {
  std::vector<std::uint64_t> seeds = seeds_to_try(700);
  std::erase_if(seeds, [](std::uint64_t seed) { return seed % kSharesOfSeeds != GetParam(); });
  spdlog::set_level(spdlog::level::off);

  const std::vector<Subject> all = subjects();
  std::vector<std::shared_ptr<const TwinSpec>> specs;
  specs.reserve(all.size());
  for (const Subject& subject : all) specs.push_back(FakeHost::load(subject.twin, subject.model));
  std::map<std::string_view, std::int64_t> totals;
  for (const std::uint64_t seed : seeds) {
    const Subject& subject = all[seed % all.size()];
    const TwinSpec& spec = *specs[seed % all.size()];
    const Random random(seed);
    Trial trial(with_random_settings(spec, random.fork(0)), random.fork(1));
    trial.play(BadLink(subject, spec.sources.size(), random.fork(2)).traffic(FakeHost::kStart));
    ASSERT_FALSE(HasFailure()) << subject.name << " failed; repeat with TWIND_SEEDS=1@" << seed;
    for (const auto& [name, total] : trial.counts().named()) totals[name] += total;
    totals["retracted"] += trial.told.retractions;
  }
  if (seeds.size() < 100) return;
  for (const char* name : {"accepted", "duplicate", "too_late", "future", "missing", "rollbacks",
                           "gated", "retracted", "late", "dropped"}) {
    EXPECT_GT(totals[name], 0) << "no seed brought about " << name;
    std::cout << name << ": " << totals[name] << '\n';
  }
}

INSTANTIATE_TEST_SUITE_P(Shares, LinkSimulation, testing::Range<std::uint64_t>(0, kSharesOfSeeds));

}  // namespace
}  // namespace twind::service
