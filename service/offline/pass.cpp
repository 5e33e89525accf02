#include "service/offline/pass.hpp"

#include <algorithm>

#include "service/wire/payloads.hpp"

namespace twind::service {
namespace {

class Pass {
 public:
  Pass(const TwinSpec& spec, const History& history, const std::vector<Observer*>& observers)
      : spec_(spec), history_(history), observers_(observers) {
    result_.endings.resize(history.twins.size());
    result_.counts = history.counts;
    result_.counts.gated = 0;
  }

  void step(std::span<const Accepted> samples) {
    const std::uint32_t index = samples.front().twin;
    const Time time = samples.front().sample.time;
    Ending& twin = result_.endings[index];
    if (twin.state) {
      for (Observer* observer : observers_) observer->approach(index, twin, time);
    } else {
      twin.state = make_state(spec_, history_.twins[index]);
    }
    take(twin, samples);
    for (Observer* observer : observers_)
      observer->see({index, time, twin.report, taken_, notices_});
    for (Notice& notice : notices_) {
      if (result_.events.size() < kMostLogEvents)
        result_.events.push_back({index, std::move(notice)});
    }
  }

  PassResult finish() {
    for (Ending& twin : result_.endings) {
      if (!twin.state) continue;
      twin.state->report(twin.report);
      apply_dropouts(spec_, twin.report);
    }
    if (history_.events) {
      result_.events = *history_.events;
    } else {
      std::ranges::stable_sort(result_.events, {},
                               [](const TwinEvent& e) { return e.notice.time; });
    }
    for (Observer* observer : observers_) observer->amend(result_);
    for (Observer* observer : observers_) observer->finish(result_);
    return std::move(result_);
  }

 private:
  void take(Ending& twin, std::span<const Accepted> samples) {
    taken_.clear();
    notices_.clear();
    samples_.clear();
    for (const Accepted& next : samples) samples_.push_back(next.sample);
    auto accepted = samples.begin();
    feed_all(
        *twin.state, samples_, notices_, [](const Sample&) {},
        [&](const Sample& sample, const Verdict& verdict) {
          const bool late = accepted++->late;
          if (sample.kind != SampleKind::setting) taken_.push_back({sample, late, verdict});
        });
    twin.time = samples.front().sample.time;
    settle(*twin.state, twin.time, notices_);
    twin.state->report_values(twin.report);
    for (Observer* observer : observers_) observer->revise(samples.front().twin, twin.report);
    for (Taken& next : taken_) {
      next.estimate = twin.report.values[spec_.blueprint->channels[next.sample.signal].quantity];
      if (next.verdict.refused) ++result_.counts.gated;
    }
    apply_dropouts(spec_, twin.report);
  }

  const TwinSpec& spec_;
  const History& history_;
  const std::vector<Observer*>& observers_;
  PassResult result_;
  std::vector<Sample> samples_;
  std::vector<Taken> taken_;
  Notices notices_;
};

}  // namespace

// A recording's events are in the order of their announcement, which is kept.
void PassResult::add_events(std::vector<TwinEvent> more) {
  std::ranges::stable_sort(more, {}, [](const TwinEvent& event) { return event.notice.time; });
  std::vector<TwinEvent> merged;
  auto next = more.begin();
  for (TwinEvent& event : events) {
    while (next != more.end() && next->notice.time < event.notice.time) merged.push_back(*next++);
    merged.push_back(std::move(event));
  }
  merged.insert(merged.end(), next, more.end());
  events = std::move(merged);
}

PassResult run_pass(const TwinSpec& spec, const History& history,
                    const std::vector<Observer*>& observers) {
  Pass pass(spec, history, observers);
  history.play([&](std::span<const Accepted> samples) { pass.step(samples); });
  return pass.finish();
}

}  // namespace twind::service
