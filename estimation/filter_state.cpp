#include "estimation/filter_state.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace twind {
namespace {

// Failures closer together than this many samples are one episode, and one event.
constexpr int kSamplesInAnEpisode = 100;

}  // namespace

FilterState::FilterState(Kalman& kalman, const Asset& asset)
    : kalman_(&kalman), belief_(design().first_belief(asset)) {
  for (const Column& column : design().columns) unread_.push_back(column.starts_from_reading);
}

void FilterState::advance(Time until, Notices& notices) {
  const Motion& motion = belief_.motion;
  while (started_ && !stalled_ && motion.step <= until - motion.time) step(until, notices);
}

void FilterState::land(Time time, Notices& notices) {
  if (!started_) return;
  while (!stalled_ && belief_.motion.time < time) step(time, notices);
  if (stalled_) kalman_->wait(belief_, time);
}

Verdict FilterState::take(const Sample& sample, Notices& notices) {
  if (!started_) belief_.motion.start = belief_.motion.time = sample.time;
  started_ = true;
  land(sample.time, notices);
  stalled_ = false;
  belief_.motion.steps = 0;
  samples_to_forget_ = std::max(samples_to_forget_ - 1, 0);

  const SignalSettings& signal = design().settings.signals[sample.signal];
  if (signal.kind == SampleKind::sensor) return take_reading(signal, sample.value, notices);
  take_input(signal, sample.value);
  return {};
}

void FilterState::report(Report& report) const {
  report.started = started_;
  kalman_->describe(belief_, report);
  report.signals.assign(design().settings.signals.size(), {});
}

void FilterState::step(Time limit, Notices& notices) {
  if (const auto failure = kalman_->predict(belief_, limit)) {
    stalled_ = true;
    fail(*failure, notices);
  }
}

void FilterState::fail(const Failure& failure, Notices& notices) {
  if (samples_to_forget_ == 0) {
    notices.push_back({belief_.motion.time, NoticeKind::reset,
                       design().model().variable(failure.variable).name,
                       fmt::format("{}; the last good state is kept until the equations work again",
                                   failure.message)});
  }
  samples_to_forget_ = kSamplesInAnEpisode;
}

// The error of a noisy input lasts as long as its sample is held, so it is a variable in doubt
// like any other, which starts afresh with each sample.
void FilterState::take_input(const SignalSettings& signal, double value) {
  const Variable& variable = design().model().variable(signal.variable);
  belief_.motion.values[signal.variable] = std::clamp(value, variable.min, variable.max);
  if (const auto column = design().column_of(signal.variable)) {
    belief_.covariance.restart(*column, signal.noise);
  }
}

Verdict FilterState::take_reading(const SignalSettings& signal, double value, Notices& notices) {
  if (signal.fuse && start_from(signal, value)) return {};
  const Expectation expected = kalman_->expect(belief_, signal.variable);
  double innovation = value - expected.value;
  if (signal.wrap) innovation = std::remainder(innovation, *signal.wrap);
  const double surprise = innovation / std::sqrt(expected.variance + signal.noise * signal.noise);
  if (!signal.fuse || kalman_->correct(belief_, innovation, signal.noise)) {
    return {.surprise = surprise};
  }
  if (const auto failure = kalman_->diagnose(belief_)) fail(*failure, notices);
  return {.refused = true};
}

bool FilterState::start_from(const SignalSettings& signal, double value) {
  const auto column = design().column_of(signal.variable);
  if (!column || !unread_[*column]) return false;
  unread_[*column] = false;
  take_input(signal, value);
  return true;
}

}  // namespace twind
