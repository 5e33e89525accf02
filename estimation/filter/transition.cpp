#include "estimation/filter/transition.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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
constexpr std::size_t kScratchMatrices = 11;

template <int Rows, int Columns>
using View = Eigen::Map<Eigen::Matrix<double, Rows, Columns>>;
using Dense = View<Eigen::Dynamic, Eigen::Dynamic>;

/// The arithmetic for matrices of one size. Parameters have no rates and slow errors only decay, so
/// below its top rows F is diagonal, and only those rows of any matrix are ever computed.
template <int Rows, int Size>
class Shape {
 public:
  Shape(Eigen::Index rows, Eigen::Index size, double* scratch)
      : rows_(Size == Eigen::Dynamic ? rows : Rows), size_(size), unused_(scratch) {}

  View<Size, Size> square(double* entries) const { return {entries, size_, size_}; }
  View<Size, 1> column(double* entries) const { return {entries, size_, 1}; }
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

  /// Multiplies each column of `top` beyond its left square by its entry in `lower`, if any.
  void scale_right(auto& top, std::span<const double> lower) const {
    if (lower.empty()) return;
    for (Eigen::Index j = top.rows(); j < top.cols(); ++j) top.col(j) *= lower.data()[j];
  }

  /// Makes `result` the top of X Y, where Y has this top and `lower` on the rest of its diagonal.
  void multiply(const auto& x, const auto& y, std::span<const double> lower, auto& result) const {
    interruption_point();
    result.noalias() = left_of(x) * y;
    if (lower.empty()) return;
    for (Eigen::Index j = x.rows(); j < x.cols(); ++j) result.col(j) += x.col(j) * lower.data()[j];
  }

  /// Makes `result` the top of F P F'. `kept` is the rest of F's diagonal, and `half` a spare.
  void carry(const auto& flow, std::span<const double> kept, const auto& p, auto& half,
             auto& result) const {
    interruption_point();
    half.noalias() = flow * p;
    result = half;
    scale_right(result, kept);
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
  if (size == 5 && rows <= 2) return work(Shape<2, 5>(rows, size, scratch));
  if (size == 6 && rows <= 2) return work(Shape<2, 6>(rows, size, scratch));
  if (size == 3) return work(Shape<3, 3>(rows, size, scratch));
  if (size == 4) return work(Shape<4, 4>(rows, size, scratch));
  work(Shape<Eigen::Dynamic, Eigen::Dynamic>(rows, size, scratch));
}

/// (exp(x) - 1) / x, for an x of at most kShortStep in size.
double growth(double x) {
  double sum = 1;
  for (int k = kTerms; k >= 2; --k) sum = 1 + sum * x * (1.0 / k);
  return sum;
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

Transition::Transition(std::span<const double> mixing) : mixing_(mixing.begin(), mixing.end()) {}

std::span<const double> Transition::intensity(std::span<const double> drift) {
  if (std::ranges::equal(drift, drift_)) return intensity_;
  drift_.assign(drift.begin(), drift.end());
  size_ = std::ssize(drift);
  seconds_ = -1;
  intensity_.assign(drift.size() * drift.size(), 0);
  const Eigen::Map<const Eigen::VectorXd> sd(drift.data(), size_);
  Dense result(intensity_.data(), size_, size_);
  result.diagonal() = sd.cwiseAbs2();
  if (const auto mixed = static_cast<Eigen::Index>(std::sqrt(mixing_.size())); mixed > 0) {
    const Eigen::MatrixXd root = sd.head(mixed).asDiagonal() * Dense(mixing_.data(), mixed, mixed);
    result.topLeftCorner(mixed, mixed).noalias() = root * root.transpose();
  }
  return intensity_;
}

void Transition::compute(const LinearSystem& system, double seconds) {
  const auto& [jacobian, drift, decay] = system;
  intensity(drift);
  if (size_ == 0) return;
  if (seconds == seconds_ && std::equal(jacobian.begin(), jacobian.end(), jacobian_.begin()) &&
      std::ranges::equal(decay, decay_)) {
    return;
  }
  if (jacobian_.size() != intensity_.size() || !decay_.empty()) {
    jacobian_.assign(intensity_.size(), 0);
    flow_.resize(intensity_.size());
    noise_.resize(intensity_.size());
    scratch_.resize(kScratchMatrices * intensity_.size());
  }
  std::ranges::copy(jacobian, jacobian_.begin());
  seconds_ = seconds;
  rows_ = std::ssize(jacobian) / size_;
  decay_.assign(decay.begin(), decay.end());
  kept_.resize(decay.size());
  lower_.resize(2 * decay.size());
  for (auto j = static_cast<std::size_t>(rows_); j < decay.size(); ++j) {
    jacobian_[j * (decay.size() + 1)] = -decay[j];
  }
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
  with_shape(rows_, size_, scratch_.data(), [&](auto shape) { apply_in<true>(shape, covariance); });
}

void Transition::carry_matrix(std::span<double> matrix) {
  with_shape(rows_, size_, scratch_.data(), [&](auto shape) { apply_in<false>(shape, matrix); });
}

void Transition::carry_vectors(std::span<double> vectors) {
  with_shape(rows_, size_, scratch_.data(), [&](auto shape) {
    auto spare = shape.spare_top();
    const auto flow = shape.top(flow_.data());
    for (Eigen::Index at = 0; at < std::ssize(vectors); at += size_) {
      auto vector = shape.column(vectors.data() + at);
      spare.col(0).noalias() = flow.lazyProduct(vector);
      shape.top_of(vector) = spare.col(0);
      for (Eigen::Index j = top_; j < std::ssize(kept_); ++j) vector(j) *= kept_.data()[j];
    }
  });
}

double Transition::flow(std::size_t row, std::size_t column) const {
  const auto top = static_cast<std::size_t>(top_);
  if (row < top) return flow_[column * top + row];
  return kept_.empty() ? 1 : kept_[row];
}

template <class Matrices>
[[gnu::flatten]] void Transition::compute_in(Matrices shape) {
  auto a = shape.spare_top(), term = shape.spare_top(), product = shape.spare_top();
  top_ = a.rows();
  a = shape.left_of(shape.square(jacobian_.data())).transpose();
  double norm = scaled_norm(shape.left_of(a), seconds_, term.col(0), product.col(0));
  for (const double decay : decay_) norm = std::max(norm, decay * seconds_);
  double step = seconds_;
  int halvings = 0;
  for (; norm > kShortStep && halvings <= kMostDoublings; ++halvings, norm /= 2) step /= 2;
  a *= step;
  const std::span<double> lower = std::span(lower_).first(decay_.size());
  for (std::size_t j = 0; j < lower.size(); ++j) lower[j] = -decay_[j] * step;

  // `change` is F - I. Kept apart from I, a slow mode loses no digits to many doublings.
  auto change = shape.spare_top();
  std::array at_node{shape.spare_top(), shape.spare_top(), shape.spare_top()};
  std::array<double, 3> power = kGaussNodes;
  const auto identity = a.Identity(a.rows(), a.cols());
  change = term = a;
  for (std::size_t i = 0; i < at_node.size(); ++i) at_node[i] = identity + kGaussNodes[i] * a;
  for (int k = 2; k <= kTerms; ++k) {
    shape.multiply(term, a, lower, product);
    change += term = product * (1.0 / k);
    for (std::size_t i = 0; i < at_node.size(); ++i) {
      at_node[i] += (power[i] *= kGaussNodes[i]) * term;
    }
  }

  auto gathered = shape.spare_top();
  gathered.setZero();
  for (std::size_t i = 0; i < at_node.size(); ++i) {
    for (auto j = static_cast<std::size_t>(top_); j < lower.size(); ++j) {
      kept_[j] = 1 + kGaussNodes[i] * lower[j] * growth(kGaussNodes[i] * lower[j]);
    }
    shape.carry(at_node[i], kept_, shape.square(intensity_.data()), term, product);
    gathered += kGaussWeights[i] * step * product;
  }
  double_up(shape, change, gathered, step, halvings);
}

/// From the tops of F - I and Q over the short step, with A h for the rest in `lower_`.
template <class Matrices>
void Transition::double_up(Matrices& shape, auto& change, auto& gathered, double step,
                           int halvings) {
  // For each entry that decays: its F - 1, and its Q as a share of what it would be if it did not.
  const std::span<double> fall = std::span(lower_).first(decay_.size());
  const std::span<double> share = std::span(lower_).last(decay_.size());
  const auto top = static_cast<std::size_t>(top_);
  for (std::size_t j = top; j < fall.size(); ++j) {
    const double mean = growth(fall[j]);
    fall[j] *= mean;
    share[j] = mean * (1 + fall[j] / 2);
  }
  auto flow = shape.spare_top(), half = shape.spare_top(), product = shape.spare_top();
  auto intensity = shape.square(intensity_.data()), noise = shape.square(noise_.data());
  for (int done = 0;; ++done, step *= 2) {
    flow = change + change.Identity(change.rows(), change.cols());
    shape.complete(noise, gathered, step * intensity);
    for (std::size_t j = top; j < fall.size(); ++j) {
      kept_[j] = 1 + fall[j];
      noise_[j * (fall.size() + 1)] *= share[j];
    }
    if (done == halvings) break;
    shape.carry(flow, kept_, noise, half, product);
    gathered += product;
    shape.multiply(change, change, fall, product);
    change = 2 * change + product;
    for (std::size_t j = top; j < fall.size(); ++j) {
      share[j] *= (1 + kept_[j] * kept_[j]) / 2;
      fall[j] *= 2 + fall[j];
    }
  }
  shape.top(flow_.data()) = flow;
}

template <bool WithNoise, class Matrices>
[[gnu::flatten]] void Transition::apply_in(Matrices shape, std::span<double> covariance) {
  auto p = shape.square(covariance.data()), noise = shape.square(noise_.data());
  auto half = shape.spare_top(), top = shape.spare_top();
  shape.carry(shape.top(flow_.data()), kept_, p, half, top);
  if constexpr (WithNoise) top += shape.top_of(noise);
  const double* kept = kept_.empty() ? nullptr : kept_.data();
  shape.complete(p, top, [&](Eigen::Index i, Eigen::Index j) {
    const double carried = kept == nullptr ? p(i, j) : p(i, j) * kept[i] * kept[j];
    return WithNoise ? carried + noise(i, j) : carried;
  });
}

}  // namespace twind::estimation
