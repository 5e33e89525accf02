#include "service/offline/pass.hpp"

#include <algorithm>

#include "service/wire/payloads.hpp"
#include "sim_core/base/thread_pool.hpp"

namespace twind::service {
namespace {

// The twins of a fleet are run side by side over a stretch of the log, which has so many rows, or
// about so many values.
constexpr std::size_t kMostRowsInAStretch = 4096;
constexpr std::size_t kMostValuesInAStretch = 1'000'000;

class Pass {
 public:
  Pass(const TwinSpec& spec, const History& history, const std::vector<Observer*>& observers,
       std::size_t threads)
      : spec_(spec),
        history_(history),
        observers_(observers),
        pool_(threads),
        latest_(history.twins.size()) {
    const std::size_t rows = kMostValuesInAStretch / (spec.blueprint->quantities.size() + 1);
    const bool shared = threads > 1 && history.twins.size() > 1;
    steps_.resize(shared ? std::clamp(rows, threads, kMostRowsInAStretch) : 1);
    result_.endings.resize(history.twins.size());
    result_.counts = history.counts;
    result_.counts.gated = 0;
  }

  void add(std::span<const Accepted> samples) {
    Step& step = steps_[size_++];
    step.samples.assign(samples.begin(), samples.end());
    step.next = nullptr;
    if (Step* before = std::exchange(latest_[step.twin()], &step)) {
      before->next = &step;
    } else {
      firsts_.push_back(&step);
    }
    if (size_ == steps_.size()) run_stretch();
  }

  PassResult finish() {
    run_stretch();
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
  /// One twin's samples of one stamp, and the row that they make.
  struct Step {
    std::vector<Accepted> samples;
    Step* next = nullptr;  ///< Of this twin, in this stretch. If so, the report is kept here.
    Report report;
    std::vector<Sample> fed;
    std::vector<Taken> taken;
    Notices notices;

    std::uint32_t twin() const { return samples.front().twin; }
    Row row(const Report& with) const {
      return {twin(), samples.front().sample.time, with, taken, notices};
    }
  };

  void run_stretch() {
    pool_.parallel_for(firsts_.size(), [this](std::size_t index) {
      for (Step* step = firsts_[index]; step != nullptr; step = step->next) run(*step);
    });
    for (Step& step : std::span(steps_).first(std::exchange(size_, 0))) show(step);
    firsts_.clear();
  }

  void run(Step& step) {
    Ending& twin = result_.endings[step.twin()];
    const Time time = step.samples.front().sample.time;
    if (twin.state) {
      for (Observer* observer : observers_) observer->approach(step.twin(), twin, time);
    } else {
      twin.state = make_state(spec_, history_.twins[step.twin()]);
    }
    twin.time = time;
    take(twin, step);
    for (Observer* observer : observers_) observer->follow(step.row(twin.report));
    if (step.next != nullptr) step.report = twin.report;
  }

  void take(Ending& twin, Step& step) const {
    step.taken.clear();
    step.notices.clear();
    step.fed.clear();
    for (const Accepted& next : step.samples) step.fed.push_back(next.sample);
    auto accepted = step.samples.begin();
    feed_all(
        *twin.state, step.fed, step.notices, [](const Sample&) {},
        [&](const Sample& sample, const Verdict& verdict) {
          const bool late = accepted++->late;
          if (sample.kind != SampleKind::setting) step.taken.push_back({sample, late, verdict});
        });
    settle(*twin.state, twin.time, step.notices);
    twin.state->report_values(twin.report);
    for (Observer* observer : observers_) observer->revise(step.twin(), twin.report);
    for (Taken& next : step.taken)
      next.estimate = twin.report.values[spec_.blueprint->channels[next.sample.signal].quantity];
    apply_dropouts(spec_, twin.report);
  }

  void show(Step& step) {
    latest_[step.twin()] = nullptr;
    const Row row = step.row(step.next ? step.report : result_.endings[step.twin()].report);
    for (Observer* observer : observers_) observer->see(row);
    for (const Taken& taken : step.taken) result_.counts.gated += taken.verdict.refused ? 1 : 0;
    for (Notice& notice : step.notices) {
      if (result_.events.size() < kMostLogEvents)
        result_.events.push_back({row.twin, std::move(notice)});
    }
  }

  const TwinSpec& spec_;
  const History& history_;
  const std::vector<Observer*>& observers_;
  ThreadPool pool_;
  PassResult result_;
  std::vector<Step> steps_;  ///< The first size_ of them are the stretch, in the log's order.
  std::size_t size_ = 0;
  std::vector<Step*> firsts_;  ///< Of each twin that has any there.
  std::vector<Step*> latest_;  ///< For each twin.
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
                    const std::vector<Observer*>& observers, std::size_t threads) {
  Pass pass(spec, history, observers, threads);
  history.play([&](std::span<const Accepted> samples) { pass.add(samples); });
  return pass.finish();
}

}  // namespace twind::service
