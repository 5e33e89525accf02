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
constexpr std::size_t kScratchMatrices = 9;

template <int Size>
using Square = Eigen::Map<Eigen::Matrix<double, Size, Size>>;

/// On the stack if its size is fixed, where the compiler can keep it in registers.
template <int Size>
auto work_matrix(std::vector<double>& scratch, std::size_t index, std::ptrdiff_t size) {
  if constexpr (Size == Eigen::Dynamic) {
    return Square<Size>(&scratch[index * static_cast<std::size_t>(size * size)], size, size);
  } else {
    return Eigen::Matrix<double, Size, Size>();
  }
}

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

Transition::Transition(std::vector<double> drift, std::vector<double> mixing)
    : drift_(std::move(drift)),
      mixing_(std::move(mixing)),
      flow_(drift_.size() * drift_.size()),
      noise_(flow_.size()) {}

void Transition::compute(std::span<const double> jacobian, double seconds) {
  if (drift_.empty()) return;
  if (seconds == seconds_ && std::equal(jacobian.begin(), jacobian.end(), jacobian_.begin()))
    return;
  jacobian_.resize(flow_.size());
  scratch_.resize(kScratchMatrices * flow_.size());
  std::ranges::copy(jacobian, jacobian_.begin());
  seconds_ = seconds;
  with_size(drift_.size(),
            [&](auto size) { compute_sized<size()>(jacobian.size() / drift_.size()); });
}

void Transition::apply(std::span<double> covariance) {
  if (!drift_.empty())
    with_size(drift_.size(), [&](auto size) { apply_sized<size()>(covariance); });
}

// The norm of A depends on the states' units, which can be ten orders of magnitude apart. A few
// rounds of power iteration find a scale for each state, and the norm is taken in those scales.
int Transition::doublings(std::size_t rows) {
  const std::size_t size = drift_.size();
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
[[gnu::flatten]] void Transition::compute_sized(std::size_t rows) {
  const int halvings = doublings(rows);
  const double step = std::ldexp(seconds_, -halvings);
  const auto size = std::ssize(drift_);
  const auto spare = [&](std::size_t i) { return work_matrix<Size>(scratch_, i, size); };
  auto a = spare(0), term = spare(1), product = spare(2), flow = spare(3), noise = spare(4);
  std::array at_node{spare(5), spare(6), spare(7)};
  a = step * Square<Size>(jacobian_.data(), size, size).transpose();

  // `change` is F - I. Kept apart from I, a slow mode loses no digits to many doublings.
  auto change = spare(8);
  change = term = a;
  for (std::size_t i = 0; i < at_node.size(); ++i) at_node[i] = kGaussNodes[i] * a;
  std::array<double, 3> power = kGaussNodes;
  for (int k = 2; k <= kTerms; ++k) {
    product.noalias() = term * a;
    change += term = product * (1.0 / k);
    for (std::size_t i = 0; i < at_node.size(); ++i) {
      at_node[i] += (power[i] *= kGaussNodes[i]) * term;
    }
  }

  noise.setZero();
  const Eigen::Map<const Eigen::Matrix<double, Size, 1>> drift(drift_.data(), size);
  for (std::size_t i = 0; i < at_node.size(); ++i) {
    at_node[i].diagonal().array() += 1;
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
  Square<Size>(flow_.data(), size, size) = flow;
  Square<Size>(noise_.data(), size, size) = noise;
}

template <int Size>
[[gnu::flatten]] void Transition::apply_sized(std::span<double> covariance) {
  const auto size = std::ssize(drift_);
  const Square<Size> flow(flow_.data(), size, size), noise(noise_.data(), size, size);
  Square<Size> p(covariance.data(), size, size);
  auto half = work_matrix<Size>(scratch_, 0, size);
  half.noalias() = flow * p;
  p.noalias() = half * flow.transpose();
  p += noise;
}

}  // namespace twind
