#include "estimation/kalman/saltation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace twind::estimation {
namespace {

// A crossing whose speed is fewer sd than this from zero may be a graze, or a near miss. Its time
// is then not linear in the states, and is taken as known.
constexpr double kClearCrossing = 2;

void add(std::span<double> to, double weight, std::span<const double> from) {
  for (std::size_t i = 0; weight != 0 && i < to.size(); ++i) to[i] += weight * from[i];
}

}  // namespace

Saltation::Saltation(const FilterDesign& design, Evaluator& evaluator)
    : design_(design),
      evaluator_(evaluator),
      size_(design.augmented.size()),
      rates_(design.model().state_count()) {}

void Saltation::begin(const Belief& belief, std::optional<std::size_t> crossing) {
  matrix_.assign(size_ * size_, 0);
  timing_.assign(size_, 0);
  for (std::size_t c = 0; c < size_; ++c) row(c)[c] = 1;
  if (!crossing) return;
  find_timing(belief, *crossing);
  for (std::size_t s = 0; s < rates_.size(); ++s) add(row(s), rates_[s], timing_);
}

void Saltation::find_timing(const Belief& belief, std::size_t crossing) {
  gradients_.resize(size_ + 1);
  scratch_.resize(rates_.size() * size_);
  evaluator_.gap_gradient(belief.context, crossing, gradients_);
  evaluator_.rates(belief.context, rates_, scratch_);
  const double speed =
      std::inner_product(rates_.begin(), rates_.end(), gradients_.begin(), gradients_.back());
  std::vector<double> speed_gradient(belief.size());
  for (std::size_t s = 0; s < rates_.size(); ++s) {
    add(std::span(speed_gradient).first(size_), gradients_[s],
        std::span(scratch_).subspan(s * size_, size_));
  }
  const double speed_sd = std::sqrt(belief.covariance.variance_of(speed_gradient));
  if (std::abs(speed) > kClearCrossing * speed_sd) add(timing_, -1 / speed, gradients_);
}

void Saltation::pass(const Context& context, std::size_t event) {
  const auto& assignments = design_.model().events()[event].assigned;
  gradients_.resize(assignments.size() * (size_ + 1));
  evaluator_.effect_gradients(context, event, gradients_);
  scratch_.assign(assignments.size() * size_, 0);
  const auto assigned = [&](std::size_t i) {
    return std::span(scratch_).subspan(i * size_, size_);
  };
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const auto gradient = std::span(gradients_).subspan(i * (size_ + 1), size_ + 1);
    for (std::size_t c = 0; c < size_; ++c) add(assigned(i), gradient[c], row(c));
    add(assigned(i), gradient.back(), timing_);
  }
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    std::ranges::copy(assigned(i), row(assignments[i] - design_.model().first_state()).begin());
  }
}

void Saltation::end(Belief& belief) {
  evaluator_.rates(belief.context, rates_, {});
  for (std::size_t s = 0; s < rates_.size(); ++s) add(row(s), -rates_[s], timing_);
  belief.transform(matrix_, size_);
}

}  // namespace twind::estimation
