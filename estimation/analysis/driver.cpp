#include "estimation/analysis/driver.hpp"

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

Driver::Driver(const std::shared_ptr<const CompiledModel>& compiled, Context start,
               const Stepping& stepping)
    : model_(compiled->model()),
      context_(std::move(start)),
      integrator_(compiled),
      locator_(compiled),
      tolerance_(stepping.tolerance),
      takes_whole_steps_(stepping.tolerance >= kAnyError),
      steps_left_(most_steps(model_)) {
  if (stepping.method != Method::automatic)
    fixed_.emplace(compiled, stepping.method, stepping.step);
  settle();
}

bool Driver::step(Time limit) {
  if (failure_ || stopped_by_ || steps_left_-- <= 0) return false;
  fired_.clear();
  if (takes_whole_steps_) context_.step = kLongestDuration;
  failure_ = fixed_ ? fixed_->step(context_, limit)
                    : integrator_.step(context_, limit, tolerance_(states()));
  settle();
  return !failure_;
}

bool Driver::advance(Time until) {
  while (context_.time < until) {
    if (!step(until)) return false;
  }
  return true;
}

void Driver::set(std::span<const std::pair<std::size_t, double>> values) {
  for (const auto& [variable, value] : values) context_.values[variable] = value;
  settle();
}

void Driver::settle() {
  if (failure_) return;
  failure_ = locator_.settle(context_, [this](std::size_t event) {
    fired_.push_back(event);
    if (model_.events()[event].stop) stopped_by_ = event;
  });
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

bool Trajectory::follow(Driver& driver, Time until) {
  while (driver.context().time < until) {
    if (!driver.step(until)) return false;
    add(driver.context());
  }
  return true;
}

}  // namespace twind::estimation
