#pragma once

// What the seeded simulations have in common. TWIND_SEEDS=COUNT or COUNT@FIRST chooses the seeds.

#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/service/fake_host.hpp"
#include "tests/service/fleet/bad_link.hpp"
#include "tests/support/test_fmu.hpp"

namespace twind::service {

inline std::vector<Subject> subjects() {
  const auto motor = [](std::uint32_t signal, double seconds, Random& random) {
    if (signal == 0) return random.chance(0.9) ? 12 : 11.9;
    return 171.4 * (1 - std::exp(-3.5 * seconds)) + 2 * random.normal();
  };
  const auto line = [](std::uint32_t signal, double seconds, Random& random) {
    if (signal == 2) return std::floor(seconds);
    return random.chance(0.7) ? 0.0 : std::round(random.uniform(1, 2));
  };
  const auto tank = [](std::uint32_t signal, double /*seconds*/, Random& random) {
    return signal == 0 ? std::round(random.uniform(0, 2)) : 1 + 0.2 * random.normal();
  };
  const std::string fmu_twin =
      "model = 'model.fmu'\nid = 'm'\ntopic = 'plant/m'\ninputs.flow = {}\n"
      "sensors.level.noise = 0.2\n";
  return {
      {"motor", kMotorTwin, "", motor},
      {"line",
       "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n[sensors]\n'A.count' = {}\n'q.length' = "
       "{}\n"
       "[alarms]\nfull = { when = 'q.length > 1', for = 0.3 }",
       "kind = 'line'\nsources.in = { every = 'exponential(2)', to = 'r' }\nsinks.out = {}\n"
       "queues = { q = { capacity = 2 }, r = { capacity = 30 } }\n"
       "machines.A = { from = 'r', to = 'q', cycle = 'uniform(0.5, 1.5)' }\n"
       "machines.B = { from = 'q', to = { out = 0.8, r = 0.2 }, cycle = 1, on_failure = 'r' }",
       line},
      {"tank",
       "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n[inputs]\nflow = { noise = 0.1 }\n"
       "[sensors]\nlevel = { noise = 0.2 }\nfloat = { measures = 'level', noise = 0.3 }\n"
       "[alarms]\nhigh = { when = 'level > 1', for = 0.3 }\n"
       "shut = { when = 'flow < 0.5', clear = 'flow > 1.5' }",
       "[inputs]\nflow = 1\n[states]\nlevel = { value = 1, min = 0, rate = '(flow - level)/9' }",
       tank},
      {"ramps",
       "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n[inputs]\nflow.interpolate = true\n"
       "leak.interpolate = true\n[sensors]\nlevel = { noise = 0.2 }",
       "inputs = { flow = 1, leak = 1 }\nstates.level = { value = 1, rate = '(flow - "
       "leak*level)/9' }",
       tank},
      {"siphon",
       "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\n[inputs]\nflow = {}\n"
       "[sensors]\nlevel = { noise = 0.2 }",
       "inputs.flow = 1\ntables.leak = { x = [0, 1, 1.1], y = [0, 0.3, 0.5] }\nstates.open = 0\n"
       "states.level = { value = 1, rate = '(flow(t - 0.35) - leak(level(t - 0.1)) - open/3)/3' }\n"
       "events.full = { when = 'level > 1.1', set = { open = '1' } }\n"
       "events.low = { when = 'level < 0.9', set = { open = '0' } }",
       tank},
      {"an FMU that replays its events", fmu_twin + "parameters.high.sd = 0.02",
       test_fmu(2, "siphon signs"), tank},
      {"an FMU that saves its state", fmu_twin + "parameters.leak.sd = 0.1",
       test_fmu(3, "siphon strict tunable saves counter"), tank}};
}

inline std::vector<std::uint64_t> seeds_to_try(std::uint64_t usual) {
  const char* setting = std::getenv("TWIND_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const std::string text = setting == nullptr ? std::to_string(usual) : setting;
  const std::size_t mark = text.find('@');
  std::vector<std::uint64_t> seeds(std::stoull(text));
  std::iota(seeds.begin(), seeds.end(),
            mark == std::string::npos ? 0 : std::stoull(text.substr(mark + 1)));
  return seeds;
}

inline bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

inline std::string payload_of(const Parcel& parcel, const TwinSpec& spec) {
  std::string text;
  for (const auto& [stamp, signal, value] : parcel.readings) {
    const ingest::Source& source = spec.sources[signal];
    Json reading{{"timestamp", stamp.time_since_epoch().count()},
                 {source.field, value ? Json(*value) : Json()}};
    for (const auto& [word, number] : source.words) {
      if (value == number) reading[source.field] = word;
    }
    for (const ingest::Condition& condition : source.where)
      reading[condition.field] = std::get<std::string>(condition.equals);
    text += (text.empty() ? '[' : ',') + reading.dump();
  }
  return text + ']';
}

/// The events that were told and not retracted, other than those about the link or the host.
class StandingEvents {
 public:
  void add(const Notice& notice) {
    if (notice.kind == NoticeKind::clock || notice.kind == NoticeKind::behind ||
        notice.kind == NoticeKind::caught_up) {
      return;
    }
    if (notice.kind != NoticeKind::retracted) return standing_.push_back(notice);
    const auto undone = std::ranges::find_if(standing_, [&](const Notice& told) {
      return told.kind == notice.undoes && told.subject == notice.subject &&
             told.time == notice.time;
    });
    ASSERT_TRUE(undone != standing_.end()) << "no such event was told: " << notice.message;
    standing_.erase(undone);
    ++retractions;
  }

  /// A plain pass makes no diagnoses, but none may stand without a mismatch.
  void expect(const Notices& orderly) const {
    Notices own = standing_;
    if (std::ranges::count(orderly, NoticeKind::mismatch, &Notice::kind) > 0) {
      std::erase_if(own, [](const Notice& told) { return told.kind == NoticeKind::diagnosis; });
    }
    EXPECT_EQ(names(own), names(orderly));
  }

  int retractions = 0;

 private:
  static std::map<std::string, int> names(const Notices& notices) {
    std::map<std::string, int> all;
    for (const Notice& notice : notices) {
      ++all[fmt::format("{} {}", name_of(notice.kind), notice.subject)];
    }
    return all;
  }

  Notices standing_;
};

}  // namespace twind::service
