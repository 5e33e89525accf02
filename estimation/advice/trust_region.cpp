#include "estimation/advice/trust_region.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace twind::estimation {
namespace {

constexpr double kLargestRadius = 1.0 / 4, kSmallestRadius = 1.0 / 256;
constexpr int kMostTrustSteps = 60;

// A shortfall is priced at this many times what it would save, and a step must promise this much.
constexpr double kPriceOfAShortfall = 3;
constexpr double kLeastPromise = 2e-4;

double shortfall_of(const ConstrainedValue& value) {
  double sum = 0;
  for (const double slack : value.slacks) sum += slack < 0 ? slack * slack : 0;
  return std::sqrt(sum);
}

/// The function near one point, by secants that reach a share of the way across the region.
class LinearModel {
 public:
  LinearModel(const ConstrainedFunction& function, const std::vector<double>& point,
              ConstrainedValue value, std::span<const std::size_t> free, double step)
      : point_(point), value_(std::move(value)), free_(free) {
    for (const std::size_t i : free) {
      std::vector<double> beside = point;
      const double own = point[i] + step >= 0 && point[i] + step <= 1 ? step : -step;
      beside[i] += own;
      std::optional<ConstrainedValue> slope = function(beside);
      if (!slope) return;
      slope->cost = (slope->cost - value_.cost) / own;
      for (std::size_t k = 0; k < value_.slacks.size(); ++k)
        slope->slacks[k] = (slope->slacks[k] - value_.slacks[k]) / own;
      slopes_.push_back(std::move(*slope));
    }
  }

  bool is_whole() const { return slopes_.size() == free_.size(); }

  /// A guess of the largest Lagrange multiplier, or 1 if there is nothing to go by.
  double multiplier() const {
    double cost = 0, slack = 0;
    for (const ConstrainedValue& slope : slopes_) {
      cost = std::max(cost, std::abs(slope.cost));
      for (const double one : slope.slacks) slack = std::max(slack, std::abs(one));
    }
    return std::isnormal(cost / slack) ? std::min(cost / slack, 1.0) : 1;
  }

  ConstrainedValue at(const std::vector<double>& point) const {
    ConstrainedValue value = value_;
    for (std::size_t j = 0; j < free_.size(); ++j) {
      const double move = point[free_[j]] - point_[free_[j]];
      value.cost += slopes_[j].cost * move;
      for (std::size_t k = 0; k < value.slacks.size(); ++k)
        value.slacks[k] += slopes_[j].slacks[k] * move;
    }
    return value;
  }

  std::vector<double> best_within(double radius) const {
    const auto low = [&](std::size_t j) { return std::max(point_[free_[j]] - radius, 0.0); };
    const auto high = [&](std::size_t j) { return std::min(point_[free_[j]] + radius, 1.0); };
    const auto placed = [&](std::span<const double> shares) {
      std::vector<double> point = point_;
      for (std::size_t j = 0; j < shares.size(); ++j)
        point[free_[j]] = std::lerp(low(j), high(j), shares[j]);
      return point;
    };
    std::vector<double> shares;
    shares.reserve(free_.size());
    for (std::size_t j = 0; j < free_.size(); ++j)
      shares.push_back((point_[free_[j]] - low(j)) / (high(j) - low(j)));
    std::vector<std::size_t> all(shares.size());
    std::iota(all.begin(), all.end(), 0);
    const auto linear = [&](std::span<const double> each) {
      return std::optional(at(placed(each)));
    };
    return placed(minimise_by_sqp(linear, std::move(shares), all));
  }

 private:
  std::vector<double> point_;
  ConstrainedValue value_;
  std::span<const std::size_t> free_;
  std::vector<ConstrainedValue> slopes_;
};

class TrustRegion {
 public:
  TrustRegion(const ConstrainedFunction& function, std::span<const std::size_t> free)
      : function_(function), free_(free) {}

  /// Moves there if that is better.
  bool visit(const std::vector<double>& next) {
    std::optional<ConstrainedValue> own = function_(next);
    if (!own) return false;
    if (shortfall_of(*own) == 0 && own->cost < least_cost_) {
      least_cost_ = own->cost;
      met_ = next;
    }
    if (!point_.empty() && !(merit_of(*own) < merit_of(value_))) return false;
    point_ = next;
    value_ = std::move(*own);
    return true;
  }

  /// Empty if the function has given nothing.
  std::vector<double> solve() {
    if (!point_.empty()) descend();
    if (met_.empty()) return point_;
    if (shortfall_of(value_) == 0) return met_;
    // Past a state's bound a shortfall stops growing, and so comes cheap. Now none is allowed.
    is_strict_ = true;
    visit(met_);
    descend();
    return met_;
  }

 private:
  double merit_of(const ConstrainedValue& value) const {
    const double shortfall = shortfall_of(value);
    return is_strict_ && shortfall > 0 ? HUGE_VAL : value.cost + price_ * shortfall;
  }

  void descend() {
    double radius = kLargestRadius, side = 1;
    for (int step = 0; step < kMostTrustSteps && radius >= kSmallestRadius; ++step) {
      const double reach = std::max(radius / 8, kSmallestRadius / 2);
      const LinearModel model(function_, point_, value_, free_, side * reach);
      if (!model.is_whole()) return;
      price_ = kPriceOfAShortfall * model.multiplier();
      const std::vector<double> next = model.best_within(radius);
      const bool promising = merit_of(model.at(next)) < merit_of(value_) - kLeastPromise;
      if (!promising && shortfall_of(value_) == 0) return;
      if (visit(next) && promising) continue;
      // Slopes from a kink or a bound are wrong on its other side, so a step gets a second chance.
      side = -side;
      if (const auto beyond = promising ? function_(next) : std::nullopt) {
        const LinearModel there(function_, next, *beyond, free_, side * reach);
        if (there.is_whole() && visit(there.best_within(radius))) continue;
      }
      radius /= 2;
    }
  }

  const ConstrainedFunction& function_;
  std::span<const std::size_t> free_;
  std::vector<double> point_, met_;
  ConstrainedValue value_;
  double least_cost_ = HUGE_VAL, price_ = kPriceOfAShortfall;
  bool is_strict_ = false;
};

}  // namespace

std::vector<double> minimise_in_trust_region(const ConstrainedFunction& function,
                                             const std::vector<double>& point,
                                             const std::vector<double>& other,
                                             std::span<const std::size_t> free) {
  if (free.empty()) return point;
  TrustRegion region(function, free);
  region.visit(point);
  region.visit(other);
  std::vector<double> best = region.solve();
  return best.empty() ? point : best;
}

}  // namespace twind::estimation
