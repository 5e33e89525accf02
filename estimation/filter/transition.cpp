#include "estimation/filter/transition.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <Eigen/Core>

#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

// Over a short step with |A| h <= 1/2, these leave a relative error below 1e-6 in F and Q.
constexpr double kShortStep = 0.5;
constexpr int kTerms = 7;
constexpr std::array<double, 3> kGaussNodes{0.1127016653792583, 0.5, 0.8872983346207417};
constexpr std::array<double, 3> kGaussWeights{5.0 / 18, 8.0 / 18, 5.0 / 18};

constexpr int kMostDoublings = 200;
constexpr std::size_t kScratchMatrices = 9;

template <int Rows, int Columns>
using View = Eigen::Map<Eigen::Matrix<double, Rows, Columns>>;
using Dense = View<Eigen::Dynamic, Eigen::Dynamic>;

/// The arithmetic for matrices of one size. Parameters have no rates, so only the top rows of F
/// differ from those of I, and only those rows of any matrix are ever computed.
template <int Rows, int Size>
class Shape {
 public:
  Shape(Eigen::Index rows, Eigen::Index size, double* scratch)
      : rows_(Size == Eigen::Dynamic ? rows : Rows), size_(size), unused_(scratch) {}

  View<Size, Size> square(double* entries) const { return {entries, size_, size_}; }
  View<Rows, Size> top(double* entries) const { return {entries, rows_, size_}; }

  /// On the stack if its size is fixed, where the compiler can keep it in registers.
  auto spare_top() {
    if constexpr (Size == Eigen::Dynamic) {
      return top(std::exchange(unused_, unused_ + rows_ * size_));
    } else {
      return Eigen::Matrix<double, Rows, Size>();
    }
  }

  auto top_of(auto&& square) const { return square.template topRows<Rows>(rows_); }
  auto left_of(auto&& matrix) const { return matrix.template leftCols<Rows>(rows_); }

  /// Call it before each product or two.
  void interruption_point() const {
    if constexpr (Size == Eigen::Dynamic) {
      TimeSlice::interruption_point(static_cast<double>(rows_ * size_ * size_));
    }
  }

  /// Makes `result` the top of F P F'. `half` is a spare.
  void carry(const auto& flow, const auto& p, auto& half, auto& result) const {
    interruption_point();
    half.noalias() = flow * p;
    result = half;
    left_of(result).noalias() = half * flow.transpose();
  }

  /// Gives a symmetric matrix this top. The corner that is left becomes `corner(i, j)`.
  void complete(auto& square, const auto& top, const auto& corner) const {
    top_of(square) = top;
    for (Eigen::Index i = top.rows(); i < top.cols(); ++i) {
      for (Eigen::Index j = 0; j < top.rows(); ++j) square(i, j) = top(j, i);
      for (Eigen::Index j = top.rows(); j < top.cols(); ++j) square(i, j) = corner(i, j);
    }
  }

 private:
  Eigen::Index rows_, size_;
  double* unused_;
};

/// Small twins are the common ones, and run several times faster on matrices of a fixed size.
void with_shape(Eigen::Index rows, Eigen::Index size, double* scratch, const auto& work) {
  if (size == 1) return work(Shape<1, 1>(rows, size, scratch));
  if (size == 2) return work(Shape<2, 2>(rows, size, scratch));
  if (size == 3 && rows <= 2) return work(Shape<2, 3>(rows, size, scratch));
  if (size == 4 && rows <= 2) return work(Shape<2, 4>(rows, size, scratch));
  if (size == 3) return work(Shape<3, 3>(rows, size, scratch));
  if (size == 4) return work(Shape<4, 4>(rows, size, scratch));
  work(Shape<Eigen::Dynamic, Eigen::Dynamic>(rows, size, scratch));
}

/// The norm of `a`, the states' square of A, times `seconds`. `scale` and `gain` are spare columns.
///
/// A plain norm depends on the states' units, which can be ten orders of magnitude apart. A few
/// rounds of power iteration find a scale for each state, and the norm is taken in those scales.
double scaled_norm(const auto& a, double seconds, auto scale, auto gain) {
  scale.setOnes();
  for (int rounds_left = 2; rounds_left >= 0; --rounds_left) {
    gain = a.cwiseAbs().lazyProduct(scale);
    gain *= seconds;
    if (rounds_left > 0) scale += gain;
  }
  double norm = 0;
  for (Eigen::Index i = 0; i < a.rows(); ++i) norm = std::max(norm, gain(i) / scale(i));
  return norm;
}

}  // namespace

Transition::Transition(std::size_t size, std::span<const double> mixing)
    : size_(static_cast<std::ptrdiff_t>(size)),
      mixing_(mixing.begin(), mixing.end()),
      drift_(size),
      intensity_(size * size),
      jacobian_(intensity_.size()),
      flow_(intensity_.size()),
      noise_(intensity_.size()) {}

std::span<const double> Transition::intensity(std::span<const double> drift) {
  if (std::ranges::equal(drift, drift_)) return intensity_;
  std::ranges::copy(drift, drift_.begin());
  seconds_ = -1;
  const Eigen::Map<const Eigen::VectorXd> sd(drift.data(), size_);
  Dense result(intensity_.data(), size_, size_);
  if (mixing_.empty()) {
    result.diagonal() = sd.cwiseAbs2();
  } else {
    const Eigen::MatrixXd root = sd.asDiagonal() * Dense(mixing_.data(), size_, size_);
    result.noalias() = root * root.transpose();
  }
  return intensity_;
}

void Transition::compute(std::span<const double> jacobian, std::span<const double> drift,
                         double seconds) {
  if (size_ == 0) return;
  intensity(drift);
  if (seconds == seconds_ && std::equal(jacobian.begin(), jacobian.end(), jacobian_.begin()))
    return;
  std::ranges::copy(jacobian, jacobian_.begin());
  seconds_ = seconds;
  rows_ = std::ssize(jacobian) / size_;
  scratch_.resize(kScratchMatrices * noise_.size());
  with_shape(rows_, size_, scratch_.data(), [&](auto shape) {
    try {
      compute_in(shape);
    } catch (const Interrupted&) {
      seconds_ = -1;  // What is half done must not pass for the last result.
      throw;
    }
  });
}

void Transition::apply(std::span<double> covariance) {
  with_shape(rows_, size_, scratch_.data(), [&](auto shape) { apply_in(shape, covariance); });
}

template <class Matrices>
[[gnu::flatten]] void Transition::compute_in(Matrices shape) {
  auto a = shape.spare_top(), term = shape.spare_top(), product = shape.spare_top();
  a = shape.left_of(shape.square(jacobian_.data())).transpose();
  double norm = scaled_norm(shape.left_of(a), seconds_, term.col(0), product.col(0));
  double step = seconds_;
  int halvings = 0;
  for (; norm > kShortStep && halvings <= kMostDoublings; ++halvings, norm /= 2) step /= 2;
  a *= step;

  // `change` is F - I. Kept apart from I, a slow mode loses no digits to many doublings.
  auto change = shape.spare_top();
  std::array at_node{shape.spare_top(), shape.spare_top(), shape.spare_top()};
  std::array<double, 3> power = kGaussNodes;
  const auto identity = a.Identity(a.rows(), a.cols());
  change = term = a;
  for (std::size_t i = 0; i < at_node.size(); ++i) at_node[i] = identity + kGaussNodes[i] * a;
  for (int k = 2; k <= kTerms; ++k) {
    shape.interruption_point();
    product.noalias() = shape.left_of(term) * a;
    change += term = product * (1.0 / k);
    for (std::size_t i = 0; i < at_node.size(); ++i) {
      at_node[i] += (power[i] *= kGaussNodes[i]) * term;
    }
  }

  auto flow = shape.spare_top(), gathered = shape.spare_top();
  auto intensity = shape.square(intensity_.data()), noise = shape.square(noise_.data());
  gathered.setZero();
  for (std::size_t i = 0; i < at_node.size(); ++i) {
    shape.carry(at_node[i], intensity, term, product);
    gathered += kGaussWeights[i] * step * product;
  }

  for (int done = 0;; ++done, step *= 2) {
    flow = change + identity;
    shape.complete(noise, gathered, step * intensity);
    if (done == halvings) break;
    shape.carry(flow, noise, term, product);
    gathered += product;
    product.noalias() = shape.left_of(change) * change;
    change = 2 * change + product;
  }
  shape.top(flow_.data()) = flow;
}

template <class Matrices>
[[gnu::flatten]] void Transition::apply_in(Matrices shape, std::span<double> covariance) {
  auto p = shape.square(covariance.data()), noise = shape.square(noise_.data());
  auto half = shape.spare_top(), top = shape.spare_top();
  shape.carry(shape.top(flow_.data()), p, half, top);
  top += shape.top_of(noise);
  shape.complete(p, top, p + noise);
}

}  // namespace twind::estimation
