#include "service/watched_state.hpp"

#include <fmt/core.h>

#include "service/usual_gap.hpp"
#include "sim_core/archive.hpp"
#include "sim_core/branch.hpp"
#include "sim_core/calendar.hpp"

namespace twind {
namespace {

// Until its second sample, nothing is known of a signal's pace.
constexpr Duration kFirstTimeout = std::chrono::minutes(10);

// A stored count beyond this is damaged, and would overflow a sum.
constexpr std::uint64_t kMostRefused = std::uint64_t{1} << 48;

class WatchedState : public State {
 public:
  WatchedState(const TwinSpec& spec, std::unique_ptr<State> inner)
      : spec_(&spec), inner_(std::move(inner)) {
    watch_.signals.resize(spec.silences.size());
  }

  std::unique_ptr<State> clone() const override {
    auto copy = std::make_unique<WatchedState>(*spec_, inner_->clone());
    copy->watch_ = watch_;
    return copy;
  }

  void assign(const State& other) override {
    const auto& from = static_cast<const WatchedState&>(other);
    inner_->assign(*from.inner_);
    watch_ = from.watch_;
  }

  void advance(Time until, Notices& notices) override {
    watch_.calendar.run(until, [&](const auto& event) { time_out(event, notices); });
    inner_->advance(until, notices);
  }

  void land(Time time, Notices& notices) override { inner_->land(time, notices); }

  Verdict take(const Sample& sample, Notices& notices) override {
    const Verdict verdict = inner_->take(sample, notices);
    if (sample.kind == SampleKind::setting) return verdict;
    hear(sample, notices);
    if (verdict.refused) ++watch_.signals[sample.signal].refused;
    return verdict;
  }

  void report(Report& report) const override {
    inner_->report(report);
    report.signals.resize(watch_.signals.size());
    for (std::size_t i = 0; i < watch_.signals.size(); ++i) {
      const Signal& signal = watch_.signals[i];
      report.signals[i].last = signal.gap.newest();
      report.signals[i].silent = signal.silent;
      report.signals[i].held = signal.held;
      report.signals[i].refused = signal.refused;
    }
  }

  std::unique_ptr<Branch> branch(const Outlook& outlook) const override {
    return inner_->branch(outlook);
  }

  void keep(Archive& archive) override {
    inner_->keep(archive);
    archive.group("watch", [&](Archive& all) {
      for (std::uint32_t i = 0; i < watch_.signals.size(); ++i) {
        all.group(stored_name(*spec_->blueprint, i), [&](Archive& one) { keep_signal(one, i); });
      }
    });
  }

 private:
  enum class Kind { timeout };

  struct Signal {
    UsualGap gap;
    Time timer = kNever;  ///< When its event in the calendar is.
    double held = kNoValue;
    std::uint64_t refused = 0;
    bool silent = false;
  };

  struct Watch {
    Calendar<Kind> calendar;
    std::vector<Signal> signals;
  };

  const Channel& channel(std::uint32_t index) const { return spec_->blueprint->channels[index]; }

  Duration timeout(std::uint32_t index) const {
    if (const auto& given = spec_->silences[index].timeout) return *given;
    const double usual = watch_.signals[index].gap.seconds();
    return usual == 0 ? kFirstTimeout : default_timeout(usual);
  }

  void keep_signal(Archive& archive, std::uint32_t index) {
    Signal& signal = watch_.signals[index];
    archive.keep("gap", signal.gap);
    archive.keep("held", signal.held);
    archive.keep("refused", signal.refused);
    archive.require(signal.refused <= kMostRefused, "refused");
    if (!spec_->silences[index].watched) return;
    Time timer = signal.timer;
    archive.keep("silent", signal.silent);
    archive.keep("timer", timer);
    archive.require(signal.gap.newest() != kDawn || (timer == kNever && !signal.silent), "timer");
    set_timer(index, timer);
  }

  void hear(const Sample& sample, Notices& notices) {
    Signal& signal = watch_.signals[sample.signal];
    if (signal.silent) {
      notices.push_back({sample.time, NoticeKind::recovered, channel(sample.signal).name,
                         fmt::format("{} is back after {}", channel(sample.signal).name,
                                     describe(sample.time - signal.gap.newest()))});
    }
    signal.silent = false;
    signal.gap.add(sample.time);
    const Silence& silence = spec_->silences[sample.signal];
    if (silence.watched) set_timer(sample.signal, sample.time + timeout(sample.signal));
    if (silence.dropout == Dropout::hold && sample.kind == SampleKind::sensor) {
      Report now;
      inner_->report(now);
      signal.held = now.values[channel(sample.signal).quantity];
    }
  }

  // A timer is not put back by each sample: it rings early, and is set again then.
  void set_timer(std::uint32_t index, Time time) {
    Signal& signal = watch_.signals[index];
    if (signal.timer <= time) return;
    watch_.calendar.cancel(Kind::timeout, index);
    watch_.calendar.schedule({time, Kind::timeout, index});
    signal.timer = time;
  }

  void time_out(const Calendar<Kind>::Event& event, Notices& notices) {
    Signal& signal = watch_.signals[event.subject];
    signal.timer = kNever;
    const Time due = signal.gap.newest() + timeout(event.subject);
    if (due > event.time) return set_timer(event.subject, due);
    signal.silent = true;
    const std::string& name = channel(event.subject).name;
    notices.push_back(
        {due, NoticeKind::dropout, name,
         fmt::format("nothing from {} for {}", name, describe(timeout(event.subject)))});
  }

  const TwinSpec* spec_;
  std::unique_ptr<State> inner_;
  Watch watch_;
};

}  // namespace

std::unique_ptr<State> with_timeouts(const TwinSpec& spec, std::unique_ptr<State> inner) {
  return std::make_unique<WatchedState>(spec, std::move(inner));
}

}  // namespace twind
