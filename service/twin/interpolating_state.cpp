#include "service/twin/interpolating_state.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "service/twin/shared_samples.hpp"
#include "service/twin/state_decorator.hpp"
#include "sim_core/base/archive.hpp"
#include "sim_core/base/time_slice.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::service {
namespace {

class InterpolatingState : public StateDecorator<InterpolatingState> {
 public:
  InterpolatingState(const Blueprint& blueprint, std::unique_ptr<State> inner)
      : StateDecorator(std::move(inner)), blueprint_(&blueprint) {}

  void advance(Time until, Notices& notices) override {
    if (until >= inner_->lifetime().now) close_stamp(notices);
    noting(notices, [&] { inner_->advance(until, notices); });
  }

  void land(Time time, Notices& notices) override {
    close_stamp(notices);
    noting(notices, [&] { inner_->land(time, notices); });
  }

  Verdict take(const Sample& sample, Notices& notices) override {
    if (sample.kind != SampleKind::input) close_stamp(notices);
    if (sample.kind == SampleKind::setting) own_ = {};
    if (interpolates(sample)) own_.arrived.push_back(sample.signal);
    if (!own_.marks.empty()) own_.samples.push_back(sample);
    Verdict verdict;
    noting(notices, [&] { verdict = inner_->take(sample, notices); });
    return verdict;
  }

  void report(Report& report) const override { inner_->report(report); }
  void report_values(Report& into) const override { inner_->report_values(into); }

  void serialise(Archive& archive) override {
    const std::unique_ptr<State> fresh = archive.reading() ? inner_->clone() : nullptr;
    inner_->serialise(archive);
    archive.group("interpolation", [&](Archive& own) {
      Record::Words signals;
      for (std::size_t i = 0; i < blueprint_->channels.size(); ++i) {
        signals.push_back(stored_name(*blueprint_, i) +
                          (blueprint_->channels[i].interpolated ? ", interpolated" : ""));
      }
      if (!own.same("signals", signals)) return;
      serialise_samples(own);
      serialise_signals(own, "arrived", own_.arrived);
      own.serialise("told", own_.told);
      own.list("marks", own_.marks,
               [&](Archive& one, Mark& mark) { serialise_mark(one, mark, fresh.get()); });
      own.require(std::ranges::is_sorted(own_.marks, {}, &Mark::index), "marks");
    });
  }

 private:
  /// The state after the inputs of a stamp, of which some have had no sample since.
  struct Mark {
    std::shared_ptr<const State> state;
    std::size_t index = 0;   ///< Of the first sample that it has not taken.
    Record::Wholes waiting;  ///< Those inputs.
  };

  struct Own {
    std::vector<Mark> marks;  ///< Oldest first.
    SharedSamples samples;    ///< Since the first of them, as are the notices.
    Notices told;
    Record::Wholes arrived;  ///< The interpolated inputs of the latest stamp, until it is closed.
  };

  bool interpolates(const Sample& sample) const {
    return sample.kind == SampleKind::input && blueprint_->channels[sample.signal].interpolated;
  }

  void noting(Notices& notices, const auto& work) {
    const auto before = std::ssize(notices);
    work();
    if (own_.marks.empty() || own_.told.size() >= kMostSamplesInAGap) return;
    own_.told.insert(own_.told.end(), notices.begin() + before, notices.end());
  }

  /// Once all the inputs of a stamp are in, so that they share one replay.
  void close_stamp(Notices& notices) {
    std::vector<Mark>& marks = own_.marks;
    if (!own_.arrived.empty()) {
      Record::Wholes arrived = std::exchange(own_.arrived, {});
      std::ranges::sort(arrived);
      arrived.erase(std::unique(arrived.begin(), arrived.end()), arrived.end());
      replay(arrived, notices);
      std::erase_if(marks, [](const Mark& mark) { return mark.waiting.empty(); });
      marks.push_back({inner_->clone(), own_.samples.size(), std::move(arrived)});
    }
    std::erase_if(marks, [&](const Mark& mark) {
      return own_.samples.size() - mark.index > kMostSamplesInAGap;
    });
    const std::size_t needless = marks.empty() ? own_.samples.size() : marks.front().index;
    if (needless == 0) return;
    own_.samples.drop_first(needless);
    for (Mark& mark : marks) mark.index -= needless;
    const Time oldest = marks.empty() ? kNever : marks.front().state->lifetime().now;
    std::erase_if(own_.told, [&](const Notice& told) { return told.time < oldest; });
  }

  void replay(const Record::Wholes& arrived, Notices& notices) {
    const auto has_arrived = [&](std::int64_t signal) {
      return std::ranges::binary_search(arrived, signal);
    };
    auto mark = std::ranges::find_if(
        own_.marks, [&](const Mark& one) { return std::ranges::any_of(one.waiting, has_arrived); });
    if (mark == own_.marks.end()) return;
    const std::size_t first = mark->index;
    const std::vector<Sample> samples = own_.samples.from(first);
    inner_->assign(*mark->state);
    const Time from = inner_->lifetime().now;
    for (const std::int64_t signal : mark->waiting) {
      if (!has_arrived(signal)) continue;
      const auto next = std::ranges::find(samples, signal, &Sample::signal);
      if (next != samples.end()) inner_->foresee(*next);
    }
    Notices found;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      TimeSlice::interruption_point(kOperationsOfASmallStep);
      if (mark != own_.marks.end() && mark->index == first + i) {
        std::erase_if(mark->waiting, has_arrived);
        if (!mark->waiting.empty()) mark->state = inner_->clone();
        ++mark;
      }
      feed(*inner_, samples[i], found);
      if (!interpolates(samples[i])) continue;
      if (const Sample* next = next_of_input(std::span(samples).subspan(i))) inner_->foresee(*next);
    }
    tell_the_new(found, from, notices);
  }

  /// Those that were not told while the inputs were held.
  void tell_the_new(const Notices& found, Time from, Notices& notices) {
    if (found.empty()) return;
    std::map<std::pair<NoticeKind, std::string>, int> told;
    for (const Notice& one : own_.told) told[{one.kind, one.subject}] += one.time >= from ? 1 : 0;
    noting(notices, [&] {
      for (const Notice& one : found) {
        if (told[{one.kind, one.subject}]-- <= 0) notices.push_back(one);
      }
    });
  }

  void serialise_signals(Archive& archive, std::string_view name, Record::Wholes& signals) const {
    archive.serialise(name, signals);
    for (const std::int64_t signal : signals) {
      archive.require(signal >= 0 && signal < std::ssize(blueprint_->channels) &&
                          (name == "signal" ||
                           blueprint_->channels[static_cast<std::size_t>(signal)].interpolated),
                      name);
    }
  }

  void serialise_samples(Archive& archive) {
    std::vector<Time> times;
    Record::Wholes signals;
    Record::Numbers values;
    for (const Sample& sample : own_.samples.from(0)) {
      times.push_back(sample.time);
      signals.push_back(sample.signal);
      values.push_back(sample.value);
    }
    archive.serialise("time", times);
    serialise_signals(archive, "signal", signals);
    archive.serialise("value", values);
    if (!archive.reading()) return;
    archive.require(signals.size() == times.size() && values.size() == times.size() &&
                        std::ranges::is_sorted(times) &&
                        (times.empty() || times.back() <= inner_->lifetime().now),
                    "time");
    for (std::size_t i = 0; i < times.size(); ++i) {
      const auto signal = static_cast<std::uint32_t>(signals[i]);
      archive.require(std::isfinite(values[i]), "value");
      own_.samples.push_back({times[i], blueprint_->channels[signal].kind, signal, values[i]});
    }
  }

  /// `fresh` is a state that has taken no sample, in reading.
  void serialise_mark(Archive& archive, Mark& mark, const State* fresh) const {
    std::optional<Losses> told;  // A mark loses what the state does, and need not say so again.
    if (fresh) told = archive.losses();
    std::unique_ptr<State> state = fresh ? fresh->clone() : mark.state->clone();
    archive.serialise("state", *state);
    archive.serialise("index", mark.index);
    serialise_signals(archive, "waiting", mark.waiting);
    if (!told) return;
    archive.losses() = std::move(*told);
    const std::size_t count = own_.samples.size();
    const Time next = mark.index < count ? own_.samples[mark.index].time : inner_->lifetime().now;
    archive.require(
        mark.index <= count && state->lifetime().now != kDawn && state->lifetime().now <= next,
        "index");
    mark.state = std::move(state);
  }

  const Blueprint* blueprint_;
  Own own_;
};

}  // namespace

std::unique_ptr<State> with_interpolation(const Blueprint& blueprint,
                                          std::unique_ptr<State> state) {
  if (std::ranges::none_of(blueprint.channels, &Channel::interpolated)) return state;
  return std::make_unique<InterpolatingState>(blueprint, std::move(state));
}

}  // namespace twind::service
