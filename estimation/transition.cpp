#include "estimation/transition.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include <Eigen/Core>

namespace twind {
namespace {

// Over a short step with |A| h <= 1/2, these leave a relative error below 1e-6 in F and Q.
constexpr double kShortStep = 0.5;
constexpr int kTerms = 7;
constexpr std::array<double, 3> kGaussNodes{0.1127016653792583, 0.5, 0.8872983346207417};
constexpr std::array<double, 3> kGaussWeights{5.0 / 18, 8.0 / 18, 5.0 / 18};

constexpr int kMostDoublings = 200;
constexpr std::size_t kScratchMatrices = 7;

template <int Size>
using Square = Eigen::Map<Eigen::Matrix<double, Size, Size>>;

/// Small twins are the common ones, and run several times faster on matrices of a fixed size.
template <class Work>
void with_size(std::size_t size, Work work) {
  if (size == 1) return work(std::integral_constant<int, 1>());
  if (size == 2) return work(std::integral_constant<int, 2>());
  if (size == 3) return work(std::integral_constant<int, 3>());
  if (size == 4) return work(std::integral_constant<int, 4>());
  work(std::integral_constant<int, Eigen::Dynamic>());
}

}  // namespace

void Transition::compute(std::span<const double> jacobian, std::span<const double> drift,
                         double seconds) {
  if (seconds == seconds_ && std::ranges::equal(jacobian, jacobian_) &&
      std::ranges::equal(drift, drift_)) {
    return;
  }
  jacobian_.assign(jacobian.begin(), jacobian.end());
  drift_.assign(drift.begin(), drift.end());
  seconds_ = seconds;
  flow_.resize(drift.size() * drift.size());
  noise_.resize(flow_.size());
  scratch_.resize(kScratchMatrices * flow_.size());
  if (!drift.empty()) with_size(drift.size(), [&](auto size) { compute_sized<size()>(); });
}

void Transition::apply(std::span<double> covariance) {
  if (!drift_.empty())
    with_size(drift_.size(), [&](auto size) { apply_sized<size()>(covariance); });
}

// The norm of A depends on the states' units, which can be ten orders of magnitude apart. A few
// rounds of power iteration find a scale for each state, and the norm is taken in those scales.
int Transition::doublings() {
  const std::size_t size = drift_.size();
  const std::size_t rows = jacobian_.size() / size;
  std::span<double> scale(scratch_.data(), rows);
  std::span<double> next(scratch_.data() + rows, rows);
  std::ranges::fill(scale, 1.0);
  double norm = 0;
  for (int round = 0; round < 3; ++round, std::swap(scale, next)) {
    norm = 0;
    for (std::size_t i = 0; i < rows; ++i) {
      double sum = 0;
      for (std::size_t j = 0; j < rows; ++j) sum += std::abs(jacobian_[i * size + j]) * scale[j];
      norm = std::max(norm, sum * seconds_ / scale[i]);
      next[i] = scale[i] + sum * seconds_;
    }
  }
  return norm > kShortStep ? std::min(std::ilogb(norm / kShortStep), kMostDoublings) + 1 : 0;
}

template <int Size>
void Transition::compute_sized() {
  const int halvings = doublings();
  const double step = std::ldexp(seconds_, -halvings);
  const auto size = std::ssize(drift_);
  const auto spare = [&](std::size_t i) {
    return Square<Size>(scratch_.data() + i * flow_.size(), size, size);
  };
  Square<Size> a = spare(0), term = spare(1), product = spare(2);
  std::array<Square<Size>, 3> at_node{spare(3), spare(4), spare(5)};
  Square<Size> flow(flow_.data(), size, size), noise(noise_.data(), size, size);

  a.setZero();
  std::ranges::copy(jacobian_, a.data());
  a.transposeInPlace();
  a *= step;

  // `change` is F - I. Kept apart from I, a slow mode loses no digits to many doublings.
  Square<Size> change = spare(6);
  change.setZero();
  term = a;
  std::array<double, 3> power = kGaussNodes;
  for (auto& matrix : at_node) matrix.setIdentity();
  for (int k = 1; k <= kTerms; ++k) {
    change += term;
    for (std::size_t i = 0; i < at_node.size(); ++i) {
      at_node[i] += power[i] * term;
      power[i] *= kGaussNodes[i];
    }
    product.noalias() = term * a;
    term = product * (1.0 / (k + 1));
  }

  noise.setZero();
  const Eigen::Map<const Eigen::Matrix<double, Size, 1>> drift(drift_.data(), size);
  for (std::size_t i = 0; i < at_node.size(); ++i) {
    term = at_node[i] * drift.asDiagonal();
    if (!mixing_.empty()) {
      product.noalias() = term * Square<Size>(mixing_.data(), size, size);
      term = product;
    }
    product.noalias() = term * term.transpose();
    noise += kGaussWeights[i] * step * product;
  }

  for (int done = 0;; ++done) {
    flow = change;
    flow.diagonal().array() += 1;
    if (done == halvings) break;
    term.noalias() = flow * noise;
    product.noalias() = term * flow.transpose();
    noise += product;
    product.noalias() = change * change;
    change = 2 * change + product;
  }
}

template <int Size>
void Transition::apply_sized(std::span<double> covariance) {
  const auto size = std::ssize(drift_);
  const Square<Size> flow(flow_.data(), size, size), noise(noise_.data(), size, size);
  Square<Size> p(covariance.data(), size, size);
  Square<Size> half(scratch_.data(), size, size);
  half.noalias() = flow * p;
  p.noalias() = half * flow.transpose();
  p += noise;
}

}  // namespace twind
