#include "estimation/kalman/transition.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "estimation/kalman/matrix_shapes.hpp"

namespace twind::estimation {
namespace {

// Over a short step with |A| h <= 1/2, these leave a relative error below 1e-6 in F and Q.
constexpr double kShortStep = 0.5;
constexpr Fixed<7> kTerms;
constexpr Fixed<3> kNodes;
constexpr std::array<double, kNodes> kGaussNodes{0.1127016653792583, 0.5, 0.8872983346207417};
constexpr std::array<double, kNodes> kGaussWeights{5.0 / 18, 8.0 / 18, 5.0 / 18};

constexpr int kMostDoublings = 200;

// What a Series takes.
constexpr std::size_t kSpareTops = 10;
constexpr std::size_t kSpareDiagonals = 3;

/// The coefficients of exp(x t) - 1, from that of t on.
constexpr std::array<double, kTerms> taylor(double x) {
  std::array<double, kTerms> terms{x};
  for (std::size_t k = 1; k < kTerms; ++k) terms[k] = terms[k - 1] * x / static_cast<double>(k + 1);
  return terms;
}
constexpr std::array kOfTheStep = taylor(1);
constexpr std::array kOfTheNodes{taylor(kGaussNodes[0]), taylor(kGaussNodes[1]),
                                 taylor(kGaussNodes[2])};

/// (exp(x) - 1) / x, for an x of at most kShortStep in size.
double growth(double x) {
  if (x == 0) return 1;
  double sum = kOfTheStep.back();
  for_each_index(1, kTerms, [&](std::size_t k) { sum = sum * x + kOfTheStep[kTerms - 1 - k]; });
  return sum;
}

/// Copies, and says whether that changed any bit.
bool renew(double* kept, std::span<const double> values) {
  if (values.empty() || std::memcmp(kept, values.data(), values.size_bytes()) == 0) return false;
  std::ranges::copy(values, kept);
  return true;
}

/// Calls `visit(at, j)` for each pack of a top, from column `first` on.
void for_each_pack(const auto& shape, std::size_t first, const auto& visit) {
  for_each_index(first, shape.size, [&](std::size_t j) {
    for_each_index(0, shape.packs, [&](std::size_t p) { visit(j * shape.packs + p, j); });
  });
}

template <class Shape>
auto* packs_in(auto& lines) {
  return reinterpret_cast<typename Shape::Pack*>(lines.data());
}

/// Adds the top of H F' to `result`. F has the top `flow`, and `kept` on the rest of its diagonal.
void add_carried(const auto& shape, const auto& half, const auto& flow, const auto& kept,
                 auto& result) {
  shape.template multiply<Into::add_symmetric>(
      half, [&](std::size_t k, std::size_t j) { return shape.entry(flow, j, k); },
      Indices{0, shape.size}, Indices{0, shape.rows}, result);
  for_each_pack(shape, shape.rows,
                [&](std::size_t at, std::size_t j) { result[at] += half[at] * kept[j]; });
}

}  // namespace

/// One computation of F and Q: scaling and squaring, with Gauss's quadrature for the first Q.
template <class Shape>
class Transition::Series {
 public:
  Series(Transition& transition, Shape& shape, double seconds)
      : transition_(transition),
        shape_(shape),
        intensity_(transition.intensity_.data()),
        is_mixed_(!transition.correlation_.empty()),
        step_(seconds) {}

  void run() {
    load();
    int halvings = 0;
    for (double norm = scaled_norm(); norm > kShortStep && halvings <= kMostDoublings; norm /= 2) {
      step_ /= 2;
      ++halvings;
    }
    expand();
    integrate_noise();
    for_each_index(shape_.rows, shape_.size, [&](std::size_t j) {
      const double mean = growth(fall_[j]);
      fall_[j] *= mean;
      kept_[j] = 1 + fall_[j];
      share_[j] = mean * (1 + fall_[j] / 2);
    });
    for (; halvings > 0; --halvings) double_step();
    store();
  }

 private:
  using Pack = typename Shape::Pack;
  using Top = decltype(std::declval<Shape>().spare_top());
  using Diagonal = decltype(std::declval<Shape>().spare_diagonal());

  void each(const auto& visit) const { for_each_index(0, shape_.all_packs, visit); }
  auto entries_of(const Top& top) const {
    return [&](std::size_t i, std::size_t j) { return shape_.entry(top, i, j); };
  }
  double intensity(std::size_t i, std::size_t j) const { return intensity_[j * shape_.size + i]; }

  void load() {
    const double* jacobian = transition_.jacobian_.data();
    each([&](std::size_t at) { a_[at] = identity_[at] = gathered_[at] = Pack{}; });
    for_each_index(0, shape_.rows, [&](std::size_t i) {
      shape_.set(identity_, i, i, 1);
      for_each_index(0, shape_.size,
                     [&](std::size_t j) { shape_.set(a_, i, j, jacobian[i * shape_.size + j]); });
    });
  }

  /// The norm of the top left square of A h, or the fastest decay if that is more.
  ///
  /// A plain norm depends on the states' units, which can be ten orders of magnitude apart. A few
  /// rounds of power iteration find a scale for each state, and the norm is taken in those scales.
  double scaled_norm() {
    Top &sizes = half_, &scale = flow_, &gain = product_;
    each([&](std::size_t at) { sizes[at] = (a_[at] > -a_[at] ? a_[at] : -a_[at]) * step_; });
    for_each_index(0, shape_.packs, [&](std::size_t p) { scale[p] = Pack{} + 1; });
    for_each_index(0, Fixed<3>(), [&](std::size_t round) {
      if (round > 0) for_each_index(0, shape_.packs, [&](std::size_t p) { scale[p] += gain[p]; });
      shape_.template multiply<Into::replace>(sizes, entries_of(scale), Indices{0, shape_.rows},
                                              Indices{0, Fixed<1>()}, gain);
    });
    for_each_index(0, shape_.packs, [&](std::size_t p) { gain[p] /= scale[p]; });
    double norm = 0;
    for_each_index(0, shape_.rows,
                   [&](std::size_t i) { norm = std::max(norm, shape_.entry(gain, i, 0)); });
    for_each_index(shape_.rows, shape_.size,
                   [&](std::size_t j) { norm = std::max(norm, transition_.decay_[j] * step_); });
    return norm;
  }

  /// Makes `product` the top of X Y, where Y has this top and `fall_` on the rest of its diagonal.
  void multiply(const Top& x, const Top& y, Top& product) {
    shape_.template multiply<Into::replace>(x, entries_of(y), Indices{0, shape_.rows},
                                            Indices{0, shape_.size}, product);
    for_each_pack(shape_, shape_.rows,
                  [&](std::size_t at, std::size_t j) { product[at] += x[at] * fall_[j]; });
  }

  /// Taylor's series for F, at the end of the short step and at each node within it.
  void expand() {
    for_each_index(shape_.rows, shape_.size,
                   [&](std::size_t j) { fall_[j] = -transition_.decay_[j] * step_; });
    each([&](std::size_t at) { a_[at] *= step_; });
    const std::array<Top*, kTerms> powers{&a_,          &half_,       &product_,   &change_,
                                          &at_node_[0], &at_node_[1], &at_node_[2]};
    for_each_index(1, kTerms, [&](std::size_t k) { multiply(*powers[k - 1], a_, *powers[k]); });
    each([&](std::size_t at) {
      std::array<Pack, kTerms> terms;
      for_each_index(0, kTerms, [&](std::size_t k) { terms[k] = (*powers[k])[at]; });
      const auto sum_up = [&](const std::array<double, kTerms>& weights, Pack& sum) {
        sum = weights[0] * terms[0];
        for_each_index(1, kTerms, [&](std::size_t k) { sum += weights[k] * terms[k]; });
      };
      Pack sum;
      sum_up(kOfTheStep, sum);
      change_[at] = sum;
      flow_[at] = sum + identity_[at];
      for_each_index(0, kNodes, [&](std::size_t i) {
        sum_up(kOfTheNodes[i], sum);
        at_node_[i][at] = sum + identity_[at];
      });
    });
  }

  void integrate_noise() {
    for_each_index(0, kNodes, [&](std::size_t i) {
      const Top& flow = at_node_[i];
      const double weight = kGaussWeights[i] * step_;
      if (is_mixed_) {
        shape_.template multiply<Into::replace>(
            flow, [&](std::size_t k, std::size_t j) { return intensity(k, j); },
            Indices{0, shape_.size}, Indices{0, shape_.size}, half_);
        each([&](std::size_t at) { half_[at] *= weight; });
      } else {
        for_each_pack(shape_, 0, [&](std::size_t at, std::size_t j) {
          half_[at] = flow[at] * intensity(j, j) * weight;
        });
      }
      for_each_index(shape_.rows, shape_.size, [&](std::size_t j) {
        kept_[j] = 1 + kGaussNodes[i] * fall_[j] * growth(kGaussNodes[i] * fall_[j]);
      });
      add_carried(shape_, half_, flow, kept_, gathered_);
    });
  }

  /// Makes `half_` the top of F Q.
  void carry_noise() {
    shape_.template multiply<Into::replace>(
        flow_, [&](std::size_t k, std::size_t j) { return shape_.entry(gathered_, j, k); },
        Indices{0, shape_.size}, Indices{0, shape_.rows}, half_);
    shape_.template multiply<Into::replace>(flow_, entries_of(gathered_), Indices{0, shape_.rows},
                                            Indices{shape_.rows, shape_.size}, half_);
    for_each_pack(shape_, shape_.rows, [&](std::size_t at, std::size_t j) {
      half_[at] += flow_[at] * (step_ * intensity(j, j) * share_[j]);
    });
    if (!is_mixed_) return;
    shape_.template multiply<Into::add>(
        flow_, [&](std::size_t k, std::size_t j) { return k == j ? 0 : step_ * intensity(k, j); },
        Indices{shape_.rows, shape_.size}, Indices{shape_.rows, shape_.size}, half_);
  }

  void double_step() {
    carry_noise();
    add_carried(shape_, half_, flow_, kept_, gathered_);
    multiply(change_, change_, product_);
    each([&](std::size_t at) {
      change_[at] = 2 * change_[at] + product_[at];
      flow_[at] = change_[at] + identity_[at];
    });
    for_each_index(shape_.rows, shape_.size, [&](std::size_t j) {
      if (fall_[j] == 0) return;
      share_[j] *= (1 + kept_[j] * kept_[j]) / 2;
      fall_[j] *= 2 + fall_[j];
      kept_[j] = 1 + fall_[j];
    });
    step_ *= 2;
  }

  void store() {
    transition_.top_ = shape_.rows;
    transition_.height_ = shape_.packs * shape_.lanes;
    Pack *flow = packs_in<Shape>(transition_.flow_),
         *noise = packs_in<Shape>(transition_.gathered_);
    each([&](std::size_t at) {
      flow[at] = flow_[at];
      noise[at] = gathered_[at];
    });
    for_each_index(shape_.rows, shape_.size, [&](std::size_t j) {
      transition_.kept_[j] = kept_[j];
      transition_.gained_[j] = step_ * intensity(j, j) * share_[j];
    });
  }

  Transition& transition_;
  Shape& shape_;
  const double* intensity_;
  bool is_mixed_;
  double step_;
  Top a_ = shape_.spare_top(), identity_ = shape_.spare_top();
  Top flow_ = shape_.spare_top(), gathered_ = shape_.spare_top();
  /// F - I. Kept apart from I, a slow mode loses no digits to many doublings.
  Top change_ = shape_.spare_top();
  Top half_ = shape_.spare_top(), product_ = shape_.spare_top();
  std::array<Top, kNodes> at_node_{shape_.spare_top(), shape_.spare_top(), shape_.spare_top()};

  /// Below the top: A h and later F - 1; F; and Q as a share of what it would be with no decay.
  Diagonal fall_ = shape_.spare_diagonal(), kept_ = shape_.spare_diagonal();
  Diagonal share_ = shape_.spare_diagonal();
};

Transition::Transition(std::span<const double> mixing, Vectors vectors)
    : vectors_(vectors), correlation_(mixing.size()) {
  const auto mixed = static_cast<std::size_t>(std::sqrt(mixing.size()));
  for (std::size_t cause = 0; cause < mixed; ++cause) {
    const double* shares = &mixing[cause * mixed];
    for (std::size_t i = 0; i < mixed; ++i) {
      if (shares[i] == 0) continue;
      for (std::size_t j = 0; j < mixed; ++j) correlation_[i * mixed + j] += shares[i] * shares[j];
    }
  }
}

// Which rows are in the top must not depend on the vectors.
void Transition::with_shape(const auto& work) {
  const auto fixed = [&]<std::size_t Rows, std::size_t Size>(Fixed<Rows>, Fixed<Size>) {
    with_vectors<Vectors::avx2>(vectors_, [&]<Vectors Width> {
      work(FixedShape<Rows, Size, (Rows > 2 ? lanes_of(Width) : 2)>());
    });
  };
  if (size_ == 1) return fixed(Fixed<1>(), Fixed<1>());
  if (size_ == 2) return fixed(Fixed<2>(), Fixed<2>());
  if (size_ == 3 && rows_ <= 2) return fixed(Fixed<2>(), Fixed<3>());
  if (size_ == 4 && rows_ <= 2) return fixed(Fixed<2>(), Fixed<4>());
  if (size_ == 5 && rows_ <= 2) return fixed(Fixed<2>(), Fixed<5>());
  if (size_ == 6 && rows_ <= 2) return fixed(Fixed<2>(), Fixed<6>());
  if (size_ == 3) return fixed(Fixed<3>(), Fixed<3>());
  if (size_ == 4) return fixed(Fixed<4>(), Fixed<4>());
  if (size_ == 5 && rows_ <= 4) return fixed(Fixed<4>(), Fixed<5>());
  if (size_ == 6 && rows_ <= 4) return fixed(Fixed<4>(), Fixed<6>());
  with_vectors(vectors_, [&]<Vectors Width> {
    work(AnyShape<lanes_of(Width)>(rows_, size_, reinterpret_cast<double*>(scratch_.data())));
  });
}

void Transition::resize(const LinearSystem& system) {
  size_ = system.drift.size();
  rows_ = size_ == 0 ? 0 : system.jacobian.size() / size_;
  seconds_ = -1;
  for (auto* diagonal : {&drift_, &decay_, &kept_, &gained_}) diagonal->assign(size_, 0);
  for (auto* square : {&jacobian_, &intensity_}) square->assign(size_ * size_, 0);
  const auto lines = [](std::size_t entries) {
    return entries * sizeof(double) / sizeof(Line) + 1;
  };
  flow_.resize(lines(rows_) * size_);
  gathered_.resize(flow_.size());
  scratch_.resize(kSpareTops * flow_.size() + kSpareDiagonals * lines(size_));
}

void Transition::find_intensity() {
  const auto mixed = static_cast<std::size_t>(std::sqrt(correlation_.size()));
  for (std::size_t j = mixed; j < size_; ++j) intensity_[j * (size_ + 1)] = drift_[j] * drift_[j];
  for (std::size_t i = 0; i < mixed; ++i) {
    for (std::size_t j = 0; j < mixed; ++j) {
      intensity_[i * size_ + j] = drift_[i] * drift_[j] * correlation_[i * mixed + j];
    }
  }
}

void Transition::compute(const LinearSystem& system, double seconds) {
  if (system.drift.size() != size_) resize(system);
  if (size_ == 0) return;
  bool is_new = renew(drift_.data(), system.drift);
  if (is_new) find_intensity();
  is_new |= renew(jacobian_.data(), system.jacobian);
  for (std::size_t j = rows_; j < size_; ++j) {
    const double decay = system.decay.empty() ? 0 : system.decay[j];
    is_new |= std::exchange(decay_[j], decay) != decay;
    jacobian_[j * (size_ + 1)] = -decay;
  }
  if (!is_new && seconds == seconds_) return;
  seconds_ = -1;  // If it is interrupted, what is half done must not pass for the last result.
  with_shape([&]<class Shape>(Shape shape) { Series<Shape>(*this, shape, seconds).run(); });
  seconds_ = seconds;
}

void Transition::carry(std::span<const double> from, std::span<double> to, bool with_noise) {
  with_shape([&, p = from.data(), result = to.data()]<class Shape>(Shape shape) {
    const auto* flow = packs_in<Shape>(flow_);
    const auto* noise = packs_in<Shape>(gathered_);
    auto half = shape.spare_top(), top = shape.spare_top();
    const std::size_t size = shape.size;
    shape.template multiply<Into::replace>(
        flow, [&](std::size_t k, std::size_t j) { return p[j * size + k]; }, Indices{0, shape.size},
        Indices{0, shape.size}, half);
    for_each_index(0, shape.all_packs, [&](std::size_t at) {
      top[at] = with_noise ? noise[at] : typename Shape::Pack{};
    });
    add_carried(shape, half, flow, kept_, top);
    for_each_index(0, shape.size, [&](std::size_t j) {
      for_each_index(0, shape.rows,
                     [&](std::size_t i) { result[j * size + i] = shape.entry(top, i, j); });
    });
    for_each_index(shape.rows, shape.size, [&](std::size_t i) {
      for_each_index(0, shape.rows,
                     [&](std::size_t j) { result[j * size + i] = shape.entry(top, j, i); });
      for_each_index(shape.rows, shape.size, [&](std::size_t j) {
        result[j * size + i] =
            p[j * size + i] * kept_[i] * kept_[j] + (with_noise ? corner_noise(i, j) : 0);
      });
    });
  });
}

void Transition::carry_vectors(std::span<double> vectors) {
  with_shape([&]<class Shape>(Shape shape) {
    const auto* flow = packs_in<Shape>(flow_);
    auto top = shape.spare_top();
    const std::size_t size = shape.size;
    for (std::size_t at = 0; at < vectors.size(); at += shape.vectors_at_once * size) {
      double* first = vectors.data() + at;
      auto count = shape.vectors_at_once;
      if constexpr (std::is_integral_v<decltype(count)>) {
        count = std::min(count, (vectors.size() - at) / size);
      }
      shape.template multiply<Into::replace>(
          flow, [&](std::size_t k, std::size_t j) { return first[j * size + k]; },
          Indices{0, shape.size}, Indices{0, count}, top);
      for_each_index(0, count, [&](std::size_t j) {
        double* vector = first + j * size;
        for_each_index(0, shape.rows, [&](std::size_t i) { vector[i] = shape.entry(top, i, j); });
        for_each_index(shape.rows, shape.size, [&](std::size_t i) { vector[i] *= kept_[i]; });
      });
    }
  });
}

double Transition::stored(const std::vector<Line>& top, std::size_t row, std::size_t column) const {
  return reinterpret_cast<const double*>(top.data())[column * height_ + row];
}

double Transition::flow(std::size_t row, std::size_t column) const {
  return row < top_ ? stored(flow_, row, column) : kept_[row];
}

double Transition::corner_noise(std::size_t row, std::size_t column) const {
  return row == column ? gained_[row] : seconds_ * intensity_[row * size_ + column];
}

double Transition::noise(std::size_t row, std::size_t column) const {
  if (row < top_) return stored(gathered_, row, column);
  return column < top_ ? stored(gathered_, column, row) : corner_noise(row, column);
}

std::span<const double> Transition::noise() {
  noise_.resize(size_ * size_);
  for (std::size_t j = 0; j < size_; ++j) {
    for (std::size_t i = 0; i < size_; ++i) noise_[j * size_ + i] = noise(i, j);
  }
  return noise_;
}

}  // namespace twind::estimation
