#include "estimation/kalman/sensitivities.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace twind::estimation {
namespace {

using Slots = std::bitset<ErrorSources::kMostSlots>;

/// Adds each source's process noise to the slopes of the covariance: some before the transition,
/// which takes it to the columns downstream, and the rest after.
class NoiseShares {
 public:
  NoiseShares(const FilterDesign& design, Transition& transition, Belief& belief, double seconds)
      : design_(design),
        sources_(design.sources),
        transition_(transition),
        belief_(belief),
        size_(belief.size()),
        seconds_(seconds) {}

  void add_before() {
    for (const Part& part : sources_.parts) {
      if (!part.white) continue;
      double* matrix = matrix_of(*part.white);
      const double variance = belief_.sizes[*part.white] * seconds_;
      for (std::size_t i = part.first; i < part.first + part.count; ++i) {
        if (!sources_.adapts[i] || variance == 0) continue;
        for (std::size_t j = part.first; j < part.first + part.count; ++j) {
          if (!sources_.adapts[j]) continue;
          matrix[i * size_ + j] +=
              variance * design_.correlation(part.first, std::max(i, j) - std::min(i, j));
        }
      }
    }
    for_each_error([&](std::size_t source, std::size_t column, double gained, double) {
      matrix_of(source)[column * (size_ + 1)] += gained / 2;
    });
  }

  void add_after(std::span<const double> jacobian) {
    for (const Part& part : sources_.parts) {
      if (!part.white || part.count > 1) continue;
      // About (1 - exp(-x)) / x - exp(-x): what a quick state holds of the stretch's last noise.
      const std::size_t diagonal = part.first * (size_ + 1);
      const double x = std::max(-2 * jacobian[diagonal] * seconds_, 0.0);
      matrix_of(*part.white)[diagonal] +=
          belief_.sizes[*part.white] * seconds_ * x / (2 + x + x * x);
    }
    for_each_error([&](std::size_t source, std::size_t column, double gained, double kept) {
      matrix_of(source)[column * (size_ + 1)] += gained * (1 - kept * kept / 2);
      const SlowError& error = belief_.errors[column - belief_.first_error()];
      if (error.of != SlowError::Of::rate) return;
      const auto decay = sources_.sites[sources_.parts[error.subject].site].decay;
      if (decay) add_decay(*decay, column, error.value, 1 - kept);
    });
  }

 private:
  double* matrix_of(std::size_t source) {
    return belief_.covariance_slopes.data() + sources_.all[source].slot * size_ * size_;
  }

  /// Gives `visit` each learned error's source, column, variance gained and share of itself kept.
  void for_each_error(const auto& visit) {
    for (std::size_t column = belief_.first_error(); column < size_; ++column) {
      const SlowError& error = belief_.errors[column - belief_.first_error()];
      std::optional<std::size_t> source;
      if (error.of == SlowError::Of::rate) source = sources_.parts[error.subject].slow;
      if (error.of == SlowError::Of::ripple) source = sources_.sensors[error.subject].ripple;
      if (!source) continue;
      visit(*source, column, transition_.noise(column, column), transition_.flow(column, column));
    }
  }

  void add_decay(std::size_t source, std::size_t column, double value, double lost) {
    double* matrix = matrix_of(source);
    for (std::size_t j = 0; j < size_; ++j) {
      matrix[column * size_ + j] -= lost * belief_.covariance(column, j);
      matrix[j * size_ + column] -= lost * belief_.covariance(column, j);
    }
    belief_.guess_slopes[sources_.all[source].slot * size_ + column] -= lost * value;
  }

  const FilterDesign& design_;
  const ErrorSources& sources_;
  Transition& transition_;
  Belief& belief_;
  std::size_t size_;
  double seconds_;
};

/// The slopes of the others are 0 and stay so. With many sensors, to find them would save no time.
Slots slots_in_use(const ErrorSources& sources, const Belief& belief) {
  Slots used;
  if (sources.all.size() > sources.slots * belief.size() * belief.size()) return used.set();
  for (std::size_t i = 0; i < belief.sizes.size(); ++i) {
    if (belief.sizes[i] > 0) used[sources.all[i].slot] = true;
  }
  return used;
}

}  // namespace

void propagate_slopes(const FilterDesign& design, Transition& transition,
                      std::span<const double> jacobian, double seconds, Belief& belief) {
  const std::size_t entries = belief.size() * belief.size();
  const Slots used = slots_in_use(design.sources, belief);
  NoiseShares shares(design, transition, belief, seconds);
  shares.add_before();
  for (std::size_t slot = 0; slot < design.sources.slots; ++slot) {
    if (!used[slot]) continue;
    transition.carry_matrix(std::span(belief.covariance_slopes).subspan(slot * entries, entries));
  }
  transition.carry_vectors(belief.guess_slopes);
  shares.add_after(jacobian);
}

void update_slopes(const FilterDesign& design, const Innovation& innovation, Belief& belief,
                   InnovationSlopes& slopes, std::vector<double>& scratch) {
  const ErrorSources& sources = design.sources;
  const ErrorSources::Sensor& sensor = sources.sensors[innovation.signal];
  const std::size_t size = belief.size();
  slopes = {};
  if (sensor.noise) {
    slopes.variance[sources.all[*sensor.noise].slot] = belief.sizes[*sensor.noise];
  }
  if (sensor.ripple && design.settings.signals[innovation.signal].noise > 0) {
    slopes.variance[sources.all[*sensor.ripple].slot] = -belief.sizes[*sensor.ripple];
  }
  scratch.resize(2 * size);
  double* __restrict gain = scratch.data(), * __restrict cross = gain + size;
  const double weight = 1 / innovation.variance();
  for (std::size_t i = 0; i < size; ++i) gain[i] = innovation.cross[i] * weight;
  const Slots used = slots_in_use(sources, belief);
  for (std::size_t slot = 0; slot < sources.slots; ++slot) {
    if (!used[slot]) continue;
    double* __restrict matrix = belief.covariance_slopes.data() + slot * size * size;
    double* __restrict guess = belief.guess_slopes.data() + slot * size;
    double &value = slopes.value[slot], &variance = slopes.variance[slot];
    std::fill_n(cross, size, 0.0);
    for (std::size_t i = 0; i < size; ++i) {
      const double entry = innovation.gradient[i];
      if (entry == 0) continue;
      value -= entry * guess[i];
      for (std::size_t j = 0; j < size; ++j) cross[j] += entry * matrix[i * size + j];
    }
    variance += dot(innovation.gradient, {cross, size});
    if (!std::isfinite(variance + value)) {  // An unstable model has run them out of range.
      std::fill_n(matrix, size * size, value = variance = 0);
      std::fill_n(guess, size, 0.0);
      continue;
    }
    for (std::size_t i = 0; i < size; ++i) {
      guess[i] += gain[i] * value + (cross[i] - gain[i] * variance) * weight * innovation.value;
      cross[i] -= gain[i] * variance / 2;
    }
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        matrix[i * size + j] -= gain[i] * cross[j] + cross[i] * gain[j];
      }
    }
  }
}

}  // namespace twind::estimation
