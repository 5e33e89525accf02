// The prediction step of the filter.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "estimation/kalman/kalman.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {

namespace {

// A step's error may be this share of a state's sd: accuracy far below the uncertainty is wasted.
// A twin that learns its errors jolts its quick states with each reading, and would learn this too.
constexpr double kShareOfSd = 1e-4;
constexpr double kShareOfALearnedSd = 1e-3;
constexpr double kRelativeTolerance = 1e-8;
constexpr double kLeastTolerance = 1e-14;

// With more columns than this, a transition costs more than a solver step. It is then made once for
// a run of steps with one Jacobian, and not at all if that run is as long as the one before.
constexpr std::size_t kSmallFilter = 8;

// A disturbance is held through a step, so one above this share of its sd keeps the steps to this
// share of its time constant.
constexpr double kFeltShare = 1e-2;
constexpr double kShareOfDecay = 0.25;

void limit_step(Belief& belief) {
  for (std::size_t column = belief.first_error(); column < belief.size(); ++column) {
    const SlowError& error = belief.errors[column - belief.first_error()];
    const double decay = belief.decay[column];
    if (!error.moves_states() || decay * to_seconds(belief.context.step) <= kShareOfDecay) continue;
    if (std::abs(error.value) <= kFeltShare * belief.covariance.sd(column)) continue;
    belief.context.step = std::max(from_seconds(kShareOfDecay / decay), Duration(1));
  }
}

void decay_errors(Belief& belief, Duration length) {
  double decay = 0, kept = 1;
  for (std::size_t k = 0; k < belief.errors.size(); ++k) {
    const double own = belief.decay[belief.first_error() + k];
    if (own != std::exchange(decay, own)) kept = std::exp(-own * to_seconds(length));
    double& value = belief.errors[k].value;
    value = std::isnormal(value * kept) ? value * kept : 0;
  }
}

}  // namespace

/// Carries the covariance along as the simulator moves the mean.
class Kalman::TimeUpdate final : public Simulator::Monitor {
 public:
  /// No step is taken that would have to be cut short to end by `whole_until`.
  TimeUpdate(Kalman& kalman, Belief& belief, Notices& notices,
             std::optional<Time> whole_until = std::nullopt)
      : kalman_(kalman), belief_(belief), notices_(notices), whole_until_(whole_until) {}

  std::optional<Tolerance> before_step(const Context& context) override {
    limit_step(belief_);
    if (whole_until_ && context.step > *whole_until_ - context.time) return std::nullopt;
    kalman_.coupling_.disturb(belief_.context, belief_.errors);
    const std::vector<AugmentedState>& augmented = kalman_.design_.augmented;
    TimeSlice::interruption_point(kOperationsOfASmallStep *
                                  std::max(1.0, static_cast<double>(augmented.size()) / 4));
    std::vector<double>& absolute = kalman_.absolute_;
    const double share = belief_.sizes.empty() ? kShareOfSd : kShareOfALearnedSd;
    for (std::size_t s = 0; s < absolute.size(); ++s) {
      // A vague first guess says nothing of how well the state will soon be known.
      const double sd = belief_.covariance.sd(s);
      const double size = std::abs(context.values[augmented[s].variable]);
      absolute[s] = share * std::min(sd, size + share * sd) + kLeastTolerance;
    }
    return Tolerance{kRelativeTolerance, absolute, kMostSteps};
  }

  bool after_step(Duration length) override {
    decay_errors(belief_, length);
    const auto jacobian = kalman_.prepared(belief_, kalman_.simulator_.jacobian());
    if (belief_.covariance.size() <= kSmallFilter) {
      kalman_.propagate(belief_, jacobian, length);
      return true;
    }
    if (!std::ranges::equal(jacobian, belief_.jacobian)) {
      kalman_.catch_up(belief_);
      belief_.jacobian.assign(jacobian.begin(), jacobian.end());
    }
    belief_.behind += length;
    return true;
  }

  void before_event(std::size_t event, std::optional<std::size_t> crossing) override {
    if (!std::exchange(jumping_, true)) {
      kalman_.catch_up(belief_);
      kalman_.saltation_.begin(belief_, crossing);
    }
    kalman_.saltation_.pass(belief_.context, event);
    const std::string& name = kalman_.design_.model().events()[event].name;
    notices_.push_back({belief_.context.time, NoticeKind::model, name,
                        fmt::format("the model's event {} has fired", name)});
  }

  void after_events() override {
    kalman_.saltation_.end(belief_);
    jumping_ = false;
  }

 private:
  Kalman& kalman_;
  Belief& belief_;
  Notices& notices_;
  std::optional<Time> whole_until_;
  bool jumping_ = false;
};

std::optional<Failure> Kalman::predict(Belief& belief, Time until, Notices& notices) {
  TimeUpdate monitor(*this, belief, notices);
  Halt halt = simulator_.advance(belief.context, until, monitor);
  catch_up(belief);
  return std::move(halt.failure);
}

std::optional<Failure> Kalman::predict_whole_steps(Belief& belief, Time until, Notices& notices) {
  TimeUpdate monitor(*this, belief, notices, until);
  Halt halt = simulator_.advance(belief.context, until, monitor);
  if (halt || belief.context.time != until) return std::move(halt.failure);
  return fire_events(belief, notices);
}

std::optional<Failure> Kalman::fire_events(Belief& belief, Notices& notices) {
  TimeUpdate monitor(*this, belief, notices);
  return simulator_.fire_events(belief.context, monitor).failure;
}

void Kalman::catch_up(Belief& belief) {
  if (belief.behind == Duration::zero()) return;
  propagate(belief, belief.jacobian, std::exchange(belief.behind, {}));
  belief.jacobian.clear();  // No checkpoint need copy it.
}

/// The model's Jacobian as the filter uses it, after ErrorCoupling::disturb.
std::span<const double> Kalman::prepared(const Belief& belief, std::span<const double> jacobian) {
  std::span<double> own = belief.errors.empty() ? std::span<double>() : coupling_.augment(jacobian);
  const std::size_t states = rates_.size(), columns = design_.augmented.size();
  const double* zone = belief.dead_zone.data();
  for (std::size_t s = 0; s < states && !belief.dead_zone.empty(); ++s) {
    for (std::size_t c = states; c < columns; ++c) {
      if (!(std::abs(jacobian[s * columns + c]) < *zone++) || !design_.augmented[c].learned)
        continue;
      if (own.empty()) own = coupling_.augment(jacobian);
      own[s * belief.size() + c] = 0;
    }
  }
  return own.empty() ? jacobian : own;
}

std::span<const double> Kalman::jacobian(Belief& belief) {
  coupling_.disturb(belief.context, belief.errors);
  jacobian_.resize(rates_.size() * design_.augmented.size());
  evaluator_->rates(belief.context, rates_, jacobian_);
  return prepared(belief, jacobian_);
}

double Kalman::variance_ahead(Belief& belief, std::size_t signal, double seconds) {
  lookahead_.compute({jacobian(belief), belief.drift, belief.decay}, seconds);
  trial_ = belief.covariance;
  lookahead_.apply(trial_.entries());
  scratch_.resize(belief.size());
  expected(belief, signal, scratch_);
  return trial_.variance_of(scratch_) + design_.sources.white_noise(design_, belief, signal);
}

void Kalman::propagate(Belief& belief, std::span<const double> jacobian, Duration length) {
  trial_.resize(belief.size());
  transition_.compute({jacobian, belief.drift, belief.decay}, to_seconds(length));
  transition_.apply(belief.covariance.entries(), trial_.entries());
  // Of an unstable model resting on its balance point, the mean is fine and the variance boundless.
  if (!trial_.symmetrise()) return;
  std::swap(belief.covariance, trial_);
  if (!belief.corrections.empty()) transition_.carry_vectors(belief.corrections);
  if (!belief.hindsight.cross.empty()) transition_.carry_vectors(belief.hindsight.cross);
  if (belief.guess_slopes.empty()) return;
  propagate_slopes(design_, transition_, jacobian, to_seconds(length), belief);
}

void Kalman::wait(Belief& belief, Time time) {
  catch_up(belief);
  if (time == belief.context.time) return;
  decay_errors(belief, time - belief.context.time);
  jacobian_.assign(rates_.size() * belief.size(), 0);
  propagate(belief, jacobian_, time - belief.context.time);
  const Duration since = belief.context.time - belief.context.start;
  for (DelayBuffer& buffer : belief.context.past.buffers) {
    buffer.add({since, {buffer.value(to_seconds(since))}});
  }
  belief.context.time = time;
}

}  // namespace twind::estimation
