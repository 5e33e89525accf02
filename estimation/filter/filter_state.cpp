#include "estimation/filter/filter_state.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/ensemble/ensemble.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

// Failures closer together than this many samples are one episode, and one event.
constexpr int kSamplesInAnEpisode = 100;

// After a change, the learned parameters are this many times as uncertain as at the start, and
// twice that each time the error comes back.
constexpr double kInflationAfterAChange = 3;

// A starting value no longer counts as assumed once its sd has fallen to this share.
constexpr double kForgottenStart = 0.5;

Notice fault_notice(const SignalSettings& signal, const Sample& sample, Gate::Fault fault) {
  Notice notice{sample.time, NoticeKind::sensor_fault, signal.name};
  if (fault == Gate::Fault::stuck) {
    notice.message = fmt::format("{} is stuck at {:g}, and is ignored until it moves", signal.name,
                                 sample.value);
  } else if (fault == Gate::Fault::erratic) {
    notice.message = fmt::format(
        "{} readings of {} in a row were refused; check the sensor, or raise its noise from {:g}",
        Gate::kRefusalsOfAnErraticProbe, signal.name, signal.noise);
  } else {
    notice.kind = NoticeKind::recovered;
    notice.message = fmt::format("{} is believed again", signal.name);
  }
  return notice;
}

}  // namespace

FilterState::FilterState(const PerThread<Kalman>& kalman, const Asset& asset)
    : kalman_(&kalman),
      design_(&kalman->design()),
      asset_(std::make_shared<const Asset>(asset)),
      belief_(design().first_belief(asset)),
      awaited_(design().first_samples->awaited(design(), asset)),
      health_(design().fused.size()) {
  for (const AugmentedState& column : design().augmented)
    unread_.push_back(column.starts_from_reading);
}

void FilterState::advance(Time until, Notices& notices) {
  const Context& context = belief_.context;
  while (started_ && context.time <= until && fire_events(notices) &&
         context.step <= until - context.time) {
    step(until, notices);
  }
}

void FilterState::land(Time time, Notices& notices) {
  if (!started_) return;
  reach(time, notices);
  fire_events(notices);
}

// The events of `time` itself are left until its samples are in.
void FilterState::reach(Time time, Notices& notices) {
  while (belief_.context.time < time && fire_events(notices)) step(time, notices);
  kalman()->catch_up(belief_);
  if (stalled_) kalman()->wait(belief_, time);
}

/// False if the equations have failed.
bool FilterState::fire_events(Notices& notices) {
  if (stalled_) return false;
  if (const auto failure = kalman()->settle(belief_, notices)) {
    stalled_ = true;
    fail(*failure, notices);
  }
  return !stalled_;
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
    if (sample.signal == kEverything) {
      start_afresh(notices);
    } else {
      take_setting(sample.signal, sample.value);
      stop_awaiting(sample);
    }
    return {};
  }
  const SignalSettings& signal = design().settings.signals[sample.signal];
  Verdict verdict;
  if (signal.kind == SampleKind::sensor) {
    verdict = take_reading(sample, notices);
  } else {
    take_input(signal, sample.value);
  }
  if (!verdict.refused) stop_awaiting(sample);
  return verdict;
}

// Erasing an entry would move all those after it, so it is marked, and only the last ones go.
void FilterState::stop_awaiting(const Sample& sample) {
  if (awaited_.empty()) return;
  const auto stop_if = [&](std::size_t variable, bool told) {
    const auto one = std::ranges::lower_bound(awaited_, variable, {}, &Awaited::variable);
    if (told && one != awaited_.end() && one->variable == variable) one->footing = Footing::known;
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
  for (std::size_t i = 0; i < health_.size(); ++i) {
    report.signals[design().fused[i]].faulty = health_[i].gate.fault() != Gate::Fault::none;
  }
}

double FilterState::value_of(std::size_t quantity) const {
  const auto states =
      std::ranges::lower_bound(awaited_, design().model().first_state(), {}, &Awaited::variable);
  if (std::ranges::count(states, awaited_.end(), Footing::unknown, &Awaited::footing) > 0) {
    return State::value_of(quantity);
  }
  const std::size_t variable = design().shown[quantity];
  const double value = kalman()->expect(belief_, variable).value;
  const auto& wrap = design().wraps[variable];
  return wrap ? (*wrap)(value) : value;
}

void FilterState::report_values(Report& report) const {
  report.started = started_;
  kalman()->describe(belief_, report);
  const std::vector<std::size_t>& shown = design().shown;
  for (std::size_t q = 0; q < shown.size(); ++q) {
    if (const auto& wrap = design().wraps[shown[q]]) report.values[q] = (*wrap)(report.values[q]);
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

FilterState::SensorHealth& FilterState::health_of(std::size_t signal) {
  const std::vector<std::size_t>& fused = design().fused;
  return health_[static_cast<std::size_t>(std::ranges::lower_bound(fused, signal) - fused.begin())];
}

std::unique_ptr<Branch> FilterState::branch(const ForecastSpec& spec) const {
  return make_ensemble(design(), belief_, spec, awaited_);
}

void FilterState::step(Time limit, Notices& notices) {
  TimeSlice::interruption_point(kOperationsOfASmallStep *
                                std::max(1.0, static_cast<double>(unread_.size()) / 4));
  if (const auto failure = kalman()->predict(belief_, limit)) {
    stalled_ = true;
    fail(*failure, notices);
  }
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
    const auto own = std::ranges::lower_bound(awaited_, one.variable, {}, &Awaited::variable);
    return design().role_of(one.variable) == Role::input &&
           (own == awaited_.end() || own->variable != one.variable ||
            own->footing == Footing::known);
  });
  fresh.started_ = true;
  notices.push_back({context.time, NoticeKind::reset, asset_->id,
                     "the twin was reset, and starts afresh from its files"});
  *this = std::move(fresh);
}

// A part was replaced, or a person measured it: what was learned of the old value says nothing.
void FilterState::take_setting(std::size_t variable, double value) {
  belief_.context.values[variable] = value;
  if (const auto column = design().column_of(variable)) {
    belief_.covariance.restart(*column, design().starting_sd(*column));
    unread_[*column] = false;
  }
}

// The error of a noisy input lasts as long as its sample is held, so it is an uncertain variable
// like any other, which starts afresh with each sample.
void FilterState::take_input(const SignalSettings& signal, double value) {
  const Variable& variable = design().model().variable(signal.variable);
  belief_.context.values[signal.variable] = std::clamp(value, variable.min, variable.max);
  if (const auto column = design().column_of(signal.variable)) {
    belief_.covariance.restart(*column, signal.noise);
  }
}

Verdict FilterState::take_reading(const Sample& sample, Notices& notices) {
  const SignalSettings& signal = design().settings.signals[sample.signal];
  if (signal.fuse ? start_from(signal, sample.value) : signal.noise == 0) return {};
  const Expectation expected = kalman()->expect(belief_, signal.variable);
  double innovation = sample.value - expected.value;
  if (signal.wrap) innovation = std::remainder(innovation, *signal.wrap);
  const double sd = std::sqrt(expected.variance + signal.noise * signal.noise);
  const double normalised_innovation = innovation / sd;
  if (!signal.fuse) return {.normalised_innovation = normalised_innovation};

  if (std::isfinite(normalised_innovation)) {
    const Gate::Ruling ruling = screen(sample, innovation, sd, notices);
    if (ruling == Gate::Ruling::refuse) return {.refused = true};
    adapt(sample, innovation, sd, ruling == Gate::Ruling::lock_on, notices);
    if (kalman()->correct(belief_, innovation, signal.noise))
      return {.normalised_innovation = normalised_innovation};
  }
  if (const auto failure = kalman()->diagnose(belief_)) fail(*failure, notices);
  return {.refused = true};
}

Gate::Ruling FilterState::screen(const Sample& sample, double innovation, double sd,
                                 Notices& notices) {
  const std::vector<SignalSettings>& signals = design().settings.signals;
  const SignalSettings& signal = signals[sample.signal];
  if (!signal.gate) return Gate::Ruling::fuse;
  SensorHealth& health = health_of(sample.signal);
  auto& [gate, episode] = health;
  const double width = *signal.gate * sd;
  const Gate::Fault before = gate.fault();
  const Gate::Ruling ruling =
      gate.judge({sample.value, innovation, signal.noise, episode.admits(innovation, width)});
  if (gate.fault() != before) notices.push_back(fault_notice(signal, sample, gate.fault()));
  note_dissent(static_cast<std::size_t>(&health - health_.data()));
  if (ruling != Gate::Ruling::fuse) return ruling;
  std::erase_if(dissenters_, [&](std::size_t other) {
    const bool rival = signals[design().fused[other]].variable == signal.variable;
    if (rival) health_[other].gate.contradict(width);
    return !health_[other].gate.dissents();
  });
  return ruling;
}

void FilterState::note_dissent(std::size_t sensor) {
  if (!health_[sensor].gate.dissents()) return;
  const std::size_t variable = design().settings.signals[design().fused[sensor]].variable;
  const auto place = std::ranges::lower_bound(dissenters_, sensor);
  const bool listed = place != dissenters_.end() && *place == sensor;
  if (!listed && design().mentions[variable].sensors > 1) dissenters_.insert(place, sensor);
}

void FilterState::adapt(const Sample& sample, double innovation, double sd, bool jumped,
                        Notices& notices) {
  const SignalSettings& signal = design().settings.signals[sample.signal];
  const auto is_announced = [&](const SensorHealth& health) {
    return health.gate.fault() == Gate::Fault::none && health.episode.is_open(sample.time);
  };
  SensorHealth& own = health_of(sample.signal);
  const bool announced = is_announced(own);
  Episode& episode = own.episode;
  const Episode::Change change = episode.add(sample.time, innovation, sd, jumped);
  const auto by_another = [&](const SensorHealth& other) {
    return &other != &own && is_announced(other);
  };
  if (change == Episode::Change::fresh && !announced && std::ranges::none_of(health_, by_another)) {
    const auto& wrap = design().wraps[signal.variable];
    const auto shown = [&](double value) { return wrap ? (*wrap)(value) : value; };
    notices.push_back(
        {sample.time, NoticeKind::mismatch, signal.name,
         fmt::format("{} has stopped following the model: it reads {:g}, and {:g} "
                     "was expected",
                     signal.name, shown(sample.value), shown(sample.value - innovation))});
  }
  if (!signal.gate) return;
  if (change == Episode::Change::fresh) trial_.reconsider();
  if (change != Episode::Change::none) {
    kalman()->unlearn(belief_, std::ldexp(kInflationAfterAChange, episode.relapses()));
  }
  if (episode.extra_variance() > 0) kalman()->inflate(belief_, episode.extra_variance());
}

bool FilterState::start_from(const SignalSettings& signal, double value) {
  const auto column = design().column_of(signal.variable);
  if (!column || !unread_[*column]) return false;
  unread_[*column] = false;
  const Variable& variable = design().model().variable(signal.variable);
  if (signal.wrap && (value < variable.min || value > variable.max)) {
    const double bound = value < variable.min ? variable.min : variable.max;
    const double inward = value < variable.min ? 1 : -1;
    const double reach = std::min(*signal.wrap, variable.max - variable.min) / 2;
    value = Wrap{*signal.wrap}.nearest(value, bound + inward * reach);
  }
  take_input(signal, value);
  return true;
}

}  // namespace twind::estimation
