#include "estimation/filter/filter_state.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/ensemble/ensemble.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::estimation {
namespace {

// Failures closer together than this many samples are one episode, and one event.
constexpr int kSamplesInAnEpisode = 100;

// A starting value no longer counts as assumed once its sd has fallen to this share.
constexpr double kForgottenStart = 0.5;

}  // namespace

FilterState::FilterState(const PerThread<Kalman>& kalman, const Asset& asset)
    : kalman_(&kalman),
      design_(&kalman->design()),
      asset_(std::make_shared<const Asset>(asset)),
      belief_(design().first_belief(asset)),
      awaited_(design().first_samples->awaited(design(), asset)),
      health_(design()),
      inputs_(design()),
      learner_(design()) {
  for (const AugmentedState& column : design().augmented)
    unread_.push_back(column.starts_from_reading);
  // A start that rests on a learned parameter has its doubt from that.
  for (const Part& part : design().sources.parts) {
    for (std::size_t c = part.first; c < part.first + part.count; ++c) {
      const AugmentedState& column = design().augmented[c];
      const bool vouched_for = !part.direct && design().tuning_of(column.variable).value;
      if (!column.sd_is_stated && !vouched_for && belief_.covariance(c, c) == 0) unread_[c] = true;
    }
  }
}

void FilterState::advance(Time until, Notices& notices) {
  if (!started_) return;
  while (const auto due = is_alternative_ ? std::nullopt : inputs_.next_due(design(), until)) {
    reach(std::max(*due, belief_.context.time), notices);
    inputs_.doubt_overdue(design(), belief_);
  }
  if (!stalled_) stall_on(kalman()->predict_whole_steps(belief_, until, notices), notices);
}

void FilterState::land(Time time, Notices& notices) {
  if (!started_) return;
  reach(time, notices);
  if (!stalled_) stall_on(kalman()->fire_events(belief_, notices), notices);
}

// The events of `time` itself are left until its samples are in.
void FilterState::reach(Time time, Notices& notices) {
  if (!stalled_) stall_on(kalman()->predict(belief_, time, notices), notices);
  if (stalled_) kalman()->wait(belief_, time);
}

void FilterState::stall_on(const std::optional<Failure>& failure, Notices& notices) {
  if (!failure) return;
  stalled_ = true;
  fail(*failure, notices);
}

Verdict FilterState::take(const Sample& sample, Notices& notices) {
  if (!started_) belief_.context.start = belief_.context.time = sample.time;
  started_ = true;
  reach(sample.time, notices);
  trial_.hear(*this, sample, notices);
  stalled_ = false;
  belief_.context.steps = 0;
  samples_to_forget_ = std::max(samples_to_forget_ - 1, 0);

  if (sample.kind == SampleKind::setting) {
    log_.start_anew();
    if (sample.signal == kEverything) {
      start_afresh(notices);
    } else {
      take_setting(sample.signal, sample.value);
      stop_awaiting(sample);
    }
    return {};
  }
  const SignalSettings& signal = design().settings.signals[sample.signal];
  if (log_.pass_to(sample.time)) log_.drop_anchor(belief_, inputs_, health_);
  Verdict verdict;
  if (signal.kind == SampleKind::sensor) {
    const std::size_t told = notices.size();
    verdict = take_reading(sample, notices);
    if (signal.fuse) log_reading(sample, verdict, std::span(notices).subspan(told));
  } else {
    design().take_input(belief_, sample.signal, sample.value);
    inputs_.hear(design(), belief_, sample);
    log_.add(sample, LoggedSample::Kind::input);
  }
  if (!verdict.refused) stop_awaiting(sample);
  return verdict;
}

void FilterState::log_reading(const Sample& sample, const Verdict& verdict,
                              std::span<const Notice> news) {
  const bool saturated = design().settings.signals[sample.signal].saturation(sample.value) != 0;
  const bool compared = saturated || !std::isnan(verdict.residual);
  if (compared && health_[design().place_of(sample.signal)].gate.fault() == Gate::Fault::none) {
    log_.add(sample, verdict.refused || saturated ? LoggedSample::Kind::unfused
                                                  : LoggedSample::Kind::fused);
  }
  const bool mismatch = std::ranges::count(news, NoticeKind::mismatch, &Notice::kind) > 0;
  if (mismatch && !is_alternative_) log_.note_mismatch();
}

void FilterState::foresee(const Sample& next) {
  trial_.foresee(*this, next);
  design().foresee_input(belief_, next);
  inputs_.foresee(design(), next.signal);
  log_.add(next, LoggedSample::Kind::foreseen);
}

Verdict FilterState::feed_first(std::span<const Sample> samples, Notices& notices) {
  const Verdict verdict = feed(*this, samples.front(), notices);
  if (!design().settings.interpolates(samples.front())) return verdict;
  if (const Sample* next = next_of_input(samples)) foresee(*next);
  return verdict;
}

/// Null unless the variable still waits.
Awaited* FilterState::awaiting(std::size_t variable) {
  const auto one = std::ranges::lower_bound(awaited_, variable, {}, &Awaited::variable);
  const bool listed = one != awaited_.end() && one->variable == variable;
  return listed && one->footing != Footing::known ? &*one : nullptr;
}

// Erasing an entry would move all those after it, so it is marked, and only the last ones go.
void FilterState::stop_awaiting(const Sample& sample) {
  if (awaited_.empty()) return;
  const auto stop_if = [&](std::size_t variable, bool told) {
    if (Awaited* one = awaiting(variable); one && told) one->footing = Footing::known;
  };
  const bool set = sample.kind == SampleKind::setting;
  const SignalSettings* signal = set ? nullptr : &design().settings.signals[sample.signal];
  const bool fused = sample.kind == SampleKind::sensor && signal->fuse;
  stop_if(set ? sample.signal : signal->variable, sample.kind != SampleKind::sensor);
  // Other sensors, or the equations themselves, may make up for a sensor that never reports.
  const std::size_t columns = fused ? design().augmented.size() : design().model().state_count();
  for (std::size_t c = 0; c < columns; ++c) {
    const AugmentedState& column = design().augmented[c];
    stop_if(column.variable,
            (fused && design().first_samples->tells(sample.signal, column.variable)) ||
                belief_.covariance.sd(c) < kForgottenStart * column.sd);
  }
  while (!awaited_.empty() && awaited_.back().footing == Footing::known) awaited_.pop_back();
}

void FilterState::report(Report& report) const {
  report_values(report);
  report.signals.assign(design().settings.signals.size(), {});
  for (std::size_t i = 0; i < design().fused.size(); ++i) {
    const std::size_t signal = design().fused[i];
    SignalReport& own = report.signals[signal];
    own.faulty = health_[i].gate.fault() != Gate::Fault::none;
    own.nis = health_[i].nis;
    const double noise = design().noise_of(belief_, signal);
    if (noise > kSmallestSize) own.noise = noise / design().settings.signals[signal].unit;
  }
  for (std::size_t i = 0; i < design().watched.size(); ++i)
    report.signals[design().watched[i]].wanders = inputs_.wanders(design(), belief_, i);
  learner_.report_drift(design(), belief_, report.drift);
}

Lifetime FilterState::lifetime() const {
  return started_ ? Lifetime{belief_.context.start, belief_.context.time} : Lifetime{};
}

double FilterState::value_of(std::size_t quantity) const {
  const auto states =
      std::ranges::lower_bound(awaited_, design().model().first_state(), {}, &Awaited::variable);
  if (std::ranges::count(states, awaited_.end(), Footing::unknown, &Awaited::footing) > 0) {
    return State::value_of(quantity);
  }
  const std::size_t variable = design().shown[quantity];
  return design().wrapped(variable, kalman()->value_of(belief_, variable));
}

void FilterState::report_values(Report& report) const {
  report.started = started_;
  kalman()->describe(belief_, report);
  const std::vector<std::size_t>& shown = design().shown;
  for (std::size_t q = 0; q < shown.size(); ++q) {
    report.values[q] = design().wrapped(shown[q], report.values[q]);
  }
  report.assumed.clear();
  if (!awaited_.empty()) {
    const std::vector<Footing> footings = design().first_samples->footings(awaited_);
    for (std::size_t q = 0; q < shown.size(); ++q) {
      if (footings[shown[q]] == Footing::assumed) report.assumed.push_back(q);
      if (footings[shown[q]] == Footing::unknown) report.values[q] = report.sd[q] = kNoValue;
    }
  }
  report.signals.clear();
}

std::unique_ptr<Branch> FilterState::branch(const ForecastSpec& spec) const {
  Belief start = belief_;
  inputs_.hold(design(), start);
  return make_ensemble({design(), std::move(start), track_, spec}, awaited_);
}

void FilterState::fail(const Failure& failure, Notices& notices) {
  if (samples_to_forget_ == 0) {
    notices.push_back({belief_.context.time, NoticeKind::reset,
                       design().model().variable(failure.variable).name,
                       fmt::format("{}; the last good state is kept until the equations work again",
                                   failure.message)});
  }
  samples_to_forget_ = kSamplesInAnEpisode;
}

void FilterState::start_afresh(Notices& notices) {
  FilterState fresh(*kalman_, *asset_);
  Context& context = fresh.belief_.context;
  context.start = context.time = belief_.context.time;
  for (const std::size_t variable : design().shown) {
    if (design().role_of(variable) != Role::input) continue;
    context.values[variable] = belief_.context.values[variable];
  }
  std::erase_if(fresh.awaited_, [&](const Awaited& one) {
    return design().role_of(one.variable) == Role::input && !awaiting(one.variable);
  });
  fresh.started_ = true;
  fresh.log_ = log_;
  notices.push_back({context.time, NoticeKind::reset, asset_->id,
                     "the twin was reset, and starts afresh from its files"});
  *this = std::move(fresh);
}

// A part was replaced, or a person measured it: what was learned of the old value says nothing.
void FilterState::take_setting(std::size_t variable, double value) {
  belief_.context.set(variable, value);
  if (!trusted_.empty()) trusted_[variable] = value;
  if (const auto column = design().column_of(variable)) {
    belief_.restart(*column, design().starting_sd(belief_, *column));
    unread_[*column] = false;
  }
  SilentInputs::overrule(design(), belief_, variable);
}

}  // namespace twind::estimation
