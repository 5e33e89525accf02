// The part of FmuEvaluator that linearises an event. An indicator may be just 1 or -1, with no
// slope, so the gradients come from how the event's time moves with each column.

#include <algorithm>
#include <numeric>

#include "sim_core/fmi/dynamics/fmu_evaluator.hpp"

namespace twind::fmi {
namespace {

constexpr double kSoonestFlip = 2e-9, kLatestFlip = 1e5;  // seconds
constexpr int kHalvings = 40;

/// The straight line along which a context, or one close to it, has come to an event.
class Approach {
 public:
  Approach(FmuSystem& system, const Context& context)
      : system_(system), context_(context), rates_(system.model().state_count()) {
    system_.load(context, true);
    system_.rates(rates_);
  }

  std::span<const double> rates() const { return rates_; }

  /// Loads the context with one column changed, a little before the event. Gives the change.
  double shift(std::size_t variable) {
    const double value = context_.values[variable];
    const double step = system_.increment(variable, value, FmuSystem::Difference::central);
    system_.load(context_, true);
    origin_.assign(system_.states().begin(), system_.states().end());
    if (context_.crossing) go(-kSoonestFlip);
    if (variable < system_.model().first_state()) {
      system_.assign(variable, value + step);
    } else {
      origin_[variable - system_.model().first_state()] += step;
    }
    return step;
  }

  void unshift() {
    system_.load(context_, true);
    origin_.assign(system_.states().begin(), system_.states().end());
  }

  /// Goes to just beyond the crossing, and gives its time. With no crossing, that is 0.
  double reach() {
    const std::size_t indicator = context_.crossing.value_or(SIZE_MAX);
    const auto is_beyond = [&](double seconds) {
      go(seconds);
      return (system_.instance().indicators()[indicator] > 0) !=
             context_.discrete->sides[indicator];
    };
    if (indicator >= system_.fmu().package.description.indicators) return go(0);
    const bool beyond_now = is_beyond(0);
    double near = 0, far = beyond_now ? -kSoonestFlip : kSoonestFlip;
    for (; is_beyond(far) == beyond_now; far *= 2) {
      if (std::abs(far) > kLatestFlip) throw FmuError("only grazes its event");
      near = far;
    }
    for (int i = 0; i < kHalvings; ++i) {
      const double middle = std::midpoint(near, far);
      (is_beyond(middle) == beyond_now ? near : far) = middle;
    }
    return go(std::max(near, far));
  }

 private:
  double go(double seconds) {
    states_ = origin_;
    for (std::size_t s = 0; s < states_.size(); ++s) states_[s] += seconds * rates_[s];
    system_.move(seconds, states_);
    return seconds;
  }

  FmuSystem& system_;
  const Context& context_;
  std::vector<double> rates_, origin_, states_;
};

}  // namespace

// The gap is the time since the crossing, so its speed is 1.
void FmuEvaluator::gap_gradient(const Context& context, std::size_t crossing,
                                std::span<double> gradient) {
  std::ranges::fill(gradient, 0);
  if (crossing >= system_.fmu().package.description.indicators) return;
  const std::span<const std::size_t> columns = system_.dynamics().columns();
  try {
    Approach approach(system_, context);
    approach.unshift();
    const double seconds = approach.reach();
    gradient.back() = 1;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const double step = approach.shift(columns[c]);
      gradient[c] = (seconds - approach.reach()) / step;
      if (c < approach.rates().size()) gradient.back() -= gradient[c] * approach.rates()[c];
    }
  } catch (const FmuError&) {
    std::ranges::fill(gradient, 0);
  }
}

void FmuEvaluator::effect_gradients(const Context& context, std::size_t event,
                                    std::span<double> gradients) {
  if (event != kReinit) return;
  const std::span<const std::size_t> columns = system_.dynamics().columns();
  const std::size_t states = system_.model().state_count(), width = columns.size() + 1;
  const auto leave_alone = [&] {
    std::ranges::fill(gradients, 0);
    for (std::size_t s = 0; s < states; ++s) gradients[s * width + s] = 1;
  };
  leave_alone();
  try {
    Approach approach(system_, context);
    const auto states_after = [&] {
      approach.reach();
      return system_.pool().fire(system_.state(), system_.point()).states;
    };
    approach.unshift();
    const std::vector<double> plain = states_after();
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const double step = approach.shift(columns[c]);
      const std::vector<double> moved = states_after();
      for (std::size_t s = 0; s < states; ++s)
        gradients[s * width + c] = (moved[s] - plain[s]) / step;
    }
  } catch (const FmuError&) {
    leave_alone();
  }
}

}  // namespace twind::fmi
