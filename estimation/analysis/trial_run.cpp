#include "estimation/analysis/trial_run.hpp"

#include <algorithm>

namespace twind::estimation {
namespace {

constexpr std::size_t kMostSteps = 200'000;
constexpr std::size_t kMostStateSteps = 5'000'000;
constexpr std::size_t kLongestTrajectory = 1024;

}  // namespace

std::int64_t most_steps(const Model& model) {
  return static_cast<std::int64_t>(
      std::min(kMostSteps, kMostStateSteps / (model.state_count() + 1)));
}

TrialRun::TrialRun(const Dynamics& dynamics, Context start, const Stepping& stepping)
    : simulation_(dynamics, std::move(start), {stepping}),
      takes_whole_steps_(stepping.tolerance >= kAnyError),
      steps_left_(most_steps(dynamics.model())) {
  simulation_.on_event = [this](std::size_t event) { fired_.push_back(event); };
  simulation_.fire_events();
}

bool TrialRun::step(Time limit) {
  if (halt() || steps_left_-- <= 0) return false;
  fired_.clear();
  if (takes_whole_steps_) simulation_.context().step = kLongestDuration;
  simulation_.step(limit);
  simulation_.fire_events();
  return !halt().failure;
}

bool TrialRun::advance(Time until) {
  while (context().time < until) {
    if (!step(until)) return false;
  }
  return true;
}

void TrialRun::set(std::span<const std::pair<std::size_t, double>> values) {
  for (const auto& [variable, value] : values) simulation_.context().values[variable] = value;
  simulation_.fire_events();
}

void Trajectory::add(const Context& context) {
  if (++offered_ % stride_ != 0) return;
  contexts_.push_back(context);
  if (contexts_.size() <= kLongestTrajectory) return;
  for (std::size_t i = 1; i <= kLongestTrajectory / 2; ++i)
    contexts_[i] = std::move(contexts_[2 * i]);
  contexts_.resize(kLongestTrajectory / 2 + 1);
  stride_ *= 2;
}

bool Trajectory::follow(TrialRun& trial, Time until) {
  while (trial.context().time < until) {
    if (!trial.step(until)) return false;
    add(trial.context());
  }
  return true;
}

}  // namespace twind::estimation
