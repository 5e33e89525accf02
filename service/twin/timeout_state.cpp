#include "service/twin/timeout_state.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "service/twin/state_decorator.hpp"
#include "service/twin/timers.hpp"
#include "service/twin/usual_gap.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

// Until a signal has shown its pace, it may be a weekly one. The pace of other signals says nothing
// of that, even on the same topic.
constexpr Duration kFirstTimeout = std::chrono::days(8);

// A stored count beyond this is damaged, and would overflow a sum.
constexpr std::uint64_t kMostRefused = std::uint64_t{1} << 48;

class TimeoutState : public StateDecorator<TimeoutState> {
 public:
  TimeoutState(const TwinSpec& spec, std::unique_ptr<State> inner)
      : StateDecorator(std::move(inner)),
        spec_(&spec),
        timeouts_{Timers(spec.silences.size()), std::vector<Signal>(spec.silences.size())} {}

  void advance(Time until, Notices& notices) override {
    timeouts_.timers.run(until,
                         [&](std::uint32_t index, Time time) { ring(index, time, notices); });
    inner_->advance(until, notices);
  }

  Verdict take(const Sample& sample, Notices& notices) override {
    const Verdict verdict = inner_->take(sample, notices);
    if (sample.kind == SampleKind::setting) return verdict;
    hear(sample, notices);
    if (verdict.refused) ++timeouts_.signals[sample.signal].refused;
    return verdict;
  }

  void report(Report& report) const override {
    inner_->report(report);
    report.signals.resize(timeouts_.signals.size());
    for (std::size_t i = 0; i < timeouts_.signals.size(); ++i) {
      const Signal& signal = timeouts_.signals[i];
      report.signals[i].last = signal.gap.newest();
      report.signals[i].silent = signal.silent;
      report.signals[i].held = signal.held;
      report.signals[i].refused = signal.refused;
    }
  }

  void report_values(Report& into) const override {
    if (timeouts_.telling_dropouts > 0) return report(into);
    inner_->report_values(into);
    into.signals.clear();
  }

  void serialise(Archive& archive) override {
    inner_->serialise(archive);
    archive.group("watch", [&](Archive& all) {
      for (std::uint32_t i = 0; i < timeouts_.signals.size(); ++i) {
        all.group(stored_name(*spec_->blueprint, i),
                  [&](Archive& one) { serialise_signal(one, i); });
      }
    });
  }

 private:
  struct Signal {
    UsualGap gap;
    double held = kNoValue;
    std::uint64_t refused = 0;
    bool silent = false;
  };

  struct Timeouts {
    Timers timers;
    std::vector<Signal> signals;
    int telling_dropouts = 0;  ///< Silent signals for which dropout_changes_value().
  };

  const Channel& channel(std::uint32_t index) const { return spec_->blueprint->channels[index]; }

  Duration timeout(std::uint32_t index) const {
    if (const auto& given = spec_->silences[index].timeout) return *given;
    const UsualGap& gap = timeouts_.signals[index].gap;
    const Duration usual = default_timeout(gap.seconds());
    return gap.is_known() ? usual : std::max(usual, kFirstTimeout);
  }

  void set_silent(std::uint32_t index, bool silent) {
    const bool changes = std::exchange(timeouts_.signals[index].silent, silent) != silent;
    if (changes && dropout_changes_value(*spec_, index))
      timeouts_.telling_dropouts += silent ? 1 : -1;
  }

  void serialise_signal(Archive& archive, std::uint32_t index) {
    Signal& signal = timeouts_.signals[index];
    archive.serialise("gap", signal.gap);
    archive.serialise("held", signal.held);
    archive.serialise("refused", signal.refused);
    archive.require(signal.refused <= kMostRefused, "refused");
    if (!spec_->silences[index].times_out) return;
    Time timer = timeouts_.timers.time_of(index);
    bool silent = signal.silent;
    archive.serialise("silent", silent);
    set_silent(index, silent);
    archive.serialise("timer", timer);
    archive.require(signal.gap.newest() != kDawn || (timer == kNever && !signal.silent), "timer");
    set_timer(index, timer);
  }

  void hear(const Sample& sample, Notices& notices) {
    Signal& signal = timeouts_.signals[sample.signal];
    if (signal.silent) {
      notices.push_back({sample.time, NoticeKind::recovered, channel(sample.signal).name,
                         fmt::format("{} is back after {}", channel(sample.signal).name,
                                     describe(sample.time - signal.gap.newest()))});
    }
    set_silent(sample.signal, false);
    signal.gap.add(sample.time);
    const Silence& silence = spec_->silences[sample.signal];
    if (silence.times_out) set_timer(sample.signal, sample.time + timeout(sample.signal));
    if (silence.dropout == Dropout::hold && sample.kind == SampleKind::sensor) {
      signal.held = inner_->value_of(channel(sample.signal).quantity);
    }
  }

  // A timer is not put back by each sample: it rings early, and is set again then.
  void set_timer(std::uint32_t index, Time time) {
    if (time < timeouts_.timers.time_of(index)) timeouts_.timers.set(index, time);
  }

  void ring(std::uint32_t index, Time time, Notices& notices) {
    const Time due = timeouts_.signals[index].gap.newest() + timeout(index);
    if (due > time) return set_timer(index, due);
    set_silent(index, true);
    const std::string& name = channel(index).name;
    notices.push_back({due, NoticeKind::dropout, name,
                       fmt::format("nothing from {} for {}", name, describe(timeout(index)))});
  }

  const TwinSpec* spec_;
  Timeouts timeouts_;
};

}  // namespace

bool dropout_changes_value(const TwinSpec& spec, std::size_t signal) {
  const Channel& channel = spec.blueprint->channels[signal];
  return spec.silences[signal].dropout != Dropout::predict && channel.kind != SampleKind::input &&
         !channel.reference;
}

std::unique_ptr<State> with_timeouts(const TwinSpec& spec, std::unique_ptr<State> inner) {
  return std::make_unique<TimeoutState>(spec, std::move(inner));
}

}  // namespace twind::service
