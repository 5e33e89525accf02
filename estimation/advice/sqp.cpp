#include "estimation/advice/sqp.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <utility>

#include <nlopt.h>

namespace twind::estimation {
namespace {

// Long enough to stand out from the solver's errors.
constexpr double kDifferenceStep = 1.0 / 128;

// Constraints are met by this much, so that rounding the answer does not undo that.
constexpr double kCushion = 1e-4;
constexpr double kSlackTolerance = kCushion / 4;

// SLSQP starts with a Hessian of 1. Beside slopes this steep that is next to none, so a linear
// programme takes a step or two.
constexpr double kSteepness = 300;

constexpr double kCloseEnough = 1e-5;
constexpr int kMostSqpEvaluations = 80;

// Where slopes are a little off, SLSQP stalls just outside the constraints. So points are judged by
// their cost plus so much of their worst shortfall, until so many in a row have gained nothing.
constexpr double kPenalty = 10;
constexpr int kMostStalls = 12;

// The best is then projected onto the constraints, after what is this near a bound is put on it.
constexpr int kMostProjections = 6;
constexpr double kAtABound = 5e-4;

bool is_finite(std::span<const double> point) {
  return std::ranges::all_of(point, [](double x) { return std::isfinite(x); });
}

/// A one-sided difference is the slope half a step away, so a shorter move does not outdate it.
bool shares_slopes(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(
      a, b, [](double x, double y) { return std::abs(x - y) < kDifferenceStep / 2; });
}

/// The function as NLopt sees it. It keeps the latest point, since cost and constraints come apart.
class SqpProblem {
 public:
  SqpProblem(const ConstrainedFunction& function, std::vector<double> start,
             std::span<const std::size_t> free)
      : function_(function), free_(free), point_(std::move(start)), value_(function(point_)) {}

  std::vector<double> solve() {
    if (!value_) return point_;
    floors_.assign(value_->slacks.size(), kCushion);
    run(Aim::least_cost);
    if (restore() || !value_) return point_;
    run(Aim::least_miss);
    if (!value_) return point_;
    for (std::size_t k = 0; k < floors_.size(); ++k)
      floors_[k] = std::min(kCushion, value_->slacks[k] - kSlackTolerance);
    const std::vector<double> nearest = point_;
    run(Aim::least_cost);
    return restore() ? point_ : nearest;
  }

 private:
  enum class Aim { least_cost, least_miss };
  using Optimiser = std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)>;

  std::vector<double> free_part() const {
    std::vector<double> part;
    for (const std::size_t i : free_) part.push_back(point_[i]);
    return part;
  }

  double shortfall(std::size_t k) const { return std::max(floors_[k] - value_->slacks[k], 0.0); }

  double miss() const {
    double sum = 0;
    for (std::size_t k = 0; k < floors_.size(); ++k) sum += shortfall(k) * shortfall(k);
    return sum;
  }

  double worst_shortfall() const {
    double worst = 0;
    for (std::size_t k = 0; k < floors_.size(); ++k) worst = std::max(worst, shortfall(k));
    return worst;
  }

  /// By the chord method: each step is the shortest that would do if the first slopes were right.
  bool restore() {
    if (!value_ || !differentiate()) return false;
    const std::vector<ConstrainedValue> slopes = slopes_;
    std::vector<double> part = free_part();
    for (double& x : part) x = x < kAtABound ? 0 : x > 1 - kAtABound ? 1 : x;
    for (int step = 0; step <= kMostProjections; ++step) {
      move_to(part.data());
      if (!value_) return false;
      if (worst_shortfall() <= kCushion / 2) return true;
      part = projection(slopes, worst_shortfall() * step / 2, step >= kMostProjections / 2);
    }
    return false;
  }

  // With no cost, SLSQP's first step is the shortest.
  std::vector<double> projection(std::span<const ConstrainedValue> slopes, double beyond,
                                 bool off_bounds) const {
    const std::vector<double> from = free_part();
    const ConstrainedFunction linear = [&](std::span<const double> to) {
      ConstrainedValue value{0, value_->slacks};
      for (std::size_t j = 0; j < to.size(); ++j) {
        for (std::size_t k = 0; to[j] != from[j] && k < floors_.size(); ++k)
          value.slacks[k] += slopes[j].slacks[k] * (to[j] - from[j]);
      }
      return value;
    };
    std::vector<std::size_t> movable;
    for (std::size_t j = 0; j < from.size(); ++j) {
      if (off_bounds || (from[j] > 0 && from[j] < 1)) movable.push_back(j);
    }
    SqpProblem problem(linear, from, movable);
    problem.floors_ = floors_;
    for (std::size_t k = 0; k < floors_.size(); ++k)
      problem.floors_[k] += shortfall(k) > 0 ? beyond : 0;
    problem.run(Aim::least_cost);
    return problem.point_;
  }

  void run(Aim aim) {
    if (!value_ || free_.empty()) return;
    const bool for_least_miss = aim == Aim::least_miss;
    const auto size = static_cast<unsigned>(free_.size());
    const Optimiser optimiser(nlopt_create(NLOPT_LD_SLSQP, size), nlopt_destroy);
    optimiser_ = optimiser.get();
    nlopt_set_lower_bounds1(optimiser_, 0);
    nlopt_set_upper_bounds1(optimiser_, 1);
    nlopt_set_xtol_abs1(optimiser_, kCloseEnough);
    nlopt_set_maxeval(optimiser_, kMostSqpEvaluations);
    nlopt_set_min_objective(optimiser_, for_least_miss ? miss_at : cost_at, this);
    if (for_least_miss) {
      nlopt_set_stopval(optimiser_, kSlackTolerance * kSlackTolerance);
    } else {
      nlopt_set_ftol_abs(optimiser_, kCloseEnough * kSteepness * size);
      const std::vector tolerances(floors_.size(), kSlackTolerance);
      nlopt_add_inequality_mconstraint(optimiser_, static_cast<unsigned>(floors_.size()),
                                       constraints_at, this, tolerances.data());
    }
    std::vector<double> part = best_ = free_part();
    least_merit_ = HUGE_VAL;
    stalls_ = 0;
    double least = 0;
    nlopt_optimize(optimiser_, part.data(), &least);  // However it ends, `best_` is what counts.
    if (failure_) std::rethrow_exception(failure_);
    move_to(best_.data());
  }

  void judge(double merit, double least_gain) {
    stalls_ = merit < least_merit_ - least_gain ? 0 : stalls_ + 1;
    if (stalls_ > kMostStalls) nlopt_force_stop(optimiser_);
    if (!(merit < least_merit_)) return;
    least_merit_ = merit;
    best_ = free_part();
  }

  void move_to(const double* part) {
    if (value_ && std::ranges::equal(free_part(), std::span(part, free_.size()))) return;
    for (std::size_t j = 0; j < free_.size(); ++j) point_[free_[j]] = part[j];
    value_ = function_(point_);
    if (!shares_slopes(point_, sloped_at_)) slopes_.clear();
  }

  bool differentiate() {
    if (slopes_.empty()) sloped_at_ = point_;
    while (slopes_.size() < free_.size()) {
      std::vector<double> beside = point_;
      double& moved = beside[free_[slopes_.size()]];
      const double step = moved + kDifferenceStep <= 1 ? kDifferenceStep : -kDifferenceStep;
      moved += step;
      std::optional<ConstrainedValue> slope = function_(beside);
      if (!slope) return false;
      slope->cost = (slope->cost - value_->cost) / step;
      for (std::size_t k = 0; k < floors_.size(); ++k)
        slope->slacks[k] = (slope->slacks[k] - value_->slacks[k]) / step;
      slopes_.push_back(std::move(*slope));
    }
    return true;
  }

  /// False, and the search stops, if there is no value. Nothing may be thrown through NLopt.
  bool visit(const double* part, bool with_slopes) {
    const bool sound = !failure_ && is_finite({part, free_.size()});
    try {
      if (sound) move_to(part);
      if (sound && value_ && (!with_slopes || differentiate())) return true;
    } catch (...) {
      failure_ = std::current_exception();
    }
    nlopt_force_stop(optimiser_);
    return false;
  }

  static double cost_at(unsigned size, const double* part, double* gradient, void* data) {
    SqpProblem& self = *static_cast<SqpProblem*>(data);
    if (!self.visit(part, gradient != nullptr)) return HUGE_VAL;
    self.judge(self.value_->cost + kPenalty * self.worst_shortfall(), kCushion);
    const double scale = kSteepness * size;
    for (std::size_t j = 0; gradient != nullptr && j < size; ++j)
      gradient[j] = scale * self.slopes_[j].cost;
    return scale * self.value_->cost;
  }

  static double miss_at(unsigned size, const double* part, double* gradient, void* data) {
    SqpProblem& self = *static_cast<SqpProblem*>(data);
    if (!self.visit(part, gradient != nullptr)) return HUGE_VAL;
    self.judge(self.miss(), kCushion * self.miss());
    for (std::size_t j = 0; gradient != nullptr && j < size; ++j) {
      gradient[j] = 0;
      for (std::size_t k = 0; k < self.floors_.size(); ++k)
        gradient[j] -= 2 * kSteepness * self.shortfall(k) * self.slopes_[j].slacks[k];
    }
    return kSteepness * self.miss();
  }

  static void constraints_at(unsigned count, double* excess, unsigned size, const double* part,
                             double* gradient, void* data) {
    SqpProblem& self = *static_cast<SqpProblem*>(data);
    const bool known = self.visit(part, gradient != nullptr);
    for (std::size_t k = 0; k < count; ++k) {
      excess[k] = known ? self.floors_[k] - self.value_->slacks[k] : HUGE_VAL;
      for (std::size_t j = 0; known && gradient != nullptr && j < size; ++j)
        gradient[k * size + j] = -self.slopes_[j].slacks[k];
    }
  }

  const ConstrainedFunction& function_;
  std::span<const std::size_t> free_;
  std::vector<double> point_;
  std::optional<ConstrainedValue> value_;  ///< At `point_`.
  std::vector<ConstrainedValue> slopes_;   ///< Its derivatives in the free coordinates so far,
  std::vector<double> sloped_at_;          ///< as they were here.
  std::vector<double> floors_;             ///< What each slack has to reach.
  std::vector<double> best_;               ///< The free coordinates of the best point of this run.
  double least_merit_ = 0;
  int stalls_ = 0;
  nlopt_opt optimiser_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

std::vector<double> minimise_by_sqp(const ConstrainedFunction& function, std::vector<double> start,
                                    std::span<const std::size_t> free) {
  return free.empty() ? std::move(start) : SqpProblem(function, std::move(start), free).solve();
}

}  // namespace twind::estimation
