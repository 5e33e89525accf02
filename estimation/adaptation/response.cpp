#include "estimation/adaptation/response.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

// The response is looked at after a time that is doubled so often, which spans nine orders of
// magnitude from the quickest state.
constexpr int kRungs = 32;

// It has peaked once doubling the time adds less than this factor.
constexpr double kStillRising = 1.2;

// One that never peaks, as through an integrator, counts as it is after this many readings.
constexpr double kReadingsOfARamp = 32;

// The long run, in readings.
constexpr double kLongRun = 1e5;

// White noise in a hidden state that is this many times as quick as the sensor's variable would
// have to be absurdly large to show, and none is looked for.
constexpr double kQuick = 10;

/// The flow of some of the states over a time that can be doubled.
class Ladder {
 public:
  Ladder(const FilterDesign& design, const Site& site, std::span<const double> jacobian,
         std::span<const double> gradient, double seconds) {
    std::vector<std::size_t> states;
    for (const std::size_t index : site.parts) {
      const Part& part = design.sources.parts[index];
      for (std::size_t s = part.first; s < part.first + part.count; ++s) states.push_back(s);
      ends_.push_back(states.size());
    }
    for (const std::size_t row : states) {
      gradient_.push_back(gradient[row]);
      for (const std::size_t column : states)
        flow_.push_back(jacobian[row * gradient.size() + column]);
    }
    const std::vector<double> no_drift(states.size());
    Transition transition;
    transition.compute({flow_, no_drift}, seconds);
    for (std::size_t i = 0; i < flow_.size(); ++i) {
      flow_[i] = transition.flow(i / states.size(), i % states.size());
    }
  }

  double gain(std::size_t place) const {
    double sum = 0;
    for (std::size_t j = place == 0 ? 0 : ends_[place - 1]; j < ends_[place]; ++j) {
      double entry = 0;
      for (std::size_t i = 0; i < size(); ++i) entry += gradient_[i] * flow_[i * size() + j];
      sum += std::abs(entry);
    }
    return sum;
  }

  void double_up() {
    TimeSlice::interruption_point(static_cast<double>(flow_.size() * size()));
    std::vector<double> square(flow_.size());
    for (std::size_t at = 0; at < flow_.size(); ++at) {
      if (!std::isnormal(flow_[at] * flow_[at])) continue;
      const std::size_t i = at / size(), k = at % size();
      for (std::size_t j = 0; j < size(); ++j)
        square[i * size() + j] += flow_[at] * flow_[k * size() + j];
    }
    flow_ = std::move(square);
  }

 private:
  std::size_t size() const { return gradient_.size(); }

  std::vector<std::size_t> ends_;  ///< Of each part's states.
  std::vector<double> gradient_, flow_;
};

}  // namespace

Response::Response(Kalman& kalman, Belief& belief, const Innovation& innovation, double gap)
    : gap_(gap) {
  const FilterDesign& design = kalman.design();
  const Site& site = design.sources.sites[design.sources.sensors[innovation.signal].site];
  for (const std::size_t index : site.parts) {
    const Part& part = design.sources.parts[index];
    const AugmentedState& column = design.augmented[part.first];
    const Variable& variable = design.model().variable(column.variable);
    Reach& reach = reaches_.emplace_back(Reach{.most = (variable.max - variable.min) / 2});
    for (std::size_t s = part.first; s < part.first + part.count; ++s) {
      reach.gain += std::abs(innovation.gradient[s]);
    }
    reach.disturbed = part.slow.has_value();
    if (!part.direct && column.sd > 0) reach.most = column.sd;
  }
  if (site.parts.empty() || design.model().state_count() > ErrorSources::kMostStatesInFull) return;
  climb(design, site, kalman.jacobian(belief), innovation.gradient);
}

void Response::climb(const FilterDesign& design, const Site& site, std::span<const double> jacobian,
                     std::span<const double> gradient) {
  double quickest = gap_ > 0 ? 1 / gap_ : 0;
  std::vector<double> seen, rising(reaches_.size());  // The gain at once, and on the last rung.
  for (std::size_t place = 0; place < reaches_.size(); ++place) {
    const Part& part = design.sources.parts[site.parts[place]];
    const double pace = std::abs(jacobian[part.first * (gradient.size() + 1)]);
    quickest = std::max(quickest, pace);
    seen.push_back(reaches_[place].gain);
    if (seen[place] == 0 && part.count == 1) reaches_[place].pace = pace;
  }
  if (!std::isnormal(quickest)) return;
  double seconds = 0.25 / quickest;
  Ladder ladder(design, site, jacobian, gradient, seconds);
  for (int rung = 0; rung < kRungs; ++rung, seconds *= 2, ladder.double_up()) {
    for (std::size_t place = 0; place < reaches_.size(); ++place) {
      const double gain = ladder.gain(place);
      if (gain * std::numbers::e < seen[place]) settling_ = std::min(settling_, seconds);
      Reach& reach = reaches_[place];
      if ((gap_ == 0 || seconds <= kLongRun * gap_) && gain < kLargestSize) {
        reach.area += gain * seconds;
        reach.energy += gain * gain * seconds;
      }
      if (seen[place] > 0 || rising[place] < 0 || !std::isnormal(gain)) continue;
      const bool peaked = gain < kStillRising * rising[place];
      if (peaked || seconds <= kReadingsOfARamp * gap_) {
        reach.gain = std::max(gain, rising[place]);
        reach.delay = peaked ? seconds / 2 : seconds;
      }
      rising[place] = peaked ? -1 : gain;
    }
  }
}

double Response::unit(std::size_t place, double size) const {
  const Reach& reach = reaches_[place];
  return std::isnormal(reach.gain) ? std::min({size / reach.gain, reach.most, kLargestSize}) : 0;
}

double Response::window(double readings) const {
  return gap_ > 0 ? std::min(settling_, readings * gap_) : settling_;
}

// A quick hidden state, such as a motor's current, would have to be absurdly far off to show in
// the time that it takes to forget. It is taken to be as far off as a lasting error would put it.
// Of the states that a sensor reads together, the one whose error lasts is the likelier to be off.
double Response::start(std::size_t place, double size, double least) const {
  const auto lasting = [](const Reach& reach) {
    return reach.delay == 0 && reach.gain > 0 ? reach.area / reach.gain : 0;
  };
  if (const double own = lasting(reaches_[place]); own > 0) {
    size = std::max(least, size * own / lasting(std::ranges::max(reaches_, {}, lasting)));
  }
  const double pace = reaches_[place].pace;
  const double lasts = std::isinf(settling_) ? window(kReadingsOfARamp) : settling_;
  return unit(place, pace == 0 ? size : size / (1 + pace * lasts));
}

double Response::own_disturbance(std::size_t place, double size, double readings) const {
  const double span = std::max(reaches_[place].delay, window(readings));
  const double quick = std::max(reaches_[place].pace * span, 1.0);
  return unit(place, size / quick) * quick / span;
}

double Response::own_white(std::size_t place, double size, double readings) const {
  if (reaches_[place].pace * std::min(settling_, kReadingsOfARamp * kQuick * gap_) > kQuick)
    return 0;
  const double span = std::max(reaches_[place].delay, window(readings));
  const double quick = 1 + reaches_[place].pace * span;
  return std::pow(unit(place, size / quick), 2) * quick / span;
}

double Response::disturbance(std::size_t place, double size, double readings) const {
  double sd = own_disturbance(place, size, readings);
  for (std::size_t other = 0; other < reaches_.size(); ++other) {
    if (!reaches_[other].disturbed) continue;
    const double equal =
        own_disturbance(other, size, readings) * reaches_[other].area / reaches_[place].area;
    if (equal > 0) sd = std::min(sd, equal);
  }
  return sd;
}

// A state with no rate of its own is there to wander, and is not held to the others.
double Response::white(std::size_t place, double size, double readings) const {
  double variance = own_white(place, size, readings);
  for (std::size_t other = 0; other < reaches_.size() && reaches_[place].disturbed; ++other) {
    if (!reaches_[other].disturbed) continue;
    const double equal =
        own_white(other, size, readings) * reaches_[other].energy / reaches_[place].energy;
    if (equal > 0) variance = std::min(variance, equal);
  }
  return variance;
}

}  // namespace twind::estimation
